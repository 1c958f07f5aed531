import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { createFleet } from "../../../sdk/index.js";
import { moveRefusal } from "../../support/budgets.js";
import { errorOf } from "../../support/builders.js";
import { checkProperty } from "../../support/generators.js";
import { World } from "../../support/world.js";
import { at, carryOut, cores, follows, guardedFleet, guards, routes, SCENES, stranded, zone } from "./support.js";

const WEB = { name: "web", workloads: { workload: "web" } };
const NODES = [cores("a", 16), cores("b", 16)];

/** Runs one replica on `a`, and one on `b` for each of the other healths. */
function webFleet([first, ...others], budgets, more = {}) {
  const locations = [{ node: "a", health: first }, ...others.map((health) => ({ node: "b", health }))];
  const running = [cores("web", 1, { replicas: locations.length, at: locations, ...more })];
  return createFleet({ nodes: NODES, running, budgets: budgets.map((budget) => ({ ...WEB, ...budget })) });
}
const drainA = (fleet) => carryOut(fleet, (each) => each.drain({ node: "a" }));
const ready = (count) => Array(count).fill("ready");

describe("a budget in a drain", () => {
  test.each([
    [ready(2), { minAvailable: 1 }, true],
    [ready(2), { minAvailable: 2 }, false],
    [ready(2), { maxUnavailable: 0 }, false],
    [ready(1), { maxUnavailable: "1%" }, true],
    [ready(1), { minAvailable: "1%" }, false],
    [ready(7), { minAvailable: "85%" }, true],
    [ready(7), { minAvailable: "86%" }, false],
    [ready(2), { maxUnavailable: 1, expected: 3 }, false],
    [ready(2), { maxUnavailable: 1, expected: 0 }, false],
    [["ready", "unready"], { maxUnavailable: 1 }, false],
    [["ready", "starting"], { minAvailable: 1 }, false],
    [["unready", "ready"], { minAvailable: 1 }, true],
    [["unready", "ready"], { minAvailable: 2 }, false],
    [["unready", "ready"], { minAvailable: 2, evictUnready: "always" }, true],
    [["ready", "unready"], { minAvailable: 1, evictUnready: "always" }, false],
    [["unready"], { maxUnavailable: 1 }, false],
    [["starting", "ready"], { minAvailable: 2 }, true],
  ])("over %j, %j lets the first move: %s", (healths, budget, moves) => {
    const plan = drainA(webFleet(healths, [budget]));
    const reasons = moves ? [] : [[{ reason: "disruption-budget", budget: "web", nodes: 0 }]];
    expect([plan.moves.length, plan.unplaced.map((each) => each.reasons)]).toEqual([Number(moves), reasons]);
  });

  test("expects the replicas that are declared, though fewer run", () => {
    expect(drainA(webFleet(ready(2), [{ maxUnavailable: 1 }], { replicas: 3 })).moves).toEqual([]);
  });

  test("only paces the moves if it allows one", () => {
    const running = [cores("web", 1, at("a", "a", "a"))];
    expect(drainA(createFleet({ nodes: NODES, running, budgets: [{ ...WEB, minAvailable: 2 }] })).moves).toHaveLength(
      3,
    );
  });

  test("holds a replica that is under two, whatever they allow", () => {
    const budgets = [{ maxUnavailable: 2 }, { name: "all", workloads: {}, minAvailable: 0 }];
    const [{ reasons }] = drainA(webFleet(ready(2), budgets)).unplaced;
    expect(reasons.map(({ reason, budget }) => `${reason} ${budget}`)).toEqual([
      "overlapping-budgets all",
      "overlapping-budgets web",
    ]);
  });

  test("follows the fleet as it changes, in each fork", () => {
    const fleet = webFleet(ready(2), [{ minAvailable: 2 }]);
    const moves = (each) => each.drain({ node: "a" }).moves.length;
    const grown = fleet.fork();
    expect(moves(fleet)).toBe(0);
    grown.place(cores("web", 1, { replicas: 3 }), { exclude: ["a"] });
    expect([moves(grown), moves(fleet)]).toEqual([1, 0]);
    grown.addNodes(cores("c", 16));
    grown.updateNode("b", { state: "unreachable" });
    expect(stranded(grown.drain({ node: "a" }))).toEqual([["web", ["disruption-budget"]]]);
  });

  test("keeps a gang that could only move all at once", () => {
    const nodes = [cores("a", 4, zone("x")), cores("b", 4, zone("y"))];
    const running = [cores("web", 1, { gang: { topology: "zone" }, ...at("a", "a") })];
    const moves = (maxUnavailable) =>
      drainA(createFleet({ nodes, running, budgets: [{ ...WEB, maxUnavailable }] })).moves.length;
    expect([moves(1), moves(2)]).toEqual([0, 2]);
  });

  test("keeps a partner whose dependent it holds", () => {
    const running = [cores("db", 1, at("a")), cores("web", 1, { ...follows("db"), ...at("a") })];
    const { unplaced } = drainA(createFleet({ nodes: NODES, running, budgets: [{ ...WEB, minAvailable: 1 }] }));
    expect(unplaced.map(({ reasons }) => reasons[0].budget)).toEqual(["web", "web"]);
  });
});

