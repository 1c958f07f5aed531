// The one test of whether cards fit. `cardFits` and `hasFittingCards` have their twins in `assembly/card-fit.ts`.
//
// A card fits if it passes three checks: its model, its availability, and each per-card resource. Everything else in
// this file is made of those checks, so placing, explaining, counting and applying cannot disagree.
//
// `card` is an index into the arrays that hold all cards of the fleet. `number` counts the cards of one node from 0.
import type { Assignment } from "../inventory/assignment.js";
import { fractionOf } from "../inventory/card-columns.js";
import type { Columns } from "../inventory/columns.js";
import { WHOLE_CARD } from "../model/quantity.js";
import type { CardQuery, CardTerm } from "./query.js";

function hasModel({ cards }: Columns, { models }: CardQuery, card: number): boolean {
  return !models || models.includes(cards.modelOf(card));
}

function isAvailable({ cards }: Columns, wanted: CardQuery, card: number): boolean {
  return cards.availabilityOf(card) >= wanted.minAvailability;
}

/** Returns how much more of a per-card resource the card would need, which is 0 or less if it has enough. */
function missingUnits({ column, share, units }: CardTerm, card: number): number {
  const needed = share > 0 ? fractionOf(column.sizeAt(card), share) : units;
  return needed > 0 ? needed - column.freeAt(card) : 0;
}

export function cardFits(columns: Columns, wanted: CardQuery, card: number): boolean {
  if (!isAvailable(columns, wanted, card) || !hasModel(columns, wanted, card)) return false;
  if (wanted.numa !== undefined && !columns.cards.goesWith(card, wanted.numa)) return false;
  for (const term of wanted.terms) if (missingUnits(term, card) > 0) return false;
  return true;
}

/** Tells whether the node has as many fitting cards as are wanted. */
export function hasFittingCards(columns: Columns, wanted: CardQuery, slot: number): boolean {
  let missing = wanted.count;
  const first = columns.cards.firstOf(slot);
  for (let card = first, end = first + columns.cards.countOf(slot); card < end; card++) {
    if (!cardFits(columns, wanted, card)) continue;
    missing--;
    if (missing === 0) return true;
  }
  return false;
}

/** Returns the numbers of the node's cards that fit, in ascending order. */
export function fittingCards(columns: Columns, wanted: CardQuery, slot: number): number[] {
  const numbers: number[] = [];
  const first = columns.cards.firstOf(slot);
  for (let number = 0, count = columns.cards.countOf(slot); number < count; number++) {
    if (cardFits(columns, wanted, first + number)) numbers.push(number);
  }
  return numbers;
}

/** Says why a task cannot have exactly these cards, as a plan may demand. Returns nothing if it can. */
export function cardChoiceProblem(
  columns: Columns,
  wanted: CardQuery | undefined,
  slot: number,
  { cards: numbers }: Assignment,
): string | undefined {
  const count = wanted?.count ?? 0;
  if (numbers.length !== count || new Set(numbers).size !== count) return `it needs ${count} distinct cards`;
  if (!wanted) return undefined;
  const fitting = fittingCards(columns, wanted, slot);
  const unfit = numbers.find((number) => !fitting.includes(number));
  return unfit === undefined ? undefined : `card ${unfit} does not take it`;
}

/** This is the result of each check of `cardFits` for one card, for explanations and fixes. */
export interface CardVerdict {
  readonly hasModel: boolean;
  /** This is false if too small a share is free, or if the card is in use and either side wants it alone. */
  readonly isAvailable: boolean;
  /** The card has too little of these resources. They are in the order of the query's terms. */
  readonly shortages: readonly { readonly term: CardTerm; readonly units: number }[];
}

export function judgeCard(columns: Columns, wanted: CardQuery, card: number): CardVerdict {
  return {
    hasModel: hasModel(columns, wanted, card),
    isAvailable: isAvailable(columns, wanted, card),
    shortages: wanted.terms.map((term) => ({ term, units: missingUnits(term, card) })).filter(({ units }) => units > 0),
  };
}

/** Returns the largest share that the card would be available for, or nothing if a task holds it exclusively. */
export function largestShareOn({ cards }: Columns, card: number): number | undefined {
  if (cards.isExclusive(card)) return undefined;
  return cards.isIdle(card) ? WHOLE_CARD : Math.min(cards.freeShareOf(card), WHOLE_CARD - 1);
}

/** Returns an upper bound on how many tasks with this request the node's cards could take. */
export function maxCopiesOnCards(columns: Columns, wanted: CardQuery, slot: number): number {
  const { cards } = columns;
  let places = 0;
  for (let card = cards.firstOf(slot), end = card + cards.countOf(slot); card < end; card++) {
    if (!cardFits(columns, wanted, card)) continue;
    let copies = wanted.share > 0 ? Math.floor(cards.freeShareOf(card) / wanted.share) : Number.POSITIVE_INFINITY;
    for (const { units, column } of wanted.terms) {
      if (units > 0) copies = Math.min(copies, Math.floor(column.freeAt(card) / units));
    }
    places += copies;
  }
  return Math.floor(places / wanted.count);
}
