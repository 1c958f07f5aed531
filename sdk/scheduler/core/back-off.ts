// Exponential back-off for the replicas of a service that keep failing.
import type { Attempt } from "./job.js";

const FIRST_BACK_OFF_MS = 1000;
const MAX_BACK_OFF_MS = 60_000;
/** A replica that ran this long had recovered, so its failure counts as a first one. */
const RECOVERED_AFTER_MS = 60_000;

/** Counts the attempt if it failed, and returns how long its replica must wait. A first failure does not wait. */
export function countFailure({ record: attempt, job: { record: job } }: Attempt, now: number): number {
  const wasInterrupted = attempt.tasks.every(({ exit }) => exit?.state === "preempted" || exit?.state === "canceled");
  if (wasInterrupted) return 0;
  job.failuresInARow ??= {};
  const hadRecovered = now - (attempt.launchedAt ?? now) >= RECOVERED_AFTER_MS;
  const earlier = hadRecovered ? 0 : (job.failuresInARow[attempt.replica] ?? 0);
  job.failuresInARow[attempt.replica] = earlier + 1;
  return earlier === 0 ? 0 : Math.min(MAX_BACK_OFF_MS, FIRST_BACK_OFF_MS * 2 ** (earlier - 1));
}
