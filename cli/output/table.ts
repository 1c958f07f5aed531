import { style } from "./streams.js";
import { safe, widthOf } from "./text.js";
import { count } from "./words.js";

export interface TextColumn<Row> {
  /** A table whose columns have no titles has no header. */
  title?: string;
  /** Returns plain text, which the table escapes. A column whose cells are all empty is left out. */
  cell(row: Row): string;
  align?: "right";
  paint?(text: string, row: Row): string;
}

export interface TableOptions {
  /** Rows past this many are only counted. */
  most?: number;
  indent?: string;
}

const GAP = "  ";

/** No column is padded beyond this width, so one very long cell shifts only its own row. */
const MAX_COLUMN_WIDTH = 60;

/** Returns how many entries a list shows: `usual`, or with `--all` every one. */
export function shown(usual: number, { all }: { all?: boolean }): number {
  return all ? Number.POSITIVE_INFINITY : usual;
}

/** Yields the line that says how many entries were left out, if any were. */
export function* more(left: number, indent: string, hint = "--all lists them"): Generator<string> {
  if (left > 0) yield indent + style.dim(`… and ${count(left)} more (${hint})`);
}

/** Lays out aligned columns with no borders, so that `grep` and `awk` can read them. No cell is ever cut. */
export function* table<Row>(
  rows: readonly Row[],
  columns: readonly TextColumn<NoInfer<Row>>[],
  { most = rows.length, indent = "  " }: TableOptions = {},
): Generator<string> {
  const visible = rows.slice(0, most);
  const laid = columns
    .map((column) => ({
      ...column,
      width: visible.reduce((w, row) => Math.max(w, widthOf(safe(column.cell(row)))), 0),
    }))
    .filter(({ width }) => width > 0)
    .map(({ width, title = "", ...rest }) => ({
      ...rest,
      title: safe(title),
      width: Math.max(widthOf(safe(title)), Math.min(width, MAX_COLUMN_WIDTH)),
    }));
  type Laid = (typeof laid)[number];
  const pad = (text: string, { width, align }: Laid, painted = text): string => {
    const space = " ".repeat(Math.max(0, width - widthOf(text)));
    return align === "right" ? space + painted : painted + space;
  };
  const line = (cells: string[]): string => (indent + cells.join(GAP)).trimEnd();

  if (laid.some(({ title }) => title)) yield style.dim(line(laid.map((column) => pad(column.title, column))));
  for (const row of visible) {
    yield line(
      laid.map((column) => {
        const text = safe(column.cell(row));
        return pad(text, column, text && column.paint?.(text, row));
      }),
    );
  }
  yield* more(rows.length - visible.length, indent);
}
