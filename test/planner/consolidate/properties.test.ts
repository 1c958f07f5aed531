import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { createFleet } from "../../../sdk/index.js";
import { solveKnapsack } from "../../../sdk/planner/optimize/knapsack.js";
import { simulate } from "../../../sdk/simulate/index.js";
import { checkProperty, fields, listOf, oneOf, rarely, upTo } from "../../support/generators.js";
import { carryOut, guardedFleet, guards, SCENES } from "../moves/support.js";

const QUICK = { searchBudget: 0.02 };
const costOf = (fleet) => fleet.toJSON().nodes.reduce((sum, { costPerHour = 0 }) => sum + costPerHour, 0);

describe.each(SCENES)("on $name fleets", ({ busy }) => {
  const options = fields({
    placedBy: oneOf("plan", "cluster"),
    maxMoves: rarely(4, upTo(4)),
    headroom: rarely(4, oneOf(0.25, 0.5)),
  });

  test("a consolidation keeps every rule and its options, and saves what it says", () => {
    let saved = 0;
    checkProperty(120, busy, guards, options, (scene, guard, chosen) => {
      const document = guardedFleet(scene, guard).toJSON();
      const nodes = document.nodes.map((node, index) => ({ ...node, costPerHour: 1 + (index % 3) }));
      const fleet = createFleet({ ...document, nodes }, { engine: scene.engine });
      const costBefore = costOf(fleet);
      const { summary, moves, removals } = carryOut(fleet, (each) => each.consolidate({ ...chosen, ...QUICK }));
      const { before, after, lowerBound } = summary.fleetCostPerHour;
      expect([before, after]).toEqual([costBefore, expect.closeTo(costOf(fleet), 6)]);
      expect(lowerBound).toBeLessThanOrEqual(after);
      expect(moves.length).toBeLessThanOrEqual(chosen.maxMoves ?? Infinity);
      expect(after < before).toBe(removals.length > 0);
      if (removals.length === 0) return;
      saved++;
      expect(summary.utilization.cpu ?? 0).toBeLessThanOrEqual(1 - (chosen.headroom ?? 0) + 1e-9);
    });
    expect(saved).toBeGreaterThan(40);
  });
});

const size = fields({ cpu: upTo(5, 1), memory: upTo(5, 1) });
const smallFleet = fields({
  pods: listOf(size, 5, 2),
  types: listOf(fields({ resources: fields({ cpu: upTo(12, 3), memory: upTo(12, 3) }), costPerHour: upTo(9, 1) }), 3),
});

function fleetOf({ pods, types }, nodeSize = 12) {
  const candidateInstanceTypes = types.map((type, index) => ({ ...type, instanceType: `t${index}` }));
  return createFleet({
    pools: [{ name: "cloud", tiers: [{ name: "cloud", zones: ["a", "b"], candidateInstanceTypes }] }],
    nodes: pods.map((_, index) => ({
      id: `n${index}`,
      resources: { cpu: nodeSize, memory: nodeSize },
      costPerHour: 10,
      labels: { zone: "ab"[index % 2] },
    })),
    running: pods.map((resources, index) => ({ id: `w${index}`, resources, at: [{ node: `n${index}` }] })),
  });
}

/** Tries every way to split the pods among nodes. An old node counts as one more type. */
function cheapestSplit(pods, types) {
  if (pods.length === 0) return 0;
  let least = Infinity;
  for (let set = 1; set < 2 ** pods.length; set += 2) {
    const chosen = pods.filter((_, index) => set & (1 << index));
    const holds = ({ resources }) =>
      ["cpu", "memory"].every((name) => chosen.reduce((sum, pod) => sum + pod[name], 0) <= resources[name]);
    const cost = Math.min(...types.filter(holds).map(({ costPerHour }) => costPerHour));
    least = Math.min(
      least,
      cost +
        cheapestSplit(
          pods.filter((_, index) => !(set & (1 << index))),
          types,
        ),
    );
  }
  return least;
}

