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

/** Preemptors with the same node rules share regions. Those that also have the same needs share candidates. */
interface Shared {
  readonly nodesVersion: number;
  readonly regions: BoundedCache<string, Region>;
  readonly candidates: BoundedCache<string, Candidates>;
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
  const candidates = findCandidates(preemptor, evictableLoad(builder, preemptor));

  // 2. Select victims by a dry run on the most promising nodes, until no other node can be cheaper.
  const nomination = candidates.nominate(preemptor);
  if (!nomination) return -1;

  // 3. Evict the victims of the cheapest node.
  builder.evict(nomination.victims.bindings(), "preempted", preemptor.definition.id);
  return nomination.slot;
}

function findCandidates(preemptor: Request, load: EvictableLoad): Candidates {
  const { inventory, key, tiers } = preemptor;
  const { nodesVersion, nodes, running, totals } = inventory;
  let shared = sharedByLoad.get(load);
  if (shared?.nodesVersion !== nodesVersion) {
    shared = { nodesVersion, regions: new BoundedCache(LIMIT), candidates: new BoundedCache(LIMIT) };
    sharedByLoad.set(load, shared);
  }
  const { regions, candidates } = shared;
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
