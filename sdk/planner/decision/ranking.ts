// Ranks come before the policy's score. The kernel knows nothing of them: it gets only the nodes that tie in all.
import type { Inventory } from "../../inventory/inventory.js";
import { forEachSlot, intersect, isEmpty, type Mask } from "../../inventory/mask.js";
import type { Partition } from "../../inventory/partition.js";
import { keyJoiner } from "../../model/bounded-cache.js";
import { NODE_RULES, RANKING_RELATION_RULES } from "../../rules/index.js";
import { localityTerms } from "../../rules/locality.js";
import { resilienceTerms } from "../../rules/resilience.js";
import {
  joinTerms,
  NO_TERMS,
  nodesIn,
  type RankTerm,
  type Rule,
  type RuleContext,
  rankTerm,
} from "../../rules/rule.js";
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

export function preferencesOf(context: RuleContext, rules: readonly Rule[]): readonly RankTerm[] {
  let terms = NO_TERMS;
  for (const rule of rules) terms = joinTerms(terms, rule.preferences?.(context) ?? NO_TERMS);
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

/** These are the terms that depend on the nodes alone. */
export interface NodeRanks<Term = RankTerm> {
  readonly preference: readonly Term[];
  readonly locality: readonly Term[];
}

export function nodeRanksOf(context: RuleContext): NodeRanks {
  return { preference: preferencesOf(context, NODE_RULES), locality: localityTerms(context) };
}

/** This term has been worked out for the whole fleet. */
export interface MaskTerm extends RankTerm {
  readonly higher: Mask;
}

export function toMaskTerm({ index }: Inventory, term: RankTerm): MaskTerm {
  const higher = index.inUse.slice();
  term.keepHigher(higher);
  return { weight: term.weight, higher, keepHigher: (candidates) => intersect(candidates, higher) };
}

const nodeRanksKey = keyJoiner();

/** A preference may list thousands of nodes, so those who rank again for each replica use these. */
export function cachedNodeRanksOf(context: RuleContext): NodeRanks<MaskTerm> {
  const { inventory, cache, constraints } = context;
  const key = nodeRanksKey("ranks", constraints.commonKey);
  const known = cache.recall<NodeRanks<MaskTerm>>(key);
  if (known) return known;
  const ranks = nodeRanksOf(context);
  const [preference, locality] = [ranks.preference, ranks.locality].map((terms) =>
    terms.map((term) => toMaskTerm(inventory, term)),
  );
  for (const { higher } of [...preference, ...locality]) cache.charge(higher);
  return cache.keep(key, { preference, locality });
}

/** Returns the ranks by falling importance: each only breaks the ties of those before it. */
export function ranksOf(
  context: RuleContext,
  { preferHotSpares, preferCardless }: RankOptions,
  related = relationRanksOf(context),
  ofNodes: NodeRanks = cachedNodeRanksOf(context),
): Rank[] {
  const { index } = context.inventory;
  const ifAny = (weight: number, { domainCount, covered }: Partition): RankTerm[] =>
    domainCount === 0 ? [] : [rankTerm(context.inventory, weight, (mask) => mask.set(covered))];
  return [
    { name: "resilience", terms: related.resilience },
    { name: "hotSpare", terms: ifAny(preferHotSpares ? 1 : -1, index.byTrait(HOT_SPARE)) },
    { name: "preference", terms: joinTerms(ofNodes.preference, related.preference) },
    { name: "locality", terms: ofNodes.locality },
    { name: "unneededCards", terms: preferCardless ? ifAny(-1, index.byTrait(HAS_CARDS)) : [] },
  ];
}

/** Returns each candidate's value in one rank, by slot. */
export function valuesOf(inventory: Inventory, terms: readonly RankTerm[], candidates: Mask): Float64Array {
  const values = new Float64Array(inventory.nodes.length);
  for (const term of terms) {
    forEachSlot(nodesIn(term, candidates), (slot) => {
      values[slot] += term.weight;
    });
  }
  return values;
}

function hasHigher({ index }: Inventory, term: RankTerm, mask: Mask): boolean {
  const higher = index.borrowCopy(mask);
  term.keepHigher(higher);
  const hasAny = !isEmpty(higher);
  index.giveBack(higher);
  return hasAny;
}

/** Narrows the mask to the nodes that the term ranks higher, and returns true. If it has none, it stays as it was. */
function tryToKeepHigher({ index }: Inventory, term: RankTerm, mask: Mask): boolean {
  const before = index.borrowCopy(mask);
  term.keepHigher(mask);
  const hasAny = !isEmpty(mask);
  if (!hasAny) mask.set(before);
  index.giveBack(before);
  return hasAny;
}

/**
 * This is the fast path. Usually some candidates are ideal: no single term ranks any other candidate above them. Mask
 * operations find those without visiting single nodes. Returns their value, or undefined if none is ideal, in which
 * case `candidates` is left as it was.
 */
function keepIdeal(inventory: Inventory, terms: readonly RankTerm[], candidates: Mask): number | undefined {
  const { index } = inventory;
  const all = terms.length > 1 ? index.borrowCopy(candidates) : undefined;
  let value: number | undefined = 0;
  for (const term of terms) {
    if (term.weight === 0) continue;
    const isHigher = tryToKeepHigher(inventory, term, candidates);
    if (!isHigher && all && hasHigher(inventory, term, all)) {
      candidates.set(all);
      value = undefined;
      break;
    }
    const areInTerm = term.weight > 0 ? isHigher : !isHigher;
    if (areInTerm) value += term.weight;
  }
  if (all) index.giveBack(all);
  return value;
}

/** Finds the highest value for 32 slots at a time. Their bits stay together until a term tells them apart. */
function keepHighest({ index }: Inventory, terms: readonly RankTerm[], candidates: Mask): number {
  const higher = terms.map((term) => {
    const mask = index.borrowCopy(candidates);
    term.keepHigher(mask);
    return mask;
  });
  let highest = Number.NEGATIVE_INFINITY;
  let firstWord = 0;
  const addUp = (word: number, slots: number, firstTerm: number, sum: number): void => {
    let bits = slots;
    let value = sum;
    for (let position = firstTerm; position < terms.length; position++) {
      const { weight } = terms[position];
      const inTerm = bits & (weight < 0 ? ~higher[position][word] : higher[position][word]);
      if (inTerm === bits) value += weight;
      else if (inTerm !== 0) {
        addUp(word, inTerm, position + 1, value + weight);
        bits &= ~inTerm;
      }
    }
    if (value === highest) candidates[word] |= bits;
    if (value <= highest) return;
    highest = value;
    firstWord = word;
    candidates[word] = bits;
  };
  for (let word = 0; word < candidates.length; word++) {
    const bits = candidates[word];
    candidates[word] = 0;
    if (bits !== 0) addUp(word, bits, 0, 0);
  }
  candidates.fill(0, 0, firstWord);
  for (const mask of higher) index.giveBack(mask);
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
