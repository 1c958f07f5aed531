/** Up to this many keys are found by looking through them, which is quicker than building and growing a Map. */
const MAX_UNINDEXED = 96;

/** Holds a count for each of some integers. Only those whose count is not 0 are listed, in no particular order. */
export class SparseCounts {
  readonly keys: number[] = [];
  readonly counts: number[] = [];
  private positions: Map<number, number> | undefined;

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
      if (keys.length > MAX_UNINDEXED) this.positions ??= new Map(keys.map((each, index) => [each, index]));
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
    if (this.positions) return this.positions.get(key) ?? -1;
    const { keys } = this;
    let position = keys.length - 1;
    while (position >= 0 && keys[position] !== key) position--;
    return position;
  }
}
