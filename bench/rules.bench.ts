// Measures what relations and preemption add to the time of a plain decision.
import { createFleet, type Fleet, type NodeSpec, type RunningWorkload, type Workload } from "../sdk/index.js";
import { freshRequests, GIB, mixedNodes, times } from "./support/fleets.js";
import { medianOnFresh, medians, round, verdict } from "./support/measure.js";

const service = (id: string, replicas: number, cpu: number): Workload => ({
  id,
  replicas,
  resources: { cpu, memory: GIB, disk: GIB, "network-in": 1e6 },
  labels: { app: id },
  spread: [{ topology: "zone" }],
  apart: [{ workloads: { app: id } }],
});

const busy = createFleet({ nodes: mixedNodes(10_000, true) });
const running = busy.place(times(2000, (index) => service(`old-${index}`, 50, 0.5 + (index % 50) / 100)));
const services = times(100, (index) => service(`new-${index}`, 30, 1 + index / 100));
if (running.summary.placed !== 100_000 || busy.plan(services).summary.placed !== 3000)
  throw new Error("all were meant to fit");
const next = freshRequests();
const ms = medians({ related: () => busy.plan(services), plain: () => times(100, () => busy.plan(next())) });
const [related, plain] = [ms.related / 3000, ms.plain / 100];
console.log(`\nZone spread and anti-affinity, 10k nodes, 100k running: ${round(1000 * related)} µs a decision`);
console.log(`A plain decision for a new shape: ${round(1000 * plain)} µs`);
verdict("with relations against plain", related / plain, "at most", 5);

/** Every node is full, with four replicas of mixed sizes and priorities. */
function fullFleet(count: number): Fleet {
  const nodes = times(count, (index): NodeSpec => ({ id: `node-${index}`, resources: { cpu: 16 } }));
  const running = [2, 3, 4, 7].flatMap((cpu) =>
    times(5, (priority): RunningWorkload => {
      const at = nodes
        .filter((_, index) => (index * cpu + (index >> 3)) % 5 === priority)
        .map(({ id }) => ({ node: id }));
      return { id: `low-${cpu}-${priority}`, resources: { cpu }, priority, replicas: at.length, at };
    }),
  );
  const fleet = createFleet({ nodes, running });
  fleet.plan({ id: "columns", resources: { cpu: 1 } });
  return fleet;
}

const preempting = [1e4, 1e4, 1e5].map((count) => {
  const fleet = fullFleet(count);
  const urgent = { id: "urgent", replicas: count / 20, priority: 10, resources: { cpu: 8 } };
  return medianOnFresh(
    () => fleet,
    () => fleet.plan(urgent, { preempt: true }),
    5,
  );
});
const [, small, large] = preempting;
console.log(`\nPreempting on a twentieth of a full fleet: ${round(small)} ms at 10k nodes, ${round(large)} ms at 100k`);
verdict("ten times the job", large / small, "at most", 15);
