// Finds what keeps a node from being removed, whatever the packing.
import type { Binding } from "../../inventory/binding.js";
import type { Inventory } from "../../inventory/inventory.js";
import { has, type Mask } from "../../inventory/mask.js";
import { nodeDisruptionsAllowed } from "../../inventory/node-budgets.js";
import { governingPool } from "../../inventory/pool-usage.js";
import { memoize } from "../../model/bounded-cache.js";
import type { PoolEntry } from "../../model/catalog.js";
import type { Obstacle } from "../../model/results.js";
import { moveBlockers } from "../disruption.js";

export type RemovalBlocker = Pick<Obstacle, "reason" | "name">;

export function blockerOfTask(inventory: Inventory, task: Binding): RemovalBlocker | undefined {
  const [blocker] = moveBlockers(inventory, task, "optional");
  return blocker && { reason: blocker.reason as RemovalBlocker["reason"], name: blocker.budget ?? task.definition.id };
}

/** Returns a function that says what holds a node itself. Only the `selected` nodes may be removed. */
export function blockersOfNodes(
  inventory: Inventory,
  selected: Mask,
): (slot: number, isEmpty: boolean) => RemovalBlocker | undefined {
  const [keepsBusy, keepsEmpty] = (["underutilized", "empty"] as const).map((reason) =>
    memoize((pool: PoolEntry) => nodeDisruptionsAllowed(inventory, pool, reason).atOnce === 0),
  );
  return (slot, isEmpty) => {
    const node = inventory.nodes.record(slot);
    const { state, hotSpare, isPriced, spec } = node.shape;
    if (!has(selected, slot)) return { reason: "where" };
    if (!isPriced) return { reason: "no-price" };
    if (state === "unreachable") return { reason: "unreachable" };
    // A reservation is billed whether or not its node runs.
    if (inventory.nodes.label(slot, "launchMode") === "reserved") return { reason: "reserved" };
    if (hotSpare) return { reason: "hot-spare" };
    if (spec.doNotDisrupt) return { reason: "do-not-disrupt" };
    const pool = governingPool(inventory.catalog, node);
    return (isEmpty ? keepsEmpty : keepsBusy)(pool) ? { reason: "pool-policy", name: pool.name } : undefined;
  };
}
