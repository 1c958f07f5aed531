import { put } from "../../model/dictionary.js";
import { FleetfitError } from "../../model/errors.js";
import { parse } from "../../model/validate.js";
import type { Source } from "../source.js";
import type { CellContext } from "./cells.js";
import type { ColumnSpec } from "./columns.js";
import { UNFINISHED } from "./drafts.js";
import type { Row } from "./grid.js";
import type { HeaderField } from "./titles.js";

type RowDraft = Record<string, unknown>;

/** Makes an entry of what the cells say, and of their `UNFINISHED` fields. */
export type Finish<T, U> = (entry: T, unfinished: U) => T;

/** Reads the cells of a row into an entry. Each bad cell is reported, and the entry is then undefined. */
export function rowReader<T, U>(
  source: Source,
  fields: readonly HeaderField[],
  context: Omit<CellContext, "unit">,
  finish: Finish<T, U>,
): (row: Row, id: string) => T | undefined {
  const readers = fields
    .filter(({ column }) => column.path[0] !== "id")
    .map(({ index, title, column, unit }) => ({
      index,
      title,
      keepsDash: column.path[0] === "labels",
      isUnfinished: UNFINISHED.includes(column.path[0]),
      assign: column.path.join() === "labels" ? addLabels : assigner(column.path),
      read: cellReader(column, { ...context, unit }),
    }));
  return ({ cells, line }, id) => {
    const draft: RowDraft = { id };
    const unfinished: RowDraft = {};
    let isValid = true;
    // A command reads its tables before the code is optimized, and an iterator is then slow.
    for (let position = 0; position < readers.length; position++) {
      const { index, title, keepsDash, isUnfinished, read, assign } = readers[position];
      if (index >= cells.length) break;
      const cell = cells[index];
      if (cell === "" || (cell === "-" && !keepsDash)) continue;
      try {
        assign(isUnfinished ? unfinished : draft, read(cell));
      } catch (error) {
        if (!(error instanceof FleetfitError)) throw error;
        source.error(error, { line, segments: [title] });
        isValid = false;
      }
    }
    return isValid ? finish(draft as T, unfinished as U) : undefined;
  };
}

/** A table repeats a few spellings very many times, so each column caches this many of its values. */
const MAX_CACHED = 1024;

function cellReader({ type, schema }: ColumnSpec, context: CellContext): (cell: string) => unknown {
  const cache = new Map<string, unknown>();
  return (cell) => {
    let value = cache.get(cell);
    if (value !== undefined) return value;
    value = type.read(cell, context);
    if (schema) parse(schema, value);
    if (type.isNumeric && cache.size < MAX_CACHED) cache.set(cell, value);
    return value;
  };
}

type Assign = (draft: RowDraft, value: unknown) => void;

function assigner([field, ...rest]: readonly (string | undefined)[]): Assign {
  const key = field as string;
  if (rest.length === 0) return (draft, value) => put(draft, key, value);
  const inner = assigner(rest);
  return (draft, value) => {
    draft[key] ??= {};
    inner(draft[key] as RowDraft, value);
  };
}

/** The `labels` column adds to those that have columns of their own. */
const addLabels: Assign = (draft, labels) => {
  draft.labels = { ...(draft.labels as RowDraft), ...(labels as RowDraft) };
};
