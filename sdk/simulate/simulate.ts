import type { SimulateOptions, SimulationKind } from "./options.js";
import type { Run, Simulation } from "./results.js";
import { Runner } from "./runner.js";
import { summarize } from "./summarize.js";
import { expand, type Sweep } from "./sweep.js";

export type Hooks = Pick<SimulateOptions, "signal" | "onProgress" | "onWarning">;

/** The event loop gets a turn this often. A timer costs a millisecond or more, so shorter slices would be slow. */
const SLICE_MS = 50;

/** Runs a sweep on this thread, in time slices. */
export async function runOnThisThread<Kind extends SimulationKind>(
  { config, scenarios }: Sweep<Kind>,
  { signal, onProgress, onWarning }: Hooks,
): Promise<Run<Kind>[]> {
  signal?.throwIfAborted();
  const runner = new Runner(config, onWarning);
  runner.check();
  const runs: Run<Kind>[] = [];
  const total = scenarios.length;
  let sliceEnd = performance.now() + SLICE_MS;
  for (let steps = runner.steps(scenarios[0]); ; ) {
    const step = steps.next();
    if (step.done) runs.push(step.value);
    const pauses = performance.now() >= sliceEnd;
    const done = runs.length;
    if (step.done || pauses) onProgress?.({ done, total, fraction: (done + (step.done ? 0 : step.value)) / total });
    if (pauses) {
      await new Promise((resolve) => setTimeout(resolve));
      sliceEnd = performance.now() + SLICE_MS;
    }
    signal?.throwIfAborted();
    if (done === total) return runs;
    if (step.done) steps = runner.steps(scenarios[done]);
  }
}

/** Runs a what-if for each workload set, fleet, policy and seed. An abort rejects with the signal's reason. */
export async function simulate<Kind extends SimulationKind>(options: SimulateOptions<Kind>): Promise<Simulation<Kind>> {
  return summarize(await runOnThisThread(expand(options), options));
}
