import { maxCopiesOnCards } from "../../engine/card-fit.js";
import { domainsOf, numaAt } from "../../engine/numa-fit.js";
import type { NumaQuery } from "../../engine/numa-query.js";
import type { Query } from "../../engine/query.js";

function timesIn(free: number, units: number): number {
  if (free <= 0) return 0;
  // Taking off the remainder first keeps the division exact.
  return Number.isFinite(free) ? (free - (free % units)) / units : free;
}

/** Counts as `copiesAt` does, for one NUMA domain and without the node's totals. */
export function copiesInDomain(numa: NumaQuery, slot: number, domain: number): number {
  const wanted = numa.cardsIn(domain);
  return Math.min(
    wanted ? maxCopiesOnCards(numa.columns, wanted, slot) : Number.POSITIVE_INFINITY,
    ...numa.terms.map(({ units, column }) => timesIn(numa.domains.freeAt(column, slot, domain), units)),
  );
}

/** Returns how many times the request fits on the node. The count is exact without cards, and an upper bound with them. */
export function copiesAt(query: Query, slot: number): number {
  let copies = Number.POSITIVE_INFINITY;
  for (const term of query.terms) {
    const { units } = term;
    if (units <= 0) continue;
    copies = Math.min(copies, timesIn(query.freeAt(term, slot), units));
  }
  const numa = numaAt(query, slot);
  if (numa)
    copies = Math.min(
      copies,
      domainsOf(numa, slot).reduce((sum, domain) => sum + copiesInDomain(numa, slot, domain), 0),
    );
  return query.cards ? Math.min(copies, maxCopiesOnCards(query.columns, query.cards, slot)) : copies;
}
