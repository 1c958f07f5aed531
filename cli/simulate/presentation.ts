// How a kind of simulation is shown. The terminal and the report have the same tables, and the report has charts too.
import { own } from "../../sdk/model/dictionary.js";
import type { SimulationKind } from "../../sdk/simulate/options.js";
import type { Comparison, Names, Range, Run } from "../../sdk/simulate/results.js";
import type { SimulationConfig } from "../../sdk/simulate/sweep.js";
import type { TextColumn } from "../output/table.js";
import { count, percent } from "../output/words.js";
import type { Figure } from "./report/figures.js";

/** A contender is one policy on one fleet, with a run for each seed. */
export interface Contender<Kind extends SimulationKind> {
  label: string;
  comparison: Comparison<Kind>;
  runs: Run<Kind>[];
}

/** A listing is a table of plain text. A column whose cells are all empty is left out. */
export interface Listing {
  title: string;
  columns: TextColumn<number>[];
  length: number;
}

export interface Verdict {
  text: string;
  /** A verdict with no tone only informs. */
  tone?: "good" | "bad";
}

export interface Presentation<Kind extends SimulationKind> {
  /** Says in one sentence what was simulated. */
  describe(config: SimulationConfig): string;
  /** Gives the answer in words, if the figures amount to one. */
  verdicts(contenders: readonly Contender<Kind>[]): Verdict[];
  /** Returns the columns of the comparison table that follow the names. */
  columns(config: SimulationConfig, contenders: readonly Contender<Kind>[]): TextColumn<Comparison<Kind>>[];
  /** Returns further tables, each with its most important entries first. */
  listings?(contenders: readonly Contender<Kind>[]): Listing[];
  figures(contenders: readonly Contender<Kind>[]): Figure[];
}

export function listing<Row>(title: string, rows: readonly Row[], columns: readonly TextColumn<Row>[]): Listing {
  return {
    title,
    columns: columns.map(({ title, align, cell }) => ({ title, align, cell: (index) => cell(rows[index]) })),
    length: rows.length,
  };
}

export function labelOf({ fleet, policy }: Names): string {
  return fleet === undefined ? policy : `${policy} on ${fleet}`;
}

/** Starts a sentence with the contender's name, unless it is the only one. */
export function about({ label }: { label: string }, { length }: readonly unknown[]): string {
  return length > 1 ? `${label}: ` : "";
}

export function figureColumn<Row>(title: string, cell: (row: Row) => string): TextColumn<Row> {
  return { title, cell, align: "right" };
}

/** Writes the mean of a count, which need not be a whole number. */
export function meanCount({ mean }: Pick<Range, "mean">): string {
  return Number.isInteger(mean) || mean >= 100 ? count(Math.round(mean)) : mean.toFixed(mean < 1 ? 2 : 1);
}

/** Shows the column only if some row has a value above zero. */
export function ifAny<Row>(
  rows: readonly Row[],
  value: (row: Row) => number,
  column: TextColumn<Row>,
): TextColumn<Row>[] {
  return rows.some((row) => value(row) > 0) ? [column] : [];
}

export function utilizationColumns<Row extends { utilization: Record<string, Range> }>(
  resources: readonly string[],
): TextColumn<Row>[] {
  return resources.map((resource) =>
    figureColumn(resource, ({ utilization }) => {
      const range = own(utilization, resource);
      return range ? percent(range.mean) : "";
    }),
  );
}

export const USUAL_RESOURCES: readonly string[] = ["gpu", "cpu", "memory"];
