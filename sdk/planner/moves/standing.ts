// How well off a running replica is, so that a rebalance can leave it no worse.
import type { Binding } from "../../inventory/binding.js";
import { has, type Mask } from "../../inventory/mask.js";
import { NODE_RULES, RELATION_RULES } from "../../rules/index.js";
import { localityBonuses } from "../../rules/locality.js";
import { resilienceTally } from "../../rules/resilience.js";
import type { Bonus } from "../../rules/rule.js";
import { preferencesOf } from "../decision/ranking.js";
import { Request } from "../decision/request.js";
import type { EvaluationContext } from "../evaluation-context.js";
import { tasksOf, without } from "./lift.js";

/** Lists of measures, in each of which lower is better. */
export interface Standing {
  /** For each `resilience` label, the pairs of the workload's replicas that share it; then its tasks that could be interrupted. */
  readonly risks: readonly number[];
  /** For each task: its preference, its locality, and the position of its pool among those that it names. */
  readonly wishes: readonly number[];
}

type Painted = readonly { readonly weight: number; readonly nodes: Mask }[];

function painted({ inventory }: Request, bonuses: readonly Bonus[]): Painted {
  return bonuses.map(({ weight, setBits }) => {
    const nodes = inventory.emptyMask();
    setBits(nodes);
    return { weight, nodes };
  });
}

/** Its preferences and its locality, which depend on the nodes alone. */
function fixedWishes(request: Request): Painted[] {
  const { cache, definition } = request;
  const key = `wishes${definition.constraints.key}`;
  const known = cache.recall<Painted[]>(key);
  if (known) return known;
  const wishes = [preferencesOf(request, NODE_RULES), localityBonuses(request)].map((each) => painted(request, each));
  for (const { nodes } of wishes.flat()) cache.charge(nodes);
  return cache.keep(key, wishes);
}

export function standingOf(evaluation: EvaluationContext, task: Binding): Standing {
  const { inventory } = evaluation.solver;
  const { definition, replica } = task;
  const tasks = tasksOf(inventory, task);
  const ask = (): Request => new Request(evaluation, definition, replica, definition.parts[0]);
  const request = ask();
  const [preferred, near] = fixedWishes(request);
  const soft = request.isRelated
    ? without(inventory, tasks, () => painted(request, preferencesOf(ask(), RELATION_RULES)))
    : [];
  const tiers = tasks.map(({ slot }) => inventory.nodes.shape(slot).tier);
  const missed = (wishes: Painted, slot: number): number =>
    wishes.reduce((sum, { weight, nodes }) => sum - (has(nodes, slot) ? weight : 0), 0);
  return {
    risks: [
      ...(definition.relations?.resilience ?? []).map((label) => resilienceTally(request, label).pairs),
      tiers.filter(({ interruptible }) => interruptible).length,
    ],
    wishes: tasks.flatMap(({ slot }, index) => [
      missed(preferred, slot) + missed(soft, slot),
      missed(near, slot),
      // A pool that it does not name comes after all that it does.
      (definition.spec.pools?.indexOf(tiers[index].pool) ?? 0) >>> 0,
    ]),
  };
}

export function exceeds(measures: readonly number[], others: readonly number[]): boolean {
  return measures.some((measure, index) => measure > others[index]);
}
