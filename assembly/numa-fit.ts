// The test of whether one NUMA domain of a node holds a request. `sdk/engine/numa-fit.ts` is its twin.
import { hasFittingCards } from "./card-fit";
import { NUMA_TERM_BYTES, NumaTerm, Query } from "./layout";
import { f64At, i32At } from "./memory";

// @ts-ignore: decorator
@inline
function hasResources(query: Query, domain: i32): bool {
  for (let at = query.numaTerms; at < query.numaTermsEnd; at += NUMA_TERM_BYTES) {
    const term = changetype<NumaTerm>(at);
    if (f64At(term.free, domain) < term.units) return false;
  }
  return true;
}

/** The node must list domains. */
export function hasFittingDomain(query: Query, slot: i32): bool {
  const first = i32At(query.firstDomain, slot);
  let found = false;
  for (let domain = 0, count = i32At(query.domainCount, slot); domain < count && !found; domain++) {
    if (!hasResources(query, first + domain)) continue;
    query.wantedNuma = domain + 1;
    found = query.cardsWanted == 0 || hasFittingCards(query, slot);
  }
  query.wantedNuma = 0;
  return found;
}
