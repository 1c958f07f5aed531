// Splits delimited text, as spreadsheets save it, into a header and rows.
import Papa from "papaparse";
import { FleetfitError } from "../../model/errors.js";
import { checkLimit, LIMITS } from "../../model/limits.js";
import { startsAsJson } from "../text/documents.js";

export interface Header {
  delimiter: string;
  /** The header is at this position among the rows. A caption may stand above it. */
  row: number;
  titles: string[];
  /** This many of the titles are known. */
  known: number;
}

const DELIMITERS = [",", ";", "\t", "|"];
/** The header is looked for this far down. */
const HEAD = { characters: 2 ** 16, rows: 30 };
const YAML_START = /^(?:\s*(?:#.*\n|---(?=\s)))*\s*(?:\{|-\s|\[\s*\{)/;
const YAML_KEY = /^[ -]*(?:nodes|workloads|pools|running|id|apiVersion):(?:\s|$)/m;

const withPlainLineEnds = (text: string): string => text.replace(/\r\n?/g, "\n");

const hasNumbers = (cells: readonly string[] = []): boolean => cells.some((cell) => /^\s*\d/.test(cell));

/** Finds the row and delimiter that give the most known titles. YAML, JSON and unknown titles give undefined. */
export function findHeader(text: string, isKnown: (title: string) => boolean): Header | undefined {
  const head = withPlainLineEnds(text.slice(0, HEAD.characters));
  if (startsAsJson(head) || YAML_START.test(head) || YAML_KEY.test(head)) return undefined;
  let best: Header | undefined;
  for (const delimiter of DELIMITERS.filter((candidate, index) => index === 0 || head.includes(candidate))) {
    const { data } = Papa.parse<string[]>(head, { delimiter, newline: "\n", preview: HEAD.rows });
    for (const [row, cells] of data.entries()) {
      const titles = cells.map(clean);
      const known = new Set(titles.filter(isKnown)).size;
      if (known > (best?.known ?? 0)) best = { delimiter, row, titles, known };
      // Numbers under this row show that the table has begun, so a fuller header further down must not hide these rows.
      if (known > 1 && 2 * known > titles.filter(Boolean).length && hasNumbers(data[row + 1])) break;
    }
  }
  return best;
}

export interface Row {
  line: number;
  cells: string[];
  /** This many of the cells are not empty. */
  filled: number;
  /** A remark is a row of sums, or a sentence on its own. */
  isRemark: boolean;
}

/** The fence around a table pasted from Markdown counts as a comment too. `#1` is an id, not a comment. */
const COMMENT = /^(?:#(?!\d)|```)/;
/** This matches a cell of the line under a Markdown table's header. */
const RULE = /^(?::?-{2,}:?)?$/;
const TOTAL = /^(?:(?:grand |sub)?totals?|sum)(?::|\s*\(.*\))?$/i;

/** Returns the rows under the header, without empty ones, comments and repeats of the header. */
export function readRows(text: string, { delimiter, row: headerRow, titles }: Header): Row[] {
  const plain = withPlainLineEnds(text);
  if (plain.length > LIMITS.tableLines) checkLimit(countLines(plain), LIMITS.tableLines, "lines in one table");
  const { data, errors } = Papa.parse<string[]>(plain, { delimiter, newline: "\n" });
  const mayBreakLines = text.includes('"');
  const isClean = !/[^\S\n]|'/.test(plain) && !mayBreakLines;
  const rows: Row[] = [];
  let nextLine = 1;
  data.forEach((cells, index) => {
    const line = nextLine;
    nextLine += mayBreakLines ? cells.join("").split("\n").length : 1;
    if (index === errors[0]?.row) {
      const problem = "a quote is not closed where its cell ends; close it, and double any quote inside a cell";
      throw new FleetfitError("syntax", problem, { line });
    }
    if (index <= headerRow || COMMENT.test(cells[0])) return;
    const first = cells[0].trim();
    let filled = 0;
    for (let column = 0; column < cells.length; column++) {
      if (!isClean) cells[column] = clean(cells[column]);
      if (cells[column] !== "") filled++;
    }
    if (filled === 0 || (cells[0] === titles[0] && titles.every((title, column) => title === cells[column]))) return;
    if (index === headerRow + 1 && cells.every((cell) => RULE.test(cell))) return;
    const isSentence = filled === 1 && titles.length > 1 && /\s\S+\s/.test(first);
    rows.push({ line, cells, filled, isRemark: isSentence || TOTAL.test(first) });
  });
  return rows;
}

function countLines(text: string): number {
  let lines = 1;
  for (let at = text.indexOf("\n"); at >= 0; at = text.indexOf("\n", at + 1)) lines++;
  return lines;
}

/** What a spreadsheet would run as a formula, or `readRows` take for a comment or a total, gets an apostrophe. */
const NEEDS_APOSTROPHE = new RegExp(`^(?:[=+@#\`'\\t\\r]|-(?!\\d+$))|${TOTAL.source}`, "i");

function clean(cell: string): string {
  const text = cell.trim();
  if (text[0] === "'" && NEEDS_APOSTROPHE.test(text.slice(1))) return text.slice(1);
  // After padding, the parser takes quotes for part of the text.
  return cell[0] === " " && /^".*"$/.test(text) ? text.slice(1, -1) : text;
}

export function writeRows(rows: string[][]): string {
  return `${Papa.unparse(rows, { newline: "\n", escapeFormulae: NEEDS_APOSTROPHE })}\n`;
}
