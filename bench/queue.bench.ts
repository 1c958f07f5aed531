// Checks that a long queue costs little more than a short one, for the kinds of job that a lack of room on one node
// does not explain. It measures processor time, with an executor that does nothing.
// It also checks that updates, drains and changes of nodes take time in proportion to the fleet.
import { createFleet, type FleetDocument, type NodeSpec, type Workload } from "../sdk/index.js";
import { scramble, seededRandom } from "../sdk/model/hash.js";
import { createScheduler, type Executor, type SchedulerOptions } from "../sdk/scheduler/index.js";
import { Runner } from "../sdk/simulate/runner.js";
import { expand } from "../sdk/simulate/sweep.js";
import { times } from "./support/fleets.js";
import { processorMs, round, verdict } from "./support/measure.js";
import { GROWING } from "./support/scheduler-growth.js";

const NODES = 100;
const NODES_A_RACK = 10;
const FINISHED_JOBS = 500;
const USER = "user";

const nodesOf = (count: number): NodeSpec[] =>
  times(count, (index) => ({
    id: `node-${index}`,
    resources: { cpu: 8, memory: "64Gi" },
    labels: { rack: `rack-${Math.floor(index / NODES_A_RACK)}`, zone: index < NODES_A_RACK ? "small" : "large" },
  }));

/** No two jobs ask for the same, and their sizes come in no order. */
const unlike = (serial: number): Workload["resources"] => ({
  cpu: 2 + (serial % 3),
  memory: 2 ** 32 + scramble(serial),
});

/** Each replica keeps off the other's node. */
function pairApart(serial: number): Omit<Workload, "id"> {
  const labels = { app: `app-${serial}` };
  return { replicas: 2, resources: unlike(serial), priority: serial % 3, labels, apart: [{ workloads: labels }] };
}

interface Case {
  job(serial: number): Omit<Workload, "id">;
  options?: Partial<SchedulerOptions>;
  quotas?: FleetDocument["quotas"];
  /** The queue is made of these, which never start. The jobs that end are all alike, and never wait. */
  heldBack?(serial: number): Omit<Workload, "id">;
}

/** This fills the first rack, which is a zone of its own, so nothing can join it or spread evenly. */
const DATABASE: Workload = {
  id: "db",
  replicas: NODES_A_RACK,
  resources: { cpu: 8 },
  labels: { app: "db" },
  require: { rack: "rack-0" },
};

function heldBackBy(rules: (name: string) => Omit<Workload, "id">): Case {
  return {
    job: () => ({ resources: { cpu: 1 } }),
    heldBack: (serial) => ({ resources: unlike(serial), ...rules(`held-${serial}`) }),
  };
}

const CASES: Record<string, Case> = {
  "with preempt and anti-affinity": { job: pairApart, options: { preempt: true } },
  "alike jobs that repel each other": {
    job: (serial) => ({
      resources: { cpu: 1 },
      labels: { app: "one", run: `${serial}` },
      apart: [{ workloads: { app: "one" } }],
    }),
  },
  "unlike jobs that repel each other": {
    job: (serial) => ({ resources: unlike(serial), labels: { app: "one" }, apart: [{ workloads: { app: "one" } }] }),
  },
  "jobs held by a quota of the fleet": {
    job: (serial) => ({ resources: unlike(serial) }),
    quotas: [{ name: "all", max: { cpu: 200 } }],
  },
  "rack gangs": { job: (serial) => ({ replicas: 4, resources: unlike(serial), gang: { topology: "rack" } }) },
  "jobs held by a quota": {
    job: (serial) => ({ resources: unlike(serial) }),
    options: { accounts: [{ name: "team", users: [USER], quota: { cpu: 200 } }] },
  },
  "jobs that wait to be with one partner": heldBackBy(() => ({ with: [{ workloads: { app: "db" } }] })),
  "jobs that each wait for a partner of their own": heldBackBy((name) => ({ with: [{ workloads: { serves: name } }] })),
  "jobs that one spread holds back": heldBackBy(() => ({
    labels: { app: "even" },
    spread: [{ topology: "rack", workloads: { app: "even" } }],
  })),
  "gangs that their own spreads hold back": heldBackBy((app) => ({
    replicas: 2,
    gang: true,
    labels: { app },
    spread: [{ topology: "zone", workloads: { app } }],
  })),
};

