// Times whole-cluster calls for pods with relations. The unit is the time to place the same pods with none.
import { createFleet, type Fleet, type PlanOptions, type Workload } from "../sdk/index.js";
import { simulate } from "../sdk/simulate/index.js";
import { ANY_TAINT, clusterNodes, deployments, PODS_ON_A_NODE, RULES } from "./support/cluster.js";
import { medianOnFresh, medians, round, verdict } from "./support/measure.js";

const SIZE = 5000;
const PODS = SIZE * PODS_ON_A_NODE;
const usual = RULES["zone spread and host anti-affinity"];
const nodes = clusterNodes(SIZE);

function expect(holds: boolean, what: string): void {
  if (!holds) throw new Error(`the benchmark expects that ${what}`);
}

function timePlacing(workloads: Workload[], make = (): Fleet => createFleet({ nodes })): number {
  return medianOnFresh(make, (fleet) => expect(fleet.place(workloads).unplaced.length === 0, "every pod fits"));
}

function running(options?: PlanOptions): Fleet {
  const fleet = createFleet({ nodes });
  fleet.place(deployments(PODS, usual), options);
  return fleet;
}

const plain = deployments(PODS, RULES.none);
// The first runs only warm the code up. A cold unit would flatter every row.
timePlacing(plain);
const unit = timePlacing(plain);
console.log(`\nThe unit, ${PODS} plain pods on ${SIZE} nodes: ${round(unit)} ms`);

function report(name: string, ms: number, target: number): void {
  verdict(name, ms / unit, "at most", target, " units");
}

function timeAsking(fleet: Fleet, ask: (fleet: Fleet) => unknown): number {
  return medianOnFresh(() => fleet, ask);
}

for (const [name, rules] of Object.entries(RULES).slice(1))
  report(`placing with ${name}`, timePlacing(deployments(PODS, rules)), 2);

const busy = running();
report(
  "draining a zone",
  timeAsking(busy, (fleet) => fleet.drain({ zone: "a" })),
  1,
);
report(
  "rebalancing",
  timeAsking(running({ policy: "spread" }), (fleet) => fleet.rebalance()),
  5,
);

const saved = busy.toJSON();
const start = performance.now();
await simulate({ kind: "failures", fleet: saved });
report("losing each node in turn", performance.now() - start, 4);

for (const topology of ["zone", "node"]) {
  const web = { id: "web", replicas: 3, resources: { cpu: 1 }, spread: [{ topology }] };
  report(
    `capacity with a ${topology} spread`,
    timeAsking(createFleet({ nodes }), (fleet) => fleet.capacity(web)),
    1,
  );
}

busy.place({ id: "batch", replicas: 64 * SIZE, priority: -1, resources: { cpu: 1 }, tolerations: ANY_TAINT });
const urgent = deployments(100, usual, "urgent").map((each) => ({ ...each, priority: 5000, resources: { cpu: 5 } }));
const gang = { id: "gang", replicas: 64, gang: { topology: "rack" }, priority: 5000, resources: { cpu: 30 } };
const preempting = (workloads: Workload[], placed: number): number =>
  timeAsking(busy, (fleet) =>
    expect(fleet.plan(workloads, { preempt: true }).summary.placed === placed, `${placed} fit`),
  );
report("100 pods that preempt", preempting(urgent, 100), 0.2);
report("a gang that cannot fit, with preempt", preempting([gang], 0), 0.2);

console.log("\nGrowth");
/** The large case runs first, so that the small one does not pay for warming the code up. */
const growth = (time: (size: number) => number, from: number, to: number): number => time(to) / time(from);

function oneDeployment(size: number): number {
  const workload = { ...deployments(1, usual)[0], replicas: 5000 };
  const fleet = createFleet({ nodes: clusterNodes(size) });
  fleet.plan(workload);
  return timeAsking(fleet, () => expect(fleet.plan(workload).unplaced.length === 0, "every replica fits"));
}
verdict("one Deployment, at 100k nodes against 10k", growth(oneDeployment, 1e4, 1e5), "at most", 1.5);

function preemptingOnOneNode(replicas: number): () => void {
  const fleet = createFleet({ nodes: [{ id: "large", resources: { cpu: replicas } }] });
  fleet.place({ id: "old", replicas, resources: { cpu: 1 } });
  const workload = { id: "new", replicas, priority: 1, resources: { cpu: 1 } };
  return () => expect(fleet.plan(workload, { preempt: true }).unplaced.length === 0, "all preempt");
}
// These calls are shorter than the warming of the code that only they reach, so the two sizes take turns.
const { few, many } = medians({ many: preemptingOnOneNode(2000), few: preemptingOnOneNode(200) }, 5);
verdict("preempting on one node, 2,000 replicas against 200", many / few, "at most", 12);

function provisioning(replicas: number): number {
  const candidateInstanceTypes = [{ instanceType: "small", resources: { cpu: 4 }, costPerHour: 0.2 }];
  const tiers = [{ name: "cloud", launchMode: "on-demand", maxNodes: replicas, candidateInstanceTypes }] as const;
  return timePlacing([{ id: "web", replicas, resources: { cpu: 3 } }], () =>
    createFleet({ pools: [{ name: "live", tiers }] }),
  );
}
verdict("provisioning 200,000 nodes against 20,000", growth(provisioning, 2e4, 2e5), "at most", 12);
