// Decides whether a replica that has failed is tried again, and how long it must wait first.
import type { Attempt, Job } from "./job.js";

const FIRST_BACK_OFF_MS = 1000;
const MAX_BACK_OFF_MS = 60_000;
/** A replica that ran this long had recovered, so its failure counts as a first one. */
const RECOVERED_AFTER_MS = 60_000;

/** These attempts of the job have failed at once. Returns those that may run again, and counts that as a retry. */
export function grantRetries(job: Job, attempts: readonly Attempt[]): readonly Attempt[] {
  const { record, definition } = job;
  const { retries = 0 } = definition.spec;
  if (job.isService) return attempts;
  const grant = (key: number): boolean => {
    const used = record.retried?.[key] ?? 0;
    if (used >= retries) return false;
    record.retried ??= {};
    record.retried[key] = used + 1;
    return true;
  };
  if (definition.gangSize === 0) return attempts.filter((attempt) => grant(attempt.record.replica));
  record.isRetrying = grant(0);
  return record.isRetrying ? attempts : [];
}

/** Counts the attempt if it failed, and returns how long its replica must wait. A first failure does not wait. */
export function countFailure({ record: attempt, job: { record: job } }: Attempt, now: number): number {
  const wasInterrupted = attempt.tasks.every(({ exit }) => exit?.state === "preempted" || exit?.state === "canceled");
  // When a node fails to launch, its offering backs off in place of the replica.
  const neverRan = attempt.launchedAt === undefined && attempt.stopReason === "schedule-failed";
  if (wasInterrupted || neverRan) return 0;
  job.failuresInARow ??= {};
  const hadRecovered = now - (attempt.launchedAt ?? now) >= RECOVERED_AFTER_MS;
  const earlier = hadRecovered ? 0 : (job.failuresInARow[attempt.replica] ?? 0);
  job.failuresInARow[attempt.replica] = earlier + 1;
  return earlier === 0 ? 0 : Math.min(MAX_BACK_OFF_MS, FIRST_BACK_OFF_MS * 2 ** (earlier - 1));
}
