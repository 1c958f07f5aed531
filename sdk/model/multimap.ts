const NONE: readonly never[] = [];

/** Maps each key to a set of values, in the order in which they were added. No value may itself be a Set. */
export class Multimap<Key, Value extends object> {
  /** Most keys have one value, which then needs no Set. */
  private readonly groups = new Map<Key, Value | Set<Value>>();

  get isEmpty(): boolean {
    return this.groups.size === 0;
  }

  /** The result is valid until the next change. */
  get(key: Key): Iterable<Value> {
    const group = this.groups.get(key);
    return group instanceof Set ? group : group ? [group] : NONE;
  }

  keys(): Iterable<Key> {
    return this.groups.keys();
  }

  count(key: Key): number {
    const group = this.groups.get(key);
    return group instanceof Set ? group.size : group ? 1 : 0;
  }

  has(key: Key, value: Value): boolean {
    const group = this.groups.get(key);
    return group instanceof Set ? group.has(value) : group === value;
  }

  add(key: Key, value: Value): void {
    const group = this.groups.get(key);
    if (group instanceof Set) group.add(value);
    else if (group !== value) this.groups.set(key, group ? new Set([group, value]) : value);
  }

  delete(key: Key, value: Value): void {
    const group = this.groups.get(key);
    if (group instanceof Set) group.delete(value);
    if (group instanceof Set ? group.size === 0 : group === value) this.groups.delete(key);
  }
}
