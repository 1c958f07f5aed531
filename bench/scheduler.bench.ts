// Times a whole job, from submit to exit, on 10,000 full nodes with a long queue and an executor that does nothing.
import { createFleet, type Fleet, type Workload } from "../sdk/index.js";
import { seededRandom } from "../sdk/model/hash.js";
import { createScheduler, type Executor } from "../sdk/scheduler/index.js";
import { retainedBytes, round, verdict } from "./support/measure.js";

const NODES = 10_000;
const JOBS = 30_000;

type Jobs = () => Workload;

function jobsOf(kinds: number): Jobs {
  const random = seededRandom(1);
  let serial = 0;
  return () => {
    const kind = Math.floor(random() * kinds);
    return { id: `job-${serial++}`, resources: { cpu: 2 + (kind % 3), memory: 2 ** 32 + kind * 2 ** 10 } };
  };
}

const newFleet = (): Fleet =>
  createFleet({ nodes: [{ id: "n", count: NODES, resources: { cpu: 4, memory: "16Gi" } }] });

/** Returns how many jobs it did. */
type Work = () => number | Promise<number>;

/** Returns the better of two rounds, in microseconds of processor time a job. That counts garbage collection too. */
async function perJob(work: Work): Promise<number> {
  let best = Number.POSITIVE_INFINITY;
  for (let round = 0; round < 2; round++) {
    globalThis.gc?.();
    const start = process.cpuUsage();
    const jobs = await work();
    const { user, system } = process.cpuUsage(start);
    best = Math.min(best, (user + system) / jobs);
  }
  return best;
}

async function bareLoop(): Promise<number> {
  const kept: unknown[] = [];
  for (let index = 0; index < JOBS; index++) {
    kept[0] = new AbortController().signal;
    for (const type of ["queued", "matched", "created", "started", "exited"])
      kept[1] = { type, job: "job", replica: 0, task: "main", time: Date.now() };
    await new Promise((resolve) => resolve(0));
  }
  return JOBS;
}

function takeAny<T>(list: T[], random: () => number): T {
  const position = Math.floor(random() * list.length);
  const taken = list[position];
  list[position] = list[list.length - 1];
  list.pop();
  return taken;
}

/** Places and releases each job directly, on a fleet that is about as full as the scheduler's. */
function placeAndRelease(next: Jobs): Work {
  const [fleet, random] = [newFleet(), seededRandom(2)];
  const place = (job = next()): string => fleet.place(job).placements[0].workload;
  const running = Array.from({ length: NODES }, () => place());
  return () => {
    for (let index = 0; index < JOBS; index++) {
      fleet.release(takeAny(running, random));
      running.push(place());
    }
    return JOBS;
  };
}

const LISTENING = { onEvent: (): void => {} };

/** All jobs are submitted at once, and each ends as soon as it starts. */
function drain(next: Jobs, waiting: number): Work {
  const executor: Executor = {
    async run(_, { started }) {
      started();
      return 0;
    },
  };
  const scheduler = createScheduler(newFleet(), { executor });
  return async () => {
    for (let index = 1; index < NODES + waiting; index++) scheduler.submit(next(), LISTENING);
    await scheduler.submit({ ...next(), priority: -1 }, LISTENING).done;
    await new Promise(setImmediate);
    return NODES + waiting;
  };
}

/** This is the queue's worst case: jobs end one by one, and a new one arrives for each, so the queue stays long. */
async function trickle(next: Jobs, waiting: number): Promise<Work> {
  const running: ((code: number) => void)[] = [];
  const executor: Executor = {
    run(_, { started }) {
      started();
      return new Promise((resolve) => running.push(resolve));
    },
  };
  const [scheduler, random] = [createScheduler(newFleet(), { executor }), seededRandom(2)];
  for (let index = 0; index < NODES + waiting; index++) scheduler.submit(next(), LISTENING);
  await new Promise(setImmediate);
  return async () => {
    for (let index = 0; index < JOBS; index++) {
      takeAny(running, random)(0);
      await null;
      scheduler.submit(next(), LISTENING);
      await null;
    }
    return JOBS;
  };
}

const bare = await perJob(bareLoop);
console.log(`\nThe bare loop: ${round(bare)} µs a job`);
for (const [name, kinds] of Object.entries({ "one kind of job": 1, "no two alike": 2 ** 20 })) {
  const solver = await perJob(placeAndRelease(jobsOf(kinds)));
  for (const [pace, scenario] of Object.entries({ drain, trickle })) {
    const short = await perJob(await scenario(jobsOf(kinds), 10_000));
    const long = await perJob(await scenario(jobsOf(kinds), 100_000));
    console.log(`\n${pace}, ${name}: place and release ${round(solver)} µs`);
    console.log(`a job ${round(short)} µs with 10,000 waiting, ${round(long)} µs with 100,000`);
    verdict("a job, over place and release plus 5 bare loops", long / (solver + 5 * bare), "at most", 1);
    verdict("100,000 waiting, over 10,000", long / short, "at most", 2);
  }
}

const work = drain(jobsOf(1), 10_000);
const held: number[] = [];
for (let jobs = 0; jobs < 1_000_000; ) {
  jobs += await work();
  if (jobs % 200_000 === 0) held.push(await retainedBytes());
}
console.log(`\nMB held after each 200,000 jobs: ${held.map((bytes) => round(bytes / 1e6)).join(", ")}`);
verdict("memory after a million jobs, over that after 200,000", held[held.length - 1] / held[0], "at most", 1.1);
