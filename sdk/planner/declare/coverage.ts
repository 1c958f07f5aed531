import type { Inventory } from "../../inventory/inventory.js";
import { type Mask, setBit } from "../../inventory/mask.js";
import { lowestFree } from "./add-replicas.js";

/** Says which nodes and replica numbers a per-node workload has taken. */
export interface Coverage {
  readonly nodes: Mask;
  /** Returns the lowest numbers that are not taken. */
  freeNumbers(count: number): number[];
}

/** The `reserved` numbers count as taken too. */
export function coverageOf(inventory: Inventory, id: string, reserved?: Iterable<number>): Coverage {
  const nodes = inventory.emptyMask();
  const taken = new Set(reserved);
  for (const { slot, replica } of inventory.running.get(id)?.bindings() ?? []) {
    setBit(nodes, slot);
    taken.add(replica);
  }
  return { nodes, freeNumbers: (count) => lowestFree(count, taken) };
}
