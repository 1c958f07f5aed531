import { FleetfitError } from "../../sdk/model/errors.js";
import { fields } from "../../sdk/model/schema-parts.js";
import { parse } from "../../sdk/model/validate.js";
import type { SimulateOptions, SimulationKind } from "../../sdk/simulate/options.js";
import type { Run, Simulation } from "../../sdk/simulate/results.js";
import { Runner } from "../../sdk/simulate/runner.js";
import type { Hooks } from "../../sdk/simulate/simulate.js";
import { summarize } from "../../sdk/simulate/summarize.js";
import { expand, type Sweep } from "../../sdk/simulate/sweep.js";
import type { WorkerPool, WorkerPoolOptions } from "../api.js";
import type { Platform } from "../threads/platform.js";
import { SerialQueue } from "../threads/serial-queue.js";
import { threadCount, threadsSchema } from "../threads/thread.js";
import { unwrap } from "../threads/wire.js";
import { PoolThread } from "./pool-thread.js";

const optionsSchema = fields({ threads: threadsSchema });

/** Copies the documents, because the caller may change them while the call waits for earlier ones. */
function snapshot<Kind extends SimulationKind>(sweep: Sweep<Kind>): Sweep<Kind> {
  try {
    return { ...sweep, config: structuredClone(sweep.config) };
  } catch {
    // The usual cause is bad input, such as a function, and this check throws an error that says where it is.
    new Runner(sweep.config).check();
    throw new FleetfitError(
      "invalid-value",
      "the documents cannot be copied to a thread; give plain data, not proxies",
    );
  }
}

export class ThreadPool implements WorkerPool {
  readonly threads: number;
  readonly #poolThreads: PoolThread[];
  readonly #calls = new SerialQueue();

  constructor(platform: Platform, options: WorkerPoolOptions) {
    this.threads = threadCount(platform, parse(optionsSchema, options, ["options"]).threads);
    this.#poolThreads = Array.from({ length: this.threads }, () => new PoolThread(platform));
  }

  async simulate<Kind extends SimulationKind>(options: SimulateOptions<Kind>): Promise<Simulation<Kind>> {
    return summarize(await this.run(snapshot(expand(options)), { ...options }));
  }

  /** The command uses this. It has a sweep already and never changes it, so no copy is made. */
  run<Kind extends SimulationKind>(sweep: Sweep<Kind>, hooks: Hooks): Promise<Run<Kind>[]> {
    return this.#calls.enqueue((signal) => this.#run(sweep, hooks, signal), hooks.signal);
  }

  async close(): Promise<void> {
    this.#calls.close();
    await Promise.all(this.#poolThreads.map((poolThread) => poolThread.stop()));
  }

  async #run<Kind extends SimulationKind>(
    { config, scenarios }: Sweep<Kind>,
    hooks: Hooks,
    aborted: AbortSignal,
  ): Promise<Run<Kind>[]> {
    const poolThreads = this.#poolThreads.slice(0, scenarios.length);
    // The first failure, like an abort, stops every thread in the middle of what it is doing.
    const failure = new AbortController();
    const { signal } = failure;
    signal.addEventListener("abort", () => Promise.all(poolThreads.map((poolThread) => poolThread.stop())));
    aborted.addEventListener("abort", () => failure.abort(aborted.reason));

    const checked = poolThreads[0].check(config, signal).then((answer) => {
      for (const warning of unwrap(answer)) hooks.onWarning?.(warning);
    });
    const runs: Run<Kind>[] = [];
    const underWay = poolThreads.map(() => 0);
    let [next, done] = [0, 0];
    const report = (position: number, fraction: number): void => {
      underWay[position] = fraction;
      const total = scenarios.length;
      if (!signal.aborted)
        hooks.onProgress?.({ done, total, fraction: underWay.reduce((sum, each) => sum + each, done) / total });
    };
    const drive = async (poolThread: PoolThread, number: number): Promise<void> => {
      if (number === 0) await checked;
      for (let position = next++; position < scenarios.length; position = next++) {
        const answer = await poolThread.run(config, scenarios[position], signal, (fraction) =>
          report(number, fraction),
        );
        // If the input has several faults, the check reports the same one as a single thread would.
        if ("error" in answer) await checked;
        runs[position] = unwrap(answer) as Run<Kind>;
        done++;
        report(number, 0);
      }
    };
    await Promise.all(
      poolThreads.map((poolThread, number) => drive(poolThread, number).catch((error) => failure.abort(error))),
    );
    signal.throwIfAborted();
    return runs;
  }
}
