// Replaces a service's attempts one by one, for an update or a drain. An attempt that is due is first set aside as
// outgoing. Its successor starts beside it if there is room. Otherwise it stops first, once the successor is known to fit.
import type { Definition } from "../../model/definition.js";
import { limitsOf, type RolloutLimits } from "../../model/rollout.js";
import type { Replacement } from "../queue/replacement.js";
import type { Wait } from "../queue/types.js";
import type { Attempt, Job } from "./job.js";
import type { JobStore } from "./job-store.js";
import type { Lifecycle, StopOptions } from "./lifecycle.js";
import { nextBatch, type PerNodeParts } from "./per-node-rollout.js";
import type { OutgoingRecord } from "./records.js";

const ONE_AT_A_TIME = { maxSurge: 1, maxUnavailable: 1 };
const REPLACED: StopOptions = { reason: "canceled", afterwards: "requeue" };

export interface RolloutsParts extends PerNodeParts {
  readonly store: JobStore;
  readonly lifecycle: Lifecycle;
}

/** A gang starts as one, so its replicas cannot be replaced one by one. */
export function canRoll({ gangSize }: Definition): boolean {
  return gangSize === 0;
}

function limitsFor({ definition: { spec, replicas, perNode }, held }: Job): RolloutLimits {
  const limits = limitsOf(spec.rollout ?? ONE_AT_A_TIME, perNode ? held : replicas);
  // Such a replica has an identity or data of its own, which two attempts must not share.
  const hasOwnVolume = spec.volumes?.some(({ name, byReplica }) => name === undefined || byReplica);
  const isSingular = perNode || spec.rollout?.strategy === "ordered" || hasOwnVolume;
  return isSingular ? { ...limits, surge: 0, unavailable: Math.max(1, limits.unavailable) } : limits;
}

/** The rollout's `partition` keeps the lowest replicas on their old revision. */
function isKeptByPartition({ job, record }: Attempt): boolean {
  return record.outgoing?.cause === "update" && record.replica < limitsFor(job).partition;
}

const replicaOf = ({ record }: Attempt): number => record.replica;
const isLive = ({ record }: Attempt): boolean => record.state !== "ended";

function inReplacingOrder({ definition }: Job): (a: Attempt, b: Attempt) => number {
  const sign = definition.spec.rollout?.strategy === "ordered" ? -1 : 1;
  return (a, b) => sign * (replicaOf(a) - replicaOf(b));
}

/** No attempt of a settled service is starting, stopping or being replaced. */
export function isSettled(job: Job): boolean {
  const isAtRest = (attempt: Attempt): boolean =>
    attempt.isServing && (!attempt.record.outgoing || isKeptByPartition(attempt));
  const [due] = job.outgoing.size > 0 ? job.outgoing.from(limitsFor(job).partition) : [];
  return !due && liveAttemptsInFlux(job).every(isAtRest);
}

function liveAttemptsInFlux(job: Job): Attempt[] {
  return job.replicasInFlux().flatMap((replica) => job.attemptsOf(replica).filter(isLive));
}

/** Yields the outgoing attempts of the replicas that the partition does not keep, in replacing order. */
function beyondPartition(job: Job): Generator<Attempt> {
  return job.outgoing.from(limitsFor(job).partition, job.definition.spec.rollout?.strategy === "ordered");
}

/**
 * Yields the attempts that are due, in replacing order. `listed` has those of the `examined` replicas. Every other
 * replica has one attempt, which serves, and those are left out once `isSaturated` says that none can be replaced.
 */
function* dueAttempts(
  job: Job,
  { listed, examined }: { listed: readonly Attempt[]; examined: ReadonlySet<number> },
  isSaturated: () => boolean,
): Generator<Attempt> {
  const compare = inReplacingOrder(job);
  let next = 0;
  for (const attempt of beyondPartition(job)) {
    if (isSaturated()) break;
    if (examined.has(replicaOf(attempt))) continue;
    while (next < listed.length && compare(listed[next], attempt) < 0) yield listed[next++];
    yield attempt;
  }
  yield* listed.slice(next);
}

