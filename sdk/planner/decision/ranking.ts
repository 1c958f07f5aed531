// Ranks come before the policy's score. The kernel knows nothing of them: it gets only the nodes that tie in all.
import type { Inventory } from "../../inventory/inventory.js";
import { forEachSlot, intersect, isEmpty, type Mask, setBit, subtract } from "../../inventory/mask.js";
import { NODE_RULES, RELATION_RULES } from "../../rules/index.js";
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
  return rules.flatMap((rule) => rule.preferences?.(context) ?? []);
}

/** Returns the ranks by falling importance: each only breaks the ties of those before it. */
export function ranksOf(context: RuleContext, { preferHotSpares, preferCardless }: RankOptions): Rank[] {
  const { index } = context.inventory;
  const ifAny = (weight: number, nodes: Mask): RankTerm[] =>
    isEmpty(nodes) ? [] : [{ weight, setBits: (mask) => mask.set(nodes) }];
  return [
    { name: "resilience", terms: resilienceTerms(context) },
    { name: "hotSpare", terms: ifAny(preferHotSpares ? 1 : -1, index.byTrait(HOT_SPARE).covered) },
    { name: "preference", terms: [...preferencesOf(context, NODE_RULES), ...preferencesOf(context, RELATION_RULES)] },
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
  const ideal = candidates.slice();
  const termNodes = inventory.emptyMask();
  let value = 0;
  for (const { weight, setBits } of terms) {
    if (weight === 0) continue;
    setBits(termNodes.fill(0));
    const wanted = weight > 0 ? intersect(termNodes, candidates) : subtract(candidates.slice(), termNodes);
    if (isEmpty(wanted)) {
      if (weight < 0) value += weight;
      continue;
    }
    intersect(ideal, wanted);
    if (isEmpty(ideal)) return undefined;
    if (weight > 0) value += weight;
  }
  candidates.set(ideal);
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
export function keepBestRanked(inventory: Inventory, ranks: readonly Rank[], candidates: Mask): number[] {
  return ranks.map(({ terms }) =>
    terms.length === 0 ? 0 : (keepIdeal(inventory, terms, candidates) ?? keepHighest(inventory, terms, candidates)),
  );
}
