import { isDictionary } from "../model/dictionary.js";

function isEmpty(value: unknown): boolean {
  if (Array.isArray(value)) return value.length === 0;
  return value === undefined || (isDictionary(value) && Object.keys(value).length === 0);
}

/** Returns the same fields without those that are undefined, an empty list or an empty map. */
export function compact<T extends object>(fields: T): T {
  return Object.fromEntries(Object.entries(fields).filter(([, value]) => !isEmpty(value))) as T;
}
