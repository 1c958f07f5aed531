// The one test of whether a NUMA domain holds a request. `hasFittingDomain` has its twin in `assembly/numa-fit.ts`.
//
// A domain holds a request if it has enough of each resource that domains list, and enough fitting cards go with it.
// The node's totals are checked apart from that, since tasks that name no domain count against those alone.
import { show } from "../model/errors.js";
import { noSuchNumaDomain } from "../model/numa.js";
import { hasFittingCards } from "./card-fit.js";
import type { NumaQuery, NumaTerm } from "./numa-query.js";
import type { Query } from "./query.js";

/** Returns the query's NUMA part if the request must choose a domain on this node. Otherwise the node's totals decide. */
export function numaAt({ numa }: Query, slot: number): NumaQuery | undefined {
  return numa && numa.domains.countOf(slot) > 0 ? numa : undefined;
}

/** Lists the numbers of the node's domains. */
export function domainsOf({ domains }: NumaQuery, slot: number): number[] {
  const numbers: number[] = [];
  for (let domain = 0, count = domains.countOf(slot); domain < count; domain++) numbers.push(domain);
  return numbers;
}

/** Returns how many more units the domain would need, which is 0 or less if it has enough. */
export function domainShortfall({ domains }: NumaQuery, term: NumaTerm, slot: number, domain: number): number {
  return term.units - domains.freeAt(term.column, slot, domain);
}

/** Returns the first resource that the domain has too little of. Cards are not among those. */
export function firstDomainShortage(numa: NumaQuery, slot: number, domain: number): NumaTerm | undefined {
  for (const term of numa.terms) if (domainShortfall(numa, term, slot, domain) > 0) return term;
  return undefined;
}

export function domainHasCards(numa: NumaQuery, slot: number, domain: number): boolean {
  const wanted = numa.cardsIn(domain);
  return !wanted || hasFittingCards(numa.columns, wanted, slot);
}

export function domainFits(numa: NumaQuery, slot: number, domain: number): boolean {
  return !firstDomainShortage(numa, slot, domain) && domainHasCards(numa, slot, domain);
}

/** The node must list domains. */
export function hasFittingDomain(numa: NumaQuery, slot: number): boolean {
  for (let domain = 0, count = numa.domains.countOf(slot); domain < count; domain++) {
    if (domainFits(numa, slot, domain)) return true;
  }
  return false;
}

/** Says why a task cannot have this domain, or go without one, as a plan may demand. Its cards are not checked. */
export function domainChoiceProblem(query: Query, slot: number, domain: number | undefined): string | undefined {
  const numa = numaAt(query, slot);
  if (domain === undefined) return numa && "it needs a NUMA domain";
  if (!numa) return query.demand.aligned ? "the node lists no NUMA domains" : "it asks for no NUMA domain";
  const count = numa.domains.countOf(slot);
  if (domain >= count) return noSuchNumaDomain(domain, count);
  const shortage = firstDomainShortage(numa, slot, domain);
  return shortage && `too little ${show(shortage.resource)} is free in NUMA domain ${domain}`;
}
