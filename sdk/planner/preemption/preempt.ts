// Preemption is the last resort for a request that fits nowhere: it evicts replicas of lower priority from one node.
import { intersect } from "../../inventory/mask.js";
import { BoundedCache } from "../../model/bounded-cache.js";
import type { TierEntry } from "../../model/catalog.js";
import { admissionRefusal } from "../../rules/admission.js";
import { existingInTiers } from "../../rules/traits.js";
import type { Request } from "../decision/request.js";
import type { PlanBuilder } from "../plan-builder.js";
import { Candidates } from "./candidates.js";
import { type EvictableLoad, evictableLoad } from "./evictable.js";
import { Region } from "./region.js";
import { haveSameRelations, type Obstructions } from "./relations.js";

/** Preemptors with the same node rules share regions. Those that also have the same needs share candidates. */
interface Shared {
  readonly nodesVersion: number;
  readonly regions: BoundedCache<string, Region>;
  readonly candidates: BoundedCache<string, Candidates>;
  /** The candidates and the obstructions hold for this count of the load's `starts`. */
  readonly starts: number;
  obstructions?: Obstructions;
}

const sharedByLoad = new WeakMap<EvictableLoad, Shared>();
const LIMIT = { limit: 128 };

/**
 * Evicts the cheapest victims that let the preemptor fit, and returns the slot of the node where it now fits. The
 * caller places it there. If no eviction helps, nothing is evicted and the result is -1.
 */
export function preempt(builder: PlanBuilder, preemptor: Request): number {
  const isForbidden = preemptor.definition.spec.preempt === "never" && !preemptor.evaluation.relocates;
  if (isForbidden || admissionRefusal(preemptor)) return -1;

  // 1. Find the candidate nodes, each with a lower bound on what preempting there costs.
  const load = evictableLoad(builder, preemptor);
  const shared = sharedWith(preemptor, load);
  const candidates = findCandidates(preemptor, load, shared);

  // 2. Select victims by a dry run on the most promising nodes, until no other node can be cheaper.
  const nomination = candidates.nominate(preemptor, obstructionsOf(preemptor, shared));
  if (!nomination) return -1;

  // 3. Evict the victims of the cheapest node.
  builder.evict(nomination.victims.bindings(), "preempted", preemptor.definition.id);
  return nomination.slot;
}

function sharedWith({ inventory: { nodesVersion } }: Request, load: EvictableLoad): Shared {
  const { starts } = load;
  let shared = sharedByLoad.get(load);
  if (shared?.nodesVersion !== nodesVersion || shared.starts !== starts) {
    const regions = shared?.nodesVersion === nodesVersion ? shared.regions : new BoundedCache<string, Region>(LIMIT);
    shared = { nodesVersion, starts, regions, candidates: new BoundedCache(LIMIT) };
    sharedByLoad.set(load, shared);
  }
  return shared;
}

function obstructionsOf(preemptor: Request, shared: Shared): Obstructions {
  if (!shared.obstructions || !haveSameRelations(preemptor, shared.obstructions.preemptor))
    shared.obstructions = { preemptor, byRule: new Map(), clear: preemptor.inventory.emptyMask() };
  return shared.obstructions;
}

function findCandidates(preemptor: Request, load: EvictableLoad, { regions, candidates }: Shared): Candidates {
  const { inventory, key, tiers } = preemptor;
  const { nodes, running, totals } = inventory;
  const known = candidates.get(key);
  if (known?.isWorthKeeping) return known;
  const regionIn = (tier: TierEntry): Region =>
    regions.getOrCompute(`${tier.index} ${preemptor.suitabilityKey}`, () => {
      const members = intersect(existingInTiers(inventory, [tier]), preemptor.suitable);
      return new Region(load, members, running.bindingCount / nodes.count);
    });
  const withNodes = tiers.filter(({ index }) => totals.nodesByTier[index]);
  return candidates.set(key, new Candidates(preemptor, load, withNodes.map(regionIn)));
}
