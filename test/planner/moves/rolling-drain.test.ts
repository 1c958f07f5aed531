import { describe, expect, test } from "vitest";
import { createFleet } from "../../../sdk/index.js";
import { budgetsOver, healthOf, standingOf } from "../../support/budgets.js";
import { errorOf, machine } from "../../support/builders.js";
import { checkPlan } from "../../support/check-plan.js";
import { checkProperty, fields, oneOf } from "../../support/generators.js";
import { reload } from "../../support/trial.js";
import { World } from "../../support/world.js";
import { at, cloud, cores, guardedFleet, guards, SCENES, stateOf, zone } from "./support.js";

/** The nodes of a wave together hold no more of a budget than it lets go, unless one node holds it all. */
function checkBudgets(world, nodes) {
  for (const budget of world.budgets) {
    const held = world.bindings.filter(
      (each) =>
        nodes.includes(each.node) &&
        each.workload.replicas !== "all" &&
        healthOf(world, each) === "ready" &&
        budgetsOver(world, each.workload).includes(budget),
    );
    const replicas = new Set(held.map(({ workload, replica }) => `${replica} ${workload.id}`));
    if (new Set(held.map(({ node }) => node)).size > 1)
      expect(replicas.size).toBeLessThanOrEqual(standingOf(world, budget).allowed);
  }
}

/** Plans a rolling drain, has the independent checker replay each plan, and applies each through JSON. */
function roll(fleet, selector, options) {
  const before = stateOf(fleet);
  const result = fleet.rollingDrain(selector, options);
  expect(stateOf(fleet)).toEqual(before);
  let current = fleet;
  for (const { nodes = [], plan } of [...result.waves, { plan: result.finish }]) {
    checkBudgets(new World(current.toJSON()), nodes);
    checkPlan(current.toJSON(), plan);
    current = reload(current);
    current.apply(JSON.parse(JSON.stringify(plan)));
    const left = current.nodes({ node: nodes }).flatMap(({ replicas }) => replicas);
    expect(left.filter(({ workload }) => current.running(workload).replicas !== "all")).toEqual([]);
  }
  return { ...result, sizes: result.waves.map(({ nodes }) => nodes.length), after: current };
}

const IDS = ["n0", "n1", "n2", "n3", "n4", "n5"];
const nodesOf = (cpu, more = {}) => IDS.map((id) => cores(id, cpu, more));
const WEB = { name: "web", workloads: { workload: "web" } };
const states = (fleet) => fleet.nodes().map(({ id, state }) => `${id} ${state}`);

describe("the size of a wave", () => {
  const twoEach = { nodes: nodesOf(3), running: [cores("web", 1, at(...IDS, ...IDS))] };

  test.each([
    [undefined, [1, 1, 1, 1, 1, 1]],
    [{ maxUnavailable: 6 }, [2, 2, 2]],
  ])("under %j is what the room allows", (options, sizes) => {
    expect(roll(createFleet(twoEach), {}, options).sizes).toEqual(sizes);
  });

  test.each([
    [1, 6],
    [3, 2],
  ])("under a budget of %i gives %i waves", (maxUnavailable, waves) => {
    const running = [cores("web", 1, at(...IDS))];
    const fleet = createFleet({
      nodes: [...nodesOf(8), cores("spare", 8)],
      running,
      budgets: [{ ...WEB, maxUnavailable }],
    });
    expect(roll(fleet, { node: IDS }, { maxUnavailable: 6 }).waves).toHaveLength(waves);
  });

  test("has only one node with a budget's replicas, if that one holds more than the budget lets go", () => {
    const running = [cores("web", 1, at("n0", "n0", "n0", "n1"))];
    const fleet = createFleet({ nodes: nodesOf(8), running, budgets: [{ ...WEB, maxUnavailable: 2 }] });
    const { waves } = roll(fleet, { node: ["n0", "n1", "n2"] }, { maxUnavailable: 3 });
    expect(waves.map(({ nodes }) => nodes)).toEqual([["n0", "n2"], ["n1"]]);
  });

  test("leaves a volume a node in its zone", () => {
    const nodes = IDS.slice(0, 4).map((id, index) => cores(id, 8, zone(index < 2 ? "a" : "b")));
    const running = [cores("db", 1, { volumes: [{ topology: "zone" }], ...at("n0", "n2") })];
    expect(roll(createFleet({ nodes, running }), {}, { maxUnavailable: 4 }).sizes).toEqual([2, 2]);
  });
});

