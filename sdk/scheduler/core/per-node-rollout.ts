// Replaces the attempts of a service with `replicas: all`, a few nodes at a time. A node never has two of them, so the
// old one stops first, and the queue keeps the successor off the node until it has.
import type { FleetHandle, FleetState } from "../../handle/index.js";
import type { Queue } from "../queue/queue.js";
import type { Replacement } from "../queue/replacement.js";
import type { Wait } from "../queue/types.js";
import type { Attempt, Job } from "./job.js";

export interface PerNodeParts {
  readonly handle: FleetHandle;
  readonly queue: Queue<Job>;
}

const nodeOf = ({ record }: Attempt): string => record.tasks[0].placement.node;

/** Returns the outgoing attempts on the nodes that the new declaration rules out. They get no successor. */
export function ruledOut({ handle }: PerNodeParts, job: Job): Attempt[] {
  const isSuitable = (state: FleetState, attempt: Attempt): boolean =>
    state.stillSuitable(attempt.definition, job.definition, [nodeOf(attempt)]).length > 0;
  return handle.read((state) => job.outgoing.filter((attempt) => !isSuitable(state, attempt)));
}

/** Says whether the last batch is through: its old attempts have ended, and each node that can has a new one serving. */
export function isBetweenBatches({ handle, queue }: PerNodeParts, job: Job): boolean {
  const { definition, queued } = job;
  const isSettled = (attempt: Attempt): boolean => (attempt.record.outgoing ? attempt.isActive : attempt.isServing);
  return (
    job.liveAttempts().every(isSettled) &&
    queue.nominatedReplicas(queued).length === 0 &&
    handle.read((state) => state.countUncoveredNodes(definition, queued.outgoingIds)) === 0
  );
}

/** Nominates successors for up to `size` of the attempts, and returns those. If none fits, it returns why. */
export function nominateBatch(
  { queue }: PerNodeParts,
  job: Job,
  due: readonly Attempt[],
  size: number,
): Attempt[] | Wait {
  const replacing = (attempts: readonly Attempt[]): Replacement => ({
    declared: job.definition,
    stopped: [],
    outgoing: attempts.map(({ definition, record: { replica } }) => ({ definition, replica })),
    started: [],
    nodes: attempts.map(nodeOf),
  });
  const batch: Attempt[] = [];
  let refusal: Wait | undefined;
  for (const attempt of due) {
    if (batch.length === size) break;
    refusal = queue.whyNotReplace(job.queued, replacing([...batch, attempt]));
    if (!refusal) batch.push(attempt);
  }
  if (batch.length === 0) return refusal ?? batch;
  return queue.nominate(job.queued, replacing(batch)) ?? batch;
}
