import * as v from "valibot";
import { FleetfitError, type Segments, show } from "./errors.js";
import type { WordedIssue } from "./schema-parts.js";

const FIRST_ONLY = { abortEarly: true };

/** Returns a validated deep copy of `value`, or throws its first problem with a path that starts at `root`. */
export function parse<S extends v.GenericSchema>(schema: S, value: unknown, root: Segments = []): v.InferOutput<S> {
  const result = v.safeParse(schema, value, FIRST_ONLY);
  if (!result.success) throw toError(result.issues[0], root);
  return result.output;
}

/** Returns every way in which `value` breaks the schema. */
export function problems(schema: v.GenericSchema, value: unknown, root: Segments = []): FleetfitError[] {
  return v.safeParse(schema, value, { abortPipeEarly: true }).issues?.map((issue) => toError(issue, root)) ?? [];
}

function toError(issue: v.BaseIssue<unknown> | WordedIssue, root: Segments): FleetfitError {
  const segments = [...root, ...(issue.path ?? []).map(({ key }) => key as string | number)];
  if ("code" in issue) return new FleetfitError(issue.code, issue.message, { segments });
  if (issue.type === "max_value" || issue.type === "max_length") {
    const given = Array.isArray(issue.input) ? `a list of ${issue.input.length}` : show(issue.input);
    const limit = Number(issue.requirement).toLocaleString("en");
    return new FleetfitError("limit-exceeded", `${given} is more than the limit of ${limit}`, { segments });
  }
  const code = issue.type === "literal" && segments.at(-1) === "version" ? "unsupported-version" : "invalid-value";
  return new FleetfitError(code, `${show(issue.input)} is not ${issue.message}`, { segments });
}
