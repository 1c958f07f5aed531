// Branch and bound for the bounded multidimensional knapsack problem: the most valuable way to fill one bin.
//
// The bound is a Lagrangian relaxation. Invariant: under any prices on the dimensions, no filling is worth more than the
// price of the whole bin plus the profits of the profitable items. The linear relaxation gives the best such prices.
import { fillFractionally, type KnapsackItem, profitOf } from "./fractional-knapsack.js";
import type { BinType, SizedClass } from "./packing.js";
import { dot } from "./simplex.js";

export interface KnapsackValues {
  /** An item of each class has this value. */
  readonly values: readonly number[];
  /** A unit of each dimension that is left empty has this value. The dimensions that have one must be finite. */
  readonly spareValues?: readonly number[];
}

export interface KnapsackOptions extends KnapsackValues {
  /** Only a filling that is worth more than this is of interest. */
  readonly minValue: number;
  readonly maxSteps: number;
}

export interface KnapsackSolution {
  /** The best filling that was found has this many items of each class. */
  readonly counts: number[];
  /** Its value is 0 if it does not exceed `minValue`. */
  readonly value: number;
  /** No filling is worth more than this, even if the search ran out of steps. */
  readonly upperBound: number;
  readonly steps: number;
}

interface Candidate extends KnapsackItem {
  readonly itemClass: SizedClass;
  profit: number;
  /** The linear relaxation takes this much of it. */
  amount: number;
}

/** Fractions are rounded, so a bin is taken to be a little larger than 1. The planner checks the exact amounts. */
const BIN_SIZE = 1 + 1e-10;
/** Looking at this many items that do not fit counts as one step. */
const SKIPS_PER_STEP = 8;

class BranchAndBound {
  bestCounts: number[];
  bestValue: number;
  steps = 0;
  /** The most profitable comes first. */
  private readonly items: readonly Candidate[];
  private readonly prices: readonly number[];
  /** From each position on, the profitable items add up to this much profit. */
  private readonly profitsFrom: number[];
  private readonly free: number[];
  private readonly taken: number[];
  private maxSteps = 0;

  constructor(items: readonly Candidate[], prices: readonly number[], classCount: number, minValue: number) {
    this.items = items;
    this.prices = prices;
    this.free = prices.map(() => BIN_SIZE);
    this.taken = Array(classCount).fill(0);
    this.bestCounts = [...this.taken];
    this.bestValue = minValue;
    this.profitsFrom = Array(items.length + 1).fill(0);
    for (let position = items.length - 1; position >= 0; position--) {
      const { profit, maxCount } = items[position];
      this.profitsFrom[position] = this.profitsFrom[position + 1] + Math.max(0, profit) * maxCount;
    }
  }

  /** Fixes the whole part of the relaxation's filling, but for `spared` of each item, and searches only the rest. */
  dive(spared: number, maxSteps: number): void {
    const fixed = this.items.map((item) => {
      const count = Math.min(Math.max(0, Math.floor(item.amount + 1e-9) - spared), this.countThatFits(item));
      this.take(item, count);
      return count;
    });
    const value = this.items.reduce((sum, item, position) => sum + fixed[position] * item.value, 0);
    if (value > 0) this.search(value, maxSteps);
    for (const [position, item] of this.items.entries()) this.take(item, -fixed[position]);
  }

  /** Returns the highest bound among the branches that were cut for lack of steps. */
  search(value: number, maxSteps: number): number {
    this.maxSteps = this.steps + maxSteps;
    return this.branch(0, value);
  }

  private branch(from: number, value: number): number {
    if (value > this.bestValue) [this.bestCounts, this.bestValue] = [[...this.taken], value];
    const { items, profitsFrom } = this;
    const base = value + dot(this.prices, this.free);
    let unexplored = 0;
    for (let position = from; position < items.length; position++) {
      const item = items[position];
      const bound = base + profitsFrom[position] + Math.min(0, item.profit);
      if (bound <= this.bestValue) break;
      if (this.steps > this.maxSteps) return Math.max(unexplored, bound);
      this.steps += 1 / SKIPS_PER_STEP;
      for (let count = this.countThatFits(item); count > 0; count--) {
        if (base + count * item.profit + profitsFrom[position + 1] <= this.bestValue) continue;
        this.steps++;
        this.take(item, count);
        unexplored = Math.max(unexplored, this.branch(position + 1, value + count * item.value));
        this.take(item, -count);
      }
    }
    return unexplored;
  }

  private take({ itemClass, size }: Candidate, count: number): void {
    for (let dimension = 0; dimension < size.length; dimension++) this.free[dimension] -= count * size[dimension];
    this.taken[itemClass.index] += count;
  }

  private countThatFits({ itemClass, size, maxCount }: Candidate): number {
    const { free, taken } = this;
    let count = maxCount - taken[itemClass.index];
    for (let dimension = 0; dimension < size.length && count > 0; dimension++) {
      if (count * size[dimension] > free[dimension]) count = Math.floor(free[dimension] / size[dimension]);
    }
    if (count <= 0 || itemClass.conflicts.size === 0) return Math.max(0, count);
    for (const other of itemClass.conflicts) if (taken[other.index] > 0) return 0;
    return count;
  }
}

export function solveKnapsack(
  { capacity, maxItems }: BinType,
  classes: readonly SizedClass[],
  { values, spareValues = [], minValue, maxSteps }: KnapsackOptions,
): KnapsackSolution {
  // An item displaces empty room, so it is worth only the difference.
  const valueOfRoom = (size: readonly number[]): number =>
    spareValues.reduce((sum, each, dimension) => (each > 0 ? sum + each * size[dimension] : sum), 0);
  const valueOfEmpty = valueOfRoom(capacity);
  const dimensions = [...capacity.keys()].filter((each) => capacity[each] > 0 && Number.isFinite(capacity[each]));
  const items: Candidate[] = [];
  for (const itemClass of classes) {
    const maxCount = maxItems[itemClass.index];
    const value = maxCount > 0 ? values[itemClass.index] - valueOfRoom(itemClass.size) : 0;
    if (value <= 0) continue;
    const size = dimensions.map((dimension) => itemClass.size[dimension] / capacity[dimension]);
    items.push({ value, maxCount, size, itemClass, profit: 0, amount: 0 });
  }

  const { amounts, prices } = fillFractionally(items, dimensions.length);
  let rootBound = BIN_SIZE * prices.reduce((sum, price) => sum + price, 0);
  for (const [position, item] of items.entries()) {
    item.profit = profitOf(item, prices);
    item.amount = amounts[position];
    rootBound += Math.max(0, item.profit) * item.maxCount;
  }
  const threshold = minValue - valueOfEmpty;
  if (rootBound <= threshold) return { counts: [], value: 0, upperBound: valueOfEmpty + rootBound, steps: 0 };

  items.sort((a, b) => b.profit - a.profit || b.value - a.value);
  const search = new BranchAndBound(items, prices, classes.length, threshold);
  // A large bin has too many fillings to search, but one near the relaxation's is nearly the best.
  for (const spared of [0, 2]) search.dive(spared, maxSteps / 4);
  const unexplored = search.search(0, maxSteps / 2);
  const { bestCounts: counts, bestValue, steps } = search;
  return {
    counts,
    value: bestValue > threshold ? valueOfEmpty + bestValue : 0,
    upperBound: valueOfEmpty + Math.min(rootBound, Math.max(unexplored, bestValue)),
    steps,
  };
}
