// The planner's searches against brute force, on fleets so small and tight that greedy choices often go wrong.
import fc from "fast-check";
import { expect, test } from "vitest";
import { canPlace, lowestPreemptionCost, preemptionCostOf } from "../support/brute-force.js";
import { checkProperty, fields, listOf, numbered, oneOf, rarely, relations } from "../support/generators.js";
import { Trial } from "../support/trial.js";

const between = (min, max) => fc.integer({ min, max });
const cores = (min, max) => fields({ cpu: between(min, max) });
const cards = listOf(fields({ resources: rarely(2, fields({ sessions: between(1, 3) })) }), 3);
const labels = fields({ zone: oneOf("a", "b"), rack: rarely(2, oneOf("r1", "r2")) });
const nodes = (gpus) => listOf(fields({ resources: cores(4, 9), gpus, labels }), 3).map(numbered("id", "n"));

const elastic = fields({
  name: oneOf("cloud"),
  zones: rarely(2, oneOf(["a"], ["b", "c"])),
  maxNodes: between(1, 2),
  candidateInstanceTypes: listOf(fields({ resources: cores(2, 9), costPerHour: between(1, 3) }), 2).map(
    numbered("instanceType", "type"),
  ),
}).map((tier) => [{ name: "live", tiers: [tier] }]);

const gpu = fields({
  count: between(1, 2),
  share: oneOf(0.5, 0.3, 0.4, 0.7, 0, 1),
  resources: rarely(4, oneOf({ sessions: 1 })),
});
const gang = fc.oneof(oneOf(true), fields({ topology: oneOf("zone", "rack", "node") }));

function group(needs, more = {}) {
  const tasks = listOf(fields(needs), 3, 2).map(numbered("name", "t"));
  const common = { id: oneOf("web"), gang, policy: oneOf("binpack", "spread"), ...more };
  return fc.oneof(
    fields({ ...common, ...needs, replicas: between(2, 4) }),
    fields({ ...common, tasks, together: oneOf("node", "none", "zone"), replicas: between(1, 2) }),
  );
}

const neighbours = (more) =>
  listOf(fields({ resources: cores(1, 3), replicas: between(1, 2), ...more }), 3, 0).map((workloads) =>
    workloads.map((workload, index) => ({ ...workload, id: ["db", "cache", "job"][index] })),
  );

test.each([
  ["resources", nodes(oneOf([])), oneOf([]), neighbours({}), group({ resources: cores(1, 5) })],
  ["cards", nodes(cards), oneOf([]), neighbours({ gpu }), group({ gpu })],
  ["relations", nodes(oneOf([])), oneOf([]), neighbours(relations), group({ resources: cores(1, 4) }, relations)],
  ["elastic tiers", nodes(oneOf([])), elastic, neighbours({}), group({ resources: cores(2, 6) }, relations)],
])("a gang that is refused without search-limit has no place: %s", (_, ...arbitraries) => {
  const seen = { placed: 0, refused: 0, gaveUp: 0 };
  checkProperty(250, ...arbitraries, (nodes, pools, others, workload) => {
    const trial = Trial.of({ nodes, pools });
    trial.place(others);
    const { unplaced } = trial.plan([workload]);
    const gaveUp = unplaced.some(({ reasons }) => reasons.some(({ reason }) => reason === "search-limit"));
    seen[gaveUp ? "gaveUp" : unplaced.length > 0 ? "refused" : "placed"]++;
    if (unplaced.length > 0 && !gaveUp) expect(canPlace(trial.world, workload, workload.replicas)).toBe(false);
  });
  expect(seen.gaveUp * 5).toBeLessThan(Math.min(seen.placed, seen.refused));
});

test("preemption takes the lowest priorities, then the fewest victims, as brute force does", () => {
  const needs = { resources: cores(1, 4), gpu: rarely(3, gpu) };
  const low = fields({
    ...needs,
    labels: relations.labels,
    ports: relations.ports,
    apart: relations.apart,
    replicas: between(2, 4),
    priority: between(0, 3),
    migrate: rarely(8, oneOf("never")),
    gang: rarely(3, oneOf(true, { min: 2 })),
  });
  const urgent = fields({ ...needs, ...relations, id: oneOf("web"), resources: cores(2, 7), priority: between(1, 4) });
  let preempted = 0;
  checkProperty(300, nodes(cards), listOf(low, 6, 3).map(numbered("id", "low")), urgent, (nodes, running, workload) => {
    const trial = Trial.of({ nodes });
    for (const each of running) trial.place([each]);
    const { world } = trial;
    const { evictions } = trial.plan([workload], { preempt: true });
    const victims = evictions.flatMap(({ workload, replica }) => world.bindingsOf(workload, replica));
    const expected = canPlace(world, workload, 1) ? undefined : lowestPreemptionCost(world, workload);
    expect(victims.length > 0 ? preemptionCostOf(victims) : undefined).toEqual(expected);
    if (expected) preempted++;
  });
  expect(preempted).toBeGreaterThan(30);
});

test("a batch that preempts comes to what its workloads come to one by one", () => {
  const sized = (priority) =>
    fields({ resources: cores(1, 4), replicas: between(2, 4), priority, gang: rarely(4, oneOf(true, { min: 2 })) });
  const batch = (prefix, priority) => listOf(sized(priority), 5, 2).map(numbered("id", prefix));
  checkProperty(100, nodes(oneOf([])), batch("low", between(0, 2)), batch("high", oneOf(3)), (nodes, low, high) => {
    const trial = Trial.of({ nodes });
    trial.place(low);
    const { placements, evictions } = trial.plan(high, { preempt: true });
    const plans = high.map((workload) => trial.place([workload], { preempt: true }));
    expect(plans.flatMap((plan) => plan.placements)).toEqual(placements);
    expect(plans.flatMap((plan) => plan.evictions)).toEqual(evictions);
  });
});
