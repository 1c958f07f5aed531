// The exact test of whether a request fits on one node. `sdk/engine/fit.ts` is its twin.
import { hasFittingCards } from "./card-fit";
import { Query, Term, TERM_BYTES } from "./layout";
import { f64At, i32At } from "./memory";
import { hasFittingDomain } from "./numa-fit";

// @ts-ignore: decorator
@inline
export function fits(query: Query, slot: i32): bool {
  for (let at = query.terms, end = query.termsEnd; at < end; at += TERM_BYTES) {
    const term = changetype<Term>(at);
    if (term.units > 0 && f64At(term.exact, slot) < term.units) return false;
  }
  if (query.domainCount && i32At(query.domainCount, slot) > 0) return hasFittingDomain(query, slot);
  return query.cardsWanted == 0 || hasFittingCards(query, slot);
}
