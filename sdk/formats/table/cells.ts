// Each cell type reads a cell's text into a value of the model, and writes such a value back.
import { own, put } from "../../model/dictionary.js";
import { type Duration, toInstant, toMilliseconds } from "../../model/duration.js";
import { FleetfitError, show } from "../../model/errors.js";
import {
  isSize,
  type Quantity,
  quantityProblem,
  type Rounding,
  scaleOf,
  toQuantity,
  toUnits,
} from "../../model/quantity.js";
import { asCondition } from "../../model/selector.js";
import type { Labels, SelectorTerm, Taint } from "../../model/types.js";
import type { Warn } from "../format.js";
import type { NumberHint, NumberReader, ParsedNumber } from "./numbers.js";

export interface CellContext {
  /** The unit comes from the column's title, as in `memory_mib` or `Duration (s)`. It is in lower case. */
  unit: string;
  numbers: NumberReader;
  rounding: Rounding;
  warn: Warn;
}

export interface CellType<T = unknown> {
  /** The column's title may end in one of these units. */
  units?: RegExp;
  isNumeric?: true;
  read(cell: string, context: CellContext): T;
  write(value: T): string;
}

function refuse(cell: string, problem: string): never {
  throw new FleetfitError("invalid-value", `${show(cell)} ${problem}`);
}

export const text: CellType<string> = { read: (cell) => cell, write: String };
export const keyword: CellType<string> = { read: (cell) => cell.toLowerCase(), write: String };

export const yesOrNo: CellType<boolean> = {
  read(cell) {
    if (/^(?:true|yes|y|x|1)$/i.test(cell)) return true;
    if (/^(?:false|no|n|0)$/i.test(cell)) return false;
    return refuse(cell, "is not yes or no");
  },
  write: String,
};

function splitList(cell: string): string[] {
  const items = cell.split(/[|,;\n]/).map((item) => item.trim());
  return items.filter(Boolean);
}

export const names: CellType<readonly string[]> = {
  read: (cell) => [...new Set(splitList(cell))],
  write: (items) => items.join("|"),
};

/** A node's label must have one of the values in the cell. */
export const choices: CellType<SelectorTerm[string]> = {
  read: splitList,
  write: (value) => asCondition(value).in?.join("|") ?? "",
};

export const pairs: CellType<Labels> = {
  read(cell) {
    const labels: Record<string, string> = {};
    for (const pair of splitList(cell.replace(/ (?=[^\s=|,;]{1,317}=)/g, "|"))) {
      const [, key, value] = /^([^=]+)=(.*)$/s.exec(pair) ?? refuse(pair, "is not a label; write KEY=VALUE");
      if (Object.hasOwn(labels, key.trim())) refuse(cell, `gives the label ${show(key)} twice; keep one`);
      put(labels, key.trim(), value.trim());
    }
    return labels;
  },
  // Each label is written in a column of its own.
  write: () => "",
};

export const taints: CellType<readonly Taint[]> = {
  read: (cell) =>
    splitList(cell).map((taint) => {
      const [, key, value, effect] =
        /^([^=:]+)(?:=([^:]*))?(?::(\w+))?$/.exec(taint) ?? refuse(taint, "is not a taint; write KEY=VALUE:EFFECT");
      return { key, ...(value !== undefined && { value }), ...(effect && { effect }) } as Taint;
    }),
  write: (list) =>
    list
      .map(({ key, value, effect }) => key + (value === undefined ? "" : `=${value}`) + (effect ? `:${effect}` : ""))
      .join("|"),
};

function bareNumber(cell: string, { numbers }: CellContext, hint?: NumberHint): number {
  const parsed = numbers.read(cell, hint);
  return parsed?.rest === "" ? Number(parsed.digits) : refuse(cell, "is not a number");
}

export const count: CellType<number | "all"> = {
  isNumeric: true,
  read: (cell, context) => (/^all$/i.test(cell) ? "all" : bareNumber(cell, context, { isWhole: true })),
  write: String,
};

/** A number of cards may be a fraction, since a job may ask for a share of one. */
export const cards: CellType<number> = {
  isNumeric: true,
  read: (cell, context) => (/^(?:none|no)$/i.test(cell) ? 0 : bareNumber(cell, context)),
  write: String,
};

export const price: CellType<number> = {
  isNumeric: true,
  units: /^(?:usd|eur|gbp|[$€£])$/,
  read: (cell, context) => bareNumber(cell.replace(/[$€£]/, "").trim(), context),
  write: String,
};

/** Turns a unit such as `gib` or `gb` into the suffix of a quantity. Anything else gives undefined. */
function sizeSuffix(unit: string): string | undefined {
  const [found, prefix = "", binary] = /^(?:([kmgtp])(i?))?(?:b|bytes?)?$/.exec(unit) ?? [];
  if (found === undefined) return undefined;
  return binary ? `${prefix.toUpperCase()}i` : prefix.toUpperCase().replace("K", "k");
}

