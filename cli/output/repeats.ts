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

/** Returns the errors in order. Of many errors of one kind it keeps the first, with a remark that counts the rest. */
export function distinctErrors(errors: readonly FleetfitError[]): { error: FleetfitError; remark: string }[] {
  const kinds = groupBy(errors, kindOf);
  return errors.flatMap((error) => {
    const alike = kinds.get(kindOf(error)) as FleetfitError[];
    if (alike.length <= MAX_ALIKE) return { error, remark: "" };
    return error === alike[0] ? { error, remark: ` (and ${count(alike.length - 1)} more like it)` } : [];
  });
}

export function withoutRepeats(errors: readonly FleetfitError[]): string[] {
  return distinctErrors(errors).map(({ error, remark }) => error.message + remark);
}
