// One tier's part of an explanation: why each node is refused, or how it scores.
import { judgeCard } from "../../engine/card-fit.js";
import { shortfall } from "../../engine/fit.js";
import { domainShortfall, domainsOf } from "../../engine/numa-fit.js";
import type { NumaQuery, NumaTerm } from "../../engine/numa-query.js";
import type { Query, Term } from "../../engine/query.js";
import { countSlots, forEachSlot, has, type Mask, slotsOf } from "../../inventory/mask.js";
import type { TierEntry } from "../../model/catalog.js";
import { put } from "../../model/dictionary.js";
import { fromUnits, WHOLE_CARD } from "../../model/quantity.js";
import type { Attempt, FilteredNode, Outcome, ScoredNode } from "../../model/results.js";
import { existingInTiers } from "../../rules/traits.js";
import { valuesOf } from "../decision/best-ranked.js";
import { ranksOf } from "../decision/ranking.js";
import { filterWithReasons, type Refused } from "../decision/refusals.js";
import type { Request } from "../decision/request.js";

type Shortage = Pick<FilteredNode, "resource" | "short">;

/** Returns what the card that comes nearest lacks, or nothing if the node has too few cards of the right kind. */
function cardShortage({ columns, cards: wanted }: Query, slot: number): Shortage {
  if (!wanted || wanted.profile !== undefined) return {};
  const { cards } = columns;
  // A card's `gap` orders it: those that fit come first, then those short of a resource, then those short of a share.
  const candidates: { shortage: Shortage; gap: number }[] = [];
  for (let card = cards.firstOf(slot), end = card + cards.countOf(slot); card < end; card++) {
    const { hasModel, hasLabels, isAvailable, shortages } = judgeCard(columns, wanted, card);
    if (!hasModel || !hasLabels) continue;
    if (!isAvailable) {
      const short = Math.max(0, wanted.share - cards.freeShareOf(card)) / WHOLE_CARD;
      candidates.push({ shortage: short > 0 ? { resource: "gpu", short } : {}, gap: 1 + short });
    } else if (shortages.length > 0) {
      const [{ term, units }] = shortages;
      const shortage = { resource: `gpu.${term.resource}`, short: fromUnits(units, term.resource) };
      candidates.push({ shortage, gap: units / 2 ** 53 });
    } else {
      candidates.push({ shortage: {}, gap: 0 });
    }
  }
  return candidates.sort((a, b) => a.gap - b.gap).at(wanted.count - 1)?.shortage ?? {};
}

/** Returns what the NUMA domain that has most of the resource still lacks. */
function domainShortage(query: Query, resource: string, slot: number): number {
  const numa = query.numa as NumaQuery;
  const term = numa.terms.find((each) => each.resource === resource) as NumaTerm;
  const shortfalls = domainsOf(numa, slot).map((domain) => domainShortfall(numa, term, slot, domain));
  return fromUnits(Math.min(...shortfalls), resource);
}

function filteredOf(request: Request, refused: readonly Refused[], slots: readonly number[]): FilteredNode[] {
  const query = request.query();
  return slots.map((slot) => {
    const { reason, resource, missing, inUse } = refused.find(({ nodes }) => has(nodes, slot)) as Refused;
    const node = request.inventory.nodes.ids[slot];
    if (missing !== undefined) return { node, reason, missing };
    if (inUse) return { node, reason, inUse, ...cardShortage(query, slot) };
    if (resource === undefined) return { node, reason, ...(reason === "no-fitting-gpu" && cardShortage(query, slot)) };
    if (reason === "no-fitting-numa-domain")
      return { node, reason, resource, short: domainShortage(query, resource, slot) };
    const term = query.terms.find((each) => each.resource === resource) as Term;
    return { node, reason, resource, short: fromUnits(shortfall(query, term, slot), resource) };
  });
}

function scoredOf(request: Request, tier: TierEntry, fitting: Mask, limit: number): ScoredNode[] {
  const { inventory } = request;
  const query = request.query(tier);
  const ranks = ranksOf(request, request.rankOptions(query))
    .filter(({ terms }) => terms.length > 0)
    .map(({ name, terms }) => ({ name, values: valuesOf(inventory, terms, fitting) }));
  const costs = new Float32Array(inventory.nodes.length);
  forEachSlot(fitting, (slot) => {
    costs[slot] = query.scorer.cost(query, slot);
  });
  const compare = (a: number, b: number): number => {
    for (const { values } of ranks) if (values[a] !== values[b]) return values[b] - values[a];
    return costs[a] - costs[b] || a - b;
  };
  return slotsOf(fitting)
    .sort(compare)
    .slice(0, limit)
    .map((slot) => {
      const terms = query.scorer.terms(query, slot);
      for (const { name, values } of ranks) put(terms, name, values[slot]);
      return { node: inventory.nodes.ids[slot], score: 0 - costs[slot], terms };
    });
}

export function attemptIn(request: Request, tier: TierEntry, outcome: Outcome, limit: number): Attempt {
  const { inventory } = request;
  const nodes = existingInTiers(inventory, [tier]);
  const fitting = nodes.slice();
  const refused = filterWithReasons(request, fitting);
  const refusedSlots = slotsOf(nodes).filter((slot) => !has(fitting, slot));
  return {
    pool: tier.pool,
    tier: tier.name,
    initialCandidates: countSlots(nodes),
    outcome,
    filtered: filteredOf(request, refused, refusedSlots.slice(0, limit)),
    scored: scoredOf(request, tier, fitting, limit),
  };
}
