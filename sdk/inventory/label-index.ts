import { BoundedCache } from "../model/bounded-cache.js";
import type { Definition } from "../model/definition.js";
import { Multimap } from "../model/multimap.js";
import { type Matcher, matches } from "../model/selector.js";
import { narrowestTest } from "../model/selector-index.js";

export function selects(matcher: Matcher, definition: Definition): boolean {
  return matches(matcher, (key) => definition.label(key));
}

const MAX_KEYS = 256;

/** Finds the workloads that a selector matches without trying them all. A label is indexed when first asked about. */
export class LabelIndex<T extends { readonly definition: Definition }> {
  private readonly all: () => Iterable<T>;
  private readonly keys = new BoundedCache<string, Multimap<string, T>>({ limit: MAX_KEYS });

  constructor(all: () => Iterable<T>) {
    this.all = all;
  }

  /** Returns every match, and perhaps more. The result is valid until the next update. */
  candidates(matcher: Matcher): Iterable<T> {
    const found: Iterable<T>[] = [];
    for (const tests of matcher.terms) {
      const test = narrowestTest(tests, (key, value) => this.byValue(key).count(value));
      if (!test) return this.all();
      if (matcher.terms.length === 1 && test.in?.length === 1) return this.withLabel(test.key, test.in[0]);
      for (const value of test.in ?? []) found.push(this.withLabel(test.key, value));
    }
    return new Set(found.flatMap((items) => [...items]));
  }

  withLabel(key: string, value: string): Iterable<T> {
    return this.byValue(key).get(value);
  }

  update(item: T, present: boolean): void {
    if (this.keys.size === 0) return;
    for (const [key, groups] of this.keys) {
      const value = item.definition.label(key);
      if (value === undefined) continue;
      if (present) groups.add(value, item);
      else groups.delete(value, item);
    }
  }

  private byValue(key: string): Multimap<string, T> {
    let groups = this.keys.get(key);
    if (groups) return groups;
    groups = new Multimap();
    this.keys.set(key, groups);
    for (const item of this.all()) {
      const value = item.definition.label(key);
      if (value !== undefined) groups.add(value, item);
    }
    return groups;
  }
}
