// Replaces the attempts of a service with `replicas: all`, a few nodes at a time. A node never has two of them, so the
// old one stops first, and the queue keeps the successor off the node until it has.
import type { FleetHandle, FleetState } from "../../handle/index.js";
import { deepEqual } from "../../model/deep-equal.js";
import type { Definition } from "../../model/definition.js";
import { nodesToRegain } from "../queue/next-replicas.js";
import type { Queue } from "../queue/queue.js";
import type { Replacement } from "../queue/replacement.js";
import type { Wait } from "../queue/types.js";
import type { Attempt, Job } from "./job.js";

export interface PerNodeParts {
  readonly handle: FleetHandle;
  readonly queue: Queue<Job>;
}

interface Candidates {
  /** This yields the outgoing attempts that are to be replaced, in order. Most steps read only the first few. */
  due(): Iterable<Attempt>;
  /** This many may stop at once. */
  readonly size: number;
}

export const nodeOf = ({ record }: Attempt): string => record.tasks[0].placement.node;

const isSameRevision = ({ definition: a }: Attempt, { definition: b }: Attempt): boolean =>
  a.spec === b.spec || deepEqual(a.spec, b.spec);

/** Returns the outgoing attempts to stop now, or why the rollout has stalled. No attempt may be starting or stopping. */
export function nextBatch(parts: PerNodeParts, job: Job, candidates: Candidates, now: number): Attempt[] | Wait {
  const { handle, queue } = parts;
  const { queued } = job;
  const hasNomination = queue.nominatedReplicas(queued).length > 0;
  if (hasNomination && queued.equivalenceClass) return [];
  if (hasNomination || handle.read((state) => nodesToRegain(state, queued)).length > 0)
    return awaitQueue(parts, job, now);

  const unwanted = unwantedAttempts(parts, job);
  if (unwanted.length === 0) return nominateBatch(parts, job, candidates);
  // A service that moves to other nodes starts there first, unless it needs the quota of what it leaves behind.
  if (queue.countUncoveredNodes(queued) === 0) return unwanted;
  const move = { ...replacing(job, unwanted), nodes: [], staysOnNodes: false };
  if (!queue.whyNotReplace(queued, { ...move, outgoing: [] })) return awaitQueue(parts, job, now);
  const refusal = queue.nominate(queued, { ...move, after: unwanted.map(({ definition: { id } }) => id) });
  if (!refusal) return unwanted;
  // Successors that are smaller than their predecessors may yet free the quota.
  const isUnwanted = new Set(unwanted);
  const due = [...candidates.due()].filter((attempt) => !isUnwanted.has(attempt));
  return due.length > 0 ? nominateBatch(parts, job, { ...candidates, due: () => due }) : refusal;
}

/** Once none is ruled out, only another declaration or a change to a node can alter that. */
function unwantedAttempts({ handle, queue }: PerNodeParts, job: Job): Attempt[] {
  const { definition, outgoing, clearedFor } = job;
  if (clearedFor?.definition === definition && clearedFor.nodeChanges === queue.nodeChanges) return [];
  const unwanted = handle.read((state) => ruledOut(state, outgoing.all(), definition));
  if (unwanted.length === 0) job.clearedFor = { definition, nodeChanges: queue.nodeChanges };
  return unwanted;
}

/** The rollout waits for the queue to start replicas. The queue has yet to try, so the reason is asked for when it is read. */
function awaitQueue({ queue }: PerNodeParts, { queued }: Job, now: number): Wait {
  if (queued.waiting.length === 0) queue.requeue(queued, [0], now);
  return { reason: "behind" };
}

/** Returns those of the attempts whose nodes the declaration rules out. They get no successor. */
export function ruledOut(state: FleetState, attempts: readonly Attempt[], declared: Definition): Attempt[] {
  const revisions: Attempt[][] = [];
  for (const attempt of attempts) {
    const revision = revisions.find(([first]) => isSameRevision(first, attempt));
    if (revision) revision.push(attempt);
    else revisions.push([attempt]);
  }
  return revisions.flatMap((revision) => {
    const suitable = state.stillSuitable(revision[0].definition, declared, revision.map(nodeOf));
    if (suitable.length === revision.length) return [];
    const kept = new Set(suitable);
    return revision.filter((attempt) => !kept.has(nodeOf(attempt)));
  });
}

function replacing(job: Job, attempts: readonly Attempt[]): Replacement {
  return {
    declared: job.definition,
    stopped: [],
    outgoing: attempts.map(({ definition, record: { replica } }) => ({ definition, replica })),
    started: [],
    nodes: attempts.map(nodeOf),
    staysOnNodes: true,
  };
}

/** Nominates successors for a batch of the attempts, and returns those. If none fits, it returns why. */
function nominateBatch(parts: PerNodeParts, job: Job, candidates: Candidates): Attempt[] | Wait {
  const { queue } = parts;
  const { due, size } = candidates;
  const [first = []] = doublingChunks(due(), size);
  if (first.length === 0 || !queue.nominate(job.queued, replacing(job, first))) return first;

  const batch: Attempt[] = [];
  const overQuota: Attempt[] = [];
  let refusal: Wait | undefined;
  for (const attempt of withRoom(parts, job, candidates)) {
    // The attempts of one revision all free the same quota.
    if (overQuota.some((other) => isSameRevision(other, attempt))) continue;
    refusal = queue.whyNotReplace(job.queued, replacing(job, [...batch, attempt]));
    if (refusal?.reason === "quota") overQuota.push(attempt);
    if (!refusal) batch.push(attempt);
    if (batch.length === size) break;
  }
  if (batch.length === 0) return refusal ?? queue.whyNotReplace(job.queued, replacing(job, [...due()])) ?? [];
  return queue.nominate(job.queued, replacing(job, batch)) ?? batch;
}

function* doublingChunks(attempts: Iterable<Attempt>, firstSize: number): Generator<Attempt[]> {
  let [chunk, size]: [Attempt[], number] = [[], firstSize];
  for (const attempt of attempts) {
    if (chunk.push(attempt) < size) continue;
    yield chunk;
    [chunk, size] = [[], 2 * size];
  }
  if (chunk.length > 0) yield chunk;
}

/** Yields the attempts whose nodes would take a successor. Each dry run tries twice as many as the last, so few are made. */
function* withRoom({ queue }: PerNodeParts, job: Job, { due, size }: Candidates): Generator<Attempt> {
  for (const attempts of doublingChunks(due(), size)) {
    const refusing = new Set(queue.nodesRefusing(job.queued, replacing(job, attempts)));
    yield* attempts.filter((attempt) => !refusing.has(nodeOf(attempt)));
  }
}