function starting({ definition }: Job, started: readonly number[]): Replacement {
  return { declared: definition, stopped: [], outgoing: [], started, nodes: [] };
}

export class Rollouts {
  private readonly parts: RolloutsParts;
  /** These jobs may have outgoing attempts. */
  private readonly jobs = new Set<Job>();

  constructor(parts: RolloutsParts) {
    this.parts = parts;
  }

  get isUnderWay(): boolean {
    return this.jobs.size > 0;
  }

  restore(define: (outgoing: OutgoingRecord) => Definition): void {
    for (const attempt of this.parts.store.liveAttempts.values()) {
      const { job, record } = attempt;
      if (!record.outgoing) continue;
      attempt.holder = this.parts.queue.restoreAside(job.queued, define(record.outgoing));
      this.jobs.add(job);
    }
  }

  /** The attempt must be its replica's latest, and must not have ended. */
  setAside(attempt: Attempt, cause: OutgoingRecord["cause"]): void {
    const { queue, store } = this.parts;
    const { job, record } = attempt;
    let id = `${job.id}~${record.id}`;
    while (store.live.has(id) || queue.isTaken(id)) id += "~";
    record.outgoing = { id, workload: job.definition.spec, cause };
    attempt.holder = queue.setAside(job.queued, record.replica, id);
    job.setAttempt(record.replica, undefined);
    job.addOutgoing(attempt);
    store.attemptChanged(attempt);
    this.jobs.add(job);
  }

  /** Takes every step that can be taken now, and adds to `stalls` the jobs that can take none. */
  advance(stalls: Map<Job, Wait>, now: number): void {
    for (const job of [...this.jobs].sort((a, b) => a.record.number - b.record.number)) {
      const { perNode } = job.definition;
      if (!perNode) this.retireReplaced(job, now);
      const stall = perNode ? this.replaceOnNextNodes(job, now) : this.startSuccessors(job, now);
      if (stall) stalls.set(job, stall);
      if (job.outgoing.size === 0) this.jobs.delete(job);
    }
  }

  /** Returns why the rollout has stalled, if it has. */
  private replaceOnNextNodes(job: Job, now: number): Wait | undefined {
    const { parts } = this;
    const isReady = (attempt: Attempt): boolean => (attempt.record.outgoing ? attempt.isActive : attempt.isServing);
    if (job.outgoing.size === 0 || !liveAttemptsInFlux(job).every(isReady)) return undefined;
    const batch = nextBatch(parts, job, { due: () => beyondPartition(job), size: limitsFor(job).unavailable }, now);
    if (!Array.isArray(batch)) return batch;
    parts.lifecycle.stop(batch, REPLACED, now);
    return undefined;
  }

  /** Stops the outgoing attempts that are no longer needed. */
  private retireReplaced(job: Job, now: number): void {
    const { replicas, spec } = job.definition;
    const inFlux = job.replicasInFlux().flatMap((replica) => job.outgoing.of(replica));
    const active = [...new Set([...inFlux, ...job.outgoing.from(replicas)])]
      .filter(({ isActive }) => isActive)
      .sort((a, b) => a.record.id - b.record.id);
    const isReplaced = ({ record }: Attempt): boolean => job.attemptOf(record.replica)?.isServing ?? false;
    const isSurplus = ({ record }: Attempt): boolean => record.replica >= replicas;
    const awaitsSuccessor = (attempt: Attempt): boolean =>
      attempt.isActive && !isReplaced(attempt) && !isSurplus(attempt) && !isKeptByPartition(attempt);
    const maySwitch =
      spec.rollout?.strategy !== "blue-green" || ![...active, ...beyondPartition(job)].some(awaitsSuccessor);
    // An update that overtakes another can leave a replica with two outgoing attempts. The newest that serves stays.
    const byMerit = active.toSorted((a, b) => Number(a.isServing) - Number(b.isServing));
    const best = new Map(byMerit.map((attempt) => [replicaOf(attempt), attempt]));
    const retired = active.filter(
      (attempt) => isSurplus(attempt) || (maySwitch && isReplaced(attempt)) || best.get(replicaOf(attempt)) !== attempt,
    );
    this.parts.lifecycle.stop(retired, REPLACED, now);
  }

