// Checks that ten times the job takes about ten times as long, for shapes of input that invite quadratic work. The
// fleet grows with the job. A quadratic case gives about 100×. A linear one gives more than 10×, since the larger fleet
// outgrows the processor's caches and its masks are longer.
import { createFleet, type Fleet, type FleetDocument, type Plan, type Workload } from "../sdk/index.js";
import { times } from "./support/fleets.js";
import { processorMs, round, verdict } from "./support/measure.js";

const SMALL = 200;
const MOST_GROWTH = 20;
const ROUNDS = 3;

type Fields = Omit<Workload, "id">;
/** A case prepares its input for a size, and returns the call to time. The call must leave the input as it is. */
type Case = (size: number) => () => unknown;

/** Each zone's nodes are listed together, as when names follow subnets. */
function fleetOf(size: number, sections?: FleetDocument): Fleet {
  const nodes = times(size, (index) => ({
    id: `node-${index}`,
    resources: { cpu: 32, memory: "128Gi" },
    labels: { zone: Math.floor((3 * index) / size), rack: index >> 4 },
  }));
  return createFleet({ nodes, ...sections });
}

function workloads(count: number, name: string, fields: (id: string) => Fields): Workload[] {
  return times(count, (index) => {
    const id = `${name}-${index}`;
    return { id, labels: { app: id }, resources: { cpu: 1 }, ...fields(id) };
  });
}

const keptApart = (id: string): Fields => ({ spread: [{ topology: "zone" }], apart: [{ workloads: { app: id } }] });

function filled(fleet: Fleet, running: Workload[]): Fleet {
  expectPlaced(fleet.place(running));
  return fleet;
}

/** Eight replicas fill each node. */
function fullFleet(size: number, fields?: Fields, sections?: FleetDocument): Fleet {
  const running = workloads(2 * size, "low", () => ({ replicas: 4, resources: { cpu: 4 }, ...fields }));
  return filled(fleetOf(size, sections), running);
}

function expectPlaced({ unplaced }: Plan, isExpected = true): void {
  if ((unplaced.length === 0) !== isExpected) throw new Error(`${unplaced.length} replicas are unplaced`);
}

function planning(fleet: Fleet, batch: Workload[], fits = true): () => void {
  return () => expectPlaced(fleet.plan(batch, { preempt: true }), fits);
}

const urgent = (replicas: number, fields?: (id: string) => Fields): Workload[] =>
  workloads(1, "urgent", (id) => ({ replicas, priority: 1, resources: { cpu: 6 }, ...fields?.(id) }));

const ofManySizes = (count: number): Workload[] =>
  times(count, (index) => ({ id: `urgent-${index}`, priority: 1, resources: { cpu: 6, memory: 2 ** 20 + index } }));

/** Each urgent replica evicts one of the `size` replicas that fill the node. */
function onOneNode(victims: (size: number) => Workload[], sections?: FleetDocument): Case {
  return (size) => {
    const fleet = createFleet({ nodes: [{ id: "large", resources: { cpu: 6 * size, memory: "1Ti" } }], ...sections });
    return planning(filled(fleet, victims(size)), urgent(size));
  };
}

const oneVictim = (fields: Fields) => (replicas: number) => [{ id: "low", replicas, ...fields }];
const SIX_CORES = { resources: { cpu: 6 } };

function redeclaring(before: (size: number) => Workload[], after: (size: number) => Workload[]): Case {
  return (size) => planning(filled(fleetOf(size), before(size)), after(size));
}

function rollingOut(rollout: Workload["rollout"]): Case {
  const web = (revision: string) => (size: number) =>
    workloads(1, "web", () => ({ replicas: 5 * size, revision, rollout }));
  return redeclaring(web("old"), web("new"));
}

function gangs(fields: Fields): Case {
  return (size) =>
    planning(
      fleetOf(size),
      workloads(size / 2, "gang", () => ({ resources: { cpu: 8 }, ...fields })),
    );
}

const services = (replicas: number) => (size: number) =>
  workloads(2 * size, "web", (id) => ({ replicas, ...keptApart(id) }));

function spreadOut(size: number, workloadsPerNode: number): Fleet {
  const fleet = fleetOf(size);
  const running = services(6)((size * workloadsPerNode) / 2).map((each, index) => ({
    ...each,
    resources: { cpu: 1 + (index % 7) / 4 },
  }));
  expectPlaced(fleet.place(running, { policy: "spread" }));
  return fleet;
}

