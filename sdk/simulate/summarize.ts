// Step 3 of 3 turns the runs into the result.
import { isDictionary, own, put } from "../model/dictionary.js";
import type { SimulationKind } from "./options.js";
import type { Comparison, Range, Run, Simulation } from "./results.js";

export function rangeOf(values: readonly number[]): Range {
  let [sum, min, max] = [0, Number.POSITIVE_INFINITY, Number.NEGATIVE_INFINITY];
  for (const value of values) {
    sum += value;
    min = Math.min(min, value);
    max = Math.max(max, value);
  }
  // Rounding to 12 digits removes floating-point noise.
  const mean = Number((sum / values.length).toPrecision(12));
  return { mean: Math.min(max, Math.max(min, mean)), min, max };
}

/** Replaces numbers by ranges, at any depth. Text is the same for every seed, so it is kept. */
function rangesOf(values: readonly unknown[]): unknown {
  if (values.every((value) => typeof value === "number")) return rangeOf(values);
  if (!values.every(isDictionary)) return values[0];
  const ranges: Record<string, unknown> = {};
  for (const key of new Set(values.flatMap(Object.keys))) {
    put(ranges, key, rangesOf(values.map((value) => own(value, key) ?? 0)));
  }
  return ranges;
}

/** Groups the runs that differ only in their seed, in order of first appearance. */
export function groupRuns<Kind extends SimulationKind>(runs: readonly Run<Kind>[]): Run<Kind>[][] {
  const groups = new Map<string, Run<Kind>[]>();
  for (const run of runs) {
    const key = JSON.stringify([run.workloads, run.fleet, run.policy]);
    const group = groups.get(key);
    if (group) group.push(run);
    else groups.set(key, [run]);
  }
  return [...groups.values()];
}

/** `runs` must be in the order of their scenarios. */
export function summarize<Kind extends SimulationKind>(runs: Run<Kind>[]): Simulation<Kind> {
  const policies = groupRuns(runs).map((group) => {
    const [{ workloads, fleet, policy }] = group;
    const ranges = rangesOf(group.map(({ summary }) => summary)) as object;
    return { workloads, ...(fleet !== undefined && { fleet }), policy, ...ranges } as Comparison<Kind>;
  });
  return { runs, policies };
}
