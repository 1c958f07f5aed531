// Kubernetes' conventions as valibot parts. As in its API, null and "" stand for a field that is not set.
import * as v from "valibot";
import { deepEqual } from "../../model/deep-equal.js";
import { isDictionary, put } from "../../model/dictionary.js";
import {
  dictionary,
  fields,
  list,
  name,
  numberOrText,
  flag as strictFlag,
  integer as strictInteger,
  text,
} from "../../model/schema-parts.js";
import { resourcesSchema } from "../../model/schemas.js";
import { isOneSlipAway } from "../../model/suggest.js";

type Entries = Record<string, v.GenericSchema>;
type Output<E extends Entries> = v.InferOutput<v.StrictObjectSchema<E, undefined>>;

/** Runs `schema` on what `prepare` makes of the value. Unlike a pipe, this costs nothing more. */
function prepared<T>(
  schema: v.GenericSchema<unknown, T>,
  prepare: (value: unknown) => unknown,
): v.GenericSchema<unknown, T> {
  return {
    ...schema,
    "~run"(dataset, config) {
      dataset.value = prepare(dataset.value);
      return schema["~run"](dataset, config);
    },
  };
}

/** Runs `schema` on a map without its unset entries; with `known`, also without any other keys. */
function trimmed<T>(
  schema: v.GenericSchema<unknown, T>,
  unset: unknown,
  known?: string[],
): v.GenericSchema<unknown, T> {
  const isSet = (entry: unknown): boolean => entry !== undefined && entry !== null && entry !== unset;
  return prepared(schema, (value) => {
    if (!isDictionary(value) || (!known && Object.values(value).every(isSet))) return value;
    const kept: Record<string, unknown> = {};
    for (const key of known ?? Object.keys(value)) {
      const entry = value[key];
      if (isSet(entry)) put(kept, key, entry);
    }
    return kept;
  });
}

/** Reads a structure that is all about placement, where an unknown key is a slip or a constraint that would be lost. */
export function allFields<const E extends Entries>(entries: E): v.GenericSchema<unknown, Output<E>> {
  return trimmed(fields(entries), "");
}

/** Reads these fields of a structure, and passes over the rest. */
export function someFields<const E extends Entries>(entries: E): v.GenericSchema<unknown, Output<E>> {
  return trimmed(fields(entries), "", Object.keys(entries));
}

/** Reads as `someFields` does, but refuses a key that is one slip away from one of the fields. */
export function spelledFields<const E extends Entries>(entries: E): v.GenericSchema<unknown, Output<E>> {
  const known = Object.keys(entries);
  const read = someFields(entries);
  const strict = fields(entries);
  const isSlip = (key: string): boolean => !known.includes(key) && known.some((field) => isOneSlipAway(key, field));
  return {
    ...read,
    "~run"(dataset, config) {
      const slip = isDictionary(dataset.value) ? Object.keys(dataset.value).find(isSlip) : undefined;
      if (slip === undefined) return read["~run"](dataset, config);
      return strict["~run"]({ value: { [slip]: true } }, { ...config, abortEarly: true });
    },
  };
}

/** Runs `schema`, unless the value equals the last one that it accepted. Its users must not change the output. */
export function repeating<T>(schema: v.GenericSchema<unknown, T>): v.GenericSchema<unknown, T> {
  let last: { input: unknown; output: T } | undefined;
  return {
    ...schema,
    "~run"(dataset, config) {
      const input = dataset.value;
      if (last && deepEqual(input, last.input)) return { typed: true, value: last.output };
      const result = schema["~run"](dataset, config);
      if (result.typed && !result.issues) last = { input, output: result.value };
      return result;
    },
  };
}

/** Refuses keys that an indentation slip puts here, where they would otherwise be passed over. */
export function misplaced(keys: readonly string[], home: string): Record<never, never> {
  const refused = v.optional(numberOrText(() => `this key has no effect here; move it under ${home}`));
  return Object.fromEntries(keys.map((key) => [key, refused]));
}

/** This is text, though YAML may have read it as a number or a boolean. */
export const scalar = prepared(text, (value) =>
  typeof value === "number" || typeof value === "boolean" ? String(value) : value,
);

/** kubectl reads YAML 1.1, in which `yes`, `on` and `y` are true. */
export function asBoolean(value: unknown): unknown {
  if (typeof value !== "string") return value;
  if (/^(y|Y|yes|Yes|YES|on|On|ON)$/.test(value)) return true;
  return /^(n|N|no|No|NO|off|Off|OFF)$/.test(value) ? false : value;
}

export const flag = prepared(strictFlag, asBoolean);

/** kubectl also reads `1_000` as a number. */
function ungrouped(value: unknown): unknown {
  return typeof value === "string" && /^-?[1-9]\d*_[\d_]*$/.test(value) ? Number(value.replaceAll("_", "")) : value;
}

export function integer(least?: number, most?: number): v.GenericSchema<unknown, number> {
  return prepared(strictInteger(least, most), ungrouped);
}

function ungroupedValues(map: unknown): unknown {
  if (!isDictionary(map) || Object.values(map).every((value) => ungrouped(value) === value)) return map;
  return Object.fromEntries(Object.entries(map).map(([key, value]) => [key, ungrouped(value)]));
}

export const labels = trimmed(dictionary(scalar), null);
export const quantities = prepared(trimmed(resourcesSchema, null), ungroupedValues);
export const anything = v.unknown();

export const metadata = someFields({
  name: v.optional(scalar),
  generateName: v.optional(name),
  namespace: v.optional(scalar),
  labels: v.optional(labels),
  annotations: v.optional(anything),
  creationTimestamp: v.optional(anything),
  deletionTimestamp: v.optional(anything),
  ownerReferences: v.optional(list(someFields({ kind: name, name: scalar, controller: v.optional(flag) }))),
});

export type Metadata = v.InferOutput<typeof metadata>;
