// Ranks come before the policy's score. The kernel knows nothing of them: it gets only the nodes that tie in all.
import type { Inventory } from "../../inventory/inventory.js";
import { intersect, type Mask } from "../../inventory/mask.js";
import type { Partition } from "../../inventory/partition.js";
import { keyJoiner } from "../../model/bounded-cache.js";
import { NODE_RULES, RANKING_RELATION_RULES } from "../../rules/index.js";
import { localityTerms } from "../../rules/locality.js";
import { resilienceTerms } from "../../rules/resilience.js";
import { joinTerms, NO_TERMS, type RankTerm, type Rule, type RuleContext, rankTerm } from "../../rules/rule.js";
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

/** A preference may list thousands of nodes, so its mask is kept for the searches that rank again for each replica. */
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
