// Jobs a second, and the time from a submission to a start, by one method for every scheduler.
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { seededRandom } from "../../../sdk/model/hash.js";
import { newAgent } from "./daemon.js";
import { Solo } from "./solo.js";
import { inLanes, sleep, until } from "./wait.js";

export const SLOTS = 64;
export const CLIENTS = 4;
const SAMPLES = 7;

/** This is one controller and one worker, which are ready for jobs. */
export interface Contender {
  /** Jobs may write here. */
  folder: string;
  /** Resolves when the job is acknowledged. */
  submit(command: string[]): Promise<unknown>;
  /** This must be cheap, since it is polled. */
  isBusy(): Promise<boolean>;
  succeeded(): Promise<number>;
  stop(): Promise<void>;
}

export interface Speed {
  jobs: number;
  jobsPerSecond: number;
  /** This is the median, in milliseconds. */
  submitToStart: number;
}

export function median(values: number[]): number {
  return values.toSorted((a, b) => a - b)[values.length >> 1];
}

export async function startFleetfit(database?: string): Promise<Contender> {
  const solo = await Solo.start(database);
  const { client, folder } = solo;
  const agent = newAgent(folder, "worker", SLOTS, [solo.url]);
  agent.run();
  await until("the agent", async () => (await client.listNodes())[0]?.connected);
  let serial = 0;
  return {
    folder,
    submit: (command) => solo.submit({ id: `job-${serial++}`, resources: { cpu: 1 }, command }),
    isBusy: async () => (await client.listJobs({ only: "live", limit: 1 })).length > 0,
    succeeded: async () => (await client.getStatus()).jobs.succeeded,
    async stop() {
      await agent.kill();
      await agent.keeperExit();
      await solo.stop();
    },
  };
}

/** The job itself reads the clock, so the time includes the start of a shell and of `date`. */
async function submitToStart({ folder, submit }: Contender, name: string): Promise<number> {
  const file = join(folder, name);
  const submittedAt = Date.now();
  await submit(["/bin/sh", "-c", `date +%s%3N >${file}`]);
  return (await until(name, () => existsSync(file) && Number(readFileSync(file, "utf8")))) - submittedAt;
}

export async function measureSpeed(contender: Contender, jobs: number): Promise<Speed> {
  const drained = (): Promise<boolean> => until("the jobs to end", async () => !(await contender.isBusy()), 100);
  const random = seededRandom(1);
  const times: number[] = [];
  for (let sample = 0; sample <= SAMPLES; sample++) {
    times.push(await submitToStart(contender, `stamp-${sample}`));
    await drained();
    // A scheduler that works in ticks must not be met at the same point of each.
    await sleep(100 + random() * 500);
  }
  const startedAt = performance.now();
  await inLanes(jobs, CLIENTS, () => contender.submit(["/bin/true"]));
  await drained();
  const seconds = (performance.now() - startedAt) / 1000;
  const succeeded = (await contender.succeeded()) - times.length;
  if (succeeded !== jobs) throw new Error(`only ${succeeded} of ${jobs} jobs succeeded`);
  return { jobs, jobsPerSecond: jobs / seconds, submitToStart: median(times.slice(1)) };
}