const COUNT_SUFFIXES: Record<string, string> = { milli: "m", millicores: "m", "%": "e-2", percent: "e-2" };

function suffixOf(resource: string, { rest }: ParsedNumber, titleUnit: string): string | undefined {
  const unit = rest.toLowerCase() || titleUnit;
  if (isSize(resource)) return sizeSuffix(unit);
  return /^(?:cores?|v?cpus?)$/.test(unit) ? "" : (own(COUNT_SUFFIXES, unit) ?? (rest || unit));
}

/** Reads an amount of a resource. A size with no unit, above 0 and under `minBytes`, is refused as a likely mistake. */
export function amount(resource: string, minBytes = 0): CellType<Quantity> {
  return {
    isNumeric: true,
    units: isSize(resource) ? /^(?:[kmgtp]i?b?|b|bytes)$/ : /^(?:m|milli|millicores|cores|v?cpus?|%|percent)$/,
    read(cell, { unit, numbers, rounding, warn }) {
      const isWhole = /^(?:[km]|b)/.test(unit) || (isSize(resource) && unit === "" && /\d$/.test(cell));
      const parsed = numbers.read(cell, { isWhole });
      const suffix = parsed && suffixOf(resource, parsed, unit);
      const quantity = suffix === undefined ? cell : plainDigits(parsed as ParsedNumber) + suffix;
      const units = toUnits(quantity, scaleOf(resource), rounding);
      if (!Number.isFinite(units)) {
        const problem = quantityProblem(quantity, resource) as string;
        throw new FleetfitError(
          "invalid-value",
          problem.replace(show(quantity), () => show(cell)),
        );
      }
      if (units > 0 && units < minBytes && unit === "" && parsed?.rest === "") {
        refuse(
          cell,
          `has no unit and is too little to be bytes; write ${cell} GiB or ${cell} MiB, or put the unit in the title, as in "${resource} (GiB)"`,
        );
      }
      if (resource === "memory" && /^[mgt]b$/.test(parsed?.rest.toLowerCase() || unit)) {
        warn("decimal-unit", "MB, GB and TB are read as powers of 1000; for powers of 1024, write MiB, GiB or TiB");
      }
      return toQuantity(units, resource);
    },
    write: (value) => (isSize(resource) && /\d$/.test(String(value)) ? `${value} B` : String(value)),
  };
}

/** A quantity takes an exponent or a suffix, not both. */
function plainDigits({ digits }: ParsedNumber): string {
  return /e/i.test(digits) ? String(Number(digits)) : digits;
}

const TIME_UNITS: Record<string, string[]> = {
  ms: [],
  s: ["sec", "secs", "second", "seconds"],
  m: ["min", "mins", "minute", "minutes"],
  h: ["hr", "hrs", "hour", "hours"],
  d: ["day", "days"],
};
const MILLISECONDS_IN = new Map(
  Object.entries(TIME_UNITS).flatMap(([unit, words]) =>
    [unit, ...words].map((word) => [word, toMilliseconds(`1${unit}`)]),
  ),
);

/** Reads a duration as milliseconds. A bare number is in `defaultUnit` if the title gives no unit. */
export function time(defaultUnit = ""): CellType<Duration> {
  return {
    isNumeric: true,
    units: new RegExp(`^(?:${[...MILLISECONDS_IN.keys()].join("|")})$`),
    read(cell, context) {
      // Times seldom repeat, so the cache of cells does not help. Plain integers take this fast path instead.
      const scale = MILLISECONDS_IN.get(context.unit || defaultUnit);
      if (scale && /^\d{1,8}$/.test(cell)) return Number(cell) * scale;
      const parsed = context.numbers.read(cell, { isWhole: defaultUnit !== "" });
      if (!parsed) return spelledTime(cell);
      const number = Number(parsed.digits);
      const unit = parsed.rest ? parsed.rest.toLowerCase() : context.unit || defaultUnit;
      if (unit === "" && number > 0)
        refuse(cell, `has no unit; write ${cell}s or ${cell}m, or put the unit in the title`);
      const milliseconds = number * (MILLISECONDS_IN.get(unit || "ms") ?? Number.NaN);
      if (!(toMilliseconds(milliseconds) >= 0)) return spelledTime(cell);
      return Number.isInteger(milliseconds) ? milliseconds : Number(milliseconds.toPrecision(15));
    },
    write: (value) => (typeof value === "number" ? `${value}ms` : value),
  };
}

function spelledTime(cell: string): Duration {
  const instant = cell.replace(" ", "T");
  if (!Number.isNaN(toInstant(instant))) return instant;
  const milliseconds = toMilliseconds(cell.replace(/^(\d+):(\d\d):(\d\d)$/, "$1h$2m$3s").replaceAll(" ", ""));
  if (milliseconds >= 0) return milliseconds;
  return refuse(cell, "is not a time; write 90s, 1h30m or 01:30:00, or for a start 2030-01-31T18:00:00Z");
}
