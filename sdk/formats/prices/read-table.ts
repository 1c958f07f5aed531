// Reads a price list that is a table.
import { put } from "../../model/dictionary.js";
import { FleetfitError, show } from "../../model/errors.js";
import type { LaunchMode } from "../../model/types.js";
import type { Warn } from "../format.js";
import type { Source } from "../source.js";
import { type Header, type Row, readRows } from "../table/grid.js";
import { NumberReader } from "../table/numbers.js";
import { checkWidth } from "../table/read.js";
import { normalize } from "../table/titles.js";
import { type Column, launchModeIn, type RowField, resolveColumns } from "./columns.js";
import type { Listing, Price, PriceList, TypeFacts } from "./listing.js";
import { MoneyReader, splitTerms, type Terms } from "./money.js";

const UNKNOWN = /^(?:-|n\/?a|none|nan|unknown)?$/i;

/** In SkyPilot's list for Google Cloud, the price of these families leaves out the cards that they always have. */
const CARDS_BILLED_APART = /^(?:a[2-4]x?|g[24])-/;

function refuse(cell: string, what: string): never {
  throw new FleetfitError("invalid-value", `${show(cell)} is not ${what}`);
}

function periodIn(cell: string): string | undefined {
  if (cell === "") return undefined;
  const { terms, others } = splitTerms(cell);
  const isPlain = others.every((word) => word === "1");
  return (isPlain ? terms.period : undefined) ?? refuse(cell, "a period; write hour, day, month or year");
}

class RowReader {
  readonly money: MoneyReader;
  readonly #source: Source;
  readonly #titles: readonly string[];
  readonly #columns: readonly Column[];
  readonly #numbers: NumberReader;
  readonly #warned = new Set<string>();
  /** A list with a row for each zone repeats its cells, so each column's facts are read once for each spelling. */
  readonly #facts: Map<string, TypeFacts>[];

  constructor(source: Source, header: Header, columns: readonly Column[], rows: readonly Row[]) {
    this.#source = source;
    this.#titles = header.titles;
    this.#columns = columns;
    this.#facts = columns.map(() => new Map());
    const isNumeric = (_: string, index: number): boolean => {
      const column = columns.at(index);
      return column?.kind === "price" || (column?.kind === "fact" && column.fact.isNumeric === true);
    };
    this.#numbers = new NumberReader(header.delimiter, () =>
      rows.flatMap(({ cells }) => cells.filter(isNumeric).map((cell) => cell.replace(/^[^\d.,]+/, ""))),
    );
    this.money = new MoneyReader(this.#numbers);
  }

  field({ cells }: Row, field: RowField): string {
    return cells[this.#columns.findIndex((column) => column.kind === "row" && column.field === field)] ?? "";
  }

  facts(row: Row): TypeFacts {
    const traits: Record<string, string> = {};
    const facts: TypeFacts = { traits };
    const warn: Warn = (code, message) => {
      if (!this.#warned.has(message)) this.#source.warn(code, message, row);
      this.#warned.add(message);
    };
    this.#forEachCell(row, (cell, column, index) => {
      if (UNKNOWN.test(cell)) return;
      if (column.kind === "trait" && column.name !== "") put(traits, column.name, cell);
      if (column.kind !== "fact") return;
      const known = this.#facts[index];
      const context = { unit: column.unit, numbers: this.#numbers, rounding: "down", warn } as const;
      if (!known.has(cell)) known.set(cell, column.fact.read(cell, context));
      Object.assign(facts, known.get(cell));
    });
    return facts;
  }

  prices(row: Row): Price[] {
    const [mode, currency] = [this.field(row, "launchMode"), this.field(row, "currency")];
    const rowMode = mode === "" ? "on-demand" : (launchModeIn(mode) ?? refuse(mode, "on-demand, spot or reserved"));
    const rowTerms: Terms = {
      currency: currency === "" ? undefined : (splitTerms(currency).terms.currency ?? currency.toUpperCase()),
      period: periodIn(this.field(row, "period")),
    };
    const found = new Map<LaunchMode, number>();
    this.#forEachCell(row, (cell, column) => {
      if (column.kind !== "price") return;
      const { launchMode = rowMode, terms, isFallback } = column;
      const stated = { currency: rowTerms.currency ?? terms.currency, period: rowTerms.period ?? terms.period };
      const costPerHour = this.money.read(cell, stated);
      if (costPerHour !== undefined && !(isFallback && found.has(launchMode))) found.set(launchMode, costPerHour);
    });
    return [...found].map(([launchMode, costPerHour]) => ({ launchMode, costPerHour }));
  }

  /** An error in a cell gets its line and its column's title. */
  #forEachCell({ cells, line }: Row, visit: (cell: string, column: Column, index: number) => void): void {
    for (const [index, column] of this.#columns.entries()) {
      if (!cells[index]) continue;
      this.#source.attempt({ line, segments: [this.#titles[index]] }, () => visit(cells[index], column, index));
    }
  }
}

export function readPriceTable(source: Source, header: Header): PriceList {
  const columns = source.attempt({ line: header.row + 1 }, () => resolveColumns(header.titles)) ?? [];
  const rows = readRows(source.text, header);
  const reader = new RowReader(source, header, columns, rows);
  const names = header.titles.map(normalize);
  const [isVantage, isSkyPilot] = [names.includes("api_name"), names.includes("acceleratorname")];
  const listings: Listing[] = [];
  for (const row of rows) {
    const instanceType = reader.field(row, "instanceType");
    // SkyPilot gives Google's accelerators rows of their own, with no type.
    if (instanceType === "" && isSkyPilot) continue;
    if (row.isRemark) {
      source.warn("skipped-row", `${show(row.cells[0])} is taken for a total or a note, and left out`, row);
      continue;
    }
    source.attempt(row, () => {
      checkWidth(row, header);
      if (instanceType === "") throw new FleetfitError("missing-key", "the row has no type; give it one, or remove it");
      const facts = reader.facts(row);
      // Vantage's figure is of all the cards together.
      if (isVantage && facts.gpus && facts.gpuMemory) facts.gpuMemory = Math.floor(facts.gpuMemory / facts.gpus);
      if (isSkyPilot) facts.gpus ??= 0;
      const isPartial = isSkyPilot && !facts.gpus && CARDS_BILLED_APART.test(instanceType);
      const [region, zone] = [reader.field(row, "region") || undefined, reader.field(row, "zone") || undefined];
      listings.push({ instanceType, region, zone, facts, prices: isPartial ? [] : reader.prices(row), line: row.line });
    });
  }
  return { listings, currency: reader.money.currency };
}
