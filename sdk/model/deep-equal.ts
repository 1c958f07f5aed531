import { isDictionary } from "./dictionary.js";

/** Says whether two JSON-like values are equal throughout. The order of an object's keys does not matter. */
export function deepEqual(a: unknown, b: unknown): boolean {
  if (a === b) return true;
  if (typeof a !== "object" || typeof b !== "object" || a === null || b === null) return false;
  if (Array.isArray(a)) {
    if (!Array.isArray(b) || a.length !== b.length) return false;
    for (let index = 0; index < a.length; index++) if (!deepEqual(a[index], b[index])) return false;
    return true;
  }
  if (!isDictionary(b)) return false;
  const left = a as Record<string, unknown>;
  const keys = Object.keys(b);
  let position = 0;
  for (const key in left) {
    // The keys are mostly in the same order, and comparing two is quicker than looking one up.
    if (key !== keys[position++] && !Object.hasOwn(b, key)) return false;
    if (left[key] !== b[key] && !deepEqual(left[key], b[key])) return false;
  }
  return position === keys.length;
}
