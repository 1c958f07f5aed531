// Measures how well a running replica is placed, so that a rebalance can make sure to leave it no worse off.
import type { Binding } from "../../inventory/binding.js";
import { has, type Mask } from "../../inventory/mask.js";
import type { Definition } from "../../model/definition.js";
import { NODE_RULES } from "../../rules/index.js";
import { localityTerms } from "../../rules/locality.js";
import { resilienceCounts } from "../../rules/resilience.js";
import { nodesIn, type RankTerm } from "../../rules/rule.js";
import { preferencesOf, relationRanksOf } from "../decision/ranking.js";
import { Request } from "../decision/request.js";
import type { EvaluationContext } from "../evaluation-context.js";
import { domainsInUse } from "../groups/near-gang.js";
import { tasksOf, whileDetached } from "./detach.js";

/** In every measure, lower is better. Measures are compared one by one, and never traded against each other. */
export interface PlacementQuality {
  /** These count the pairs of replicas that share each `resilience` label, and then the tasks that can be interrupted. */
  readonly risks: readonly number[];
  /** Each task has three of these: its preferences, its locality, and the rank of its pool. A gang's domains follow. */
  readonly softCosts: readonly number[];
}

interface WeightedNodes {
  readonly weight: number;
  readonly nodes: Mask;
}

function toMasks({ inventory }: Request, bonuses: readonly RankTerm[]): WeightedNodes[] {
  return bonuses.map((term) => ({ weight: term.weight, nodes: nodesIn(term, inventory.index.inUse) }));
}

function bonusAt(bonuses: readonly WeightedNodes[], slot: number): number {
  return bonuses.reduce((sum, { weight, nodes }) => sum + (has(nodes, slot) ? weight : 0), 0);
}

/** Returns the bonuses for node preferences and for locality. They depend on the nodes alone, so they are cached. */
function nodeBonuses(request: Request): { preferred: WeightedNodes[]; local: WeightedNodes[] } {
  const { cache, definition } = request;
  const key = `bonuses${definition.constraints.commonKey}`;
  const known = cache.recall<ReturnType<typeof nodeBonuses>>(key);
  if (known) return known;
  const preferred = toMasks(request, preferencesOf(request, NODE_RULES));
  const local = toMasks(request, localityTerms(request));
  for (const { nodes } of [...preferred, ...local]) cache.charge(nodes);
  return cache.keep(key, { preferred, local });
}

/** A pool that the workload does not list ranks after all those that it does. */
function poolRank({ spec: { pools = [] } }: Definition, pool: string): number {
  return pools.includes(pool) ? pools.indexOf(pool) : pools.length;
}

export function qualityOf(evaluation: EvaluationContext, task: Binding): PlacementQuality {
  const { inventory } = evaluation.solver;
  const { definition, replica } = task;
  const tasks = tasksOf(inventory, task);
  const newRequest = (): Request => new Request(evaluation, definition, replica, definition.parts[0]);
  const request = newRequest();
  const { preferred, local } = nodeBonuses(request);
  const related =
    relationRanksOf(request).preference.length > 0
      ? whileDetached(inventory, tasks, () => toMasks(request, relationRanksOf(newRequest()).preference))
      : [];
  const tiers = tasks.map(({ slot }) => inventory.nodes.shape(slot).tier);
  const softCosts: number[] = [];
  for (const [index, { slot }] of tasks.entries()) {
    const preference = bonusAt(preferred, slot) + bonusAt(related, slot);
    softCosts.push(-preference, -bonusAt(local, slot), poolRank(definition, tiers[index].pool));
  }
  return {
    risks: [
      ...(definition.relations?.resilience ?? []).map((label) => resilienceCounts(request, label).pairs),
      tiers.filter(({ interruptible }) => interruptible).length,
    ],
    softCosts: softCosts.concat(domainsInUse(inventory, definition)),
  };
}

export function isWorseInAny(measures: readonly number[], others: readonly number[]): boolean {
  return measures.some((measure, index) => measure > others[index]);
}
