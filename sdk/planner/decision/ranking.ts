// Ranks come before the policy's score. The kernel knows nothing of them: it gets only the nodes that tie in all.
import type { Inventory } from "../../inventory/inventory.js";
import {
  forEachSlot,
  intersect,
  isEmpty,
  isSubset,
  type Mask,
  overlaps,
  setBit,
  subtract,
} from "../../inventory/mask.js";
import { NODE_RULES, RANKING_RELATION_RULES } from "../../rules/index.js";
import { localityTerms } from "../../rules/locality.js";
import { resilienceTerms } from "../../rules/resilience.js";
import type { RankTerm, Rule, RuleContext } from "../../rules/rule.js";
import { HAS_CARDS, HOT_SPARE } from "../../rules/traits.js";

/** A node's value in a rank is the sum of the weights of the terms that it is in. The highest value wins. */
export interface Rank {
  readonly name: string;
  readonly terms: readonly RankTerm[];
}

export interface RankOptions {
  readonly preferHotSpares: boolean;
  readonly preferCardless: boolean;
}

export function preferencesOf(context: RuleContext, rules: readonly Rule[]): RankTerm[] {
  const terms: RankTerm[] = [];
  for (const rule of rules) for (const term of rule.preferences?.(context) ?? []) terms.push(term);
  return terms;
}

/** These are the terms that depend on what is running. */
export interface RelationRanks {
  readonly resilience: readonly RankTerm[];
  readonly preference: readonly RankTerm[];
}

export const UNRELATED: RelationRanks = { resilience: [], preference: [] };

export function relationRanksOf(context: RuleContext): RelationRanks {
  const { relations } = context.definition;
  const isRanked =
    relations?.hasSoftTerms || relations?.resilience.length || context.repelledBy.some(({ hard }) => !hard);
  if (!isRanked) return UNRELATED;
  return { resilience: resilienceTerms(context), preference: preferencesOf(context, RANKING_RELATION_RULES) };
}

/** Returns the ranks by falling importance: each only breaks the ties of those before it. */
export function ranksOf(
  context: RuleContext,
  { preferHotSpares, preferCardless }: RankOptions,
  related = relationRanksOf(context),
): Rank[] {
  const { index } = context.inventory;
  const ifAny = (weight: number, nodes: Mask): RankTerm[] =>
    isEmpty(nodes) ? [] : [{ weight, setBits: (mask) => mask.set(nodes) }];
  return [
    { name: "resilience", terms: related.resilience },
    { name: "hotSpare", terms: ifAny(preferHotSpares ? 1 : -1, index.byTrait(HOT_SPARE).covered) },
    { name: "preference", terms: [...preferencesOf(context, NODE_RULES), ...related.preference] },
    { name: "locality", terms: localityTerms(context) },
    { name: "unneededCards", terms: preferCardless ? ifAny(-1, index.byTrait(HAS_CARDS).covered) : [] },
  ];
}

/** Returns each candidate's value in one rank, by slot. */
export function valuesOf(inventory: Inventory, terms: readonly RankTerm[], candidates: Mask): Float64Array {
  const values = new Float64Array(inventory.nodes.length);
  const termNodes = inventory.emptyMask();
  for (const { weight, setBits } of terms) {
    setBits(termNodes.fill(0));
    forEachSlot(intersect(termNodes, candidates), (slot) => {
      values[slot] += weight;
    });
  }
  return values;
}

/**
 * This is the fast path. Usually some candidates are ideal: they are in every positive term that any candidate is in,
 * and avoid every negative term that any avoids. Mask operations find those without visiting single nodes. Returns
 * their value, or undefined if none is ideal, in which case `candidates` is left as it was.
 */
function keepIdeal(inventory: Inventory, terms: readonly RankTerm[], candidates: Mask): number | undefined {
  const { index } = inventory;
  const ideal = index.borrowCopy(candidates);
  const termNodes = index.borrowCopy(candidates);
  let value: number | undefined = 0;
  for (const { weight, setBits } of terms) {
    if (weight === 0) continue;
    setBits(termNodes.fill(0));
    const tellsApart = weight > 0 ? overlaps(candidates, termNodes) : !isSubset(candidates, termNodes);
    const isInTerm = weight > 0 ? tellsApart : !tellsApart;
    if (isInTerm) value += weight;
    if (tellsApart && isEmpty((weight > 0 ? intersect : subtract)(ideal, termNodes))) {
      value = undefined;
      break;
    }
  }
  if (value !== undefined) candidates.set(ideal);
  index.giveBack(ideal);
  index.giveBack(termNodes);
  return value;
}

function keepHighest(inventory: Inventory, terms: readonly RankTerm[], candidates: Mask): number {
  const values = valuesOf(inventory, terms, candidates);
  let highest = Number.NEGATIVE_INFINITY;
  forEachSlot(candidates, (slot) => {
    highest = Math.max(highest, values[slot]);
  });
  forEachSlot(candidates, (slot) => setBit(candidates, slot, values[slot] === highest));
  return highest;
}

/** Narrows the candidates to those that rank best, and returns their value in each rank. */
export function keepBestRanked(
  inventory: Inventory,
  ranks: readonly Pick<Rank, "terms">[],
  candidates: Mask,
): number[] {
  return ranks.map(({ terms }) =>
    terms.length === 0 ? 0 : (keepIdeal(inventory, terms, candidates) ?? keepHighest(inventory, terms, candidates)),
  );
}
