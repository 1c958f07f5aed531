// Turns the workloads that a user gives into definitions.
import { checkUnique, checkWorkload } from "./consistency.js";
import { deepEqual } from "./deep-equal.js";
import { Definition } from "./definition.js";
import { isDictionary } from "./dictionary.js";
import type { Segments } from "./errors.js";
import { type Profiles, SHIPPED } from "./intent/profiles.js";
import { checkLimit, LIMITS } from "./limits.js";
import { isName } from "./schema-parts.js";
import { workloadSchema } from "./schemas.js";
import type { Workload } from "./types.js";
import { parse } from "./validate.js";

export function define(workload: unknown, at: Segments = [], profiles: Profiles = SHIPPED): Definition {
  const spec = parse(workloadSchema, workload, at);
  checkWorkload(spec, at);
  return new Definition(profiles.resolve(spec, at));
}

/** Returns the fields other than the id in which the two differ, or nothing unless both state the same fields. */
function changedFields(spec: Workload, workload: object): string[] | undefined {
  const names = Object.keys(workload);
  const changed: string[] = [];
  let position = 0;
  for (const name in spec) {
    const value: unknown = workload[name as keyof object];
    if (name !== names[position++] || value === null || value === undefined) return undefined;
    if (name !== "id" && !deepEqual(spec[name as keyof Workload], value)) changed.push(name);
  }
  return position === names.length ? changed : undefined;
}

/** The pods of one owner come in a row, so what a workload repeats of the one before is not checked or compiled again. */
function defineAfter(previous: Definition, workload: unknown, index: number): Definition | undefined {
  // An intent may resolve differently for each id.
  if (previous.spec.intent || !isDictionary(workload) || !isName(workload.id)) return undefined;
  const changed = changedFields(previous.spec, workload);
  if (!changed) return undefined;
  const spec = { ...previous.spec, id: workload.id };
  if (changed.length > 0) {
    const at = ["workloads", index];
    const toCheck: Record<string, unknown> = { id: spec.id };
    for (const name of changed) toCheck[name] = workload[name];
    checkWorkload(Object.assign(spec, parse(workloadSchema, toCheck, at)), at);
  }
  return new Definition(spec, spec.id, previous, changed);
}

/** Returns a function that compiles valid workloads. Each takes over what it has in common with the one before. */
export function sequentialCompiler(): (spec: Workload) => Definition {
  let previous: Definition | undefined;
  return (spec) => {
    const changed = previous && !spec.intent ? changedFields(previous.spec, spec) : undefined;
    previous = changed ? new Definition(spec, spec.id, previous, changed) : new Definition(spec);
    return previous;
  };
}

function defineEach(workloads: readonly unknown[], profiles: Profiles | undefined): Definition[] {
  const definitions: Definition[] = [];
  for (let index = 0; index < workloads.length; index++) {
    const repeated = index > 0 ? defineAfter(definitions[index - 1], workloads[index], index) : undefined;
    definitions.push(repeated ?? define(workloads[index], ["workloads", index], profiles));
  }
  return definitions;
}

/** Validates one workload, or a list of them, as the input of one call. */
export function defineAll(workloads: unknown, profiles?: Profiles): Definition[] {
  const definitions = Array.isArray(workloads) ? defineEach(workloads, profiles) : [define(workloads, [], profiles)];
  const ids = definitions.map((definition) => definition.id);
  checkUnique(ids, "workload id", (index) => ["workloads", index, "id"]);
  let tasks = 0;
  for (const definition of definitions) tasks += definition.tasks.length * definition.replicas;
  checkLimit(tasks, LIMITS.replicas, "tasks in one call");
  return definitions;
}
