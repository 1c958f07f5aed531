// What preempting on a node costs, and a quick lower bound on that cost.
import { shortfall } from "../../engine/fit.js";
import type { Query, Term } from "../../engine/query.js";
import type { Binding } from "../../inventory/binding.js";
import type { ActiveWorkload } from "../../inventory/running.js";
import type { Definition } from "../../model/definition.js";
import { totalShare, unitsOf } from "../../model/demand.js";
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
export function isEvictable(task: Binding, { definition: { priority }, evaluation }: Request): boolean {
  if (task.tentative) return false;
  if (evaluation.relocates) return evaluation.relocates(task);
  return task.definition.priority < priority && evaluation.mayEvict(task.definition);
}

/** A victim that only moves loses nothing, so then only the number of victims counts. */
export function priorityAsVictim({ priority }: Definition, { evaluation }: Request): number {
  return evaluation.relocates ? 0 : priority;
}

/** Returns how much of the term's resource is freed by evicting the task. A term with no resource is card shares. */
export function freedBy({ demand }: Binding, { resource }: Term): number {
  return resource === undefined ? totalShare(demand) : unitsOf(demand, resource);
}

/** Evicting a task costs at least its own replica, or its whole gang if the gang runs at its minimum size. */
function minReplicasLost({ inventory }: Request, { definition }: Binding): number {
  if (!definition.spec.gang) return 1;
  const { replicaCount } = inventory.running.get(definition.id) as ActiveWorkload;
  return replicaCount <= definition.gangSize ? replicaCount : 1;
}

/** Returns a lower bound on the victims that free enough of one resource, or infinity if all of them are too few. */
function minVictimsFor(preemptor: Request, term: Term, missing: number, first: Binding | undefined): number {
  let totalFreed = 0;
  let maxFreedByOne = 0;
  for (let binding = first; binding; binding = binding.next) {
    if (!isEvictable(binding, preemptor)) continue;
    const freed = freedBy(binding, term);
    if (freed === 0) continue;
    totalFreed += freed;
    // A task takes the rest of its replica or gang with it, so this victim alone may free all that is missing.
    const { tasks, spec } = binding.definition;
    maxFreedByOne = Math.max(maxFreedByOne, tasks.length > 1 || spec.gang ? missing : freed);
  }
  return totalFreed < missing ? Number.POSITIVE_INFINITY : Math.ceil(missing / maxFreedByOne);
}

/**
 * Returns a cost that no preemption on the node can beat, or undefined if no eviction there can help. It only adds up
 * amounts, so it is cheap enough to run on every node.
 */
export function preemptionCostBound(preemptor: Request, query: Query, slot: number): PreemptionCost | undefined {
  const first = preemptor.inventory.nodes.firstBinding(slot);
  let lowestPriority = Number.POSITIVE_INFINITY;
  let victimCount = Number.POSITIVE_INFINITY;
  for (let binding = first; binding; binding = binding.next) {
    if (!isEvictable(binding, preemptor)) continue;
    lowestPriority = Math.min(lowestPriority, priorityAsVictim(binding.definition, preemptor));
    victimCount = Math.min(victimCount, minReplicasLost(preemptor, binding));
  }
  if (lowestPriority === Number.POSITIVE_INFINITY) return undefined;
  for (const term of query.terms) {
    const missing = term.units > 0 ? shortfall(query, term, slot) : 0;
    if (missing <= 0) continue;
    victimCount = Math.max(victimCount, minVictimsFor(preemptor, term, missing, first));
    if (victimCount === Number.POSITIVE_INFINITY) return undefined;
  }
  return { budgetViolations: 0, highestPriority: lowestPriority, victimCount };
}
