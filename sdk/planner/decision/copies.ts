import { maxCopiesOnCards } from "../../engine/card-fit.js";
import type { Query } from "../../engine/query.js";

/** Returns how many times the request fits on the node. The count is exact without cards, and an upper bound with them. */
export function copiesAt(query: Query, slot: number): number {
  let copies = Number.POSITIVE_INFINITY;
  for (const term of query.terms) {
    const { units } = term;
    if (units <= 0) continue;
    const free = Math.max(0, query.freeAt(term, slot));
    // Taking off the remainder first keeps the division exact.
    if (Number.isFinite(free)) copies = Math.min(copies, (free - (free % units)) / units);
  }
  return query.cards ? Math.min(copies, maxCopiesOnCards(query.columns, query.cards, slot)) : copies;
}
