// Chooses where the runs of a sweep are done. Their results are the same wherever that is.
import { availableParallelism } from "node:os";
import { LIMITS } from "../../sdk/model/limits.js";
import type { SimulateOptions } from "../../sdk/simulate/options.js";
import type { Run } from "../../sdk/simulate/results.js";
import { type Hooks, runOnThisThread } from "../../sdk/simulate/simulate.js";
import type { Sweep } from "../../sdk/simulate/sweep.js";
import { parseAddress } from "../../workers/queue/address.js";
import type { QueueFlags, ThreadFlags } from "../flags.js";
import { interruptibly } from "../interrupt.js";
import { noteWarning } from "../output/answer.js";
import { printOverBar, withProgressBar } from "../output/progress.js";

async function runOnThreads(
  sweep: Sweep,
  { threads = availableParallelism() }: ThreadFlags,
  hooks: Hooks,
): Promise<Run[]> {
  const useful = Math.min(threads, sweep.scenarios.length, LIMITS.threads);
  if (useful === 1) return runOnThisThread(sweep, hooks);
  const { ThreadPool } = await import("../../workers/pool/worker-pool.js");
  const { nodePlatform } = await import("../../workers/threads/node-platform.js");
  const pool = new ThreadPool(nodePlatform, { threads: useful });
  return pool.run(sweep, hooks).finally(() => pool.close());
}

/** `sweep` is what `options` expand to. */
export function runSweep(options: SimulateOptions, sweep: Sweep, flags: ThreadFlags & QueueFlags): Promise<Run[]> {
  return interruptibly((signal) =>
    withProgressBar(async (onProgress) => {
      const hooks = { signal, onProgress, onWarning: noteWarning };
      if (flags.queue === undefined) return runOnThreads(sweep, flags, hooks);
      const { runOnQueue } = await import("../../workers/queue/producer.js");
      return runOnQueue(parseAddress(flags.queue), options, { ...hooks, onNote: printOverBar });
    }),
  );
}
