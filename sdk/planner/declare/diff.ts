// The reconciler's diff: what must happen to each replica so that a running workload matches its declaration.
// It changes nothing and knows no nodes. Its callers describe what runs, and carry out the result.
import { deepEqual } from "../../model/deep-equal.js";
import type { Definition } from "../../model/definition.js";
import type { ReplicaReason } from "../../model/results.js";
import { isOtherRevision } from "../../model/rollout.js";
import { lowestFree } from "./add-replicas.js";

/** An `in-place` update leaves replicas running where they are. A `destructive` one changes what a replica needs or runs. */
export type UpdateKind = "none" | "in-place" | "destructive";

export function classifyUpdate(current: Definition, declared: Definition): UpdateKind {
  if (current === declared || deepEqual(current.spec, declared.spec)) return "none";
  if (isOtherRevision(current.spec.revision, declared.spec.revision)) return "destructive";
  return current.hasSameNeeds(declared) ? "in-place" : "destructive";
}

/** Describes a running workload. Replicas are given by number, in ascending order. No method may change anything. */
export interface ObservedWorkload {
  readonly update: UpdateKind;
  readonly replicas: readonly number[];
  /** These replicas are on unreachable nodes. */
  readonly lost?: readonly number[];
  /** These replicas share a node with a lower one, although the workload is declared per node. */
  readonly duplicates?: readonly number[];
  /** Says that the replicas must be numbered from 0 without gaps, as a StatefulSet's are. */
  readonly isOrdinal?: boolean;
  /** Returns the replicas that would break a hard rule after an in-place update, once `stopped` are gone. */
  findMisplaced?(stopped: readonly number[]): number[];
  /** Picks `count` replicas to scale away, once `stopped` are gone. By default the highest numbers go. */
  pickSurplus?(count: number, stopped: readonly number[]): number[];
  /** Asks the disruption gate. By default every replica may be disrupted. */
  blockerOf?(replica: number): ReplicaReason | undefined;
}

/** A replica is replaced if it cannot run under the new declaration, and rescheduled if its node is unreachable. */
type Disruption = "replace" | "reschedule";

export interface BlockedReplica {
  readonly replica: number;
  readonly disruption: Disruption;
  readonly reason: ReplicaReason;
}

/** Each running replica is in exactly one list, apart from `add`. */
export interface WorkloadDiff {
  /** These replicas match the declaration already. */
  readonly keep: number[];
  /** These keep running, and take the new declaration where they are. */
  readonly updateInPlace: number[];
  /** These stop, and start again under the new declaration with the same numbers. */
  readonly replace: number[];
  /** These stop for good, in this order. */
  readonly stop: number[];
  /** These are given up with their unreachable nodes. Those that are still wanted are in `add` too. */
  readonly lost: number[];
  /** These would be replaced or rescheduled, but the disruption gate forbids it. */
  readonly blocked: BlockedReplica[];
  /** These start. The list is empty for a per-node workload, whose replicas depend on the nodes. */
  readonly add: number[];
}

export function except(replicas: readonly number[], excluded: readonly number[]): number[] {
  const isExcluded = new Set(excluded);
  return replicas.filter((replica) => !isExcluded.has(replica));
}

/** Returns the replicas that cannot go on running under the new declaration, once `stopped` are gone. */
export function outdatedReplicas(observed: ObservedWorkload, stopped: readonly number[] = []): number[] {
  if (observed.update === "destructive") return except(observed.replicas, stopped);
  return observed.update === "in-place" ? (observed.findMisplaced?.(stopped) ?? []) : [];
}

function lastOf(replicas: readonly number[], count: number): number[] {
  return replicas.slice(Math.max(0, replicas.length - count));
}

function blockedAmong(
  observed: ObservedWorkload,
  replicas: readonly number[],
  disruption: Disruption,
): BlockedReplica[] {
  return replicas.flatMap((replica) => {
    const reason = observed.blockerOf?.(replica);
    return reason ? [{ replica, disruption, reason }] : [];
  });
}

const numbersOf = (blocked: readonly BlockedReplica[]): number[] => blocked.map(({ replica }) => replica);

/** Picks the replicas that a lower count leaves no place for. The misplaced go first, which saves replacing them. */
function surplusOf(observed: ObservedWorkload, wanted: number, stopped: number[], misplaced: number[]): number[] {
  const running = except(observed.replicas, stopped);
  if (observed.isOrdinal) return running.filter((replica) => replica >= wanted);
  const excess = running.length - wanted;
  const first = lastOf(misplaced, excess);
  const count = excess - first.length;
  if (count <= 0) return first;
  const others = observed.pickSurplus?.(count, [...stopped, ...first]) ?? lastOf(except(running, first), count);
  return [...first, ...others];
}

export function diffWorkload(observed: ObservedWorkload, declared: Definition): WorkloadDiff {
  const { update, replicas, lost: unreachable = [] } = observed;
  const { perNode, replicas: wanted } = declared;

  // 1. Lost replicas are the first to be scaled away. The others are rescheduled if the gate allows it.
  const unwanted = observed.isOrdinal
    ? unreachable.filter((replica) => replica >= wanted)
    : lastOf(unreachable, replicas.length - wanted);
  const stillWanted = perNode ? unreachable : except(unreachable, unwanted);
  const stranded = blockedAmong(observed, stillWanted, "reschedule");
  const lost = except(unreachable, numbersOf(stranded));
  const duplicates = [...(observed.duplicates ?? [])];

  // 2. The surplus stops. A per-node workload simply leaves the nodes that its new declaration rules out.
  const outdated = outdatedReplicas(observed, [...lost, ...duplicates]);
  const misplaced = update === "in-place" ? outdated : [];
  const surplus = perNode ? duplicates : surplusOf(observed, wanted, lost, misplaced);
  const obsolete = except(outdated, surplus);
  const held = blockedAmong(observed, obsolete, "replace");
  const leaving = except(obsolete, numbersOf(held));
  const leavesForGood = perNode && update === "in-place";
  const stop = leavesForGood ? [...surplus, ...leaving] : surplus;
  const replace = leavesForGood ? [] : leaving;

  // 3. The rest stays, and new replicas make up the count.
  const isHeld = new Set(numbersOf(held));
  const isStopped = new Set(stop);
  const blocked = [...held, ...stranded.filter(({ replica }) => !isHeld.has(replica) && !isStopped.has(replica))];
  const staying = except(replicas, [...lost, ...stop, ...replace, ...numbersOf(blocked)]);
  const rescheduled = except(stillWanted, numbersOf(stranded));
  const taken = new Set([...staying, ...replace, ...numbersOf(blocked), ...rescheduled]);
  return {
    keep: update === "none" ? staying : [],
    updateInPlace: update === "none" ? [] : staying,
    replace,
    stop,
    lost,
    blocked,
    add: perNode ? [] : [...rescheduled, ...lowestFree(wanted - taken.size, taken)],
  };
}
