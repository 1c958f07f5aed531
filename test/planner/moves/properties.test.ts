import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { FleetfitError } from "../../../sdk/index.js";
import { defineAll } from "../../../sdk/model/define.js";
import { applyInStepOrder } from "../../../sdk/planner/apply/follow-order.js";
import { LiveFleet } from "../../../sdk/planner/fleet/live-fleet.js";
import { checkPlan } from "../../support/check-plan.js";
import { batchOf, checkProperty, fields, listOf, planOptions, rarely, relations } from "../../support/generators.js";
import { breaksWith, isHard } from "../../support/rules.js";
import { World } from "../../support/world.js";
import { busyFleet, carryOut, SCENES, stateOf } from "./support.js";

const position = fc.nat(100);
const pick = (items, index) => items[index % items.length];
const selector = fc.constantFrom(
  { node: "n0" },
  { node: ["n1", "n3"] },
  { zone: "a" },
  { zone: "b" },
  { rack: "r1" },
  {},
);

/** The replicas that are not with the partner that they need. */
function parted(fleet) {
  const world = new World(fleet.toJSON());
  return world.bindings
    .filter(({ workload }) => workload.replicas !== "all")
    .filter((binding) =>
      binding.workload.with
        ?.filter(isHard)
        .some((rule) => breaksWith(world, world.nodes.get(binding.node), binding, rule)),
    )
    .map(({ workload, replica }) => `${workload.id} ${replica}`);
}

/** Risk, then the cost of the nodes in use, their number, and the cards in use. */
function burden(fleet) {
  const world = new World(fleet.toJSON());
  const workloads = [...new Set(world.bindings.map(({ workload }) => workload))];
  const pairs = workloads.flatMap(({ id, resilience = [] }) =>
    resilience.flatMap((label) => {
      const places = [
        ...new Set(world.bindingsOf(id).map((binding) => `${binding.replica} ${world.labelOf(binding, label)}`)),
      ];
      const domains = places.map((place) => place.split(" ")[1]);
      return domains.flatMap((domain, index) => domains.slice(0, index).filter((other) => other === domain));
    }),
  );
  const used = [
    ...new Set(
      world.bindings.filter(({ workload }) => workload.replicas !== "all").map(({ node }) => world.nodes.get(node)),
    ),
  ];
  return [
    pairs.length,
    world.bindings.filter(({ node }) => !world.nodes.get(node).tier.durable).length,
    Number(used.reduce((sum, { spec }) => sum + (spec.costPerHour ?? 0), 0).toFixed(6)),
    used.length,
    new Set(world.bindings.flatMap(({ node, gpus }) => gpus.map((card) => `${node} ${card}`))).size,
  ];
}

