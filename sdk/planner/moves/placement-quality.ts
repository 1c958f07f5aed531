// Measures how well a running replica is placed, so that a rebalance can make sure to leave it no worse off. In every
// measure, lower is better. Measures are compared one by one, and never traded against each other.
import type { Binding } from "../../inventory/binding.js";
import { has } from "../../inventory/mask.js";
import type { Definition } from "../../model/definition.js";
import { resilienceCounts } from "../../rules/resilience.js";
import { cachedNodeRanksOf, type MaskTerm, relationRanksOf, toMaskTerm } from "../decision/ranking.js";
import { Request } from "../decision/request.js";
import type { EvaluationContext } from "../evaluation-context.js";
import { domainsInUse } from "../groups/near-gang.js";
import { tasksOf, whileDetached } from "./detach.js";

function bonusAt(terms: readonly MaskTerm[], slot: number): number {
  const isInTerm = ({ weight, higher }: MaskTerm): boolean => (weight < 0 ? !has(higher, slot) : has(higher, slot));
  return terms.reduce((sum, term) => sum + (isInTerm(term) ? term.weight : 0), 0);
}

/** A pool that the workload does not list ranks after all those that it does. */
function poolRank({ spec: { pools = [] } }: Definition, pool: string): number {
  return pools.includes(pool) ? pools.indexOf(pool) : pools.length;
}

/** Counts the pairs of replicas that share each `resilience` label, and then the tasks that can be interrupted. */
export function risksOf({ solver: { inventory, cache } }: EvaluationContext, task: Binding): number[] {
  const { definition } = task;
  const risks: number[] = [];
  for (const label of definition.relations?.resilience ?? [])
    risks.push(resilienceCounts({ inventory, cache, definition }, label).pairs);
  const isInterruptible = ({ slot }: Binding): boolean => inventory.nodes.shape(slot).tier.interruptible;
  if (inventory.catalog.hasInterruptible) risks.push(tasksOf(inventory, task).filter(isInterruptible).length);
  return risks;
}

/** Returns the bonuses that the other replicas give to nodes. They stay the same when this replica moves. */
function relatedBonuses(request: Request, task: Binding): MaskTerm[] {
  if (relationRanksOf(request).preference.length === 0) return [];
  const { inventory } = request;
  return whileDetached(inventory, tasksOf(inventory, task), () =>
    relationRanksOf(request.renewed()).preference.map((term) => toMaskTerm(inventory, term)),
  );
}

/** Returns the risks; then each task's preferences, its locality and the rank of its pool; and then a gang's domains. */
function measuresOf(request: Request, task: Binding, related: readonly MaskTerm[]): number[] {
  const { evaluation, inventory, definition } = request;
  const { preference: preferred, locality: local } = cachedNodeRanksOf(request);
  const measures = risksOf(evaluation, task);
  for (const { slot } of tasksOf(inventory, task)) {
    const preference = bonusAt(preferred, slot) + bonusAt(related, slot);
    measures.push(-preference, -bonusAt(local, slot), poolRank(definition, inventory.nodes.shape(slot).tier.pool));
  }
  for (const domains of domainsInUse(inventory, definition)) measures.push(domains);
  return measures;
}

/** Takes a task of each replica that is about to move. Returns a test of whether any is worse off afterwards. */
export function watchQuality(evaluation: EvaluationContext, replicas: readonly Binding[]): () => boolean {
  const tests = replicas.map((task) => {
    const request = new Request(evaluation, task.definition, task.replica, task.definition.parts[0]);
    const related = relatedBonuses(request, task);
    const before = measuresOf(request, task, related);
    return (): boolean => {
      const relatedNow = replicas.length === 1 ? related : relatedBonuses(request.renewed(), task);
      return isWorseInAny(measuresOf(request, task, relatedNow), before);
    };
  });
  return () => tests.some((isWorseOff) => isWorseOff());
}

export function isWorseInAny(measures: readonly number[], others: readonly number[]): boolean {
  return measures.some((measure, index) => measure > others[index]);
}
