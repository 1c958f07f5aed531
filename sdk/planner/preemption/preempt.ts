// Preemption is the last resort for a request that fits nowhere: it evicts replicas of lower priority from one node.
import { BoundedCache } from "../../model/bounded-cache.js";
import { admissionRefusal } from "../../rules/admission.js";
import type { Request } from "../decision/request.js";
import type { PlanBuilder } from "../plan-builder.js";
import { Candidates } from "./candidates.js";
import type { EvictableLoad } from "./evictable.js";
import { evictableLoad } from "./loads.js";

/** Equivalent preemptors in one plan share their candidates, so a large batch scans the fleet once. */
const candidatesByLoad = new WeakMap<EvictableLoad, BoundedCache<string, Candidates>>();
const MAX_CACHED_CANDIDATES = 64;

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
  const cache = candidatesByLoad.get(load) ?? new BoundedCache({ limit: MAX_CACHED_CANDIDATES });
  candidatesByLoad.set(load, cache);
  const { key } = preemptor;
  const cached = cache.get(key);
  return cached?.isCurrent ? cached : cache.set(key, new Candidates(preemptor, load));
}
