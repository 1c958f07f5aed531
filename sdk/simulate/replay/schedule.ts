import { toInstant, toMilliseconds } from "../../model/duration.js";
import type { Workload } from "../../model/types.js";

/** Says when each workload arrives. */
export interface Schedule {
  /** Each workload, by its position in the list, arrives this many milliseconds after the beginning. */
  readonly times: Float64Array;
  /** These are the positions in order of arrival. Ties keep their listed order. */
  readonly order: Int32Array;
  /** This is the date of the beginning, if any start is a date. */
  readonly beginsAt: string | undefined;
}

/** Among starts that are dates, the earliest counts as the beginning. The workloads must have been validated. */
export function scheduleOf(workloads: readonly Workload[]): Schedule {
  const times = Float64Array.from(workloads, ({ start }) => toMilliseconds(start ?? 0));
  const dated = [...times.keys()].filter((index) => Number.isNaN(times[index]));
  let beginning = Number.POSITIVE_INFINITY;
  for (const index of dated) {
    times[index] = toInstant(workloads[index].start as string);
    beginning = Math.min(beginning, times[index]);
  }
  for (const index of dated) times[index] -= beginning;
  const order = Int32Array.from(times.keys()).sort((a, b) => times[a] - times[b] || a - b);
  return { times, order, beginsAt: dated.length > 0 ? new Date(beginning).toISOString() : undefined };
}