/** Jobs end one by one, and a new one arrives for each, so the queue keeps its length. Returns µs a finished job. */
async function costOfJob({ job, options, quotas, heldBack }: Case, waiting: number): Promise<number> {
  const running = new Map<string, (() => void)[]>();
  const executor: Executor = {
    run(task, { started, signal }) {
      started();
      return new Promise((resolve) => {
        if (task.workload.startsWith("job-"))
          running.set(task.workload, [...(running.get(task.workload) ?? []), () => resolve(0)]);
        signal.addEventListener("abort", () => resolve(1));
      });
    },
  };
  const scheduler = createScheduler(createFleet({ nodes: nodesOf(NODES), quotas }), { ...options, executor });
  const random = seededRandom(1);
  let [serial, finished] = [0, 0];
  const turn = (): Promise<void> => new Promise(setImmediate);
  function submit(): void {
    const { done } = scheduler.submit({ id: `job-${serial}`, ...job(serial++) }, { user: USER });
    void done.then(() => finished++);
  }
  async function finish(count: number): Promise<void> {
    for (const target = finished + count; finished < target; ) {
      const before = finished;
      const [id, tasks] = [...running][Math.floor(random() * running.size)];
      running.delete(id);
      for (const end of tasks) end();
      await turn();
      times(finished - before, submit);
      await turn();
    }
  }
  if (heldBack) {
    scheduler.submit(DATABASE);
    times(waiting, (index) => scheduler.submit({ id: `held-${index}`, ...heldBack(index) }));
    times(NODES, submit);
  } else {
    times(waiting, submit);
    await turn();
    // Those that started are replaced, so that this many wait.
    times(running.size, submit);
  }
  await turn();
  await finish(FINISHED_JOBS / 5);
  globalThis.gc?.();
  return (1000 * (await processorMs(() => finish(FINISHED_JOBS)))) / FINISHED_JOBS;
}

/** Jobs arrive far faster than they end, so most of them wait. */
function replay(jobs: number): Promise<number> {
  const random = seededRandom(2);
  const workloads = times(jobs, (serial) => ({
    id: `job-${serial}`,
    ...pairApart(serial),
    start: 1000 * serial,
    duration: Math.ceil(3_600_000 * random()),
  }));
  const { config, scenarios } = expand({ kind: "replay", fleet: { nodes: nodesOf(20) }, workloads, preempt: true });
  const runner = new Runner(config);
  runner.check();
  globalThis.gc?.();
  return processorMs(() => [...runner.steps(scenarios[0])]);
}

/** The two sizes take turns, and each keeps its best round, so that neither pays for warming the code. */
async function bestOf(sizes: number[], rounds: number, measure: (size: number) => Promise<number>): Promise<number[]> {
  const best = sizes.map(() => Number.POSITIVE_INFINITY);
  for (let round = 0; round < rounds; round++)
    for (const [index, size] of sizes.entries()) best[index] = Math.min(best[index], await measure(size));
  return best;
}

for (const [name, each] of Object.entries(CASES)) {
  const [short, long] = await bestOf([500, 5000], 2, (waiting) => costOfJob(each, waiting));
  console.log(`\n${name}: a finished job costs ${round(short)} µs with 500 waiting, ${round(long)} µs with 5,000`);
  verdict("5,000 waiting against 500", long / short, "at most", 2);
}

for (const [name, prepare] of Object.entries(GROWING)) {
  const [small, large] = await bestOf([300, 3000], 3, (nodes) => {
    const work = prepare(nodesOf(nodes));
    globalThis.gc?.();
    return processorMs(work);
  });
  console.log(`\n${name}: ${round(small)} ms on 300 nodes, ${round(large)} ms on 3,000`);
  verdict("3,000 nodes against 300", large / small, "at most", 20);
}

const [few, many] = await bestOf([300, 600], 5, replay);
console.log(`\nreplay with preempt and anti-affinity: ${round(few)} ms for 300 jobs, ${round(many)} ms for 600`);
verdict("600 jobs against 300", many / few, "at most", 2.5);
