import type { Binding } from "../../inventory/binding.js";
import type { Inventory } from "../../inventory/inventory.js";
import { compareText } from "../../model/dictionary.js";
import { groupBy } from "../../model/group-by.js";
import { isSelective } from "../../rules/index.js";

function isSameReplica(a: Binding | undefined, b: Binding): boolean {
  return a?.definition === b.definition && a.replica === b.replica;
}

/**
 * Returns one task of each replica among these, in the order in which to move them: by priority, then those whose rules
 * leave them fewer nodes, then the larger.
 */
export function hardestFirst({ totals }: Inventory, tasks: readonly Binding[]): Binding[] {
  const byWorkload = groupBy(tasks, ({ definition }) => definition);
  const workloads = Array.from(byWorkload, ([definition, own]) => {
    const { id, priority, parts } = definition;
    const size = parts.reduce((sum, { demand }) => sum + totals.bulkOf(demand), 0);
    return { id, own, priority, selectivity: isSelective(definition) ? 1 : 0, size };
  }).sort(
    (a, b) => b.priority - a.priority || b.selectivity - a.selectivity || b.size - a.size || compareText(a.id, b.id),
  );
  const ordered: Binding[] = [];
  for (const { own } of workloads) {
    if (own.length > 1) own.sort((a, b) => a.replica - b.replica || a.task - b.task);
    for (const task of own) if (!isSameReplica(ordered.at(-1), task)) ordered.push(task);
  }
  return ordered;
}
