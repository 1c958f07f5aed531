// The exact test of whether a request fits on one node. `assembly/fit.ts` is the twin of `fits`.
import { hasFittingCards } from "./card-fit.js";
import { hasFittingDomain, numaAt } from "./numa-fit.js";
import type { Query, Term } from "./query.js";

/** Returns how many more units the node would need, which is 0 or less if it has enough. */
export function shortfall(query: Query, term: Term, slot: number): number {
  return term.units - query.freeAt(term, slot);
}

/** Returns the first of the node's own resources that falls short. Cards are not among those. */
export function firstShortage(query: Query, slot: number): Term | undefined {
  for (const term of query.terms) {
    if (term.resource !== undefined && term.units > 0 && shortfall(query, term, slot) > 0) return term;
  }
  return undefined;
}

export function fits(query: Query, slot: number): boolean {
  const { f64 } = query.arena;
  for (const { units, exact } of query.terms) if (units > 0 && f64[(exact >>> 3) + slot] < units) return false;
  const numa = numaAt(query, slot);
  if (numa) return hasFittingDomain(numa, slot);
  return !query.cards || hasFittingCards(query.columns, query.cards, slot);
}