test("replicas go to nodes that are done, so that few move twice", () => {
  const fleet = createFleet({ nodes: nodesOf(8), running: [cores("web", 1, at(...IDS))] });
  expect(roll(fleet, {}).waves.flatMap(({ plan }) => plan.moves)).toHaveLength(IDS.length + 1);
});

test("a blocked node is named with its cause, and a node that was cordoned stays so", () => {
  const fleet = createFleet({
    nodes: [cores("n0", 8), cores("n1", 16), cores("n2", 8), cores("n3", 8, { state: "cordoned" })],
    running: [cores("web", 1, at("n0")), cores("big", 12, at("n1")), cores("job", 1, at("n3"))],
    budgets: [{ ...WEB, minAvailable: 1 }],
  });
  const { blocked, waves, after } = roll(fleet, {});
  expect(blocked.map(({ node, unplaced }) => [node, unplaced[0].reasons[0].reason])).toEqual([
    ["n0", "disruption-budget"],
    ["n1", "cordoned"],
  ]);
  expect(waves.flatMap(({ nodes }) => nodes).sort()).toEqual(["n2", "n3"]);
  expect(states(after)).toEqual(states(fleet));
});

describe("surge", () => {
  const candidateInstanceTypes = [machine("tiny", 1, 0.1), machine("same", 4, 0.4), machine("huge", 64, 6)];
  const pools = [{ name: "default", tiers: [{ name: "own" }, cloud({ candidateInstanceTypes })] }];
  const fleetOf = (cpu) =>
    createFleet({ pools, nodes: nodesOf(4), running: [cores("web", cpu, at(...IDS, ...IDS, ...IDS, ...IDS))] });
  const bought = ({ waves }) => waves.flatMap(({ plan }) => plan.provisions.map(({ instanceType }) => instanceType));

  test("buys stand-ins for a full fleet, and gives them back", () => {
    const fleet = fleetOf(1);
    expect(roll(fleet, {}).blocked).toHaveLength(6);
    const result = roll(fleet, {}, { surge: 2, maxUnavailable: 6 });
    expect([result.sizes, bought(result), result.finish.removals.length]).toEqual([[2, 2, 2], ["same", "same"], 2]);
    expect(states(result.after)).toEqual(states(fleet));
  });

  test("is not spent where it saves no wave", () => {
    expect(bought(roll(fleetOf(0.5), {}, { surge: 2, maxUnavailable: 3 }))).toEqual([]);
  });
});

test.each([{ maxUnavailable: 0 }, { surge: -1 }, { serge: 1 }])("%j is refused", (options) => {
  expect(errorOf(() => createFleet({}).rollingDrain({}, options)).path).toBe(`options.${Object.keys(options)}`);
});

test.each(SCENES)("on $name fleets, each node is drained once or is blocked, and all is reopened", ({ busy }) => {
  const options = fields({ maxUnavailable: oneOf(1, 2, 8), surge: oneOf(0, 1, 3) });
  const seen = new Set();
  checkProperty(40, busy, guards, oneOf({}, { zone: "a" }), options, (scene, added, where, limits) => {
    const fleet = guardedFleet(scene, added);
    const { waves, blocked, finish, sizes, after } = roll(fleet, where, limits);
    expect(reload(fleet, { engine: "js" }).rollingDrain(where, limits)).toEqual({ waves, blocked, finish });
    const named = [...waves.flatMap(({ nodes }) => nodes), ...blocked.map(({ node }) => node)];
    expect(named.sort()).toEqual(
      fleet
        .nodes(where)
        .map(({ id }) => id)
        .sort(),
    );
    expect(Math.max(0, ...sizes)).toBeLessThanOrEqual(limits.maxUnavailable);
    expect(waves.flatMap(({ plan }) => plan.provisions).length).toBeLessThanOrEqual(limits.surge);
    for (const { unplaced } of blocked) expect(unplaced[0].reasons).not.toEqual([]);
    if (finish.unplaced.length === 0) expect(states(after)).toEqual(states(fleet));
    seen.add(blocked.length > 0);
  });
  expect(seen.size).toBe(2);
});
