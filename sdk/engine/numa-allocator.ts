// Decides which NUMA domain a task gets, once its node is chosen. Ties go to the lowest number.
import { own } from "../model/dictionary.js";
import { defaultCards } from "./card-allocator.js";
import { KERNEL_POLICY } from "./layout.js";
import { domainFits, domainHasCards, domainShortfall, domainsOf } from "./numa-fit.js";
import type { NumaQuery } from "./numa-query.js";
import type { Scorer } from "./scorer.js";

/** Returns the sum, over the request's resources, of the fraction of the domain that it would leave free. */
function fractionLeft(numa: NumaQuery, slot: number, domain: number): number {
  const sizes = numa.columns.nodes.shape(slot).numa[domain];
  let left = 0;
  for (const term of numa.terms) {
    const size = own(sizes, term.resource);
    if (size) left -= domainShortfall(numa, term, slot, domain) / size;
  }
  return left;
}

/** Returns the sum of the free shares of the domain's own cards. */
function freeShares({ columns }: NumaQuery, slot: number, domain: number): number {
  let shares = 0;
  for (const { number, numa } of columns.nodes.shape(slot).cards) {
    if (numa === domain) shares += columns.cards.freeShareOf(columns.cards.firstOf(slot) + number);
  }
  return shares;
}

/** Returns the sum of the link scores between the cards that the request would get in the domain. */
function linkScore(numa: NumaQuery, slot: number, domain: number): number {
  const topology = numa.columns.nodes.shape(slot).cardTopology;
  const wanted = numa.cardsIn(domain);
  if (!topology?.hasLinks || !wanted || wanted.count < 2) return 0;
  const cards = defaultCards(numa.columns, wanted, slot);
  let score = 0;
  for (const a of cards) for (const b of cards) if (a < b) score += topology.link(a, b);
  return score;
}

/** The result is negative if `a` is better. With a `sign` of -1, emptier is better than tighter. */
function compareDomains(numa: NumaQuery, slot: number, a: number, b: number, sign: number): number {
  return (
    linkScore(numa, slot, b) - linkScore(numa, slot, a) ||
    (numa.cardsIn(a) ? sign : 1) * (freeShares(numa, slot, a) - freeShares(numa, slot, b)) ||
    sign * (fractionLeft(numa, slot, a) - fractionLeft(numa, slot, b))
  );
}

/**
 * Lists the domains that hold the request, best first. The best-linked cards decide. After that the tightest domain is
 * best, so that the others stay whole: the one with the fewest free cards, and then with the least left of the resources.
 * Under `spread` the emptiest is best, though a task without cards still keeps away from them.
 */
export function rankDomains(numa: NumaQuery, slot: number, scorer?: Scorer): number[] {
  const sign = scorer?.kernelPolicy === KERNEL_POLICY.spread ? -1 : 1;
  const ranked: number[] = [];
  // Insertion is far quicker than `sort` on such short lists.
  for (let domain = 0, count = numa.domains.countOf(slot); domain < count; domain++) {
    if (!domainFits(numa, slot, domain)) continue;
    let index = ranked.length;
    for (; index > 0 && compareDomains(numa, slot, ranked[index - 1], domain, sign) > 0; index--) {
      ranked[index] = ranked[index - 1];
    }
    ranked[index] = domain;
  }
  return ranked;
}

/** Returns the best domain that holds the request, or else the one that lacks the smallest part of it. */
export function nearestDomain(numa: NumaQuery, slot: number): number {
  const lacking = (domain: number): number => {
    let parts = domainHasCards(numa, slot, domain) ? 0 : 1;
    for (const term of numa.terms) parts += Math.max(0, domainShortfall(numa, term, slot, domain)) / term.units;
    return parts;
  };
  return rankDomains(numa, slot).at(0) ?? domainsOf(numa, slot).sort((a, b) => lacking(a) - lacking(b))[0];
}
