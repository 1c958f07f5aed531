// Recovers, from a finished plan, the fleet that its placements were packed into.
import type { PlanBuilder } from "../plan-builder.js";
import type { Item } from "./packing.js";

export interface PlacedItem extends Item {
  readonly slot: number;
}

/** Unbinds the plan's placements and returns them. Its evictions and new nodes stay. The caller must roll this back. */
export function detachPlacements({ inventory, placements }: PlanBuilder): PlacedItem[] {
  const bindings = placements.flatMap(({ workload, replica, task }) => {
    const active = inventory.running.get(workload);
    if (!active) return [];
    const taskIndex = active.definition.tasks.findIndex(({ name }) => name === task);
    return active.bindingOf(replica, taskIndex) ?? [];
  });
  for (const binding of bindings) inventory.retract(binding);
  // The first task of a part stands for the whole part.
  return bindings.flatMap(({ definition, replica, task, slot }) => {
    const part = definition.parts.find(({ tasks }) => tasks[0] === task);
    return part ? [{ definition, replica, part, slot }] : [];
  });
}

/** The nodes that the plan provisioned have this slot and all later ones. */
export function firstNewSlot({ inventory, provisions }: PlanBuilder): number {
  return inventory.nodes.length - provisions.length;
}

/** Returns how many nodes each tier could provision before the plan took any. */
export function nodeAllowanceBefore(builder: PlanBuilder): number[] {
  const { inventory } = builder;
  const { nodes } = inventory;
  const nodeAllowance = inventory.catalog.tiers.map((tier) => inventory.nodeAllowance(tier));
  for (let slot = firstNewSlot(builder); slot < nodes.length; slot++) nodeAllowance[nodes.shape(slot).tier.index]++;
  return nodeAllowance;
}
