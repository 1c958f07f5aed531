// One case: some domains are lost, what ran there is placed again, and all of it is undone.
import type { Inventory } from "../../inventory/inventory.js";
import type { Definition } from "../../model/definition.js";
import { compareText } from "../../model/dictionary.js";
import { addReplicas } from "../../planner/declare/add-replicas.js";
import { placingOrder } from "../../planner/declare/order.js";
import { release } from "../../planner/node-changes.js";
import type { PlanBuilder } from "../../planner/plan-builder.js";
import type { FailureCase } from "../results.js";
import type { Domain } from "./domains.js";

/** An offer keeps its slot for ever, so it is swapped for one that takes nothing and is in no zone. */
function withdrawOffering(inventory: Inventory, slot: number): void {
  const { id, shape } = inventory.nodes.record(slot);
  inventory.removeNode(slot);
  inventory.addNode({ id, shape: { ...shape, state: "unreachable" }, labels: {} }, slot);
}

/** Returns the replicas that stopped and want another place. */
function takeDown(inventory: Inventory, domains: readonly Domain[]): Map<Definition, number[]> {
  const displaced = new Map<Definition, number[]>();
  const stop = (definition: Definition, replica: number): void => {
    if (!release(inventory, definition.id, replica) || definition.perNode) return;
    const replicas = displaced.get(definition) ?? [];
    displaced.set(definition, replicas);
    replicas.push(replica);
  };
  for (const { slots, offerings } of domains) {
    for (const slot of offerings) withdrawOffering(inventory, slot);
    for (const slot of slots) {
      for (const { definition, replica } of inventory.nodes.bindings(slot)) stop(definition, replica);
      inventory.removeNode(slot);
    }
  }
  // A gang that falls below its minimum stops whole, and is then free to start again in another domain.
  for (const definition of displaced.keys()) {
    const rest = inventory.running.get(definition.id);
    if (rest && rest.replicaCount < definition.gangSize)
      for (const replica of rest.replicas()) stop(definition, replica);
  }
  return displaced;
}

/** Removes the domains, and drafts new places for what ran there. */
export function loseDomains(
  builder: PlanBuilder,
  domains: readonly Domain[],
): Pick<FailureCase, "displaced" | "workloads"> {
  const displaced = takeDown(builder.inventory, domains);
  const workloads: FailureCase["workloads"] = [];
  let stopped = 0;
  for (const definition of placingOrder([...displaced.keys()].sort((a, b) => compareText(a.id, b.id)))) {
    const replicas = (displaced.get(definition) ?? []).sort((a, b) => a - b);
    const before = builder.unplaced.length;
    if (definition.pinned) builder.refuse(definition, replicas, [{ reason: "pinned", nodes: 0 }]);
    else addReplicas(builder, definition, replicas);
    stopped += replicas.length;
    const unplaced = builder.unplaced.length - before;
    const reasons = builder.unplaced.at(-1)?.reasons ?? [];
    if (unplaced > 0) workloads.push({ workload: definition.id, unplaced, ...(reasons.length > 0 && { reasons }) });
  }
  return { displaced: stopped, workloads };
}

/** `draft` must be new, and inside a transaction. */
export function sufferOutage(builder: PlanBuilder, domains: readonly Domain[]): FailureCase {
  const { inventory } = builder;
  const mark = inventory.mark();
  const { displaced, workloads } = loseDomains(builder, domains);
  const { unplaced, costPerHour, leadMs } = builder.toPlan("").summary;
  inventory.rollback(mark);
  return {
    lost: domains.map(({ name }) => name),
    nodes: domains.reduce((sum, { slots }) => sum + slots.length, 0),
    displaced,
    unplaced,
    preempted: new Set(builder.evictions.map(({ workload, replica }) => `${replica} ${workload}`)).size,
    provisioned: builder.provisions.length,
    costPerHour,
    leadMs,
    workloads,
  };
}
