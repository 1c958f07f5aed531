// A cluster's own scheduler picks the nodes of evicted replicas. This lists the ways in which it is likely to.
import { intersect, slotsOf } from "../../inventory/mask.js";
import { seededRandom, shuffle } from "../../model/hash.js";
import { existingInTiers } from "../../rules/traits.js";
import { bestOf } from "../decision/cascade.js";
import { keepBestRanked, type Rank, ranksOf } from "../decision/ranking.js";
import type { Request } from "../decision/request.js";
import type { Guide } from "../evaluation-context.js";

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

/** Returns the rehearsals for a fleet of so many replicas. The order that hurts most is first, to fail early. */
export function rehearsalsFor<T>(replicas: number, sizeOf: (replica: T) => number, seed: number): Rehearsal<T>[] {
  const bySize = (sign: number): Rehearsal<T> => ({
    order: (some) => some.toSorted((a, b) => sign * (sizeOf(a) - sizeOf(b))),
    guide: leastAllocated,
  });
  const random = seededRandom(seed);
  const length = Math.min(RANDOM_RUNS.most, Math.floor(RANDOM_RUNS.replicas / replicas));
  const atRandom = (run: number): Rehearsal<T> => ({
    order: (some) => shuffle([...some], random),
    guide: straying(STRAY_SHARES[run % STRAY_SHARES.length], random),
  });
  return [bySize(1), bySize(-1), ...Array.from({ length }, (_, run) => atRandom(run))];
}
