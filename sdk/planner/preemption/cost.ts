// What preempting on a node costs, and who may be a victim.
import type { Term } from "../../engine/query.js";
import type { Binding } from "../../inventory/binding.js";
import type { Definition } from "../../model/definition.js";
import { totalShare, unitsOf } from "../../model/demand.js";
import { mayObstruct } from "../../rules/index.js";
import type { Request } from "../decision/request.js";

/** A lower cost is better. The fields are compared in this order, as kube-scheduler compares them. */
export interface PreemptionCost {
  /** This counts the victims that a disruption budget has no room for. */
  readonly budgetViolations: number;
  /** This is the highest priority among the victims. */
  readonly highestPriority: number;
  /** The count is of replicas. A gang that is evicted whole counts with its replicas on other nodes too. */
  readonly victimCount: number;
}

export function compareCosts(a: PreemptionCost, b: PreemptionCost): number {
  return (
    a.budgetViolations - b.budgetViolations || a.highestPriority - b.highestPriority || a.victimCount - b.victimCount
  );
}

/** Tells whether the preemptor may evict this task. A tentative binding only reserves capacity, and is never evicted. */
export function isEvictable(task: Binding, preemptor: Request): boolean {
  if (task.tentative) return false;
  const { relocates } = preemptor.evaluation;
  return relocates ? relocates(task) : yieldsTo(task.definition, preemptor);
}

/** Tells whether the workload's priority and the evaluation let the preemptor evict its replicas. */
export function yieldsTo(definition: Definition, { definition: { priority }, evaluation }: Request): boolean {
  return definition.priority < priority && evaluation.mayEvict(definition);
}

/** Tells whether the node runs an evictable task that may be in the way of one of the preemptor's relations. */
export function isObstructedAt(preemptor: Request, slot: number): boolean {
  for (let task = preemptor.inventory.nodes.firstBinding(slot); task; task = task.next)
    if (isEvictable(task, preemptor) && mayObstruct(preemptor, task.definition)) return true;
  return false;
}

/** A victim that only moves loses nothing, so then only the number of victims counts. */
export function priorityAsVictim({ priority }: Definition, { evaluation }: Request): number {
  return evaluation.relocates ? 0 : priority;
}

/** Every victim's `priorityAsVictim` is below this. */
export function priorityLimitOf({ definition, evaluation }: Request): number {
  return evaluation.relocates ? 1 : definition.priority;
}

/** Returns how much of the term's resource is freed by evicting the task. A term with no resource is card shares. */
export function freedBy({ demand }: Pick<Binding, "demand">, { resource }: Term): number {
  return resource === undefined ? totalShare(demand) : unitsOf(demand, resource);
}
