// Skips a job while a smaller, otherwise equal one ahead of it cannot start. A gang, or a job that a quota or a relation
// holds back, needs more than any one node can tell, so every end of a replica would wake all of them.
//
// Classes are of one _family_ if they wait for the same thing and differ only in their CPU and memory. A class is
// _dominated_ by one of its family that is ahead of it and asks for no more: while that one cannot start, nor can it.
import type { RelationTerm, SpreadTerm } from "../../model/constraints.js";
import type { Definition } from "../../model/definition.js";
import { matches } from "../../model/selector.js";
import type { Workload } from "../../model/types.js";
import { FieldSet } from "../../model/workload-fields.js";
import { PriorityQueue, type QueueItem, type QueueKey } from "./priority-queue.js";
import type { QueuedJob } from "./queued-job.js";
import type { ClassRecord } from "./records.js";
import { type Levels, levelsOfFreeCapacity, smallestFootprint } from "./wake-conditions.js";

const QUOTA_FIELDS = new FieldSet("needs", "intent");
const FIT_FIELDS = new FieldSet("needs", "intent", "node", "pools", "admission");

/** Says whether nothing but the job's own fields and free capacity decides if its whole gang fits. */
function isPlainGang({ definition, batchSize, held, isRestricted }: QueuedJob): boolean {
  return batchSize > 1 && held === 0 && !isRestricted && !definition.relations && !definition.spec.volumes;
}

/** Says whether the job is refused wherever a smaller one with the same relations and restrictions is. */
function isBlockedLikeOthers({ definition, held, isService, isRestricted, restrictedBy }: QueuedJob): boolean {
  if (held > 0 || isService || definition.perNode || definition.spec.volumes) return false;
  return !isRestricted || restrictedBy !== undefined;
}

/** All the selectors that match nothing that runs have the same effect, so the key holds only their positions. */
function relationsKey(definition: Definition, unmatched: ClassRecord["unmatched"]): unknown {
  const { relations } = definition;
  if (!unmatched || !relations) return definition.admissionKey;
  const anonymous = ({ workloads, ...term }: RelationTerm | SpreadTerm): unknown => [
    { ...term, key: undefined },
    workloads && (unmatched.includes(workloads.key) ? unmatched.indexOf(workloads.key) : workloads.key),
    workloads && matches(workloads, (key) => definition.label(key)),
  ];
  const others = definition.revised({ with: undefined, spread: undefined }).admissionKey;
  return [others, relations.with.map(anonymous), relations.spread.map(anonymous)];
}

function apartFromSize({ resources: { cpu, memory, ...others } = {}, ...fields }: Partial<Workload>): unknown[] {
  return [others, fields];
}

/** Returns undefined for a job whose own wake condition serves it well enough. */
export function familyOf(job: QueuedJob, { waitsFor, isAsleep, unmatched }: ClassRecord): string | undefined {
  const { definition, batchSize, locality } = job;
  const { spec } = definition;
  if (waitsFor === "quota" && !definition.perNode)
    return JSON.stringify([waitsFor, batchSize, spec.account, apartFromSize(QUOTA_FIELDS.pick(spec))]);
  if (waitsFor === "capacity" && isPlainGang(job))
    return JSON.stringify([waitsFor, batchSize, locality, apartFromSize(FIT_FIELDS.pick(spec))]);
  if (waitsFor === "any-change" && !isAsleep && isBlockedLikeOthers(job)) {
    const blockers = [relationsKey(definition, unmatched), job.restrictedBy, spec.account];
    return JSON.stringify([waitsFor, batchSize, locality, blockers, apartFromSize(FIT_FIELDS.pick(spec))]);
  }
  return undefined;
}

interface Member<V> {
  readonly family: string;
  readonly size: Levels;
  readonly item: QueueItem<V>;
  /** This member answers for those. Each is dominated by it. */
  readonly followers: Set<V>;
  leader: Member<V> | undefined;
}

/** Follows, for each class in a family, one class that dominates it. */
export class Families<V> {
  /** Each family is in reverse order, so that a search goes from a class towards the front of the queue. */
  private readonly families = new Map<string, PriorityQueue<V>>();
  private readonly members = new Map<V, Member<V>>();

  /** `job` is the first of the class. The class has no leader yet. */
  join(jobs: V, family: string, job: QueuedJob): void {
    const reversed = this.families.get(family) ?? new PriorityQueue<V>();
    this.families.set(family, reversed);
    const size = levelsOfFreeCapacity(smallestFootprint(job.definition));
    const key: QueueKey = { priority: -job.priority, arrival: -job.arrival };
    this.members.set(jobs, {
      family,
      size,
      item: reversed.add(jobs, key, size),
      followers: new Set(),
      leader: undefined,
    });
  }

  /** Returns false if nothing dominates the class. It takes the nearest leader, so that none has many followers. */
  findLeader(jobs: V): boolean {
    const member = this.members.get(jobs);
    if (!member) return false;
    const leader = this.families.get(member.family)?.first(member.size, member.item);
    member.leader = leader && this.members.get(leader.value);
    member.leader?.followers.add(jobs);
    return leader !== undefined;
  }

  /** Returns the classes that nothing dominates any more. */
  leave(jobs: V): V[] {
    const member = this.members.get(jobs);
    if (!member) return [];
    this.members.delete(jobs);
    member.leader?.followers.delete(jobs);
    const reversed = this.families.get(member.family) as PriorityQueue<V>;
    reversed.delete(member.item);
    if (reversed.isEmpty) this.families.delete(member.family);
    return [...member.followers].filter((follower) => !this.findLeader(follower));
  }
}