describe.each(SCENES)("on $name fleets", ({ busy, workload }) => {
  const step = fields({
    batch: batchOf(workload),
    options: planOptions,
    preempt: fc.boolean(),
    optimize: fc.boolean(),
    amend: listOf(
      fields({ running: position, change: fields({ ...relations, replicas: fc.integer({ min: 1, max: 6 }) }) }),
      2,
      0,
    ),
    lose: rarely(4, position),
  });

  test("applying a plan leaves the fleet that placing does, with its order of steps or without", () => {
    checkProperty(150, busy, listOf(step, 3), (scene, steps) => {
      const fleet = busyFleet(scene);
      for (const { batch, options, preempt, optimize, amend, lose } of steps) {
        if (lose !== undefined) fleet.updateNode(pick(fleet.nodes(), lose).id, { state: "unreachable" });
        const running = fleet.toJSON().running.map(({ at, ...spec }) => spec);
        const amended = amend.flatMap(({ running: index, change }) => {
          const spec = pick(running, index);
          return spec
            ? { ...spec, ...change, ...((spec.gang?.min || spec.replicas === "all") && { replicas: spec.replicas }) }
            : [];
        });
        const workloads = [...new Map([...batch, ...amended].map((each) => [each.id, each])).values()];
        const [applied, ordered, unordered] = [fleet.fork(), fleet.fork(), fleet.fork()];
        const plan = fleet.place(workloads, { ...options, preempt, optimize });
        applied.apply(JSON.parse(JSON.stringify(plan)), workloads);
        // `apply` infers an order if the recorded one fails, which would hide a wrong record.
        LiveFleet.stateOf(ordered).change((solver) => applyInStepOrder(solver, plan, defineAll(workloads)));
        unordered.apply({ ...plan, stepOrder: undefined }, workloads);
        for (const each of [applied, ordered, unordered]) expect(stateOf(each)).toEqual(stateOf(fleet));
      }
    });
  });

  test("a plan with a step sent elsewhere is refused whole, unless it still keeps every rule", () => {
    const outcomes = new Set();
    checkProperty(
      150,
      busy,
      workload,
      selector,
      fc.boolean(),
      position,
      position,
      (scene, added, where, drains, index, node) => {
        const fleet = busyFleet(scene);
        const workloads = drains ? [] : [{ ...added, id: "new" }];
        const plan = drains ? fleet.drain(where) : fleet.plan(workloads);
        const step = pick([...plan.moves, ...plan.placements], index);
        if (!step || plan.provisions.length > 0) return;
        const { id, pool, tier } = pick(fleet.nodes(), node);
        Object.assign(step, drains ? { to: id } : { node: id, pool, tier });
        const before = stateOf(fleet);
        try {
          fleet.apply(plan, workloads);
        } catch (error) {
          expect(error).toBeInstanceOf(FleetfitError);
          expect([error.code, stateOf(fleet)]).toEqual(["invalid-plan", before]);
          outcomes.add("refused");
          return;
        }
        const { utilization } = fleet.plan([]).summary;
        checkPlan(before[0], { ...plan, summary: { ...plan.summary, utilization } }, workloads);
        outcomes.add("applied");
      },
    );
    expect(outcomes.size).toBe(2);
  });

  test("a drain keeps every rule, parts nobody from a partner, and lists just what stays", () => {
    checkProperty(150, busy, selector, (scene, where) => {
      const fleet = busyFleet(scene);
      const alone = parted(fleet);
      const plan = carryOut(fleet, (each) => each.drain(where));
      const left = fleet
        .nodes(where)
        .flatMap(({ replicas }) => replicas)
        .filter(({ workload }) => fleet.running(workload).replicas !== "all");
      const names = (list) => new Set(list.map(({ workload, replica }) => `${workload} ${replica}`));
      expect(names(plan.unplaced)).toEqual(names(left));
      expect(plan.unplaced.filter(({ reasons }) => reasons.length === 0)).toEqual([]);
      expect(fleet.nodes(where).filter(({ state }) => state === "ready")).toEqual([]);
      expect(alone).toEqual(expect.arrayContaining(parted(fleet)));
    });
  });

  test("a rebalance keeps every rule, gains something, and leaves nothing for a second", () => {
    checkProperty(150, busy, rarely(3, fc.nat(4)), (scene, maxMoves) => {
      const fleet = busyFleet(scene);
      const [alone, before] = [parted(fleet), burden(fleet)];
      const { moves, provisions } = carryOut(fleet, (each) => each.rebalance({ maxMoves }));
      const gains = burden(fleet).map((measure, index) => before[index] - measure);
      expect(provisions).toEqual([]);
      expect(Math.min(gains[0], gains[1])).toBeGreaterThanOrEqual(0);
      expect(Math.sign(gains.find((gain) => gain !== 0) ?? 0)).toBe(Math.sign(moves.length));
      expect(alone).toEqual(expect.arrayContaining(parted(fleet)));
      if (maxMoves === undefined) expect(fleet.rebalance().moves).toEqual([]);
      else expect(moves.length).toBeLessThanOrEqual(maxMoves);
    });
  });
});
