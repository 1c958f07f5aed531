// A writer finds out what its format cannot hold by reading back what it wrote, so no loss can go unlisted.
import { isDictionary, own } from "../model/dictionary.js";
import { toMilliseconds } from "../model/duration.js";
import { formatPath, type Segments, show } from "../model/errors.js";
import { scaleOf, toUnits } from "../model/quantity.js";
import { compileSelector } from "../model/selector.js";
import type { Selector } from "../model/types.js";
import type { Warn } from "./format.js";

/** Values that say no more than leaving the field out. */
const DEFAULTS: Record<string, unknown> = {
  replicas: 1,
  priority: 0,
  migrate: "allowed",
  preempt: "allowed",
  gang: false,
  daemon: false,
  together: "node",
  state: "ready",
  hotSpare: false,
  doNotDisrupt: false,
  count: 1,
  share: 1,
  weight: 1,
  effect: "NoSchedule",
  topology: "node",
};

const AMOUNTS = ["resources", "optionalResources"];
/** Maps whose keys are the user's, so that each entry is kept or lost on its own. */
const DICTIONARIES = [...AMOUNTS, "labels", "annotations"];
const SELECTORS = ["require", "avoid", "where", "workloads"];

/** The fields of a node or a workload that do not say the same in its `copy`. */
export function lostFields(original: object, copy: object = {}): Segments[] {
  return Object.entries(original).flatMap(([field, value]) => {
    const kept = own(copy as Record<string, unknown>, field);
    if (DICTIONARIES.includes(field)) return lostEntries(field, value, kept).map((key) => [field, key]);
    return isKept(field, value, kept) ? [] : [[field]];
  });
}

function lostEntries(field: string, original: Record<string, unknown>, copy: unknown): string[] {
  const meaning = (key: string, value: unknown): unknown =>
    AMOUNTS.includes(field) ? toUnits((value ?? 0) as string, scaleOf(key), "up") : value?.toString();
  const kept = isDictionary(copy) ? copy : {};
  return Object.keys(original).filter((key) => meaning(key, original[key]) !== meaning(key, own(kept, key)));
}

function isKept(field: string, original: unknown, copy: unknown): boolean {
  if (SELECTORS.includes(field)) {
    const absent = field === "avoid" ? [] : {};
    return compileSelector(original as Selector).key === compileSelector((copy ?? absent) as Selector).key;
  }
  if (Array.isArray(original)) {
    const kept: unknown[] = Array.isArray(copy) ? copy : [];
    const areNames = original.every((item) => typeof item === "string");
    if (!areNames) return original.every((item, index) => isKept(field, item, kept[index]));
    const names = new Set(kept);
    return original.every((name) => names.has(name));
  }
  if (isDictionary(original)) return isDictionary(copy) && lostFields(original, copy).length === 0;
  const [a, b] = [original, copy ?? own(DEFAULTS, field)] as (string | number)[];
  if (String(a) === String(b)) return true;
  if (b === undefined) return false;
  if (field === "share") return toUnits(a, 1000, "down") === toUnits(b, 1000, "down");
  return (field === "start" || field === "duration") && toMilliseconds(a) === toMilliseconds(b);
}

/** Gathers what is lost, to give one warning for each field however many entries have it. */
export class Losses {
  readonly #fields = new Map<string, { first: string; entries: number }>();

  add(id: string, fields: readonly Segments[]): void {
    for (const field of fields.map(formatPath)) {
      const loss = this.#fields.get(field);
      if (loss) loss.entries++;
      else this.#fields.set(field, { first: id, entries: 1 });
    }
  }

  /** Adds what each original lost in the copy that has its id. */
  compare(originals: readonly { id: string }[], copies: readonly { id: string }[]): void {
    const byId = new Map(copies.map((copy) => [copy.id, copy]));
    for (const original of originals) this.add(original.id, lostFields(original, byId.get(original.id)));
  }

  report(target: string, warn: Warn): void {
    for (const [field, { first, entries }] of this.#fields) {
      const whose = entries === 1 ? show(first) : `${show(first)} and ${entries - 1} more`;
      warn("not-written", `${target} cannot hold ${field} as given for ${whose}`);
    }
  }
}
