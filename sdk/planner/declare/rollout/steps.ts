// What the strategies share.
import type { Definition } from "../../../model/definition.js";
import type { EvictionReason, ReasonCount } from "../../../model/results.js";
import type { Rollout } from "../../../model/types.js";
import type { PlanBuilder } from "../../plan-builder.js";
import type { OldReplica } from "./outgoing.js";

/** A strategy takes the steps of a rollout that has started, and returns the replicas that it cannot get past. */
export type Strategy = (builder: PlanBuilder, declared: Definition, rollout: Rollout) => Stall[];

export interface Stall {
  /** These replicas are left without the new revision. The first is the one that found no place. */
  readonly replicas: readonly number[];
  readonly reasons: readonly ReasonCount[];
  readonly node?: string;
}

/** An old replica may be gone before its turn, because a new one preempted it. */
export function stillRuns({ inventory }: PlanBuilder, [task]: OldReplica): boolean {
  return inventory.running.get(task.definition.id)?.bindingOf(task.replica, task.task) !== undefined;
}

export function retire(builder: PlanBuilder, replicas: readonly OldReplica[], reason: EvictionReason): void {
  builder.evict(replicas.filter((replica) => stillRuns(builder, replica)).flat(), reason);
}

/** Returns the replicas that have the new revision, in ascending order. */
export function updatedReplicas({ inventory }: PlanBuilder, { id }: Definition): OldReplica[] {
  const active = inventory.running.get(id);
  return active?.replicas().map((replica) => active.bindingsOf(replica)) ?? [];
}

export function numbersOf(replicas: readonly OldReplica[]): number[] {
  return replicas.map(([{ replica }]) => replica);
}
