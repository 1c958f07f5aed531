import { put } from "../../model/dictionary.js";
import { FleetfitError } from "../../model/errors.js";
import { parse } from "../../model/validate.js";
import type { Source } from "../source.js";
import type { CellContext } from "./cells.js";
import type { Column } from "./columns.js";
import { UNFINISHED } from "./drafts.js";
import type { Row } from "./grid.js";
import type { Field } from "./titles.js";

type Draft = Record<string, unknown>;

/** Makes an entry of what the cells say, and of their `UNFINISHED` fields. */
export type Finish<T, U> = (entry: T, unfinished: U) => T;

/** Reads the cells of a row into an entry. Each bad cell is reported, and the entry is then undefined. */
export function rowReader<T, U>(
  source: Source,
  fields: readonly Field[],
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
    const draft: Draft = { id };
    const unfinished: Draft = {};
    let isSound = true;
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
        isSound = false;
      }
    }
    return isSound ? finish(draft as T, unfinished as U) : undefined;
  };
}

/** A table repeats a few spellings very many times. */
const MAX_REMEMBERED = 1024;

function cellReader({ type, schema }: Column, context: CellContext): (cell: string) => unknown {
  const remembered = new Map<string, unknown>();
  return (cell) => {
    let value = remembered.get(cell);
    if (value !== undefined) return value;
    value = type.read(cell, context);
    if (schema) parse(schema, value);
    if (type.isNumeric && remembered.size < MAX_REMEMBERED) remembered.set(cell, value);
    return value;
  };
}

type Assign = (draft: Draft, value: unknown) => void;

function assigner([field, ...rest]: readonly (string | undefined)[]): Assign {
  const key = field as string;
  if (rest.length === 0) return (draft, value) => put(draft, key, value);
  const inner = assigner(rest);
  return (draft, value) => {
    draft[key] ??= {};
    inner(draft[key] as Draft, value);
  };
}

/** The `labels` column adds to those that have columns of their own. */
const addLabels: Assign = (draft, labels) => {
  draft.labels = { ...(draft.labels as Draft), ...(labels as Draft) };
};