  /** Returns why the rollout has stalled, if no successor is on its way and none fits. */
  private startSuccessors(job: Job, now: number): Wait | undefined {
    const { queue, lifecycle } = this.parts;
    const { definition: declared, queued } = job;
    const { surge, unavailable } = limitsFor(job);
    const isOrdered = declared.spec.rollout?.strategy === "ordered";
    const nominated = queue.nominatedReplicas(queued);
    const examined = new Set([...job.replicasInFlux(), ...queued.waiting, ...nominated]);
    const attempts = [...examined].flatMap((replica) => job.attemptsOf(replica));
    const outgoing = attempts.filter(({ record }) => record.outgoing);
    const latest = attempts.filter((attempt) => isLive(attempt) && !attempt.record.outgoing);
    const succeeded = new Set([...latest.map(replicaOf), ...queued.waiting, ...nominated]);
    const serving = new Set(attempts.filter(({ isServing }) => isServing).map(replicaOf));
    // A replica that has never found room was not taken down, so it does not hold the others back.
    const known = new Set([...attempts.map(replicaOf), ...nominated]);
    let down = [...known].filter((replica) => replica < declared.replicas && !serving.has(replica)).length;
    let extra = outgoing.map(replicaOf).filter((replica) => serving.has(replica) && succeeded.has(replica)).length;
    const listed = outgoing
      .filter((attempt) => attempt.isActive && !succeeded.has(replicaOf(attempt)) && !isKeptByPartition(attempt))
      .sort(inReplacingOrder(job));

    const surging: number[] = [];
    const isFull = (): boolean => extra + surging.length >= surge;
    for (const attempt of dueAttempts(job, { listed, examined }, isFull)) {
      if (isFull() || !attempt.isServing) break;
      surging.push(replicaOf(attempt));
    }
    let surged = this.surgeInBatches(job, surging, now);
    extra += surged;

    let refusal: Wait | undefined;
    let hasRoomBeside = true;
    const isSaturated = (): boolean =>
      surged <= 0 && (hasRoomBeside && surge > 0 ? extra >= surge : down >= unavailable);
    for (const attempt of dueAttempts(job, { listed, examined }, isSaturated)) {
      if (surged-- > 0) continue;
      const { definition, isServing } = attempt;
      const replica = replicaOf(attempt);
      if (isServing && hasRoomBeside && surge > 0) {
        if (extra >= surge) continue;
        refusal = this.startBeside(job, [replica], now);
        hasRoomBeside = refusal === undefined;
        if (hasRoomBeside) {
          extra++;
          continue;
        }
      }
      if (isServing && down >= unavailable) continue;
      refusal = queue.nominate(queued, { ...starting(job, [replica]), outgoing: [{ definition, replica }] });
      if (refusal && isOrdered) break;
      if (refusal) continue;
      if (isServing) down++;
      lifecycle.stop([attempt], REPLACED, now);
    }
    const isMoving =
      extra > 0 || queue.nominatedReplicas(queued).length > 0 || latest.some(({ isServing }) => !isServing);
    return isMoving ? undefined : refusal;
  }

  /** Starts successors for the first of these replicas, and returns how many. A batch takes only one dry run. */
  private surgeInBatches(job: Job, replicas: readonly number[], now: number): number {
    let started = 0;
    for (let size = replicas.length; size > 1; size = Math.min(size, replicas.length - started)) {
      if (this.startBeside(job, replicas.slice(started, started + size), now)) size >>>= 1;
      else started += size;
    }
    return started;
  }

  /** Starts successors while their predecessors run on. If they do not all fit, it starts none and returns why. */
  private startBeside(job: Job, replicas: readonly number[], now: number): Wait | undefined {
    // Nobody is preempted for an overlap that the service can do without.
    const neverPreempts = limitsFor(job).unavailable > 0;
    const refusal = this.parts.queue.nominate(job.queued, { ...starting(job, replicas), neverPreempts });
    if (!refusal) this.parts.lifecycle.enqueue(job, replicas, now);
    return refusal;
  }
}
