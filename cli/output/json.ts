import { safe } from "./text.js";

/** Returns one line of JSON. `safe` escapes the few control characters that JSON.stringify leaves as they are. */
export function jsonLine(value: unknown): string {
  return safe(JSON.stringify(value));
}

/**
 * Writes an object as JSON, with a line for each key and for each item of a list. A plan can be longer than the longest
 * string, and this way `grep` and `diff` work on it.
 */
export function* jsonLines(object: object): Generator<string> {
  const entries = Object.entries(object).filter(([, value]) => value !== undefined);
  const comma = (index: number, list: readonly unknown[]): string => (index < list.length - 1 ? "," : "");
  yield "{";
  for (const [position, [key, value]] of entries.entries()) {
    if (Array.isArray(value) && value.length > 0) {
      yield `  ${jsonLine(key)}: [`;
      for (let index = 0; index < value.length; index++) yield `    ${jsonLine(value[index])}${comma(index, value)}`;
      yield `  ]${comma(position, entries)}`;
    } else yield `  ${jsonLine(key)}: ${jsonLine(value)}${comma(position, entries)}`;
  }
  yield "}";
}

export function jsonText(object: object): string {
  return `${[...jsonLines(object)].join("\n")}\n`;
}