describe("a protection", () => {
  const fleetWith = (onWorkload, onReplica, onNode) =>
    createFleet({
      nodes: [cores("a", 16, onNode), cores("b", 16)],
      running: [
        cores("web", 1, { ...onWorkload, at: [{ node: "a", ...onReplica }] }),
        cores("db", 1, { migrate: "never", ...at("b") }),
      ],
    });

  test.each([
    [{}, {}, {}, 1, 1],
    [{ protection: "do-not-disrupt" }, {}, {}, 0, 0],
    [{}, { protection: "no-controller" }, {}, 0, 0],
    [{}, { protection: "unknown-controller" }, {}, 0, 0],
    [{}, { protection: "local-storage" }, {}, 1, 0],
    [{ protection: "do-not-disrupt" }, { protection: "local-storage" }, {}, 0, 0],
    [{}, {}, { doNotDisrupt: true }, 1, 0],
  ])("of %j, %j, %j leaves a drain %i moves and a rebalance %i", (workload, replica, node, drained, rebalanced) => {
    expect(drainA(fleetWith(workload, replica, node)).moves).toHaveLength(drained);
    expect(carryOut(fleetWith(workload, replica, node), (each) => each.rebalance()).moves).toHaveLength(rebalanced);
  });

  test("does not keep a replica from being preempted", () => {
    const fleet = fleetWith({ protection: "do-not-disrupt" }, { name: "web-x" });
    const { evictions } = fleet.plan(cores("big", 16, { priority: 1 }), { preempt: true });
    expect(evictions.map(({ name }) => name)).toEqual(["web-x"]);
  });
});

test("a replica keeps its name through moves, updates and saving", () => {
  const fleet = createFleet({ nodes: NODES, running: [cores("web", 1, { at: [{ node: "a", name: "web-x" }] })] });
  expect(drainA(fleet).moves[0].name).toBe("web-x");
  fleet.place(cores("web", 1, { labels: { new: true } }));
  expect(createFleet(fleet.toJSON()).drain({ node: "b" }).unplaced[0].name).toBe("web-x");
});

test("apply refuses a move that a budget forbids, and a plan made under other budgets", () => {
  const fleet = webFleet(ready(2), [{ minAvailable: 2 }]);
  const allowed = webFleet(ready(2), [{ minAvailable: 1 }]).drain({ node: "a" });
  expect(routes(allowed)).toEqual(["web#0 a>b"]);
  expect(errorOf(() => fleet.apply(allowed)).code).toBe("stale-plan");
  const { code, message } = errorOf(() => fleet.apply({ ...allowed, basis: fleet.plan([]).basis }));
  expect([code, message]).toEqual(["invalid-plan", expect.stringContaining('held by the budget "web"')]);
});

describe("preemption", () => {
  function victims(running, budget, cpu = 2) {
    const fleet = createFleet({ nodes: [cores("a", 4), cores("b", 4)], running, budgets: [{ ...WEB, ...budget }] });
    const urgent = cores("urgent", cpu, { priority: 9 });
    const plan = fleet.plan(urgent, { preempt: true });
    fleet.apply(plan, urgent);
    return plan.evictions.map(({ workload, node, budget }) => [workload, node, budget].join(" ").trim());
  }
  const [web, job] = [
    (...nodes) => cores("web", 2, at(...nodes)),
    (...nodes) => cores("job", 2, { priority: 5, ...at(...nodes) }),
  ];

  test("takes a higher priority on another node before it breaks a budget", () => {
    expect(victims([web("a", "a"), job("b", "b")], { minAvailable: 2 })).toEqual(["job b"]);
    expect(victims([web("a", "a"), job("b", "b")], { minAvailable: 1 })).toEqual(["web a"]);
    expect(victims([web("a", "a"), job("b", "b")], { minAvailable: 1 }, 4)).toEqual(["job b", "job b"]);
  });

  test("spares a budget's replica on the same node", () => {
    expect(victims([web("a", "b"), job("a", "b")], { minAvailable: 2 })).toEqual(["job a"]);
  });

  test("breaks a budget if nothing else helps, and names it", () => {
    expect(victims([web("a", "a", "b", "b")], { maxUnavailable: 1 }, 4)).toEqual(["web a", "web a web"]);
  });
});

test.each([
  [[WEB], "missing-key", "budgets[0]"],
  [[{ ...WEB, minAvailable: 1, maxUnavailable: 1 }], "contradiction", "budgets[0].maxUnavailable"],
  [[{ ...WEB, minAvailable: "101%" }], "invalid-value", "budgets[0].minAvailable"],
  [[{ ...WEB, minAvailable: 0.5 }], "invalid-value", "budgets[0].minAvailable"],
  [[1, 2].map((minAvailable) => ({ ...WEB, minAvailable })), "duplicate-id", "budgets[1].name"],
])("%j is refused", (budgets, code, path) => {
  expect(errorOf(() => createFleet({ budgets }))).toMatchObject({ code, path });
});

test.each(SCENES)("on $name fleets, the gate and the oracle hold the same replicas", ({ busy }) => {
  const seen = new Set();
  checkProperty(60, busy, guards, fc.constantFrom({ node: "n0" }, { zone: "a" }), (scene, added, where) => {
    carryOut(guardedFleet(scene, added), (each) => each.rebalance());
    const fleet = guardedFleet(scene, added);
    const { unplaced } = carryOut(fleet, (each) => each.drain(where));
    const world = new World(fleet.toJSON());
    for (const { workload, replica, reasons } of unplaced) {
      const [binding] = world.bindingsOf(workload, replica);
      const refusal = moveRefusal(world, binding, { isDrain: true });
      // A group may be held for the sake of another member, but a replica that moves alone only for its own.
      const movesAlone = !binding.workload.gang && !world.bindings.some((each) => each.workload.with);
      const isBudget = reasons[0].budget !== undefined;
      if (refusal || (movesAlone && isBudget)) expect(reasons[0].reason).toBe(refusal);
      seen.add(refusal);
    }
  });
  expect([...seen]).toEqual(expect.arrayContaining(["disruption-budget", "do-not-disrupt"]));
});
