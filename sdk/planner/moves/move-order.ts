import type { Binding } from "../../inventory/binding.js";
import type { Inventory } from "../../inventory/inventory.js";
import type { Definition } from "../../model/definition.js";
import { compareText } from "../../model/dictionary.js";
import { groupBy } from "../../model/group-by.js";
import { isSelective } from "../../rules/index.js";

/** Puts workloads in the order in which to move them. */
export type MoveOrder = (definitions: Iterable<Definition>) => Definition[];

/** Sorts by priority, then those whose rules leave them fewer nodes, then the larger. */
function sortWorkloads({ totals }: Inventory, definitions: Iterable<Definition>): Definition[] {
  return Array.from(definitions, (definition) => {
    const { id, priority, parts } = definition;
    const size = parts.reduce((sum, { demand }) => sum + totals.bulkOf(demand), 0);
    return { definition, id, priority, selectivity: isSelective(definition) ? 1 : 0, size };
  })
    .sort(
      (a, b) => b.priority - a.priority || b.selectivity - a.selectivity || b.size - a.size || compareText(a.id, b.id),
    )
    .map(({ definition }) => definition);
}

/** Sorts all that runs once, for a caller that empties many nodes in turn. It holds while no node or workload changes. */
export function presortedOrder(inventory: Inventory): MoveOrder {
  const running = inventory.running.definitions();
  const ranks = new Map(sortWorkloads(inventory, running).map((definition, rank) => [definition, rank]));
  return (definitions) =>
    Array.from(definitions, (definition) => ({ definition, rank: ranks.get(definition) as number }))
      .sort((a, b) => a.rank - b.rank)
      .map(({ definition }) => definition);
}

function isSameReplica(a: Binding | undefined, b: Binding): boolean {
  return a?.definition === b.definition && a.replica === b.replica;
}

/** Returns one task of each replica among these, in the order in which to move them. */
export function hardestFirst(
  inventory: Inventory,
  tasks: readonly Binding[],
  order: MoveOrder = (definitions) => sortWorkloads(inventory, definitions),
): Binding[] {
  const byWorkload = groupBy(tasks, ({ definition }) => definition);
  const ordered: Binding[] = [];
  for (const definition of order(byWorkload.keys())) {
    const own = byWorkload.get(definition) as Binding[];
    if (own.length > 1) own.sort((a, b) => a.replica - b.replica || a.task - b.task);
    for (const task of own) if (!isSameReplica(ordered.at(-1), task)) ordered.push(task);
  }
  return ordered;
}
