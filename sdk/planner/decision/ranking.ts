// What outranks the policy. The kernel knows none of it: it is given only the nodes that these ranks leave equal.
import type { Inventory } from "../../inventory/inventory.js";
import { forEachSlot, intersect, isEmpty, type Mask, setBit, subtract } from "../../inventory/mask.js";
import { NODE_RULES, RELATION_RULES } from "../../rules/index.js";
import { localityBonuses } from "../../rules/locality.js";
import { resilienceBonuses } from "../../rules/resilience.js";
import type { RankTerm, Rule, RuleContext } from "../../rules/rule.js";
import { HAS_CARDS, HOT_SPARE } from "../../rules/traits.js";

/** A node's value in a rank is the sum of the bonuses that it has. The highest wins. */
export interface Rank {
  readonly name: string;
  readonly bonuses: readonly RankTerm[];
}

export interface RankOptions {
  readonly preferHotSpares: boolean;
  readonly preferCardless: boolean;
}

export function preferencesOf(context: RuleContext, rules: readonly Rule[]): RankTerm[] {
  return rules.flatMap((rule) => rule.preferences?.(context) ?? []);
}

/** Each outranks the next. */
export function ranksOf(context: RuleContext, { preferHotSpares, preferCardless }: RankOptions): Rank[] {
  const { index } = context.inventory;
  const ifAny = (weight: number, nodes: Mask): RankTerm[] =>
    isEmpty(nodes) ? [] : [{ weight, setBits: (mask) => mask.set(nodes) }];
  return [
    { name: "resilience", bonuses: resilienceBonuses(context) },
    { name: "hotSpare", bonuses: ifAny(preferHotSpares ? 1 : -1, index.byTrait(HOT_SPARE).covered) },
    { name: "preference", bonuses: [...preferencesOf(context, NODE_RULES), ...preferencesOf(context, RELATION_RULES)] },
    { name: "locality", bonuses: localityBonuses(context) },
    { name: "unneededCards", bonuses: preferCardless ? ifAny(-1, index.byTrait(HAS_CARDS).covered) : [] },
  ];
}

/** The value of each of the candidates, by slot. */
export function valuesOf(inventory: Inventory, bonuses: readonly RankTerm[], candidates: Mask): Float64Array {
  const values = new Float64Array(inventory.nodes.length);
  const painted = inventory.emptyMask();
  for (const { weight, setBits } of bonuses) {
    setBits(painted.fill(0));
    forEachSlot(intersect(painted, candidates), (slot) => {
      values[slot] += weight;
    });
  }
  return values;
}

/**
 * Usually some candidates have every good that any has, and no ill that any avoids. Then masks find them, with no
 * look at single nodes. Returns their value, or undefined if there are none, leaving `candidates` as it was.
 */
function keepIdeal(inventory: Inventory, bonuses: readonly RankTerm[], candidates: Mask): number | undefined {
  const ideal = candidates.slice();
  const painted = inventory.emptyMask();
  let value = 0;
  for (const { weight, setBits } of bonuses) {
    if (weight === 0) continue;
    setBits(painted.fill(0));
    const wanted = weight > 0 ? intersect(painted, candidates) : subtract(candidates.slice(), painted);
    if (isEmpty(wanted)) {
      if (weight < 0) value += weight;
      continue;
    }
    if (isEmpty(intersect(ideal, wanted))) return undefined;
    if (weight > 0) value += weight;
  }
  candidates.set(ideal);
  return value;
}

function keepHighest(inventory: Inventory, bonuses: readonly RankTerm[], candidates: Mask): number {
  const values = valuesOf(inventory, bonuses, candidates);
  let highest = Number.NEGATIVE_INFINITY;
  forEachSlot(candidates, (slot) => {
    highest = Math.max(highest, values[slot]);
  });
  forEachSlot(candidates, (slot) => setBit(candidates, slot, values[slot] === highest));
  return highest;
}

/** Narrows the candidates to those that rank best, and returns their value in each rank. */
export function keepBestRanked(inventory: Inventory, ranks: readonly Rank[], candidates: Mask): number[] {
  return ranks.map(({ bonuses }) =>
    bonuses.length === 0
      ? 0
      : (keepIdeal(inventory, bonuses, candidates) ?? keepHighest(inventory, bonuses, candidates)),
  );
}
