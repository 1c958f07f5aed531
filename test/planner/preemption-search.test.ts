// A plan's preemptors share bounds, costs and sorted lists. A plan for one replica on one node has none of those.
import { expect, test } from "vitest";
import { createFleet, type Fleet, type Workload } from "../../sdk/index.js";
import { seededRandom } from "../../sdk/model/hash.js";

const times = <T>(length: number, make: (index: number) => T): T[] => Array.from({ length }, (_, index) => make(index));
const SEEDS = [1, 2, 3, 4];

function dice(seed: number): (sides: number) => number {
  const random = seededRandom(seed);
  return (sides) => Math.floor(sides * random());
}

/** Each workload is placed alone, so that priorities are mixed on every node. */
function filled(nodes: object[], workloads: Workload[]): Fleet {
  const fleet = createFleet({ nodes });
  for (const workload of workloads) fleet.place(workload, { policy: "spread" });
  return fleet;
}

/** Places each replica in a plan of its own, and checks that no node alone would have been cheaper. */
function expectCheapestEachTime(fleet: Fleet, running: Workload[], batch: Workload[]): void {
  const ids = fleet.toJSON().nodes.map(({ id }) => id);
  const priorities = new Map(running.map(({ id, priority }) => [id, priority ?? 0]));
  const { evictions } = fleet.plan(batch, { preempt: true });
  const singly = batch.flatMap((workload) =>
    times(workload.replicas ?? 1, (index) => {
      const grown = { ...workload, replicas: index + 1 };
      const costs = ids.flatMap((id) => {
        const plan = fleet.plan(grown, { preempt: true, exclude: ids.filter((other) => other !== id) });
        const highest = Math.max(-1, ...plan.evictions.map((victim) => priorities.get(victim.workload)));
        return plan.placements.length === 1 ? [{ highest, victims: plan.evictions }] : [];
      });
      costs.sort((a, b) => a.highest - b.highest || a.victims.length - b.victims.length);
      const placed = fleet.place(grown, { preempt: true });
      if (costs.length > 0) expect(placed.evictions).toEqual(costs[0].victims);
      return placed.evictions;
    }).flat(),
  );
  expect(evictions.length).toBeGreaterThan(5);
  expect(evictions).toEqual(singly);
}

test.each(SEEDS)("on large nodes whose replicas all differ (seed %i)", (seed) => {
  const roll = dice(seed);
  const cards = seed === 4 && { gpus: [{ count: 30 }] };
  const nodes = times(1 + (seed % 2), (index) => ({ id: `n${index}`, resources: { cpu: 900, disk: 900 }, ...cards }));
  const running = times(320 * nodes.length, (index) => ({
    id: `low${index}`,
    priority: roll(seed === 3 ? 200 : 2),
    resources: { cpu: 1 + roll(400) / 100, disk: seed === 1 ? 0 : 1 + roll(5) },
    ...(cards && { gpu: { share: 0.1 } }),
  }));
  const batch = times(3, (index) => ({
    id: `urgent${index}`,
    priority: 200,
    replicas: 5,
    resources: { cpu: 5 + roll(12), disk: 5 + roll(12) },
    ...(cards && { gpu: { share: 0.25 } }),
  }));
  expectCheapestEachTime(filled(nodes, running), running, batch);
});

test.each(SEEDS)("for idle cards and for shares of one card (seed %i)", (seed) => {
  const roll = dice(seed);
  const nodes = times(8, (index) => ({ id: `n${index}`, resources: { cpu: 64 }, gpus: [{ count: 4 }] }));
  const running = times(70, (index) => ({
    id: `low${index}`,
    priority: roll(3),
    replicas: 1 + roll(2),
    gpu: roll(8) === 0 ? { count: 1 + roll(2) } : { share: [0.2, 0.3, 0.5][roll(3)] },
  }));
  const batch = times(14, (index) => ({
    id: `urgent${index}`,
    priority: 3,
    resources: { cpu: 1 + index / 10 },
    gpu: roll(2) === 0 ? { count: 1 + roll(2) } : { share: [0.4, 0.7, 0.9][roll(3)] },
  }));
  expectCheapestEachTime(filled(nodes, running), running, batch);
});

test.each(SEEDS)("with anti-affinity to victims in the same rack (seed %i)", (seed) => {
  const roll = dice(seed);
  const nodes = times(10, (index) => ({
    id: `n${index}`,
    resources: { cpu: 6 },
    labels: index < 9 ? { rack: `r${index % 3}` } : {},
  }));
  const running = times(60, (index) => ({
    id: `low${index}`,
    priority: roll(2),
    resources: { cpu: 1 },
    labels: { app: roll(12) === 0 ? "noisy" : "quiet" },
  }));
  const apart = [{ workloads: { app: "noisy" }, topology: "rack" }];
  const batch = [3, 2].map((cpu) => ({ id: `urgent${cpu}`, priority: 2, replicas: 6, resources: { cpu }, apart }));
  expectCheapestEachTime(filled(nodes, running), running, batch);
});

test("a rack opens to a preemptor once another has evicted what was in its way", () => {
  const nodes = ["a", "b", "c"].map((id) => ({
    id,
    resources: { cpu: 2 },
    labels: { host: id, rack: id === "c" ? "far" : "near" },
  }));
  const low = (node: string, priority: number, app: string) => ({
    id: `on-${node}`,
    priority,
    labels: { app },
    resources: { cpu: 2 },
    at: [{ node }],
  });
  const fleet = createFleet({ nodes, running: [low("a", 0, "noisy"), low("b", 0, "noisy"), low("c", 1, "quiet")] });
  const urgent = { priority: 5, resources: { cpu: 2 } };
  const apart = [{ workloads: { app: "noisy" }, topology: "rack" }];
  const batch = [
    { id: "first", ...urgent, apart },
    { id: "second", ...urgent, require: { host: "b" } },
    { id: "third", ...urgent, apart },
  ];
  const { evictions } = fleet.plan(batch, { preempt: true });
  expect(evictions.map((victim) => [victim.for, victim.workload])).toEqual([
    ["first", "on-c"],
    ["second", "on-b"],
    ["third", "on-a"],
  ]);
});

test("the tasks of one replica are not in each other's way", () => {
  const at = (...nodes: string[]) => nodes.map((node) => ({ node }));
  const fleet = createFleet({
    nodes: ["a", "b"].map((id) => ({ id, resources: { cpu: 5 } })),
    running: [
      { id: "partner", priority: 2, resources: { cpu: 1 }, at: at("a", "b") },
      { id: "lowest", priority: 0, resources: { cpu: 2 }, at: at("a", "a") },
      { id: "low", priority: 1, resources: { cpu: 2 }, at: at("b", "b") },
    ],
  });
  const urgent = {
    id: "urgent",
    priority: 5,
    tasks: ["one", "two"].map((name) => ({ name, resources: { cpu: 2 } })),
    together: "none",
    apart: [{ workloads: { workload: "urgent" } }],
    with: [{ workloads: { workload: "partner" } }],
  };
  expect(fleet.plan(urgent, { preempt: true }).evictions.map(({ workload }) => workload)).toEqual(["lowest", "lowest"]);
});
