// One decision: the best node for a request, tier by tier.
import { has, isEmpty, type Mask, subtract } from "../../inventory/mask.js";
import type { TierEntry } from "../../model/catalog.js";
import { RELATION_RULES } from "../../rules/index.js";
import { sharedLabels } from "../../rules/resilience.js";
import { keepExistingIn } from "../../rules/traits.js";
import { keepBestRanked, valuesOf } from "./best-ranked.js";
import { copiesAt } from "./copies.js";
import { tiersToTry } from "./full-tiers.js";
import { preferencesOf, type Rank, ranksOf, relationRanksOf } from "./ranking.js";
import type { Request } from "./request.js";

/** Returns the best of candidates that may differ in rank, or -1 if none fits. It overwrites the mask. */
export function bestOf(
  request: Request,
  tier: TierEntry,
  candidates: Mask,
  given?: readonly Pick<Rank, "terms">[],
): number {
  const { inventory } = request;
  const { engine } = request.evaluation.solver;
  if (isEmpty(candidates)) return -1;
  const query = request.query(tier);
  const ranks = given ?? ranksOf(request, request.rankOptions(query));
  const top = inventory.index.borrowCopy(candidates);
  keepBestRanked(inventory, ranks, top);
  const slot = engine.scan(query, top);
  // The best-ranked nodes are full. Ranking only what fits takes one more pass, however many ranks there are.
  if (slot < 0) subtract(candidates, top);
  inventory.index.giveBack(top);
  if (slot >= 0 && (!request.sharesCards || request.devicesAt(slot))) return slot;
  if (isEmpty(candidates) || isEmpty(request.keepFitting(candidates))) return -1;
  keepBestRanked(inventory, ranks, candidates);
  return engine.scan(request.query(tier), candidates);
}

/** Returns the best of equally ranked candidates that the request's relations allow, or -1. It overwrites the mask. */
function bestAllowed(request: Request, tier: TierEntry, candidates: Mask): number {
  const { engine } = request.evaluation.solver;
  // A scope's `restrict` may read the mask.
  if (!request.scope.restrict) engine.deferSubtractions(candidates);
  request.narrow(candidates);
  return engine.scan(request.query(tier), candidates);
}

/** Returns the best node for a request that relations or its scope narrow. Mostly the first stratum decides. */
function bestNarrowed(request: Request, tier: TierEntry): number {
  const { inventory } = request;
  const first = request.strata(tier, request.query(tier)).at(0, request);
  if (!first) return -1;
  const { resilience, preference } = relationRanksOf(request);
  const isRanked = request.sharesCards || resilience.length > 0 || preference.length > 0;
  if (first.isLast || !isRanked) {
    const candidates = inventory.index.borrowCopy(first.mask);
    const slot = isRanked
      ? bestOf(request, tier, request.narrow(candidates), [{ terms: resilience }, { terms: preference }])
      : bestAllowed(request, tier, candidates);
    inventory.index.giveBack(candidates);
    if (slot >= 0 || first.isLast) return slot;
  }
  const rest = request.narrow(keepExistingIn(inventory, tier, inventory.index.borrowCopy(request.suitable)));
  const slot = bestOf(request, tier, isRanked ? rest : subtract(rest, first.mask));
  inventory.index.giveBack(rest);
  return slot;
}

/** Returns the slot of the best of the tier's existing nodes, or -1. */
export function bestNode(request: Request, tier: TierEntry): number {
  if (!request.inventory.totals.nodesByTier[tier.index]) return -1;
  if (!request.isPlain) return bestNarrowed(request, tier);
  const query = request.query(tier);
  const strata = request.strata(tier, query);
  for (let position = 0; ; position++) {
    const stratum = strata.at(position, request);
    if (!stratum) return -1;
    const slot = request.evaluation.solver.engine.best(query, stratum);
    if (slot >= 0) return stratum.uniform ? slot : bestOf(request, tier, stratum.mask.slice());
  }
}

/** Returns the offerings of a tier that take the request. The caller may give the mask back to the index. */
export function fittingOfferings(request: Request, tier: TierEntry): Mask {
  return request.keepFitting(request.narrow(request.inventory.index.borrowCopy(request.suitableOfferings(tier))));
}

/** Returns the slot of the offering that the tier would provision, or -1. */
export function bestOffering(request: Request, tier: TierEntry): number {
  const { inventory, scope } = request;
  if (!request.mayProvision(tier)) return -1;
  const fitting = fittingOfferings(request, tier);
  const softTerms = preferencesOf(request, RELATION_RULES);
  const preferences = softTerms.length > 0 ? valuesOf(inventory, softTerms, fitting) : undefined;
  const query = request.query(tier);
  let [best, bestOrder] = [-1, [Number.POSITIVE_INFINITY]];
  const isByPrice = !scope.prefersLargeNodes && !request.definition.relations?.resilience.length;
  for (const slot of inventory.offeringsByPrice) {
    if (!has(fitting, slot)) continue;
    const { shape, typeIndex } = inventory.offerings[slot];
    // A price list has thousands of offerings, and nearly all of them are never reached.
    if (isByPrice && best >= 0 && shape.costPerHour > inventory.offerings[best].shape.costPerHour) break;
    const copies = scope.prefersLargeNodes ? copiesAt(query, slot) : 0;
    const preference = preferences?.[slot] ?? 0;
    // Offerings are compared by these in turn, and the lowest wins.
    const order = [sharedLabels(request, slot).length, -copies, shape.costPerHour, typeIndex, -preference];
    const differs = order.findIndex((value, index) => value !== bestOrder[index]);
    if (differs >= 0 && order[differs] < bestOrder[differs]) [best, bestOrder] = [slot, order];
  }
  inventory.index.giveBack(fitting);
  return best;
}

/**
 * Returns the slot of the node or offering that the cascade gives the request, or -1. Each tier is asked for an existing
 * node and then for a new one. The first answer that shares no `resilience` label with another replica wins, or else
 * the first of those that share the fewest.
 */
export function findPlace(request: Request): number {
  const guided = request.evaluation.guide?.(request);
  if (guided !== undefined) return guided;
  const resilient = request.definition.relations?.resilience.length;
  let best = -1;
  let fewestShared = Number.POSITIVE_INFINITY;
  for (const tier of tiersToTry(request)) {
    for (let step = 0; step < (tier.elastic ? 2 : 1); step++) {
      const slot = step === 0 ? bestNode(request, tier) : bestOffering(request, tier);
      if (slot < 0) continue;
      const shared = resilient ? sharedLabels(request, slot).length : 0;
      if (shared === 0) return slot;
      if (shared < fewestShared) [best, fewestShared] = [slot, shared];
    }
  }
  return best;
}
