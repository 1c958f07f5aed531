// People type `id: 7` and `version: 1.10` without quotes, and mean the text. Templates print `replicas: "3"`, and mean the number.
import { isDictionary, put } from "../../model/dictionary.js";
import type { Segments } from "../../model/errors.js";
import { resourceOfKey } from "../../model/selector.js";
import type { Source } from "../source.js";

/** A `text` always becomes a string. A `label` may stay a number if that prints as it was typed. */
type Role = "text" | "label" | "other";

const TEXT_KEYS =
  "id name node task pool pools tier kind region zones model models instanceType capabilities key account command image env annotations";
const LABEL_KEYS = "labels require avoid where workloads value typeSelector members";
const ROLES = new Map<string, Role>([
  ...TEXT_KEYS.split(" ").map((key): [string, Role] => [key, "text"]),
  ...LABEL_KEYS.split(" ").map((key): [string, Role] => [key, "label"]),
]);

const WHOLE_NUMBER_KEYS: ReadonlySet<unknown> = new Set(
  "count retries maxTasks cards size starts replicas replica gpus numa priority weight port min maxNodes maxSkew minDomains tolerationSeconds minAvailable expected maxUnavailable".split(
    " ",
  ),
);

const AMOUNT_KEYS = ["resources", "optionalResources", "overhead", "capacity", "limits", "costByZone"];

/** Gives each scalar of one node, pool or workload the type that its key asks for. The entry is changed in place. */
export function restoreText(entry: unknown, source: Source, document: number, at: Segments): void {
  const path = [...at];

  function restore(value: unknown, role: Role): unknown {
    if (typeof value === "boolean") return role === "text" ? String(value) : value;
    if (typeof value === "number" && role !== "other") {
      const spelling = source.spelling(value, document, path);
      return role === "text" || spelling !== String(value) ? spelling : value;
    }
    if (Array.isArray(value)) {
      for (let index = 0; index < value.length; index++) value[index] = restoreAt(index, value[index], role);
    } else if (isDictionary(value)) {
      for (const key of Object.keys(value)) {
        if (holdsAmounts(key, value[key], role)) continue;
        const restored = restoreAt(key, value[key], role === "other" ? (ROLES.get(key) ?? role) : role);
        if (restored !== value[key]) put(value, key, restored);
      }
    }
    return value;
  }

  function restoreAt(step: string | number, value: unknown, role: Role): unknown {
    if (typeof value === "string") {
      const key = typeof step === "number" ? path.at(-1) : step;
      return role === "other" && WHOLE_NUMBER_KEYS.has(key) && /^-?\d{1,15}$/.test(value) ? Number(value) : value;
    }
    path.push(step);
    const restored = restore(value, role);
    path.pop();
    return restored;
  }

  restore(entry, "other");
}

function holdsAmounts(key: string, value: unknown, role: Role): boolean {
  if (role === "label") return key === "gt" || key === "lt" || resourceOfKey(key) !== undefined;
  return isDictionary(value) && AMOUNT_KEYS.includes(key);
}
