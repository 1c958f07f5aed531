// Preemption is the last resort for a request that fits nowhere: it evicts replicas of lower priority from one node.
import type { Binding } from "../../inventory/binding.js";
import { BoundedCache } from "../../model/bounded-cache.js";
import { admissionRefusal } from "../../rules/admission.js";
import type { Request } from "../decision/request.js";
import type { PlanBuilder } from "../plan-builder.js";
import { CandidateQueue } from "./candidates.js";
import { type EvictableLoad, evictableLoad } from "./evictable.js";

/** Equivalent preemptors in one plan share a queue, so a large batch scans the fleet once. */
const queuesByBuilder = new WeakMap<PlanBuilder, BoundedCache<string, CandidateQueue>>();
const MAX_CACHED_QUEUES = 64;

/**
 * Evicts the cheapest victims that let the preemptor fit, and returns the slot of the node where it now fits. The
 * caller places it there. If no eviction helps, nothing is evicted and the result is -1.
 */
export function preempt(builder: PlanBuilder, preemptor: Request): number {
  const isForbidden = preemptor.definition.spec.preempt === "never" && !preemptor.evaluation.relocates;
  if (isForbidden || admissionRefusal(preemptor)) return -1;

  // 1. Find the candidate nodes, each with a lower bound on what preempting there costs.
  const load = evictableLoad(builder, preemptor);
  const candidates = findCandidates(builder, preemptor, load);

  // 2. Select victims by a dry run on the most promising nodes, until no other node can be cheaper.
  const nomination = candidates.nominate(preemptor, load);
  if (!nomination) return -1;

  // 3. Evict the victims of the cheapest node.
  const victims = nomination.victims.bindings();
  builder.evict(victims, "preempted", preemptor.definition.id);

  // 4. A gang that shrank is cheaper to evict whole, also from nodes that did not change, so cached costs are too high.
  if (shrankAGang(builder, victims)) queuesByBuilder.delete(builder);
  return nomination.slot;
}

function findCandidates(builder: PlanBuilder, preemptor: Request, load: EvictableLoad): CandidateQueue {
  // The key does not cover the limits that a gang search or a move puts on one request.
  const isCacheable = preemptor.confinements.length === 0 && !preemptor.scope.restrict;
  if (!isCacheable) return new CandidateQueue(preemptor, load, builder.touched);

  const queues = queuesByBuilder.get(builder) ?? new BoundedCache({ limit: MAX_CACHED_QUEUES });
  queuesByBuilder.set(builder, queues);
  const key = `${preemptor.definition.priority} ${builder.inventory.nodesVersion} ${preemptor.key}`;
  const cached = queues.get(key);
  if (cached?.follows(builder.touched)) return cached;
  return queues.set(key, new CandidateQueue(preemptor, load, builder.touched));
}

function shrankAGang({ inventory }: PlanBuilder, evicted: readonly Binding[]): boolean {
  return evicted.some(({ definition }) => definition.spec.gang && inventory.running.get(definition.id));
}
