// One real controller under a thousand agents that speak the real protocol, and only pretend to run their tasks.
import { setMaxListeners } from "node:events";
import { existsSync, mkdirSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { Workload } from "../../../sdk/index.js";
import type { Host } from "../../../service/agent/link/host.js";
import { Link } from "../../../service/agent/link/link.js";
import { TOKEN } from "./daemon.js";
import { Solo } from "./solo.js";
import { inLanes, sleep, until } from "./wait.js";

export const AGENTS = 1000;
const SLOTS = 4;
const SUBMITTERS = 128;
/** This is longer than the default node timeout, so a node that the restart has dropped is seen to be lost. */
const WATCH_TIME = 17_000;
/** This is long enough for every agent to hang up. They then all dial a controller that is busy with submissions. */
const STALL_TIME = 5000;
const MEMORY_SAMPLES = 100;
/** Each agent syncs a file in each term. Real ones have a disk each, so these must not queue for one. */
const MEMORY_DISK = existsSync("/dev/shm") ? "/dev/shm" : tmpdir();

const jobOf = (index: number): Workload => ({ id: `job-${index}`, resources: { cpu: 1 }, command: ["true"] });

interface Simulation {
  solo: Solo;
  counts: { started: number; stopped: number; forgotten: number };
  connected(): Promise<unknown>;
}

async function simulate<T>(tasksEnd: boolean, measure: (simulation: Simulation) => Promise<T>): Promise<T> {
  const solo = await Solo.start();
  const homes = mkdtempSync(join(MEMORY_DISK, "fleetfit-agents-"));
  const ending = new AbortController();
  setMaxListeners(0, ending.signal);
  const counts = { started: 0, stopped: 0, forgotten: 0 };
  const links = Array.from({ length: AGENTS }, (_, index) => {
    const host: Host = {
      node: { id: `node-${index}`, resources: { cpu: SLOTS } },
      run({ id }) {
        counts.started++;
        link.tell({ type: "started", id });
        if (tasksEnd) link.tell({ type: "ended", id, result: { exitCode: 0 } });
      },
      stop: () => counts.stopped++,
      command() {},
      forget: () => counts.forgotten++,
      read: () => Promise.reject(new Error("a simulated task has no files")),
    };
    const folder = join(homes, host.node.id);
    mkdirSync(folder);
    const link = new Link(host, { servers: [solo.url], folder, joinToken: TOKEN });
    return link;
  });
  const running = links.map((link) => link.run(ending.signal));
  const connected = (): Promise<unknown> =>
    until("every agent", async () => (await solo.metric("fleetfit_nodes_connected")) === AGENTS, 200);
  try {
    await connected();
    return await measure({ solo, counts, connected });
  } finally {
    ending.abort();
    await Promise.all(running);
    await solo.stop();
    rmSync(homes, { recursive: true });
  }
}

export interface Restart {
  submissionsPerSecond: number;
  /** These two count from the kill. */
  secondsToAcknowledge: number;
  secondsToReconnect: number;
  lostNodes: number;
  /** These were stopped, started again, or are missing from the queue. */
  disturbedJobs: number;
  residentBytes: number;
}

/** Fills every node and the queue, with one stall on the way, and then kills the controller and starts it again. */
export function measureRestart(waiting: number): Promise<Restart> {
  return simulate(false, async ({ solo, counts, connected }) => {
    const running = AGENTS * SLOTS;
    const jobs = running + waiting;
    let since = performance.now();
    const seconds = (): number => (performance.now() - since) / 1000;
    await inLanes(jobs, SUBMITTERS, async (index) => {
      if (index === running) {
        solo.daemon.pause();
        await sleep(STALL_TIME);
        solo.daemon.run();
      }
      await solo.submit(jobOf(index));
    });
    const submissionsPerSecond = jobs / (seconds() - STALL_TIME / 1000);

    since = performance.now();
    await solo.daemon.kill();
    solo.daemon.run();
    await until("an acknowledgement", () => solo.submit(jobOf(jobs)), 50);
    const secondsToAcknowledge = seconds();
    const watched = sleep(WATCH_TIME);
    await connected();
    const secondsToReconnect = seconds();
    await watched;

    const missing = waiting + 1 - (await solo.client.getStatus()).jobs.waiting;
    return {
      submissionsPerSecond,
      secondsToAcknowledge,
      secondsToReconnect,
      lostNodes: solo.daemon.logged("a node is lost").length,
      disturbedJobs: counts.stopped + Math.abs(counts.started - running) + Math.abs(missing),
      residentBytes: await solo.metric("process_resident_memory_bytes"),
    };
  });
}

export interface Churn {
  jobsPerSecond: number;
  /** Each has the least value in each fifth of the run, which leaves out most garbage. */
  heapBytes: number[];
  residentBytes: number[];
}

/** Runs jobs that end at once, and watches the controller's memory. */
export function measureChurn(jobs: number): Promise<Churn> {
  return simulate(true, async ({ solo, counts }) => {
    const fifths = (): number[] => Array(5).fill(Number.POSITIVE_INFINITY);
    const [heapBytes, residentBytes] = [fifths(), fifths()];
    const startedAt = performance.now();
    await inLanes(jobs, SUBMITTERS, async (index) => {
      await solo.submit(jobOf(index));
      if (index % Math.ceil(jobs / MEMORY_SAMPLES) !== 0) return;
      const heap = await solo.metric("nodejs_heap_size_used_bytes");
      const resident = await solo.metric("process_resident_memory_bytes");
      const fifth = Math.floor((5 * index) / jobs);
      heapBytes[fifth] = Math.min(heapBytes[fifth], heap);
      residentBytes[fifth] = Math.min(residentBytes[fifth], resident);
    });
    await until("every end to be committed", () => counts.forgotten === jobs);
    return { jobsPerSecond: (jobs / (performance.now() - startedAt)) * 1000, heapBytes, residentBytes };
  });
}
