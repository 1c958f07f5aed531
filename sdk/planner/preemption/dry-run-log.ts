// A node's cost from a dry run is kept for the next preemptor, but it may rest on gangs and budgets that reach beyond it.
import type { BudgetTally } from "../../inventory/budget-ledger.js";
import type { Inventory } from "../../inventory/inventory.js";
import type { Definition } from "../../model/definition.js";
import type { Victims } from "./victims.js";

interface BudgetReaders {
  room: number;
  /** Room beyond this much makes no difference to any of the nodes. */
  ampleRoom: number;
  readonly slots: Set<number>;
}

export class DryRunLog {
  /** These nodes have had a dry run. */
  readonly slots = new Set<number>();
  private readonly byGang = new Map<Definition, Set<number>>();
  private readonly byBudget = new Map<BudgetTally, BudgetReaders>();

  add(slot: number, victims: Victims | undefined): void {
    this.slots.add(slot);
    if (!victims) return;
    for (const gang of victims.gangs) this.byGang.set(gang, (this.byGang.get(gang) ?? new Set<number>()).add(slot));
    for (const budget of victims.budgets) {
      const readers = this.byBudget.get(budget) ?? { room: budget.allowed, ampleRoom: 0, slots: new Set() };
      this.byBudget.set(budget, readers);
      readers.ampleRoom = Math.max(readers.ampleRoom, victims.ampleRoom);
      readers.slots.add(slot);
    }
  }

  /** A replica of the workload has started or stopped. Visits, and forgets, the nodes whose costs that may change. */
  outdate(inventory: Inventory, changed: Definition, visit: (slot: number) => void): void {
    this.byGang.get(changed)?.forEach(visit);
    this.byGang.delete(changed);
    for (const budget of inventory.budgetsOf(changed)) {
      const readers = this.byBudget.get(budget);
      if (!readers) continue;
      const { allowed } = budget;
      if (allowed !== readers.room && Math.min(allowed, readers.room) < readers.ampleRoom) {
        readers.slots.forEach(visit);
        this.byBudget.delete(budget);
      } else readers.room = allowed;
    }
  }
}
