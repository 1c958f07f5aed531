// A cluster's own scheduler picks the nodes of evicted replicas. A rehearsal is one set of choices that it might make.
import { intersect, slotsOf } from "../../inventory/mask.js";
import { shuffle } from "../../model/hash.js";
import { existingInTiers } from "../../rules/traits.js";
import { keepBestRanked } from "../decision/best-ranked.js";
import { bestOf } from "../decision/cascade.js";
import { type Rank, ranksOf } from "../decision/ranking.js";
import type { Request } from "../decision/request.js";
import type { Guide } from "../evaluation-context.js";

/** One rehearsal evicts the smallest replicas first, which hurts most and so fails early. The next evicts the largest. */
const SIZE_ORDERS = [1, -1];
/** There are at most so many random rehearsals, and they cover at most so many replicas in all. */
const RANDOM_RUNS = { most: 40, replicas: 2000 };
/** In turn, the random rehearsals take another node than the least allocated for these shares of the replicas. */
const STRAY_SHARES = [1, 0.3];

/** A drain evicts a node's pods at once, so they reach the scheduler in no particular order. */
export type EvictionOrder<T> = (replicas: readonly T[]) => readonly T[];

/** One way in which a cluster may carry out a drain. */
export interface Rehearsal<T> {
  readonly order: EvictionOrder<T>;
  readonly guide: Guide;
}

/** A cluster's scheduler follows a replica's preferences, but does not keep it off nodes with cards as we do. */
const clusterRanks = (request: Request): Rank[] => ranksOf(request, { preferHotSpares: false, preferCardless: false });

/** A cluster's scheduler knows no tiers. Under the policy `spread`, this takes the least allocated node of them all. */
export const leastAllocated: Guide = (request) => {
  const candidates = intersect(existingInTiers(request.inventory, request.tiers), request.allowed);
  return request.tiers.length > 0 ? bestOf(request, request.tiers[0], candidates, clusterRanks(request)) : -1;
};

/**
 * kube-scheduler has other scores too, and breaks ties at random. So this share of the time, the guide takes any node
 * that fits and that the replica's own preferences rank best.
 */
function straying(share: number, random: () => number): Guide {
  return (request) => {
    const { inventory, tiers } = request;
    if (tiers.length === 0 || random() >= share) return leastAllocated(request);
    const candidates = request.keepFitting(intersect(existingInTiers(inventory, tiers), request.allowed));
    keepBestRanked(inventory, clusterRanks(request), candidates);
    const slots = slotsOf(candidates);
    return slots[Math.floor(random() * slots.length)] ?? -1;
  };
}

/** Returns how many rehearsals a fleet of so many replicas gets. */
export function countRehearsals(replicas: number): number {
  return SIZE_ORDERS.length + Math.min(RANDOM_RUNS.most, Math.floor(RANDOM_RUNS.replicas / replicas));
}

/** Returns the rehearsal with this number. The first ones evict by size, and the others draw from `random`. */
export function rehearsalAt<T>(run: number, sizeOf: (replica: T) => number, random: () => number): Rehearsal<T> {
  const sign = SIZE_ORDERS.at(run);
  if (sign !== undefined)
    return { order: (some) => some.toSorted((a, b) => sign * (sizeOf(a) - sizeOf(b))), guide: leastAllocated };
  const share = STRAY_SHARES[(run - SIZE_ORDERS.length) % STRAY_SHARES.length];
  return { order: (some) => shuffle([...some], random), guide: straying(share, random) };
}
