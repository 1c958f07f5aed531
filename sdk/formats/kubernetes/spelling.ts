// YAML 1.2, which we parse, reads some unquoted numbers otherwise than a manifest means them.
import { isDictionary, put } from "../../model/dictionary.js";
import type { Segments } from "../../model/errors.js";
import type { Source } from "../source.js";

/** The values under these keys are text, so `1.10` is not 1.1. */
const TEXT_KEYS: ReadonlySet<string> = new Set(
  "name namespace namespaces nodeName labels matchLabels nodeSelector annotations values tolerations taints".split(" "),
);

/** Finding a spelling parses the file again, which a number in a variable or a ConfigMap should not cost. */
const UNREAD_KEYS: ReadonlySet<string> = new Set(["env", "data"]);

/** Restores, in place, the text of an object's names and labels. As in kubectl, any other `010` is octal. */
export function restoreSpelling(body: object, source: Source, document: number, at: Segments): void {
  function restore(value: unknown, path: Segments, isText: boolean): unknown {
    if (typeof value === "number") {
      const spelling = source.spelling(value, document, path);
      if (/^[-+]?0[0-7]+$/.test(spelling) && !isText) return Number.parseInt(spelling, 8);
      return isText && spelling !== String(value) ? spelling : value;
    }
    if (Array.isArray(value)) return value.map((item, index) => restore(item, [...path, index], isText));
    if (!isDictionary(value)) return value;
    for (const [key, entry] of Object.entries(value)) {
      if (typeof entry === "string" || (!isText && UNREAD_KEYS.has(key))) continue;
      const holdsText = key !== "tolerationSeconds" && (isText || TEXT_KEYS.has(key));
      put(value, key, restore(entry, [...path, key], holdsText));
    }
    return value;
  }
  restore(body, at, false);
}
