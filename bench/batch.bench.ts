// Measures many decisions in one call of `place`, validation and the Plan included.
import { createFleet, type Fleet, type NodeSpec, type Workload } from "../sdk/index.js";
import { seededRandom } from "../sdk/model/hash.js";
import { busyFleet, freshRequests, picker, times, ZONES } from "./support/fleets.js";
import { medianOnFresh, retainedBytes, round, verdict } from "./support/measure.js";

const pick = picker(seededRandom(4));

const kubeNodes = times(5000, (index): NodeSpec => {
  const cores = pick([4, 8, 16, 32, 64, 96]);
  const resources = { cpu: `${cores}`, memory: `${cores * pick([2, 4, 8])}Gi`, pods: "110" };
  return { id: `node-${index}`, resources, labels: { "kubernetes.io/hostname": `node-${index}`, zone: pick(ZONES) } };
});
const pods = times(5000, (index): Workload => {
  const [cpu, memory] = [pick([100, 250, 500, 1000, 2000, 4000]), pick([128, 256, 512, 1024, 2048, 4096, 8192])];
  return { id: `pod-${index}`, resources: { cpu: `${cpu}m`, memory: `${memory}Mi`, pods: 1 } };
});

function placeAll(fleet: Fleet, workloads: readonly Workload[]): void {
  if (fleet.place(workloads).summary.placed !== workloads.length) throw new Error("the batch was meant to fit");
  // The next call brings the basis up to date, which belongs to the cost of this one.
  fleet.plan([]);
}

const placePods = (iterations: number): number =>
  medianOnFresh(
    () => createFleet({ nodes: kubeNodes }),
    (fleet) => placeAll(fleet, pods),
    iterations,
  );
const [coldMs, , kubeMs] = [1, 20, 41].map(placePods);
console.log(
  `\n5,000 pods on 5,000 nodes: ${round(kubeMs)} ms, ${round(kubeMs / 5)} µs a pod; ${round(coldMs)} ms in a new process`,
);

// The requests are small enough for all 100,000 to fit on 10,000 busy nodes.
const shapes = times(500, freshRequests(0.25));
const batch = times(100_000, (index): Workload => ({ ...pick(shapes), id: `job-${index}` }));
const warmUp = freshRequests(0.25, 5);

/** Makes a fleet that has built the columns that the batch needs, but has seen none of its requests. */
function ready(document: ReturnType<typeof busyFleet>): Fleet {
  const fleet = createFleet(document);
  fleet.plan(times(4, warmUp));
  return fleet;
}

const microseconds = new Map<number, number>();
for (const count of [1e4, 1e5, 1e6]) {
  const document = busyFleet(count, false);
  const ms = medianOnFresh(
    () => ready(document),
    (fleet) => placeAll(fleet, batch),
  );
  microseconds.set(count, (1000 * ms) / batch.length);
}
console.log("\nA batch of 100,000 with 500 shapes, first sightings included");
console.table([...microseconds].map(([nodes, each]) => ({ nodes, "µs a decision": round(each) })));
verdict(
  "a decision at 1M nodes against 10k",
  (microseconds.get(1e6) ?? 0) / (microseconds.get(1e4) ?? 0),
  "at most",
  10,
);

const fleet = ready(busyFleet(1e6, false));
const before = await retainedBytes();
fleet.plan(batch);
verdict("caches, at 1M nodes", ((await retainedBytes()) - before) / 1e6, "at most", 100, " bytes a node");
fleet.plan([]);
