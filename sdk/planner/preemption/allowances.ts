// What preempting on a node costs may rest on gangs and budgets that reach beyond the node.
import type { BudgetTally } from "../../inventory/budget-ledger.js";
import type { Inventory } from "../../inventory/inventory.js";
import { Definition } from "../../model/definition.js";
import type { Alike } from "./stairs.js";

/** A gang or a budget allows some of its replicas to go at no further cost. */
type Limiter = Definition | BudgetTally;

interface Readers {
  allowance: number;
  /** An allowance beyond this much makes no difference to any of the nodes. */
  ample: number;
  readonly slots: Set<number>;
}

export class Allowances {
  private readonly inventory: Inventory;
  private readonly readers = new Map<Limiter, Readers>();

  constructor(inventory: Inventory) {
    this.inventory = inventory;
  }

  /** Notes that the node's cost rests on what the gangs and budgets of these replicas allow now. */
  note(slot: number, replicas: readonly Alike[]): void {
    let count = 0;
    let inGangs = 0;
    for (const { definition, copies } of replicas) {
      count += copies;
      inGangs += definition.gangSize;
    }
    if (inGangs === 0 && this.inventory.catalog.budgets.length === 0) return;
    const add = (limiter: Limiter, ample: number): void => {
      const readers = this.readers.get(limiter) ?? { allowance: this.allowanceOf(limiter), ample, slots: new Set() };
      this.readers.set(limiter, readers);
      readers.ample = Math.max(readers.ample, ample);
      readers.slots.add(slot);
    };
    for (const { definition } of replicas) {
      if (definition.spec.gang) add(definition, count);
      // A gang that breaks takes its replicas on other nodes from the budget too.
      for (const budget of this.inventory.budgetsOf(definition)) add(budget, count + inGangs);
    }
  }

  /**
   * A replica of the workload has started or stopped. Visits the nodes whose costs that may change, and says whether
   * their lower bounds still hold, as they do when a budget allows less.
   */
  outdate(changed: Definition, visit: (slot: number, boundsHold: boolean) => void): void {
    if (this.readers.size === 0) return;
    for (const limiter of [changed, ...this.inventory.budgetsOf(changed)]) {
      const readers = this.readers.get(limiter);
      if (!readers) continue;
      const allowance = this.allowanceOf(limiter);
      const before = readers.allowance;
      readers.allowance = allowance;
      if (allowance === before || Math.min(allowance, before) >= readers.ample) continue;
      const boundsHold = limiter !== changed && allowance < before;
      for (const slot of readers.slots) visit(slot, boundsHold);
      if (!boundsHold) this.readers.delete(limiter);
    }
  }

  private allowanceOf(limiter: Limiter): number {
    if (!(limiter instanceof Definition)) return limiter.allowed;
    return (this.inventory.running.get(limiter.id)?.replicaCount ?? 0) - limiter.gangSize;
  }
}