test("on a few replicas it finds the optimum", () => {
  checkProperty(60, smallFleet, (scene) => {
    const { after, lowerBound } = fleetOf(scene).consolidate({ searchBudget: 0.2 }).summary.fleetCostPerHour;
    expect(after).toBe(
      cheapestSplit(scene.pods, [...scene.types, { resources: { cpu: 12, memory: 12 }, costPerHour: 10 }]),
    );
    expect(lowerBound).toBeGreaterThan(0);
  });
});

test("with more sizes than the relaxation has classes, the plan and the bound lie close around the optimum", () => {
  for (const seed of [1, 2]) {
    // Each of 60 nodes is cut into three pods, so 60 nodes can hold them all, and no fewer can.
    const cuts = fc.sample(fields({ cpu: listOf(upTo(40, 10), 2, 2), memory: listOf(upTo(40, 10), 2, 2) }), {
      seed,
      numRuns: 60,
    });
    const pods = cuts.flatMap(({ cpu, memory }) => [
      { cpu: cpu[0], memory: memory[0] },
      { cpu: cpu[1], memory: memory[1] },
      { cpu: 100 - cpu[0] - cpu[1], memory: 100 - memory[0] - memory[1] },
    ]);
    const types = [{ resources: { cpu: 100, memory: 100 }, costPerHour: 1 }];
    const plan = carryOut(fleetOf({ pods, types }, 100), (fleet) => fleet.consolidate({ searchBudget: 0.2 }));
    const { after, lowerBound } = plan.summary.fleetCostPerHour;
    expect(lowerBound).toBeLessThanOrEqual(60);
    expect(lowerBound).toBeGreaterThan(57);
    expect(after).toBeLessThan(66);
  }
});

test("what it says survives the loss of a zone does so in a simulation", async () => {
  for (const scene of fc.sample(smallFleet, { seed: 1, numRuns: 25 })) {
    const fleet = fleetOf(scene);
    const plan = carryOut(fleet, (each) => each.consolidate({ survive: "zone", ...QUICK }));
    if (plan.unplaced.length > 0) continue;
    const { nodes, running } = fleet.toJSON();
    const withNothingToBuy = { nodes: nodes.map(({ pool, tier, ...node }) => node), running };
    const { runs } = await simulate({ kind: "failures", fleet: withNothingToBuy, by: "zone" });
    expect(runs[0].summary).toMatchObject({ cases: 2, survived: 2 });
  }
});

test("a knapsack's filling is the best, and its bound holds however few steps it has", () => {
  const item = fields({ size: listOf(upTo(6, 1), 2, 2), value: upTo(9, 1), most: upTo(3) });
  checkProperty(
    300,
    listOf(item, 5),
    listOf(upTo(14, 4), 2, 2),
    oneOf([], [0.5, 0]),
    (items, capacity, spareValues) => {
      const best = (index, free) => {
        if (free.some((amount) => amount < 0)) return -Infinity;
        if (index === items.length) return (spareValues[0] ?? 0) * free[0];
        const { size, value, most } = items[index];
        const counts = Array.from({ length: most + 1 }, (_, count) => count);
        return Math.max(
          ...counts.map(
            (count) =>
              count * value +
              best(
                index + 1,
                free.map((amount, at) => amount - count * size[at]),
              ),
          ),
        );
      };
      const classes = items.map(({ size }, index) => ({ index, size, conflicts: new Set() }));
      const solve = (maxSteps) =>
        solveKnapsack({ capacity, maxItems: items.map(({ most }) => most) }, classes, {
          values: items.map(({ value }) => value),
          spareValues,
          minValue: 0,
          maxSteps,
        });
      expect(solve(1e6).value).toBeCloseTo(best(0, capacity), 6);
      expect(solve(1).upperBound).toBeGreaterThan(best(0, capacity) - 1e-6);
    },
  );
});
