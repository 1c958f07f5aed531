import { Bench } from "tinybench";

/**
 * Returns each task's median time, in milliseconds. The tasks take turns in short rounds, and each keeps its best round,
 * so that a change in the machine's load does not fall on one side of a ratio.
 */
export function medians<Name extends string>(tasks: Record<Name, () => unknown>, rounds = 3): Record<Name, number> {
  const best = {} as Record<Name, number>;
  for (let round = 0; round < rounds; round++) {
    const bench = new Bench({ time: 150, iterations: 3, warmupTime: 100, warmupIterations: 1, throws: true });
    for (const [name, run] of Object.entries<() => unknown>(tasks)) bench.add(name, run, { async: false });
    for (const { name, result } of bench.runSync()) {
      if (result.state !== "completed") throw new Error(`${name} did not complete`);
      best[name as Name] = Math.min(best[name as Name] ?? Number.POSITIVE_INFINITY, result.latency.p50);
    }
  }
  return best;
}

/** Returns the median time of `run`, in milliseconds. Each run gets a fresh input, whose making is not timed. */
export function medianOnFresh<T>(make: () => T, run: (fresh: T) => unknown, iterations = 3): number {
  let fresh: T;
  const bench = new Bench({ time: 0, iterations, warmup: false, throws: true });
  const beforeEach = (): void => {
    fresh = make();
  };
  const [{ result }] = bench.add("run", () => run(fresh), { async: false, beforeEach }).runSync();
  if (result.state !== "completed") throw new Error("the task did not complete");
  return result.latency.p50;
}

/** Returns the processor time of `work`, in milliseconds. Other processes disturb that less than they do the clock. */
export async function processorMs(work: () => unknown): Promise<number> {
  const start = process.cpuUsage();
  await work();
  const { user, system } = process.cpuUsage(start);
  return (user + system) / 1000;
}

/** Returns the bytes that the process still holds: the heap, buffers and Wasm memory. */
export async function retainedBytes(): Promise<number> {
  // Weak references and buffers are let go only between turns of the event loop.
  for (let turn = 0; turn < 3; turn++) {
    await new Promise((resolve) => setTimeout(resolve, 20));
    globalThis.gc?.();
  }
  const { heapUsed, external } = process.memoryUsage();
  return heapUsed + external;
}

/** Rounds to three significant digits. */
export function round(value: number): number {
  return Number(value.toPrecision(3));
}

/** Prints a figure beside its target, and whether it holds. */
export function verdict(
  measure: string,
  value: number,
  bound: "at least" | "at most",
  target: number,
  unit = "×",
): void {
  const holds = bound === "at least" ? value >= target : value <= target;
  console.log(`${holds ? "met   " : "MISSED"} ${measure}: ${round(value)}${unit} (${bound} ${target}${unit})`);
}
