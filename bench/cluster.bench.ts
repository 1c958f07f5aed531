// Times whole-cluster calls for pods with relations. The unit is the time to place the same pods with none.
import { createFleet, type Fleet, type FleetDocument, type PlanOptions, type Workload } from "../sdk/index.js";
import { simulate } from "../sdk/simulate/index.js";
import { ANY_TAINT, clusterNodes, deployments, PODS_ON_A_NODE, RULES } from "./support/cluster.js";
import { medians, round, verdict } from "./support/measure.js";

const SIZE = 5000;
const TURNS = 5;
const PODS = SIZE * PODS_ON_A_NODE;
const usual = RULES["zone spread and host anti-affinity"];
const nodes = clusterNodes(SIZE);

function expect(holds: boolean, what: string): void {
  if (!holds) throw new Error(`the benchmark expects that ${what}`);
}

/** Prepares a call, untimed, and returns it. */
type Trial = () => () => unknown;

async function time(trial: Trial): Promise<number> {
  const call = trial();
  const start = performance.now();
  await call();
  return performance.now() - start;
}

/** The two take turns, so that a drift in the machine's speed falls on both. The first turn only warms the code up. */
async function compare(trial: Trial, reference: Trial): Promise<{ ratio: number; ms: number }> {
  const turns = [];
  for (let turn = 0; turn <= TURNS; turn++) {
    const ms = await time(trial);
    turns.push({ ms, ratio: ms / (await time(reference)) });
  }
  return turns.slice(1).sort((a, b) => a.ratio - b.ratio)[TURNS >> 1];
}

function placing(workloads: Workload[], document: FleetDocument = { nodes }): Trial {
  return () => {
    const fleet = createFleet(document);
    return () => expect(fleet.place(workloads).unplaced.length === 0, "every pod fits");
  };
}

function asking(fleet: Fleet, ask: (fleet: Fleet) => unknown): Trial {
  return () => () => ask(fleet);
}

function running(options?: PlanOptions): Fleet {
  const fleet = createFleet({ nodes });
  fleet.place(deployments(PODS, usual), options);
  return fleet;
}

const unit = placing(deployments(PODS, RULES.none));

async function report(name: string, trial: Trial, target: number): Promise<void> {
  const { ratio, ms } = await compare(trial, unit);
  verdict(`${name} (${round(ms)} ms)`, ratio, "at most", target, " units");
}

console.log(`\nThe unit is placing ${PODS} plain pods on ${SIZE} nodes`);
for (const [name, rules] of Object.entries(RULES).slice(1))
  await report(`placing with ${name}`, placing(deployments(PODS, rules)), 2);

const busy = running();
const draining = asking(busy, (fleet) => fleet.drain({ zone: "a" }));
await report("draining a zone", draining, 1);
const rebalancing = asking(running({ policy: "spread" }), (fleet) => fleet.rebalance());
await report("rebalancing", rebalancing, 5);

const saved = busy.toJSON();
await report("losing each node in turn", () => () => simulate({ kind: "failures", fleet: saved }), 4);

for (const topology of ["zone", "node"]) {
  const web = { id: "web", replicas: 3, resources: { cpu: 1 }, spread: [{ topology }] };
  const counting = asking(createFleet({ nodes }), (fleet) => fleet.capacity(web));
  await report(`capacity with a ${topology} spread`, counting, 1);
}

busy.place({ id: "batch", replicas: 64 * SIZE, priority: -1, resources: { cpu: 1 }, tolerations: ANY_TAINT });
const urgent = deployments(100, usual, "urgent").map((each) => ({ ...each, priority: 5000, resources: { cpu: 5 } }));
const gang = { id: "gang", replicas: 64, gang: { topology: "rack" }, priority: 5000, resources: { cpu: 30 } };
const preempting = (workloads: Workload[], placed: number): Trial =>
  asking(busy, (fleet) => expect(fleet.plan(workloads, { preempt: true }).summary.placed === placed, `${placed} fit`));
await report("100 pods that preempt", preempting(urgent, 100), 0.2);
await report("a gang that cannot fit, with preempt", preempting([gang], 0), 0.2);

console.log("\nGrowth");

function oneDeployment(size: number): Trial {
  const workload = { ...deployments(1, usual)[0], replicas: 5000 };
  const fleet = createFleet({ nodes: clusterNodes(size) });
  return asking(fleet, () => expect(fleet.plan(workload).unplaced.length === 0, "every replica fits"));
}
const deployment = await compare(oneDeployment(1e5), oneDeployment(1e4));
verdict("one Deployment, at 100k nodes against 10k", deployment.ratio, "at most", 1.5);

function preemptingOnOneNode(replicas: number): () => void {
  const fleet = createFleet({ nodes: [{ id: "large", resources: { cpu: replicas } }] });
  fleet.place({ id: "old", replicas, resources: { cpu: 1 } });
  const workload = { id: "new", replicas, priority: 1, resources: { cpu: 1 } };
  return () => expect(fleet.plan(workload, { preempt: true }).unplaced.length === 0, "all preempt");
}
// These calls are shorter than the warming of the code that only they reach, so the two sizes take turns.
const { few, many } = medians({ many: preemptingOnOneNode(2000), few: preemptingOnOneNode(200) }, 5);
verdict("preempting on one node, 2,000 replicas against 200", many / few, "at most", 12);

function provisioning(replicas: number, fields?: Partial<Workload>): Trial {
  const candidateInstanceTypes = [{ instanceType: "small", resources: { cpu: 4 }, costPerHour: 0.2 }];
  const tiers = [{ name: "cloud", launchMode: "on-demand", maxNodes: replicas, candidateInstanceTypes }] as const;
  return placing([{ id: "web", replicas, resources: { cpu: 3 }, ...fields }], { pools: [{ name: "live", tiers }] });
}
const provisioned = await compare(provisioning(2e5), provisioning(2e4));
verdict("provisioning 200,000 nodes against 20,000", provisioned.ratio, "at most", 12);
const labels = { app: "web" };
const keptApart = { labels, apart: [{ workloads: labels }] };
const related = await compare(provisioning(2e5, keptApart), provisioning(2e4, keptApart));
verdict("the same with anti-affinity", related.ratio, "at most", 12);
