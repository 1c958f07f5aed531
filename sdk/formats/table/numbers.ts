// Reads numbers as spreadsheets write them: 2.5, 2,5, 1,048,576, 1 024, 1.2E+07.
import { FleetfitError, show } from "../../model/errors.js";

type DecimalMark = "." | ",";

const NUMBER = /^([+-]?[.,]?\d(?:[\d.,]|[\s'’](?=\d{3}))*(?:e[+-]?\d+)?)\s*(.*)$/is;
const SPELLINGS: Record<DecimalMark, RegExp> = {
  ".": /^[+-]?(?:\d*|[1-9]\d{0,2}(?:[,\s'’]\d{3})+)(?:\.\d*)?(?:e[+-]?\d+)?$/i,
  ",": /^[+-]?(?:\d*|[1-9]\d{0,2}(?:[.\s'’]\d{3})+)(?:,\d*)?(?:e[+-]?\d+)?$/i,
};
const MAX_NUMBER_LENGTH = 100;

/** Lists the decimal marks with which the digits would be a valid number. */
function marksFor(digits: string): DecimalMark[] {
  return ([".", ","] as const).filter((mark) => SPELLINGS[mark].test(digits));
}

export interface ParsedNumber {
  /** The digits have a decimal point and no grouping. */
  digits: string;
  /** The rest is whatever follows the number, such as a unit. */
  rest: string;
}

export interface NumberHint {
  /** The column is unlikely to hold fractions. */
  isWhole: boolean;
}

const MAY_BE_FRACTION: NumberHint = { isWhole: false };

/** Reads the numbers of one table. Where 1,024 could be 1024 or 1.024, the table's other numbers decide. */
export class NumberReader {
  readonly #usualMark: DecimalMark;
  readonly #cells: () => Iterable<string>;
  #shownMarks: Set<DecimalMark> | undefined;

  /** `cells` gives the cells that hold numbers; it is called only if one is ambiguous. */
  constructor(delimiter: string, cells: () => Iterable<string>) {
    this.#usualMark = delimiter === ";" ? "," : ".";
    this.#cells = cells;
  }

  /** Returns undefined if the cell does not start with a number. */
  read(cell: string, hint = MAY_BE_FRACTION): ParsedNumber | undefined {
    if (cell.length > MAX_NUMBER_LENGTH) return undefined;
    if (/^\d+$/.test(cell)) return { digits: cell, rest: "" };
    const [, digits, rest] = NUMBER.exec(cell) ?? [];
    const marks = digits === undefined ? [] : marksFor(digits);
    if (marks.length === 0) return undefined;
    const mark = marks.length > 1 && /[.,]/.test(digits) ? this.#decide(cell, digits, hint) : marks[0];
    return { digits: digits.replace(mark === "." ? /[,\s'’]/g : /[.\s'’]/g, "").replace(",", "."), rest };
  }

  #decide(cell: string, digits: string, { isWhole }: NumberHint): DecimalMark {
    if (!this.#shownMarks) {
      this.#shownMarks = new Set();
      for (const other of this.#cells()) {
        const marks = marksFor(NUMBER.exec(other.slice(0, MAX_NUMBER_LENGTH))?.[1] ?? "");
        if (marks.length === 1) this.#shownMarks.add(marks[0]);
      }
    }
    if (this.#shownMarks.size === 1) return [...this.#shownMarks][0];
    // Otherwise the delimiter and the column must agree on whether this is a fraction.
    if (digits.includes(this.#usualMark) !== isWhole) return this.#usualMark;
    const [whole, fraction] = [digits.replace(/[.,]/, ""), digits.replace(/[.,](\d+)/, `${this.#usualMark}$10`)];
    throw new FleetfitError("invalid-value", `${show(cell)} can be read in two ways; write ${whole} or ${fraction}`);
  }
}
