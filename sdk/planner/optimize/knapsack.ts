// Branch and bound for the bounded multidimensional knapsack problem: the most valuable way to fill one bin.
//
// The bound is a surrogate relaxation. A weighted sum of the dimensions makes one dimension, and the fractional
// knapsack in that dimension is solved greedily. Invariant: under any weights, no real filling is worth more than that.
import type { BinType, ItemClass } from "./packing.js";
import { dot } from "./simplex.js";

export interface KnapsackOptions {
  /** An item of each class has this value. */
  readonly values: readonly number[];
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

interface KnapsackItem {
  readonly itemClass: ItemClass;
  readonly value: number;
  readonly maxCount: number;
  /** The size in each dimension is a fraction of the bin. */
  readonly size: readonly number[];
  /** This is the weighted sum of the sizes. The weights add up to 1, so the bin measures 1 here too. */
  surrogateSize: number;
}

/** Fractions are rounded, so a bin is taken to be a little larger than 1. The planner checks the exact amounts. */
const BIN_SIZE = 1 + 1e-10;
const WEIGHT_ROUNDS = 8;

/**
 * Solves the fractional knapsack for the items from position `from` on, which must be sorted by falling value density.
 * If `usage` is given, it adds to it what the solution takes of each real dimension.
 */
function fractionalValue(items: readonly KnapsackItem[], from: number, capacity: number, usage?: number[]): number {
  let total = 0;
  let free = capacity;
  for (let position = from; position < items.length && free >= 0; position++) {
    const { value, maxCount, size, surrogateSize } = items[position];
    const count = maxCount * surrogateSize <= free ? maxCount : free / surrogateSize;
    total += count * value;
    free -= maxCount * surrogateSize;
    if (!usage) continue;
    for (let dimension = 0; dimension < usage.length; dimension++) usage[dimension] += count * size[dimension];
  }
  return total;
}

/** Sets the items' surrogate sizes, and sorts them by falling value density. */
function applyWeights(items: KnapsackItem[], weights: readonly number[]): void {
  for (const item of items) item.surrogateSize = dot(item.size, weights);
  items.sort((a, b) => b.value * a.surrogateSize - a.value * b.surrogateSize);
}

/**
 * Looks for the weights that give the lowest bound, by shifting weight to the dimension that overflows most, and
 * returns that bound. Unless the bound is at most `minValue`, it leaves the items under those weights.
 */
function tightenBound(items: KnapsackItem[], dimensions: number, minValue: number): number {
  let weights: number[] = Array(dimensions).fill(1 / dimensions);
  let bestWeights = weights;
  let bestBound = Number.POSITIVE_INFINITY;
  const rounds = dimensions > 1 ? WEIGHT_ROUNDS : 1;
  for (let round = 0; round < rounds; round++) {
    const usage = weights.map(() => 0);
    applyWeights(items, weights);
    const bound = fractionalValue(items, 0, BIN_SIZE, usage);
    if (bound <= minValue) return bound;
    if (bound < bestBound) {
      bestWeights = weights;
      bestBound = bound;
    }
    const fullest = Math.max(...usage);
    const growth = 1 + 4 / (1 + round * round);
    const shifted = weights.map((weight, dimension) => (usage[dimension] === fullest ? weight * growth : weight));
    const total = shifted.reduce((sum, weight) => sum + weight, 0);
    weights = shifted.map((weight) => weight / total);
  }
  applyWeights(items, bestWeights);
  return fractionalValue(items, 0, BIN_SIZE);
}

export function solveKnapsack(
  { capacity, maxItems }: BinType,
  classes: readonly ItemClass[],
  { values, minValue, maxSteps }: KnapsackOptions,
): KnapsackSolution {
  const dimensions = [...capacity.keys()].filter((each) => capacity[each] > 0 && Number.isFinite(capacity[each]));
  const items = classes
    .filter(({ index }) => values[index] > 0 && maxItems[index] > 0)
    .map((itemClass): KnapsackItem => {
      const size = dimensions.map((dimension) => itemClass.size[dimension] / capacity[dimension]);
      return { itemClass, size, value: values[itemClass.index], maxCount: maxItems[itemClass.index], surrogateSize: 0 };
    });
  const rootBound = tightenBound(items, dimensions.length, minValue);

  const free = dimensions.map(() => BIN_SIZE);
  const taken = classes.map(() => 0);
  let bestCounts = [...taken];
  let bestValue = minValue;
  // This is the highest bound among the branches that were cut for lack of steps.
  let unexploredBound = minValue;
  let steps = 0;
  const branch = (position: number, value: number, surrogateFree: number): void => {
    if (value > bestValue) {
      bestCounts = [...taken];
      bestValue = value;
    }
    if (position === items.length) return;
    const item = items[position];
    const { itemClass, size } = item;
    for (let count = countThatFits(item, free, taken); count >= 0; count--) {
      const valueAfter = value + count * item.value;
      const surrogateFreeAfter = Math.max(0, surrogateFree - count * item.surrogateSize);
      const bound = valueAfter + fractionalValue(items, position + 1, surrogateFreeAfter);
      // This item is the densest that remains, so taking fewer of it can only lower the bound.
      if (bound <= bestValue) break;
      steps++;
      if (steps > maxSteps) {
        unexploredBound = Math.max(unexploredBound, bound);
        break;
      }
      for (let dimension = 0; dimension < free.length; dimension++) free[dimension] -= count * size[dimension];
      taken[itemClass.index] = count;
      branch(position + 1, valueAfter, surrogateFreeAfter);
      for (let dimension = 0; dimension < free.length; dimension++) free[dimension] += count * size[dimension];
    }
    taken[itemClass.index] = 0;
  };
  if (rootBound > minValue) branch(0, 0, BIN_SIZE);
  return {
    counts: bestCounts,
    value: bestValue > minValue ? bestValue : 0,
    upperBound: Math.min(rootBound, Math.max(unexploredBound, bestValue)),
    steps,
  };
}

function countThatFits(item: KnapsackItem, free: readonly number[], taken: readonly number[]): number {
  const { itemClass, size } = item;
  for (const other of itemClass.conflicts) if (taken[other.index] > 0) return 0;
  let count = item.maxCount;
  for (let dimension = 0; dimension < free.length; dimension++) {
    if (size[dimension] > 0) count = Math.min(count, Math.floor(free[dimension] / size[dimension]));
  }
  return Math.max(0, count);
}
