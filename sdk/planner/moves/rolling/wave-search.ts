// Chooses the nodes of one wave, first fit. Budgets are checked by counting. Room is checked by a trial, which takes a
// batch of nodes at a time, so that a wave of n nodes needs about log n trials.
import type { BudgetTally } from "../../../inventory/budget-ledger.js";
import type { Inventory } from "../../../inventory/inventory.js";
import { adjustCount } from "../../../model/dictionary.js";
import { budgetUse } from "../../disruption.js";
import type { Conflict, NodeQueue } from "./node-queue.js";

type BudgetUse = ReadonlyMap<BudgetTally, number>;

/** Once this many nodes of one shape have found no room in a wave, the others of that shape are passed over. */
const MISSES_PER_SHAPE = 4;
/** A wave of n nodes is closed after this many misses divided by n. One more node matters less to a larger wave. */
const MISSES = 32;

/** Remembers how much of each budget the replicas of a node take. */
export class NodeBudgets {
  private readonly inventory: Inventory;
  private readonly bySlot = new Map<number, BudgetUse>();

  constructor(inventory: Inventory) {
    this.inventory = inventory;
  }

  of(slot: number): BudgetUse {
    let use = this.bySlot.get(slot);
    if (!use) {
      const tasks = this.inventory.nodes.bindings(slot).filter(({ definition }) => !definition.perNode);
      use = budgetUse(this.inventory, tasks);
      this.bySlot.set(slot, use);
    }
    return use;
  }

  /** Call this when a node's replicas have changed. */
  forget(slot: number): void {
    this.bySlot.delete(slot);
  }
}

/** A node that holds more than a budget lets go may be the only one with that budget's replicas. They leave in turn. */
function budgetConflict(budgets: NodeBudgets, held: BudgetUse, slot: number): Conflict | undefined {
  for (const [budget, replicas] of budgets.of(slot)) {
    const already = held.get(budget);
    if (already !== undefined && already + replicas > budget.allowed)
      return {
        key: `${replicas} ${budget.spec.name}`,
        excludes: (other) => (budgets.of(other).get(budget) ?? 0) >= replicas,
      };
  }
  return undefined;
}

export interface WaveSearch {
  readonly inventory: Inventory;
  readonly budgets: NodeBudgets;
  readonly maxNodes: number;
  /** The first trial takes this many nodes. The size of the last wave is a good guess. */
  readonly firstBatch: number;
  canEmpty(slots: readonly number[]): boolean;
}

export interface ChosenWave {
  readonly slots: number[];
  /** These nodes could not be emptied even alone. */
  readonly stuck: number[];
}

export function chooseWave(queue: NodeQueue, search: WaveSearch): ChosenWave {
  const { inventory, budgets, maxNodes } = search;
  const wave: ChosenWave = { slots: [], stuck: [] };
  const missesByShape = new Map<number, number>();
  const shapeOf = (slot: number): number => inventory.nodes.shape(slot).hash;
  const shapeConflict = (shape: number): Conflict | undefined =>
    (missesByShape.get(shape) ?? 0) < MISSES_PER_SHAPE
      ? undefined
      : { key: `${shape}`, excludes: (other) => shapeOf(other) === shape };
  let held: BudgetUse = new Map();
  let [position, misses, batchSize, isGrowing] = [0, 0, search.firstBatch, true];

  while (wave.slots.length < maxNodes && misses * wave.slots.length < MISSES) {
    const batch: number[] = [];
    const heldWithBatch = new Map(held);
    const next = queue.offer(position, Math.min(batchSize, maxNodes - wave.slots.length), (slot) => {
      const conflict = shapeConflict(shapeOf(slot)) ?? budgetConflict(budgets, heldWithBatch, slot);
      if (conflict) return conflict;
      batch.push(slot);
      for (const [budget, replicas] of budgets.of(slot)) adjustCount(heldWithBatch, budget, replicas);
      return undefined;
    });
    if (batch.length === 0) break;

    if (search.canEmpty([...wave.slots, ...batch])) {
      for (const slot of batch) wave.slots.push(slot);
      [held, position] = [heldWithBatch, next];
      if (isGrowing) batchSize = wave.slots.length;
    } else if (batch.length > 1) {
      [batchSize, isGrowing] = [Math.floor(batch.length / 2), false];
    } else if (wave.slots.length === 0) {
      wave.stuck.push(batch[0]);
      [position, isGrowing] = [next, true];
    } else {
      adjustCount(missesByShape, shapeOf(batch[0]), 1);
      [position, misses, isGrowing] = [next, misses + 1, false];
    }
  }
  return wave;
}
