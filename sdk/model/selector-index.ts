import { addTo, removeFrom } from "./multimap.js";
import { type Matcher, matches, type Test } from "./selector.js";

/** Among the tests that list their values, returns the one that `cost` finds cheapest to look up. */
export function narrowestTest(tests: readonly Test[], cost: (key: string, value: string) => number): Test | undefined {
  let [narrowest, least]: [Test | undefined, number] = [undefined, Number.POSITIVE_INFINITY];
  for (const test of tests) {
    const total = test.in?.reduce((sum, value) => sum + cost(test.key, value), 0) ?? least;
    if (total < least) [narrowest, least] = [test, total];
  }
  return narrowest;
}

const ANY_LABELS = "";
const anchorOf = (key: string, value: string | undefined): string => `${key.length}:${key}${value}`;

/** Holds items that each select workloads, and finds those that select a given one without trying them all. */
export class SelectorIndex<Item extends { readonly workloads: Matcher }> {
  /** An item is indexed under these labels. Every workload that it selects has at least one of them. */
  private readonly anchors = new Map<Item, readonly string[]>();
  private readonly byAnchor = new Map<string, Set<Item>>();

  add(item: Item): void {
    const anchors = item.workloads.terms.flatMap((tests) => {
      const test = narrowestTest(tests, (key, value) => this.byAnchor.get(anchorOf(key, value))?.size ?? 0);
      return test?.in?.map((value) => anchorOf(test.key, value)) ?? [ANY_LABELS];
    });
    this.anchors.set(item, anchors);
    for (const anchor of anchors) addTo(this.byAnchor, anchor, item);
  }

  remove(item: Item): void {
    for (const anchor of this.anchors.get(item) ?? []) removeFrom(this.byAnchor, anchor, item);
    this.anchors.delete(item);
  }

  /** Returns the items that select the workload with these label keys. The key `workload` is always asked for. */
  selecting(keys: readonly string[], labelOf: (key: string) => string | undefined): Item[] {
    const found = new Set<Item>();
    for (const anchor of [ANY_LABELS, ...["workload", ...keys].map((key) => anchorOf(key, labelOf(key)))]) {
      for (const item of this.byAnchor.get(anchor) ?? []) if (matches(item.workloads, labelOf)) found.add(item);
    }
    return [...found];
  }
}
