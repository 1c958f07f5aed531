// The steps of a plan that concern whole nodes: closing, reopening and removing them.
import type { Inventory } from "../../inventory/inventory.js";
import { memoize } from "../../model/bounded-cache.js";
import { type Shape, shapeOf } from "../../model/shape.js";
import { removeNode, updateNode } from "../node-changes.js";

/** An unreachable node keeps its state. If it became merely cordoned, its lost replicas would seem to be running. */
export function cordon(inventory: Inventory, slots: readonly number[]): void {
  const cordoned = memoize((shape: Shape) => shapeOf({ ...shape.spec, state: "cordoned" }, inventory.catalog, []));
  for (const slot of slots) {
    const shape = inventory.nodes.shape(slot);
    if (shape.state === "ready") inventory.reshape(slot, cordoned(shape));
  }
}

export function uncordon(inventory: Inventory, slots: readonly number[]): void {
  for (const slot of slots)
    if (inventory.nodes.shape(slot).state === "cordoned") updateNode(inventory, slot, { state: undefined });
}

/**
 * Makes nodes that are about to be removed no domain of a spread. The transaction must remove them or roll this back,
 * since a saved fleet cannot say that a node is leaving. Changing a node in any other way drops the mark.
 */
export function markLeaving(inventory: Inventory, slots: readonly number[]): void {
  for (const slot of slots) inventory.reshape(slot, { ...inventory.nodes.shape(slot), isLeaving: true });
}

/** A node is empty if it has nothing but per-node replicas, which end with it. */
export function isEmptied({ nodes }: Inventory, slot: number): boolean {
  return nodes.bindings(slot).every(({ definition }) => definition.perNode);
}

/** The nodes must be empty. */
export function removeEmptied(inventory: Inventory, slots: readonly number[]): void {
  for (const slot of slots) removeNode(inventory, slot);
}
