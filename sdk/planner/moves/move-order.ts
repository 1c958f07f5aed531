import { type Binding, compareBindings } from "../../inventory/binding.js";
import type { Inventory } from "../../inventory/inventory.js";
import { isSelective } from "../../rules/index.js";

function isSameReplica(a: Binding | undefined, b: Binding): boolean {
  return a?.definition.id === b.definition.id && a.replica === b.replica;
}

/**
 * Returns one task of each replica among these, in the order in which to move them: by priority, then those whose rules
 * leave them fewer nodes, then the larger.
 */
export function hardestFirst({ totals }: Inventory, tasks: readonly Binding[]): Binding[] {
  return tasks
    .toSorted(compareBindings)
    .filter((task, index, sorted) => !isSameReplica(sorted[index - 1], task))
    .map((task) => {
      const { priority, parts } = task.definition;
      const size = parts.reduce((sum, { demand }) => sum + totals.bulkOf(demand), 0);
      return { task, priority, selectivity: isSelective(task.definition) ? 1 : 0, size };
    })
    .sort((a, b) => b.priority - a.priority || b.selectivity - a.selectivity || b.size - a.size)
    .map(({ task }) => task);
}
