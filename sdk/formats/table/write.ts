import { isDictionary, own } from "../../model/dictionary.js";
import { checkLimit, LIMITS } from "../../model/limits.js";
import type { Kind } from "../format.js";
import { COLUMNS, type ColumnSpec, entryColumn } from "./columns.js";
import { writeRows } from "./grid.js";

const MAPS = ["resources", "labels", "require"];

function cellOf(draft: object, { path, type }: ColumnSpec): string {
  const value = path.reduce<unknown>((map, step) => (isDictionary(map) ? own(map, step as string) : undefined), draft);
  return value === undefined ? "" : type.write(value);
}

/** Writes the drafts as CSV, with only the columns that some row fills. */
export function writeTable(drafts: readonly object[], kind: Kind): string {
  const columns = new Map<string, ColumnSpec>();
  const add = (column: ColumnSpec | undefined): void => {
    if (column && !columns.has(column.path.join("."))) columns.set(column.path.join("."), column);
  };
  for (const column of COLUMNS[kind]) {
    // An id and `cpu` make a table that is recognized, whatever else it has.
    const isNeeded = ["id", "cpu"].includes(column.titles[0]);
    if (isNeeded || drafts.some((draft) => cellOf(draft, column) !== "")) add(column);
  }
  for (const draft of drafts) {
    for (const field of MAPS) {
      const map = own(draft as Record<string, unknown>, field);
      if (isDictionary(map)) for (const key of Object.keys(map)) add(entryColumn(kind, field, key));
    }
  }
  checkLimit(columns.size * drafts.length, LIMITS.tableCells, "cells in one table");
  const used = [...columns.values()];
  return writeRows([
    used.map(({ titles }) => titles[0]),
    ...drafts.map((draft) => used.map((column) => cellOf(draft, column))),
  ]);
}
