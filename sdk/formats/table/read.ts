import { duplicateError } from "../../model/consistency.js";
import { FleetfitError, type Segments, show } from "../../model/errors.js";
import { type Kind, type ReadEntry, UNCHECKED, type Warn } from "../format.js";
import type { Source, Spot } from "../source.js";
import { findHeader, type Header, type Row, readRows } from "./grid.js";
import { NumberReader } from "./numbers.js";
import { type Finish, rowReader } from "./row.js";
import { type HeaderField, identifyingTitle, isKnownTitle, normalize, resolveTitles } from "./titles.js";

const headers = new WeakMap<Source, Header | undefined>();

export function headerOf(source: Source): Header | undefined {
  if (!headers.has(source))
    headers.set(
      source,
      findHeader(source.text, (title) => isKnownTitle(meaningOf(source, title))),
    );
  return headers.get(source);
}

function meaningOf({ columns = {} }: Source, title: string): string {
  return Object.entries(columns).find(([given]) => normalize(given) === normalize(title))?.[1] ?? title;
}

/** Returns the header's titles as they are to be read, which is as they stand unless the user has mapped them. */
export function meaningsOf(source: Source): string[] {
  return headerOf(source)?.titles.map((title) => meaningOf(source, title)) ?? [];
}

function fieldsOf(source: Source, { titles }: Header, kind: Kind, warn: Warn): HeaderField[] {
  return resolveTitles(meaningsOf(source), kind, warn).map((field) => ({ ...field, title: titles[field.index] }));
}

const OTHER_KIND = {
  fleet: { kind: "workloads", problem: "belongs to a job list, but this table is read as a fleet" },
  workloads: { kind: "fleet", problem: "belongs to an inventory, but this table is read as workloads" },
} as const;

function checkedHeader(source: Source, kind: Kind): Header {
  const header = headerOf(source);
  if (!header)
    throw new FleetfitError(
      "missing-key",
      "the table has no header; start it with a row such as id,cpu,memory, or for titles of your own, give --column TITLE=id",
    );
  const foreign = identifyingTitle(meaningsOf(source), OTHER_KIND[kind].kind);
  if (foreign === undefined || identifyingTitle(meaningsOf(source), kind) !== undefined) return header;
  const problem = `the column ${show(foreign)} ${OTHER_KIND[kind].problem}; pass the other file, or rename the column`;
  throw new FleetfitError("unknown-key", problem, { line: header.row + 1 });
}

/** Reads each row into a draft, of which `finish` makes a node or a workload. */
export function readTable<T extends { id: string }, U>(source: Source, kind: Kind, finish: Finish<T, U>): T[] {
  const header = checkedHeader(source, kind);
  const top = { line: header.row + 1 };
  const warned = new Set<string>();
  const warn: Warn = (code, message, mark) => {
    if (!warned.has(message)) source.report({ code, message, ...mark }, top);
    warned.add(message);
  };
  const fields = source.attempt(top, () => fieldsOf(source, header, kind, warn));
  if (!fields) return [];
  const rows = readRows(source.text, header);
  warnOfGaps(header, rows, warn);
  const numeric = fields.filter(({ column }) => column.type.isNumeric);
  const numbers = new NumberReader(header.delimiter, () =>
    rows.flatMap(({ cells }) => numeric.map(({ index }) => cells[index] ?? "")),
  );
  const readRow = rowReader(source, fields, { numbers, rounding: kind === "fleet" ? "down" : "up", warn }, finish);
  const idField = fieldAt(fields, ["id"]) as HeaderField;

  const ids = new Set<string>();
  const entries: T[] = [];
  for (const row of rows) {
    const id = row.cells[idField.index] ?? "";
    if (row.isRemark) {
      source.warn("skipped-row", `${show(row.cells[0])} is taken for a total or a note, and left out`, row);
      continue;
    }
    if (row.filled === 1 && id !== "" && fields.length > 1) {
      source.warn("empty-row", `${show(id)} has nothing but its id; if it is a heading, start it with #`, row);
    }
    source.attempt(row, () => {
      checkWidth(row, header);
      if (id === "") throw new FleetfitError("missing-key", "the row has no id; give it one, or remove the row");
      if (ids.has(id)) throw duplicateError("id", id, [idField.title]);
      ids.add(id);
      const entry = readRow(row, id);
      if (entry) entries.push(entry);
    });
  }
  return entries;
}

/** Locates an entry's row, and also the column if one holds exactly that field. */
export function spotOf(source: Source, [section, , ...path]: Segments, entry?: ReadEntry): Spot | undefined {
  const header = headerOf(source);
  if (!header || !entry) return undefined;
  const fields = fieldsOf(source, header, section === "nodes" ? "fleet" : "workloads", () => {});
  const { index } = fieldAt(fields, ["id"]) as HeaderField;
  const row = readRows(source.text, header).find(({ cells }) => cells[index] === entry.id);
  const field = fieldAt(fields, path);
  return row && { line: row.line, segments: field ? [field.title] : [] };
}

function fieldAt(fields: readonly HeaderField[], path: Segments): HeaderField | undefined {
  return fields.find(({ column }) => column.path.every((step, depth) => step === path[depth]));
}

function warnOfGaps({ titles }: Header, rows: readonly Row[], warn: Warn): void {
  if (rows.length === 0) warn("empty-table", "the table has no rows under its header");
  titles.forEach((title, index) => {
    if (title !== "" || !rows.some(({ cells }) => cells[index])) return;
    warn("skipped-column", `column ${index + 1} has no title, and is left out`, UNCHECKED);
  });
}

export function checkWidth({ cells }: Row, { titles, delimiter }: Header): void {
  for (let index = titles.length; index < cells.length; index++) {
    if (cells[index] === "") continue;
    const fix = `give it a title, or quote any cell that holds a ${show(delimiter)}`;
    throw new FleetfitError("syntax", `${show(cells[index])} stands beyond the header's last column; ${fix}`);
  }
}
