// Filling waves is bin packing. A node takes its whole capacity out of service, and a part of each budget that its
// replicas are under. So the nodes that take most go first, as in first fit decreasing.
import type { BudgetTally } from "../../../inventory/budget-ledger.js";
import type { Inventory } from "../../../inventory/inventory.js";
import { adjustCount } from "../../../model/dictionary.js";
import type { NodeBudgets } from "./wave-search.js";

/** Returns the node's share of the resource that the fleet has least to spare of, in proportion to what is spare. */
function roomTaken({ nodes, totals }: Inventory, utilization: Record<string, number>, slot: number): number {
  const { sizes, cards } = nodes.shape(slot);
  const shareOf = (name: string, amount: number, total: number): number =>
    amount > 0 ? amount / Math.max(amount, total * (1 - (utilization[name] ?? 0))) : 0;
  const shares = Object.entries(sizes).map(([name, size]) => shareOf(name, size, totals.size(name)));
  return Math.max(shareOf("gpu", cards.length, totals.cards), ...shares);
}

/** Returns the slots in the order in which waves should take them. */
export function heaviestFirst(inventory: Inventory, slots: readonly number[], budgets: NodeBudgets): number[] {
  const partOf = (budget: BudgetTally, replicas: number): number => Math.min(1, replicas / budget.allowed);
  // A budget needs at least this many waves, and the nodes of the one that needs most should not be left to the last.
  const wavesNeeded = new Map<BudgetTally, number>();
  for (const slot of slots) {
    for (const [budget, replicas] of budgets.of(slot)) adjustCount(wavesNeeded, budget, partOf(budget, replicas));
  }
  const utilization = inventory.totals.utilization();
  const rooms = slots.map((slot) => roomTaken(inventory, utilization, slot));
  const wavesForRoom = rooms.reduce((sum, room) => sum + room, 0);
  return slots
    .map((slot, index) => {
      const parts = [...budgets.of(slot)].map(([each, count]) => partOf(each, count) * (wavesNeeded.get(each) ?? 0));
      // A floating-point sum depends on its order, and the order of a node's tasks depends on history.
      const weight = parts.sort((a, b) => a - b).reduce((sum, part) => sum + part, rooms[index] * wavesForRoom);
      return { slot, weight };
    })
    .sort((a, b) => b.weight - a.weight)
    .map(({ slot }) => slot);
}
