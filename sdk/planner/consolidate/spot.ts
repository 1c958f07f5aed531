// Spot capacity can be taken back, so a saving may move a replica onto it only where a pool says so.
import type { Inventory } from "../../inventory/inventory.js";
import { governingPool } from "../../inventory/pool-usage.js";
import { OWN_KINDS_POOL } from "../../model/launch-marks.js";

export function isSpot({ nodes }: Inventory, slot: number): boolean {
  return nodes.label(slot, "launchMode") === "spot";
}

/**
 * Says whether a node or offering is spot capacity that takes only replicas that are on spot already. That is so unless
 * its pool has a spot tier. The pool that is inferred from the fleet's own nodes is nobody's consent.
 */
export function isUnapprovedSpot(inventory: Inventory, slot: number): boolean {
  if (!isSpot(inventory, slot)) return false;
  const { catalog, nodes } = inventory;
  const pool = governingPool(catalog, nodes.record(slot));
  const hasSpotTier = catalog.tiers.some(({ owner, launchMode }) => owner === pool && launchMode === "spot");
  return !hasSpotTier || pool.name === OWN_KINDS_POOL;
}
