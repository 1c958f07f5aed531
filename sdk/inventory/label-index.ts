import type { Definition } from "../model/definition.js";
import { Multimap } from "../model/multimap.js";
import { type Matcher, matches } from "../model/selector.js";
import { narrowestTest } from "../model/selector-index.js";

export function selects(matcher: Matcher, definition: Definition): boolean {
  return matches(matcher, (key) => definition.label(key));
}

/** Past this many keys, it is cheaper to index every label of each workload than to look for each key in it. */
const MAX_CHOSEN_KEYS = 32;

/** Finds the workloads that a selector matches without trying them all. A label is indexed when first asked about. */
export class LabelIndex<T extends { readonly definition: Definition }> {
  private readonly all: () => Iterable<T>;
  private readonly byKey = new Map<string, Multimap<string, T>>();
  private hasEveryKey = false;

  constructor(all: () => Iterable<T>) {
    this.all = all;
  }

  /** Returns every match, and perhaps more. The result is valid until the next update. */
  candidates(matcher: Matcher): Iterable<T> {
    const found: Iterable<T>[] = [];
    for (const tests of matcher.terms) {
      const test = narrowestTest(tests, (key, value) => this.byValue(key)?.count(value) ?? 0);
      if (!test) return this.all();
      if (matcher.terms.length === 1 && test.in?.length === 1) return this.withLabel(test.key, test.in[0]);
      for (const value of test.in ?? this.byValue(test.key)?.keys() ?? []) found.push(this.withLabel(test.key, value));
    }
    return new Set(found.flatMap((items) => [...items]));
  }

  hasMatch(matcher: Matcher): boolean {
    for (const { definition } of this.candidates(matcher)) if (selects(matcher, definition)) return true;
    return false;
  }

  withLabel(key: string, value: string): Iterable<T> {
    return this.byValue(key)?.get(value) ?? [];
  }

  update(item: T, present: boolean): void {
    if (this.hasEveryKey) for (const key of item.definition.labelKeys) this.updateKey(key, item, present);
    else if (this.byKey.size > 0) for (const key of this.byKey.keys()) this.updateKey(key, item, present);
  }

  private updateKey(key: string, item: T, present: boolean): void {
    const value = item.definition.label(key);
    if (value === undefined) return;
    const groups = this.byKey.get(key) ?? this.addKey(key);
    if (present) groups.add(value, item);
    else groups.delete(value, item);
    if (this.hasEveryKey && groups.isEmpty) this.byKey.delete(key);
  }

  private addKey(key: string): Multimap<string, T> {
    const groups = new Multimap<string, T>();
    this.byKey.set(key, groups);
    return groups;
  }

  private byValue(key: string): Multimap<string, T> | undefined {
    const known = this.byKey.get(key);
    if (known || this.hasEveryKey) return known;
    this.addKey(key);
    this.hasEveryKey = this.byKey.size > MAX_CHOSEN_KEYS;
    for (const item of this.all()) {
      if (this.hasEveryKey) this.update(item, true);
      else this.updateKey(key, item, true);
    }
    return this.byKey.get(key);
  }
}
