import type { Progress } from "../../sdk/simulate/options.js";
import { printNote } from "./streams.js";
import { count, duration } from "./words.js";

/** A shorter wait needs no bar. */
const QUIET_MS = 500;

const showsBar = (): boolean => process.stderr.isTTY && process.env.TERM !== "dumb";

/** Prints a note in place of the progress bar, if one is showing. */
export function printOverBar(message: string): void {
  if (showsBar()) {
    process.stderr.cursorTo(0);
    process.stderr.clearLine(0);
  }
  printNote(message);
}

/** Shows how far the work is and how long it has left, on standard error and only if that is a terminal. */
export async function withProgressBar<T>(
  work: (onProgress?: (progress: Partial<Progress> & Pick<Progress, "fraction">) => void) => Promise<T> | T,
): Promise<T> {
  if (!showsBar()) return work();
  const { default: bars } = await import("cli-progress");
  const format = "{bar} {percentage}%  {runs}{left}";
  const bar = new bars.SingleBar({ format, barsize: 30, clearOnComplete: true }, bars.Presets.shades_classic);
  const start = performance.now();
  let isShown = false;
  try {
    return await work(({ done = 0, total, fraction }) => {
      const elapsed = performance.now() - start;
      if (elapsed < QUIET_MS) return;
      // Runs differ in length, so the pace is that of all so far, not of the last few.
      const left = fraction > 0 ? `about ${duration((elapsed * (1 - fraction)) / fraction)} left` : "";
      const payload = { runs: total === undefined ? "" : `${count(done)} of ${count(total)} runs  `, left };
      if (isShown) bar.update(fraction, payload);
      else bar.start(1, fraction, payload);
      isShown = true;
    });
  } finally {
    bar.stop();
  }
}

/** Does the same for a search that holds the thread, and says only what share of it is done. */
export function withSearchProgress<T>(search: (onProgress?: (share: number) => void) => T): Promise<T> {
  return withProgressBar((report) => search(report && ((fraction) => report({ fraction }))));
}
