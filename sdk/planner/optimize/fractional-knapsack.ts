// The linear relaxation of a knapsack with a few dimensions, by the simplex method with upper bounds on the variables.
const TOLERANCE = 1e-11;

export interface KnapsackItem {
  readonly value: number;
  readonly maxCount: number;
  /** The size in each dimension is a fraction of the bin. */
  readonly size: readonly number[];
}

export interface FractionalFilling {
  /** This much of each item is taken. At most as many are fractional as there are dimensions. */
  readonly amounts: Float64Array;
  /** These are the dual prices of the dimensions. None is negative. */
  readonly prices: number[];
}

/** Returns what an item is worth beyond the price of the room that it takes. */
export function profitOf({ value, size }: KnapsackItem, prices: readonly number[]): number {
  let profit = value;
  for (let dimension = 0; dimension < prices.length; dimension++) profit -= prices[dimension] * size[dimension];
  return profit;
}

export function fillFractionally(real: readonly KnapsackItem[], dimensions: number): FractionalFilling {
  const unit = (row: number): number[] => Array.from({ length: dimensions }, (_, each) => Number(each === row));
  const inverse = Array.from({ length: dimensions }, (_, row) => unit(row));
  // An empty part of a dimension is one more item, which is worth nothing.
  const items = [
    ...real,
    ...inverse.map((size) => ({ value: 0, maxCount: Number.POSITIVE_INFINITY, size: [...size] })),
  ];
  const basis = inverse.map((_, row) => real.length + row);
  const amounts = new Float64Array(items.length).fill(1, real.length);
  const prices = basis.map(() => 0);
  const direction = basis.map(() => 0);
  const minProfit = TOLERANCE * real.reduce((most, { value }) => Math.max(most, value), 0);

  // The limit only guards against cycling. Prices that are not the best still give a true bound.
  for (let pivots = 0; pivots < 4 * items.length; pivots++) {
    let [entering, sign, most] = [-1, 0, minProfit];
    for (let index = 0; index < items.length; index++) {
      const profit = profitOf(items[index], prices);
      const canChange = profit > 0 ? amounts[index] < items[index].maxCount : amounts[index] > 0;
      if (!canChange || Math.abs(profit) <= most || basis.includes(index)) continue;
      entering = index;
      sign = Math.sign(profit);
      most = Math.abs(profit);
    }
    if (entering < 0) break;

    let [leaving, step] = [-1, items[entering].maxCount];
    for (let row = 0; row < dimensions; row++) {
      direction[row] = -profitOf({ value: 0, maxCount: 0, size: items[entering].size }, inverse[row]);
      const rate = sign * direction[row];
      const room = rate > 0 ? amounts[basis[row]] : items[basis[row]].maxCount - amounts[basis[row]];
      if (Math.abs(rate) > TOLERANCE && room / Math.abs(rate) < step) [leaving, step] = [row, room / Math.abs(rate)];
    }
    amounts[entering] += sign * step;
    for (let row = 0; row < dimensions; row++) amounts[basis[row]] -= sign * step * direction[row];
    if (leaving < 0) continue;

    amounts[basis[leaving]] = sign * direction[leaving] > 0 ? 0 : items[basis[leaving]].maxCount;
    basis[leaving] = entering;
    for (let column = 0; column < dimensions; column++) {
      const pivoted = inverse[leaving][column] / direction[leaving];
      for (let row = 0; row < dimensions; row++) inverse[row][column] -= direction[row] * pivoted;
      inverse[leaving][column] = pivoted;
      prices[column] += sign * most * pivoted;
    }
  }
  return { amounts, prices: prices.map((price) => Math.max(0, price)) };
}
