// Mends a packing that the real rules have refused, by keeping or buying nodes for the items that found none.

import { has } from "../../inventory/mask.js";
import { groupBy } from "../../model/group-by.js";
import { sumOf } from "./coarsen.js";
import type { Shortage } from "./judge.js";
import { Bin, type Item, type NodeType, type Packing } from "./packing.js";

function fitsOn({ capacity, slot }: NodeType, items: readonly Item[]): boolean {
  const fits = capacity.every((amount, dimension) => sumOf(items, ({ size }) => size[dimension]) <= amount);
  return fits && items.every(({ allowed }) => has(allowed, slot));
}

/** Keeps or buys the cheapest node that holds the items, and says whether there is one. */
function addNodeFor(packing: Packing, items: readonly Item[], removed: readonly Bin[], { helps }: Shortage): boolean {
  const offering = packing.problem.offerings.find((type) => helps(type) && fitsOn(type, items) && packing.mayBuy(type));
  const isHome = (bin: Bin): boolean => items.every(({ home }) => home === bin);
  const kept = removed.find((bin) => !bin.isOpen && helps(bin.type) && (isHome(bin) || fitsOn(bin.type, items)));
  if (kept && (!offering || kept.type.cost <= offering.cost)) packing.restore(kept);
  else if (offering) packing.open(new Bin(offering));
  return kept !== undefined || offering !== undefined;
}

/** Returns false if nothing can be added. With `keepsHomes`, it gives up on moving the items that have a node to keep. */
export function addRoom(packing: Packing, shortage: Shortage, { keepsHomes }: { keepsHomes: boolean }): boolean {
  const removed = packing.problem.existing.filter(({ isOpen }) => !isOpen).sort((a, b) => a.type.cost - b.type.cost);
  const binsBefore = packing.bins.length;
  for (const { home } of keepsHomes ? shortage.items : [])
    if (!home.isOpen && shortage.helps(home.type)) packing.restore(home);
  if (packing.bins.length > binsBefore) return true;
  // The items of one bin are known to pack well together.
  for (const items of groupBy(shortage.items, ({ bin, home }) => bin ?? home).values()) {
    const hasFoundRoom = addNodeFor(packing, items, removed, shortage);
    if (!hasFoundRoom) for (const item of items) addNodeFor(packing, [item], removed, shortage);
  }
  return packing.bins.length > binsBefore;
}
