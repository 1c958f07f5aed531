// Reads prices such as `$0.0960 hourly` and `70,08 €/month`, and refuses a list that mixes currencies or periods.
import { FleetfitError, show } from "../../model/errors.js";
import type { NumberReader } from "../table/numbers.js";

export interface Terms {
  currency?: string;
  period?: string;
}

const CURRENCY_SIGNS = new Map([
  ["$", "USD"],
  ["us$", "USD"],
  ["€", "EUR"],
  ["£", "GBP"],
  ["¥", "¥"],
  ["₹", "INR"],
]);
const CURRENCY_CODES = /^(?:usd|eur|gbp|jpy|cny|rmb|inr|cad|aud|nzd|chf|brl|sek|nok|dkk|krw|sgd|hkd|pln|zar|mxn)$/;

/** A month is a twelfth of a year of 365 days, as the clouds' own calculators have it. */
const PERIODS: readonly (readonly [name: string, spellings: RegExp, hours: number])[] = [
  ["second", /^(?:s|sec|second(?:ly)?)$/, 1 / 3600],
  ["minute", /^minute(?:ly)?$/, 1 / 60],
  ["hour", /^(?:h|hrs?|hours?|hourly)$/, 1],
  ["day", /^(?:day|daily)$/, 24],
  ["week", /^week(?:ly)?$/, 168],
  ["month", /^(?:mo|month(?:ly)?)$/, 730],
  ["year", /^(?:yr|year(?:ly)?|annual(?:ly)?)$/, 8760],
];
const FILLERS = ["per", "a", "an", "in"];
const NO_PRICE = /^(?:unavailable|n\/?a|none|null|nan|-+|–|—)$/i;

/** Takes the words that name a currency or a period, and returns the others. */
export function splitTerms(text: string): { terms: Terms; others: string[] } {
  const terms: Terms = {};
  const others: string[] = [];
  for (const word of text.toLowerCase().match(/(?:us)?\$|[€£¥₹]|[^\s$€£¥₹/_()[\]-]+/g) ?? []) {
    const currency = CURRENCY_SIGNS.get(word) ?? (CURRENCY_CODES.test(word) ? word.toUpperCase() : undefined);
    const period = PERIODS.find(([, spellings]) => spellings.test(word))?.[0];
    // Many currencies share the dollar's sign, so a code beside it decides.
    if (currency) terms.currency = word === "$" ? (terms.currency ?? currency) : currency;
    else if (period) terms.period = period;
    else if (!FILLERS.includes(word)) others.push(word);
  }
  return { terms, others };
}

/** Reads the prices of one list, as costs an hour. */
export class MoneyReader {
  readonly #numbers: NumberReader;
  readonly #seen: Terms = {};

  constructor(numbers: NumberReader) {
    this.#numbers = numbers;
  }

  get currency(): string | undefined {
    return this.#seen.currency;
  }

  /** `stated` comes from the column's title or from the row. A price of 0 is how some lists say that they have none. */
  read(cell: string, stated: Terms): number | undefined {
    if (NO_PRICE.test(cell)) return undefined;
    const start = cell.search(/[-+.,]?\d/);
    const parsed = start < 0 ? undefined : this.#numbers.read(cell.slice(start));
    const { terms, others } = splitTerms(`${cell.slice(0, start)} ${parsed?.rest ?? ""}`);
    const amount = Number(parsed?.digits);
    if (!(amount >= 0 && amount < 1e15) || others.length > 0 || /^[-(]/.test(cell)) {
      throw new FleetfitError(
        "invalid-value",
        `${show(cell)} is not a price; write a number such as 0.096, or nothing`,
      );
    }
    if (amount === 0) return undefined;
    const period = terms.period ?? stated.period ?? "hour";
    for (const each of [stated.period, period]) this.#agree("period", each);
    const isBareDollar = stated.currency?.endsWith("D") && terms.currency === "USD" && !/us/i.test(cell);
    for (const each of [stated.currency, isBareDollar ? undefined : terms.currency]) this.#agree("currency", each);
    const hours = PERIODS.find(([name]) => name === period)?.[2] ?? 1;
    return hours === 1 ? amount : Number((amount / hours).toPrecision(12));
  }

  #agree(what: keyof Terms, value: string | undefined): void {
    if (value === undefined) return;
    this.#seen[what] ??= value;
    if (this.#seen[what] === value) return;
    const kinds = what === "period" ? "periods" : "currencies";
    const problem = `the list mixes ${kinds}: ${this.#seen[what]} and ${value}`;
    throw new FleetfitError("contradiction", `${problem}; choose one ${what}, and keep only the prices that have it`);
  }
}
