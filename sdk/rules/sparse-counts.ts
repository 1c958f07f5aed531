/** Up to this many keys are found by looking through them, which is quicker than building and growing a Map. */
const MAX_UNINDEXED = 96;

/** `tally` counts in this array, by key, and leaves it all zeros. */
let scratch = new Int32Array(0);

/** Holds a count for each of some integers. Only those whose count is not 0 are listed, in no particular order. */
export class SparseCounts {
  readonly keys: number[] = [];
  readonly counts: number[] = [];
  private positions: Map<number, number> | undefined;

  /** Counts how often each key occurs, or sums its positive `weights`. All keys must be below `end`, and none negative. */
  static tally(occurrences: readonly number[], end: number, weights?: readonly number[]): SparseCounts {
    const tally = new SparseCounts();
    if (scratch.length < end) scratch = new Int32Array(end);
    for (let index = 0; index < occurrences.length; index++) {
      const key = occurrences[index];
      if (scratch[key] === 0) tally.keys.push(key);
      scratch[key] += weights ? weights[index] : 1;
    }
    for (const key of tally.keys) {
      tally.counts.push(scratch[key]);
      scratch[key] = 0;
    }
    return tally;
  }

  get size(): number {
    return this.keys.length;
  }

  get(key: number): number {
    const position = this.positionOf(key);
    return position < 0 ? 0 : this.counts[position];
  }

  /** Adds to a count, and returns the new one. */
  add(key: number, change: number): number {
    const { keys, counts } = this;
    const position = this.positionOf(key);
    if (position < 0) {
      this.positions?.set(key, keys.length);
      keys.push(key);
      counts.push(change);
      return change;
    }
    counts[position] += change;
    if (counts[position] !== 0) return counts[position];
    const last = keys.length - 1;
    keys[position] = keys[last];
    counts[position] = counts[last];
    this.positions?.set(keys[last], position).delete(key);
    keys.pop();
    counts.pop();
    return 0;
  }

  private positionOf(key: number): number {
    const { keys } = this;
    if (keys.length > MAX_UNINDEXED) this.positions ??= new Map(keys.map((each, index) => [each, index]));
    if (this.positions) return this.positions.get(key) ?? -1;
    let position = keys.length - 1;
    while (position >= 0 && keys[position] !== key) position--;
    return position;
  }
}
