// The disruption gate. Preemption, drains, rebalancing, replacement and `apply` all ask it before they disturb a replica.
import type { Binding } from "../inventory/binding.js";
import type { ReplicaReason } from "../model/results.js";

/**
 * The ways to disturb a replica that is still wanted. Scaling down is not among them, since its owner asked for that.
 *
 * - `preempt` evicts it for a workload of higher priority.
 * - `move` takes it to another node or card, in a drain or a rebalance.
 * - `replace` evicts it and starts it again, because it cannot run under its workload's new declaration.
 * - `reschedule` starts it on another node, because its own is unreachable.
 */
export type Disruption = "preempt" | "move" | "replace" | "reschedule";

/** Returns the reason why the replica of this task must not be disrupted in this way, or undefined if it may be. */
export function disruptionBlocker({ definition }: Binding, disruption: Disruption): ReplicaReason | undefined {
  if (definition.pinned) return "pinned";
  // A per-node replica exists to serve its own node, so it has nowhere to move to.
  if (definition.perNode && disruption === "move") return "pinned";
  return undefined;
}

export function mayDisrupt(task: Binding, disruption: Disruption): boolean {
  return disruptionBlocker(task, disruption) === undefined;
}
