export interface CacheOptions<Value> {
  /** The most that the entries may weigh together. A function is asked anew each time. */
  readonly limit: number | (() => number);
  /** It is called for each entry that is dropped, to release what the garbage collector cannot. */
  readonly onDrop?: (value: Value) => void;
}

/**
 * A map for values that can be computed again. Everything that grows with the requests is kept in one of these.
 *
 * Each entry has a weight: 1 by default, or an estimate of its bytes. When a new entry finds the cache full, all the
 * old ones are dropped. Unlike LRU, that makes a hit cost one lookup and nothing more, and a working set that fits is
 * computed again at most once for each cacheful of misses. No answer may depend on whether an entry is still there.
 */
export class BoundedCache<Key, Value> {
  private readonly entries = new Map<Key, Value>();
  private readonly options: CacheOptions<Value>;
  private weight = 0;

  constructor(options: CacheOptions<Value>) {
    this.options = options;
  }

  get size(): number {
    return this.entries.size;
  }

  get(key: Key): Value | undefined {
    return this.entries.get(key);
  }

  /** Stores the value and returns it. */
  set(key: Key, value: Value, weight = 1): Value {
    this.dropIfFull();
    this.entries.set(key, value);
    this.weight += weight;
    return value;
  }

  getOrCompute(key: Key, compute: () => Value): Value {
    return this.entries.has(key) ? (this.entries.get(key) as Value) : this.set(key, compute());
  }

  /** Records that an entry has grown. An owner whose entries grow must also call `dropIfFull`, where that is safe. */
  addWeight(weight: number): void {
    this.weight += weight;
  }

  get isFull(): boolean {
    const { limit } = this.options;
    return this.weight >= (typeof limit === "number" ? limit : limit());
  }

  dropIfFull(): void {
    if (this.isFull) this.clear();
  }

  clear(): void {
    const { onDrop } = this.options;
    if (onDrop) for (const value of this.entries.values()) onDrop(value);
    this.entries.clear();
    this.weight = 0;
  }

  [Symbol.iterator](): IterableIterator<[Key, Value]> {
    return this.entries.entries();
  }
}

/** Wraps a function of one argument so that it runs once for each of its recent arguments. */
export function memoize<Key, Value>(compute: (key: Key) => Value, limit = 256): (key: Key) => Value {
  const cache = new BoundedCache<Key, Value>({ limit });
  return (key) => cache.get(key) ?? cache.set(key, compute(key));
}

/** Wraps a function of one argument so that it runs once for each run of calls with the same argument. */
export function keepingLast<Key, Value>(compute: (key: Key) => Value): (key: Key) => Value {
  let last: { key: Key; value: Value } | undefined;
  return (key) => {
    if (!last || last.key !== key) last = { key, value: compute(key) };
    return last.value;
  };
}

/** Returns a function that joins two keys. Given the same two again it returns the same string, which is hashed once. */
export function keyJoiner(): (first: string, second: string) => string {
  let [lastFirst, lastSecond, joined] = ["", "", ""];
  return (first, second) => {
    if (first !== lastFirst || second !== lastSecond) {
      lastFirst = first;
      lastSecond = second;
      joined = first + second;
    }
    return joined;
  };
}
