// Says why jobs wait. The caller must roll the transaction back.
import type { FleetState } from "../../handle/index.js";
import type { SchedulingCycle } from "./cycle.js";
import { localityWidensAt, nextReplicas, whyNoPlace } from "./next-replicas.js";
import type { QueuedJob } from "./queued-job.js";
import type { Wait } from "./types.js";
import type { EquivalenceClass } from "./waiting.js";

export function explainWaits<T>(
  state: FleetState,
  cycle: SchedulingCycle<T>,
  jobs: readonly QueuedJob<T>[],
  now: number,
): Wait[] {
  const refusals = new Map<EquivalenceClass<T>, Wait | undefined>();
  return jobs.map((job): Wait => {
    const { equivalenceClass, notBefore = now } = job;
    if (!equivalenceClass) return { reason: job.hasArrived ? "back-off" : "start", until: notBefore };
    const allowance = cycle.options.quotas?.allowance(job) ?? Number.POSITIVE_INFINITY;
    if (allowance < equivalenceClass.first.replicasToStart) return { reason: "quota" };
    if (!refusals.has(equivalenceClass)) refusals.set(equivalenceClass, whyRefused(state, cycle, job));
    return refusals.get(equivalenceClass) ?? whyHeldBack(cycle, job, now);
  });
}

/** Says why no node takes the job, or returns undefined if one would. */
function whyRefused<T>(
  state: FleetState,
  { options, offerings, emptyFleet }: SchedulingCycle<T>,
  job: QueuedJob<T>,
): Wait | undefined {
  if (options.waitsForNodes && !job.isService) {
    const never = emptyFleet.refusal(state, job.definition, nextReplicas(job, job.batchSize));
    if (never?.code === "no-capacity") return { reason: "no-such-node", reasons: never.reasons };
  }
  const { excluded: exclude, endsAt } = offerings;
  const refusal = whyNoPlace(state, job, options);
  if (refusal || exclude.length === 0) return refusal;
  return whyNoPlace(state, job, { ...options, exclude }) && { reason: "back-off", until: endsAt };
}

/** Says why a job waits although it would fit. */
function whyHeldBack<T>({ options, backfill, nominations }: SchedulingCycle<T>, job: QueuedJob<T>, now: number): Wait {
  if (job.locality !== "cluster") return { reason: "locality", until: Math.max(now, localityWidensAt(job, options)) };
  const holder = backfill.holderAheadOf(job)?.id ?? nominations.oldest;
  return holder === undefined ? { reason: "behind" } : { reason: "behind", job: holder };
}