const CASES: Record<string, Case> = {
  "preempting on one node, where each victim is a workload": onOneNode((size) =>
    workloads(size, "low", () => SIX_CORES),
  ),
  "preempting on one node, where each victim has a size of its own": onOneNode((size) =>
    ofManySizes(size).map((each, index) => ({ ...each, id: `low-${index}`, priority: 0 })),
  ),
  "preempting on one node, beyond a budget": onOneNode(oneVictim(SIX_CORES), {
    budgets: [{ name: "low", workloads: { workload: "low" }, maxUnavailable: 1 }],
  }),
  "preempting on one node, from an elastic gang": onOneNode(oneVictim({ ...SIX_CORES, gang: { min: 1 } })),
  "preempting on one node, replicas of two tasks": onOneNode(
    oneVictim({ tasks: ["main", "sidecar"].map((name) => ({ name, resources: { cpu: 3 } })) }),
  ),
  "a Deployment with relations preempts on most nodes": (size) =>
    planning(fullFleet(size), urgent(0.9 * size, keptApart)),
  "preempting where every victim has a budget": (size) => {
    const budgets = times(2 * size, (index) => `low-${index}`).map((name) => ({
      name,
      workloads: { app: name },
      maxUnavailable: 1,
    }));
    return planning(fullFleet(size, {}, { budgets }), urgent(size));
  },
  "preempting where every victim is an elastic gang": (size) =>
    planning(fullFleet(size, { gang: { min: 2 } }), urgent(size)),
  "preemptors and victims that each have a priority of their own": (size) => {
    const ranked = (batch: Workload[], least: number): Workload[] =>
      batch.map((each, index) => ({ ...each, priority: least + index }));
    const victims = workloads(8 * size, "low", () => ({ resources: { cpu: 4 } }));
    const preemptors = workloads(size, "urgent", () => SIX_CORES);
    return planning(filled(fleetOf(size), ranked(victims, 0)), ranked(preemptors, victims.length));
  },
  "preemptors whose priorities lie between those of the victims": (size) => {
    const victims = workloads(2 * size, "low", () => ({ replicas: 4, resources: { cpu: 4 } }));
    const running = victims.map((each, index) => ({ ...each, priority: 2 * index }));
    const preemptors = workloads(size, "urgent", () => SIX_CORES);
    const batch = preemptors.map((each, index) => ({ ...each, priority: 2 * (size + index) + 1 }));
    return planning(filled(fleetOf(size), running), batch);
  },
  "preemptors that each have a size of their own": (size) => planning(fullFleet(size), ofManySizes(size)),
  "the same, where no budget allows a victim": (size) => {
    const budgets = [{ name: "all", workloads: {}, maxUnavailable: 0 }];
    return planning(fullFleet(size, {}, { budgets }), ofManySizes(size));
  },
  "the same, where every victim is an elastic gang": (size) =>
    planning(fullFleet(size, { gang: { min: 3 } }), ofManySizes(size)),
  "the same, where the preemptors keep apart": (size) => {
    const labels = { app: "urgent" };
    const batch = ofManySizes(size).map((each) => ({ ...each, labels, apart: [{ workloads: labels }] }));
    return planning(fullFleet(size), batch);
  },
  "preemptors that keep out of the racks of some victims": (size) => {
    const running = workloads(2 * size, "low", () => ({ replicas: 4, resources: { cpu: 4 } }));
    const labelled = running.map((each, index) => ({ ...each, labels: { noisy: index % 64 < 2 ? "yes" : "no" } }));
    const apart = [{ workloads: { noisy: "yes" }, topology: "rack" }];
    const batch = ofManySizes(size / 2).map((each) => ({ ...each, apart }));
    return planning(filled(fleetOf(size), labelled), batch);
  },
  "preemptors of many sizes that want whole cards or shares": (size) => {
    const nodes = [{ id: "node", count: size, resources: { cpu: 96, memory: "1Ti" }, gpus: [{ count: 4 }] }];
    const running = times(8 * size, (index) => ({ id: `low-${index}`, priority: index % 3, gpu: { share: 0.4 } }));
    const batch = ofManySizes(size).map((each, index) => ({
      ...each,
      priority: 3,
      gpu: index % 2 === 0 ? { count: 1 } : { share: 0.7 },
    }));
    return planning(filled(createFleet({ nodes }), running), batch);
  },
  "many gangs preempt, and most racks are too full of their betters": (size) => {
    const running = workloads(2 * size, "low", () => ({ replicas: 4, resources: { cpu: 4 } }));
    const isYielding = (index: number): boolean => index % 128 < 32 || index % 32 >= 30;
    const ranked = running.map((each, index) => ({ ...each, priority: isYielding(index) ? 0 : 2 }));
    const gang = { replicas: 16, priority: 1, gang: { topology: "rack" }, ...SIX_CORES };
    const batch = workloads(size / 20, "gang", () => gang);
    const fleet = fleetOf(size);
    for (const workload of ranked) fleet.place(workload);
    return planning(fleet, batch);
  },
  "preemptors whose host port is held on every node": (size) => {
    const ports = [{ port: 80 }];
    const holders = { id: "holder", replicas: size, priority: 1, resources: { cpu: 16 }, ports };
    const others = workloads(size, "low", () => ({ replicas: 4, resources: { cpu: 4 } }));
    const preemptors = urgent(size, () => ({ priority: 2, ports }));
    return planning(filled(fleetOf(size), [holders, ...others]), preemptors);
  },
  "preemptors and victims that have volumes": (size) => {
    const volumes = [{ driver: "block" }];
    const preemptors = workloads(size, "urgent", () => ({ priority: 1, volumes, ...SIX_CORES }));
    return planning(fullFleet(size, { volumes }), preemptors);
  },
  "a daemon preempts on every node": (size) =>
    planning(fullFleet(size), [{ id: "agent", replicas: "all", daemon: true, priority: 1, resources: { cpu: 1 } }]),
  "a gang that keeps apart is too large for any rack": (size) => {
    const gang = (id: string): Fields => ({ gang: { topology: "rack" }, apart: [{ workloads: { app: id } }] });
    return planning(fullFleet(size), urgent(17, gang), false);
  },
  "gangs with a list of levels": gangs({ replicas: 4, gang: { topology: ["rack", "zone"] } }),
  "rack gangs that find the fullest rack too small": gangs({ replicas: 6, gang: { topology: "rack" } }),
  "a rollout, one replica at a time": rollingOut({ maxSurge: 1 }),
  "a rollout, a quarter at a time": rollingOut({ maxSurge: "25%", maxUnavailable: "25%" }),
  "scaling down many Deployments": redeclaring(services(3), services(2)),
  "draining a zone of a tight fleet": (size) => {
    const fleet = spreadOut(5 * size, 2.4);
    return () => expectPlaced(fleet.drain({ zone: 0 }), false);
  },
  "rebalancing Deployments of several sizes": (size) => {
    const fleet = spreadOut(5 * size, 1.5);
    return () => fleet.rebalance();
  },
  "a rolling drain of one large Deployment that spreads over nodes": (size) => {
    const web = workloads(1, "web", () => ({ replicas: 9 * size, spread: [{ topology: "node", maxSkew: 9 }] }));
    const fleet = filled(fleetOf(3 * size), web);
    return () => fleet.rollingDrain({ zone: 0 });
  },
  "making room for many large replicas": (size) => {
    const fleet = spreadOut(size, 1.5);
    const large = workloads(1, "large", () => ({ replicas: size / 20, resources: { cpu: 31 } }));
    return () => expectPlaced(fleet.rebalance({ workloads: large }));
  },
  "a rolling drain where nodes limit their volumes": (size) => {
    const nodes = times(3 * size, (index) => ({
      id: `node-${index}`,
      resources: { cpu: 8 },
      volumeLimits: { ebs: 4 },
    }));
    const running = workloads(3 * size, "db", () => ({ replicas: 2, volumes: [{ driver: "ebs" }] }));
    const fleet = filled(createFleet({ nodes }), running);
    return () => fleet.rollingDrain({});
  },
  "a rolling drain in large waves, under one budget that covers every node": (size) => {
    const fleet = fleetOf(3 * size, { budgets: [{ name: "web", workloads: { workload: "web" }, maxUnavailable: 1 }] });
    expectPlaced(fleet.place({ id: "web", replicas: 3 * size, resources: { cpu: 16 } }, { policy: "spread" }));
    return () => fleet.rollingDrain({}, { maxUnavailable: size });
  },
  "applying a plan of many Deployments": (size) => {
    const [fleet, batch] = [fleetOf(size), services(3)(size)];
    const plan = fleet.plan(batch);
    return () => fleet.fork().apply(plan, batch);
  },
};

for (const [name, prepare] of Object.entries(CASES)) {
  const [small, large] = [prepare(SMALL), prepare(10 * SMALL)];
  let [smallMs, largeMs] = [Number.POSITIVE_INFINITY, Number.POSITIVE_INFINITY];
  // The sizes take turns, and each keeps its best round, so that neither pays for warming the code.
  for (let turn = 0; turn < ROUNDS; turn++) {
    largeMs = Math.min(largeMs, await processorMs(large));
    smallMs = Math.min(smallMs, (await processorMs(() => times(10, small))) / 10);
  }
  verdict(`${name} (${round(smallMs)} ms, then ${round(largeMs)} ms)`, largeMs / smallMs, "at most", MOST_GROWTH);
}
