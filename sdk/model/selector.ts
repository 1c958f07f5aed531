import { compareText, isDictionary } from "./dictionary.js";
import { show } from "./errors.js";
import { quantityProblem, scaleOf, toUnits } from "./quantity.js";
import type { Condition, LabelValue, Selector, SelectorTerm } from "./types.js";

/** The condition on one key, in a canonical form. For `resources.NAME`, values and bounds are in exact units. */
export interface Test {
  readonly key: string;
  readonly in: readonly string[] | undefined;
  readonly not: readonly string[] | undefined;
  readonly exists: boolean | undefined;
  readonly gt: number | undefined;
  readonly lt: number | undefined;
}

export interface Matcher {
  /** The selector matches when every test of any one term passes. */
  readonly terms: readonly (readonly Test[])[];
  /** Selectors that say the same have the same key. */
  readonly key: string;
}

/** The key that reads the label `host` up to its first dot. */
export const SHORT_HOST = "host.short";

const RESOURCE_PREFIX = "resources.";

/** Returns the NAME of a `resources.NAME` key, or undefined for any other key. */
export function resourceOfKey(key: string): string | undefined {
  return key.startsWith(RESOURCE_PREFIX) ? key.slice(RESOURCE_PREFIX.length) : undefined;
}

export function termsOf(selector: Selector): readonly SelectorTerm[] {
  return Array.isArray(selector) ? selector : [selector as SelectorTerm];
}

export function asCondition(value: SelectorTerm[string]): Condition {
  if (Array.isArray(value)) return { in: value };
  return typeof value === "object" ? (value as Condition) : { in: [value] };
}

/** Sorting even two keys allocates more than the rest of compiling does, and most are in order. */
function sortedKeys(term: SelectorTerm): string[] {
  const keys = Object.keys(term);
  return keys.every((key, index) => index === 0 || keys[index - 1] < key) ? keys : keys.sort(compareText);
}

export function compileSelector(selector: Selector): Matcher {
  const terms = termsOf(selector).map((term) =>
    sortedKeys(term).map((key) => compileTest(key, asCondition(term[key]))),
  );
  return withKey(terms);
}

/** Returns the conjunction of two selectors, either of which may be absent. */
export function both(first: Matcher | undefined, second: Matcher | undefined): Matcher | undefined {
  if (!first || !second) return first ?? second;
  const terms = first.terms.flatMap((tests) => second.terms.map((more) => [...tests, ...more]));
  return withKey(terms);
}

/** Every Deployment has a selector of its own, so the usual test gets a key that is short and quick to make. */
function keyOf(test: Test): string {
  const { key, in: values, not, exists, gt, lt } = test;
  const isEquality = values?.length === 1 && !not && exists === undefined && gt === undefined && lt === undefined;
  return isEquality ? `${key.length}:${key}${values[0].length}:${values[0]}` : JSON.stringify(test);
}

function withKey(terms: Matcher["terms"]): Matcher {
  let key = "";
  for (const tests of terms) {
    key += "|";
    for (const test of tests) key += keyOf(test);
  }
  return { terms, key: `(${key})` };
}

function sortedSet(values: string[]): string[] {
  return values.length > 1 ? [...new Set(values)].sort() : values;
}

function compileTest(key: string, condition: Condition): Test {
  const resource = resourceOfKey(key);
  const amount = (value: LabelValue, rounding: "up" | "down"): number =>
    resource === undefined ? Number(value) : toUnits(value as string, scaleOf(resource), rounding);
  const texts = (values: readonly LabelValue[] | undefined): string[] | undefined =>
    values && sortedSet(values.map((value) => String(resource === undefined ? value : amount(value, "down"))));
  return {
    key,
    in: texts(condition.in),
    not: texts(condition.not),
    exists: condition.exists,
    gt: condition.gt === undefined ? undefined : amount(condition.gt, "down"),
    lt: condition.lt === undefined ? undefined : amount(condition.lt, "up"),
  };
}

export function isIntegerText(value: string): boolean {
  return /^[+-]?\d+$/.test(value);
}

/** Whether a label's value, or its absence, passes. */
export function passes(test: Test, value: string | undefined): boolean {
  if (test.exists !== undefined && test.exists !== (value !== undefined)) return false;
  // A resource that a node does not list is zero there.
  const read = value === undefined && resourceOfKey(test.key) !== undefined ? "0" : value;
  if (test.in && (read === undefined || !includesSorted(test.in, read))) return false;
  if (test.not && read !== undefined && includesSorted(test.not, read)) return false;
  if (test.gt === undefined && test.lt === undefined) return true;
  if (read === undefined || !isIntegerText(read)) return false;
  const number = BigInt(read);
  return (test.gt === undefined || number > test.gt) && (test.lt === undefined || number < test.lt);
}

function includesSorted(values: readonly string[], value: string): boolean {
  let [low, high] = [0, values.length];
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (values[middle] < value) low = middle + 1;
    else high = middle;
  }
  return values[low] === value;
}

export function matches(matcher: Matcher, labelOf: (key: string) => string | undefined): boolean {
  for (const tests of matcher.terms) {
    let passed = 0;
    while (passed < tests.length && passes(tests[passed], labelOf(tests[passed].key))) passed++;
    if (passed === tests.length) return true;
  }
  return false;
}

/** Checks what the schema cannot: that bounds are numbers, and that `resources.NAME` is given quantities. */
export function conditionProblem(value: unknown, key: string): string | undefined {
  if (typeof value === "string" && resourceOfKey(key) === undefined) return undefined;
  const condition: Record<string, unknown> = isDictionary(value) ? value : { in: value };
  const bounds = [condition.gt, condition.lt].filter((bound) => bound !== undefined && bound !== null);
  if (key === "capability" && bounds.length > 0) return "gt and lt do not apply to capabilities; use in or not";
  const resource = resourceOfKey(key);
  if (resource !== undefined) {
    const amounts = [...bounds, condition.in ?? [], condition.not ?? []].flat();
    return amounts.map((amount) => quantityProblem(amount, resource)).find((problem) => problem !== undefined);
  }
  const isNumber = (bound: unknown): boolean =>
    Number.isFinite(bound) || (typeof bound === "string" && /^[+-]?\d{1,30}$/.test(bound));
  const wrong = bounds.find((bound) => !isNumber(bound));
  return wrong === undefined ? undefined : `${show(wrong)} is not a number, which gt and lt need`;
}
