// Says a repeated problem once. Nothing here needs Node.
import type { FleetfitError } from "../../sdk/model/errors.js";
import { groupBy } from "../../sdk/model/group-by.js";
import { count } from "./words.js";

/** Up to this many errors of one kind are listed one by one. */
const MAX_ALIKE = 3;

/** Errors are of one kind if they differ only in their place and in the values that they quote. */
function kindOf({ code, segments, problem }: FleetfitError): string {
  const field = segments.findLast((segment) => typeof segment === "string");
  return JSON.stringify([code, field, problem.replace(/"(?:[^"\\]|\\.)*"|\d+/g, "")]);
}

/** Returns the errors' messages in order. Of many errors of one kind it keeps the first, with the number of the rest. */
export function withoutRepeats(errors: readonly FleetfitError[]): string[] {
  const kinds = groupBy(errors, kindOf);
  return errors.flatMap((error) => {
    const alike = kinds.get(kindOf(error)) as FleetfitError[];
    if (alike.length <= MAX_ALIKE) return error.message;
    return error === alike[0] ? `${error.message} (and ${count(alike.length - 1)} more like it)` : [];
  });
}
