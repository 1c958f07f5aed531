// Valibot building blocks. A built-in schema's message is what would be right; `validate.ts` adds the value given.
import * as v from "valibot";
import { isDictionary } from "./dictionary.js";
import { type ErrorCode, show } from "./errors.js";
import { suggest } from "./suggest.js";

type Config = v.Config<v.BaseIssue<unknown>>;

/** An issue whose message is already whole. */
export interface WordedIssue extends v.BaseIssue<unknown> {
  code: ErrorCode;
}

interface Dataset {
  typed?: boolean;
  value: unknown;
  issues?: v.BaseIssue<unknown>[];
}

function worded(code: ErrorCode, message: string, input: unknown): WordedIssue {
  return { kind: "schema", type: "worded", input, expected: null, received: "", message, code };
}

function report(dataset: Dataset, issues: readonly v.BaseIssue<unknown>[], key?: string): void {
  dataset.typed = false;
  dataset.issues ??= [];
  for (const issue of issues) {
    const step: v.UnknownPathItem = { type: "unknown", origin: "value", input: undefined, key, value: undefined };
    dataset.issues.push(key === undefined ? issue : { ...issue, path: [step, ...(issue.path ?? [])] });
  }
}

/** A schema that looks like `base` to types and JSON Schema, but is checked by `run`. */
function checkedBy<S extends v.GenericSchema>(base: S, run: (dataset: Dataset, config: Config) => void): S {
  return {
    ...base,
    "~run"(dataset: Dataset, config: Config): Dataset {
      dataset.typed = true;
      run(dataset, config);
      return dataset;
    },
  };
}

/** For scalar schemas: a test that accepts only what the schema does, without the objects that running it makes. */
const shortcuts = new WeakMap<v.GenericSchema, (value: unknown) => boolean>();

export function withShortcut<S extends v.GenericSchema>(schema: S, accepts: (value: unknown) => boolean): S {
  shortcuts.set(schema, accepts);
  return schema;
}

/** Makes the dataset's value a shallow copy, for `check` to fill with checked values. */
function copyMap(dataset: Dataset): Record<string, unknown> | undefined {
  const input = dataset.value;
  if (!isDictionary(input)) {
    report(dataset, [worded("invalid-value", `${show(input)} is not a map of keys and values`, input)]);
    return undefined;
  }
  // Cloning is faster than building key by key, and gives a smaller object.
  const output = { ...input };
  dataset.value = output;
  return output;
}

function check(dataset: Dataset, config: Config, key: string, value: unknown, schema: v.GenericSchema): void {
  const result = schema["~run"]({ value }, config);
  if (result.issues) report(dataset, result.issues, key);
  else if (result.value !== value) (dataset.value as Record<string, unknown>)[key] = result.value;
}

/**
 * `v.strictObject`, except that it visits only the keys present (a workload has thirty and uses three), reports
 * every unknown key with a suggestion, and takes the null of an empty YAML entry as absent.
 */
export function fields<const E extends Record<string, v.GenericSchema>>(
  entries: E,
): v.StrictObjectSchema<E, undefined> {
  const required = Object.keys(entries).filter((key) => entries[key].type !== "optional");
  const known = new Map(
    Object.entries(entries).map(([key, entry]) => {
      const schema =
        entry.type === "optional" ? (entry as v.OptionalSchema<v.GenericSchema, undefined>).wrapped : entry;
      return [key, { schema, accepts: shortcuts.get(schema), isRequired: schema === entry }];
    }),
  );
  return checkedBy(v.strictObject(entries), (dataset, config) => {
    const output = copyMap(dataset);
    if (!output) return;
    let missing = required.length;
    for (const key of Object.keys(output)) {
      const value = output[key];
      const field = known.get(key);
      if (!field) report(dataset, [worded("unknown-key", `unknown key; ${suggest(key, [...known.keys()])}`, key)], key);
      else if (value === null || value === undefined) delete output[key];
      else {
        if (field.isRequired) missing--;
        if (!field.accepts?.(value)) check(dataset, config, key, value, field.schema);
      }
      if (dataset.issues && config.abortEarly) return;
    }
    if (missing === 0) return;
    for (const key of required.filter((each) => !Object.hasOwn(output, each))) {
      report(dataset, [worded("missing-key", `${show(key)} is missing; add it`, undefined)], key);
    }
  });
}

