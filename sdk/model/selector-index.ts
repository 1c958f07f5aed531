import { Multimap } from "./multimap.js";
import { type Matcher, matches, type Test } from "./selector.js";

/** A test is narrow enough if looking up its values finds at most this many items. */
const FEW = 1;

/** Returns a test that lists values which `cost` finds cheap to look up, or else one that needs its key to exist. */
export function narrowestTest(tests: readonly Test[], cost: (key: string, value: string) => number): Test | undefined {
  let narrowest: Test | undefined;
  let least = Number.POSITIVE_INFINITY;
  for (const test of tests) {
    if (!test.in) continue;
    let total = 0;
    for (const value of test.in) total += cost(test.key, value);
    // Nothing is gained by looking further, and asking about another key may build an index for it.
    if (total <= FEW) return test;
    if (total >= least) continue;
    narrowest = test;
    least = total;
  }
  return narrowest ?? tests.find(({ exists }) => exists);
}

/** An item is indexed under each value of a test's key. Every workload that the test passes has one of those labels. */
type Anchor = Pick<Test, "key" | "in">;

/** A selector that lists no values is indexed under this, and is tried for every workload. */
const ANY_LABELS: Anchor = { key: "", in: [""] };

/** A selector that only needs a label to exist is indexed under this key, with the label's key as the value. */
const HAS_KEY = "\0";

function anchorOf(test: Test | undefined): Anchor {
  if (!test) return ANY_LABELS;
  return test.in ? test : { key: HAS_KEY, in: [test.key] };
}

/** Holds items that each select workloads, and finds those that select a given one without trying them all. */
export class SelectorIndex<Item extends { readonly workloads: Matcher }> {
  private readonly anchors = new Map<Item, readonly Anchor[]>();
  private readonly byLabel = new Map<string, Multimap<string, Item>>();

  add(item: Item): void {
    const crowding = (key: string, value: string): number => this.byLabel.get(key)?.count(value) ?? 0;
    const anchors = item.workloads.terms.map((tests) => anchorOf(narrowestTest(tests, crowding)));
    this.anchors.set(item, anchors);
    for (const { key, in: values = [] } of anchors) {
      const byValue = this.byLabel.get(key) ?? new Multimap();
      for (const value of values) byValue.add(value, item);
      if (!byValue.isEmpty) this.byLabel.set(key, byValue);
    }
  }

  remove(item: Item): void {
    for (const { key, in: values = [] } of this.anchors.get(item) ?? []) {
      const byValue = this.byLabel.get(key);
      if (!byValue) continue;
      for (const value of values) byValue.delete(value, item);
      if (byValue.isEmpty) this.byLabel.delete(key);
    }
    this.anchors.delete(item);
  }

  /** Returns the items that select the workload with these label keys. */
  selecting(keys: readonly string[], labelOf: (key: string) => string | undefined): Item[] {
    const found: Item[] = [];
    let mayRepeat = false;
    const collect = (key: string, value: string | undefined): void => {
      const items = value === undefined ? undefined : this.byLabel.get(key)?.get(value);
      if (!items) return;
      const before = found.length;
      for (const item of items) if (matches(item.workloads, labelOf)) found.push(item);
      mayRepeat ||= before > 0 && found.length > before;
    };
    collect(ANY_LABELS.key, "");
    for (const key of keys) collect(key, labelOf(key));
    if (this.byLabel.has(HAS_KEY)) for (const key of keys) collect(HAS_KEY, key);
    return mayRepeat ? [...new Set(found)] : found;
  }
}
