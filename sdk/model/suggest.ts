import { distance } from "fastest-levenshtein";
import { show } from "./errors.js";

/** Returns the known name that `given` is most likely a typo of, if any is close. */
export function nearest(given: string, known: Iterable<string>): string | undefined {
  let best: string | undefined;
  let bestDistance = Math.max(2, Math.floor(given.length / 3)) + 1;
  for (const name of known) {
    if (Math.abs(name.length - given.length) >= bestDistance) continue;
    const edits = distance(given.toLowerCase(), name.toLowerCase());
    if (edits < bestDistance && edits < name.length) [best, bestDistance] = [name, edits];
  }
  return best;
}

/** Whether two names differ in no more than their case and one character. */
export function isOneSlipAway(given: string, name: string): boolean {
  return Math.abs(given.length - name.length) <= 1 && distance(given.toLowerCase(), name.toLowerCase()) <= 1;
}

const MAX_LISTED = 30;

/** Returns the end of a message about an unknown name: the nearest known one, or else the choices. */
export function suggest(given: string, known: readonly string[]): string {
  const close = nearest(given, known);
  if (close !== undefined) return `did you mean ${show(close)}?`;
  if (known.length === 0) return "there are none";
  const listed = known.slice(0, MAX_LISTED).map(show).join(", ");
  return `use one of ${listed}${known.length > MAX_LISTED ? ", …" : ""}`;
}
