import type { PlanBuilder } from "../plan-builder.js";
import type { Item } from "./packing.js";

export interface PlacedItem extends Item {
  readonly slot: number;
}

/** Takes a draft's placements off their nodes again, which stay, and returns them. The caller rolls this back. */
export function liftPlacements({ inventory, placements }: PlanBuilder): PlacedItem[] {
  const bindings = placements.flatMap(({ workload, replica, task }) => {
    const active = inventory.running.get(workload);
    return (
      active?.bindingOf(
        replica,
        active.definition.tasks.findIndex(({ name }) => name === task),
      ) ?? []
    );
  });
  for (const binding of bindings) inventory.unbind(binding);
  return bindings.flatMap(({ definition, replica, task, slot }) => {
    const part = definition.parts.find(({ tasks }) => tasks[0] === task);
    return part ? [{ definition, replica, part, slot }] : [];
  });
}

/** The nodes that a draft provisioned lie from this slot on. */
export function firstNewSlot({ inventory, provisions }: PlanBuilder): number {
  return inventory.nodes.length - provisions.length;
}

/** By tier: how many nodes it could provision before the draft took any. */
export function nodeAllowanceBefore(builder: PlanBuilder): number[] {
  const { inventory } = builder;
  const { nodes } = inventory;
  const nodeAllowance = inventory.catalog.tiers.map((tier) => inventory.nodeAllowance(tier));
  for (let slot = firstNewSlot(builder); slot < nodes.length; slot++) nodeAllowance[nodes.shape(slot).tier.index]++;
  return nodeAllowance;
}
