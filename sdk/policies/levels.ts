/** Counts, by binary search, how many of the ascending levels are at most `value`. */
export function rankAmong(levels: ArrayLike<number>, value: number): number {
  let [low, high] = [0, levels.length];
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (levels[middle] <= value) low = middle + 1;
    else high = middle;
  }
  return low;
}

/** Returns the distinct values in ascending order. */
export function levelsOf(values: Iterable<number>): Float64Array {
  return Float64Array.from(new Set(values)).sort();
}
