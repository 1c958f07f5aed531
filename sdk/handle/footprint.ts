import type { Inventory } from "../inventory/inventory.js";
import { type Demand, totalShare } from "../model/demand.js";

/** Amounts of the three resources that most work waits for, in exact units. They can screen a fit, but not prove it. */
export interface Footprint {
  cpu: number;
  memory: number;
  /** This is the sum of the shares of all cards. */
  gpu: number;
}

export function footprintOf(demand: Demand): Footprint {
  const footprint = { cpu: 0, memory: 0, gpu: totalShare(demand) };
  for (const { resource, units, optional } of demand.amounts) {
    if (optional) continue;
    if (resource === "cpu") footprint.cpu = units;
    else if (resource === "memory") footprint.memory = units;
  }
  return footprint;
}

export function covers(free: Footprint, needed: Footprint): boolean {
  return free.cpu >= needed.cpu && free.memory >= needed.memory && free.gpu >= needed.gpu;
}

export function largestFree(inventory: Inventory, ids: Iterable<string>, evictableBelow?: number): Footprint {
  const { columns, nodes, totals } = inventory;
  const cpuColumn = columns.resource("cpu");
  const memoryColumn = columns.resource("memory");
  const largest = { cpu: 0, memory: 0, gpu: 0 };
  for (const id of ids) {
    const slot = nodes.slotOf(id);
    if (slot === undefined) continue;
    let cpu = cpuColumn.freeAt(slot);
    let memory = memoryColumn.freeAt(slot);
    let gpu = totals.cards > 0 ? columns.cards.shares.freeAt(slot) : 0;
    if (evictableBelow !== undefined) {
      for (let binding = nodes.firstBinding(slot); binding; binding = binding.next) {
        if (binding.definition.priority >= evictableBelow) continue;
        const victim = footprintOf(binding.demand);
        cpu += victim.cpu;
        memory += victim.memory;
        gpu += victim.gpu;
      }
    }
    largest.cpu = Math.max(largest.cpu, cpu);
    largest.memory = Math.max(largest.memory, memory);
    largest.gpu = Math.max(largest.gpu, gpu);
  }
  return largest;
}