/** `v.record`, except that it keeps `__proto__` and `constructor`, and can check a value against its key. */
export function dictionary<S extends v.GenericSchema>(
  values: S,
  problem?: (value: unknown, key: string) => string | undefined,
): v.RecordSchema<v.StringSchema<undefined>, S, undefined> {
  const accepts = shortcuts.get(values);
  return checkedBy(v.record(v.string(), values), (dataset, config) => {
    const output = copyMap(dataset);
    if (!output) return;
    for (const key of Object.keys(output)) {
      const value = output[key];
      const message = value === undefined ? undefined : problem?.(value, key);
      if (value === undefined) delete output[key];
      else if (message !== undefined) report(dataset, [worded("invalid-value", message, value)], key);
      else if (!accepts?.(value)) check(dataset, config, key, value, values);
      if (dataset.issues && config.abortEarly) return;
    }
  });
}

/** `v.union`, except that the value's form picks the one option, so that its errors are precise. */
export function either<const O extends readonly v.GenericSchema[]>(
  options: O,
  pick: (value: unknown) => number,
): v.UnionSchema<O, undefined> {
  return checkedBy(v.union(options), (dataset, config) => {
    const result = options[pick(dataset.value)]["~run"]({ value: dataset.value }, config);
    if (result.issues) report(dataset, result.issues);
    dataset.value = result.value;
  });
}

/** A number or text that `problem` judges. */
export function numberOrText(problem: (value: unknown) => string | undefined): v.GenericSchema<number | string> {
  const schema = checkedBy(v.union([v.number(), v.string()]), (dataset) => {
    const message = problem(dataset.value);
    if (message !== undefined) report(dataset, [worded("invalid-value", message, dataset.value)]);
  });
  return withShortcut(schema, (value) => problem(value) === undefined);
}

export function choice<const O extends readonly string[]>(options: O): v.GenericSchema<O[number]> {
  return checkedBy(v.picklist(options), (dataset) => {
    const { value } = dataset;
    if (options.includes(value as string)) return;
    const hint = suggest(typeof value === "string" ? value : "", options);
    report(dataset, [worded("invalid-value", `${show(value)} is not a choice here; ${hint}`, value)]);
  });
}

export function list<S extends v.GenericSchema>(item: S, most?: number): v.GenericSchema<v.InferOutput<S>[]> {
  const items = v.array(item, "a list");
  return most === undefined ? items : v.pipe(items, v.maxLength(most));
}

export function integer(least = -Number.MAX_SAFE_INTEGER, most = Number.MAX_SAFE_INTEGER): v.GenericSchema<number> {
  const right = least < 0 ? "a whole number" : `a whole number, ${least} or more`;
  return withShortcut(
    v.pipe(v.number(right), v.integer(right), v.minValue(least, right), v.maxValue(most)),
    (value) => Number.isInteger(value) && (value as number) >= least && (value as number) <= most,
  );
}

export function decimal(least = -1e18): v.GenericSchema<number> {
  const right = least < 0 ? "a number" : `a number, ${least} or more`;
  return v.pipe(v.number(right), v.minValue(least, right), v.maxValue(1e18));
}

export const flag = v.boolean("true or false");
export const text = v.string("text; put it in quotes");
export const isName = (value: unknown): value is string => typeof value === "string" && value !== "";
export const name = withShortcut(v.pipe(text, v.nonEmpty("a name; write at least one character")), isName);
