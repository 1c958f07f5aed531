// The one test of whether cards fit. `cardFits` and `hasFittingCards` have their twins in `assembly/card-fit.ts`.
//
// A card fits if it passes four checks: its availability, model and labels, and each per-card resource. All else in
// this file is made of those checks, so placing, explaining, counting and applying cannot disagree.
//
// `card` is an index into the arrays that hold all cards of the fleet. `number` counts the cards of one node from 0.
import type { Assignment } from "../inventory/assignment.js";
import type { Columns } from "../inventory/columns.js";
import { fractionOf, shareOn } from "../model/card.js";
import { WHOLE_CARD } from "../model/quantity.js";
import type { CardQuery, CardTerm, CardTest } from "./card-query.js";
import { choicesOn } from "./mig-allocator.js";

function hasModel({ cards }: Columns, { models }: CardQuery, card: number): boolean {
  return !models || models.includes(cards.modelOf(card));
}

function hasLabels({ selector, together }: CardQuery, card: number): boolean {
  if (together?.valueAt(card) === 0) return false;
  if (!selector) return true;
  const passes = ({ column, passesByDefault, exceptions }: CardTest): boolean =>
    passesByDefault !== exceptions.includes(column.valueAt(card));
  return selector.some((tests) => tests.every(passes));
}

function isAvailable({ arena }: Columns, wanted: CardQuery, card: number): boolean {
  return arena.i32[(wanted.availability >>> 2) + card] >= wanted.minAvailability;
}

/** Returns how much more of a per-card resource the card would need, which is 0 or less if it has enough. */
function missingUnits({ column, share, units }: CardTerm, card: number): number {
  const needed = share > 0 ? fractionOf(column.sizeAt(card), share) : units;
  return needed > 0 ? needed - column.freeAt(card) : 0;
}

export function cardFits(columns: Columns, wanted: CardQuery, card: number): boolean {
  if (!isAvailable(columns, wanted, card) || !hasModel(columns, wanted, card) || !hasLabels(wanted, card)) return false;
  if (wanted.numa !== undefined && !columns.cards.goesWith(card, wanted.numa)) return false;
  for (const term of wanted.terms) if (missingUnits(term, card) > 0) return false;
  return true;
}

/** Tells whether the node has as many fitting cards as are wanted. */
export function hasFittingCards(columns: Columns, wanted: CardQuery, slot: number): boolean {
  if (wanted.together) return fittingGroups(columns, wanted, slot).length > 0;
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

/** Splits fitting cards into the groups within which a task must find all its cards. Without `together`, that is one. */
export function groupCards({ cards }: Columns, { together }: CardQuery, slot: number, numbers: number[]): number[][] {
  if (!together) return [numbers];
  const first = cards.firstOf(slot);
  const values: number[] = [];
  const groups: number[][] = [];
  for (const number of numbers) {
    const value = together.valueAt(first + number);
    const known = values.indexOf(value);
    if (known >= 0) groups[known].push(number);
    else {
      values.push(value);
      groups.push([number]);
    }
  }
  return groups;
}

/** Returns the groups of fitting cards that are large enough for the task. */
export function fittingGroups(columns: Columns, wanted: CardQuery, slot: number): number[][] {
  const groups = groupCards(columns, wanted, slot, fittingCards(columns, wanted, slot));
  return groups.filter(({ length }) => length >= wanted.count);
}

/** Says why a task cannot have exactly these cards, as a plan may demand. Returns nothing if it can. */
export function cardChoiceProblem(
  columns: Columns,
  wanted: CardQuery | undefined,
  slot: number,
  { cards: numbers, mig }: Assignment,
): string | undefined {
  const count = wanted?.count ?? 0;
  if (numbers.length !== count || new Set(numbers).size !== count) return `it needs ${count} distinct cards`;
  if (mig?.profile !== wanted?.profile)
    return `it needs ${wanted?.profile ? `an instance of ${wanted.profile}` : "no MIG instance"}`;
  if (!wanted) return undefined;
  const fitting = fittingCards(columns, wanted, slot);
  const unfit = numbers.find((number) => !fitting.includes(number));
  if (unfit !== undefined) return `card ${unfit} does not take it`;
  if (groupCards(columns, wanted, slot, [...numbers]).at(0)?.length !== count) return "its cards are not together";
  if (!mig || choicesOn(columns, mig.profile, slot, numbers[0]).some(({ place }) => place.start === mig.start))
    return undefined;
  return `card ${numbers[0]} has no room for ${mig.profile} at ${mig.start}`;
}

/** This is the result of each check of `cardFits` for one card, for explanations and fixes. */
export interface CardVerdict {
  readonly hasModel: boolean;
  readonly hasLabels: boolean;
  /** This is false if the card is closed, has too small a share free, or has no room for what is wanted whole. */
  readonly isAvailable: boolean;
  /** The card has too little of these resources. They are in the order of the query's terms. */
  readonly shortages: readonly { readonly term: CardTerm; readonly units: number }[];
}

export function judgeCard(columns: Columns, wanted: CardQuery, card: number): CardVerdict {
  return {
    hasModel: hasModel(columns, wanted, card),
    hasLabels: hasLabels(wanted, card),
    isAvailable: isAvailable(columns, wanted, card),
    shortages: wanted.terms.map((term) => ({ term, units: missingUnits(term, card) })).filter(({ units }) => units > 0),
  };
}

/** Returns the largest share that the card would be available for, or nothing if it is closed. */
export function largestShareOn({ cards }: Columns, card: number): number | undefined {
  if (cards.isClosed(card)) return undefined;
  return cards.isIdle(card) ? WHOLE_CARD : Math.min(cards.freeShareOf(card), WHOLE_CARD - 1);
}

/** Returns an upper bound on how many tasks with this request one fitting card could take. */
function maxCopiesOnCard(columns: Columns, wanted: CardQuery, slot: number, number: number): number {
  if (wanted.profile !== undefined) return choicesOn(columns, wanted.profile, slot, number).length;
  const { cards, nodes } = columns;
  const card = cards.firstOf(slot) + number;
  const record = nodes.shape(slot).cards[number];
  let copies = record.maxTasks - cards.taskCountOf(card);
  if (wanted.share > 0) copies = Math.min(copies, Math.floor(cards.freeShareOf(card) / shareOn(record, wanted)));
  for (const { units, column } of wanted.terms) {
    if (units > 0) copies = Math.min(copies, Math.floor(column.freeAt(card) / units));
  }
  return copies;
}

/** Returns an upper bound on how many tasks with this request the node's cards could take. */
export function maxCopiesOnCards(columns: Columns, wanted: CardQuery, slot: number): number {
  let copies = 0;
  for (const numbers of fittingGroups(columns, wanted, slot)) {
    let places = 0;
    for (const number of numbers) places += maxCopiesOnCard(columns, wanted, slot, number);
    copies += Math.floor(places / wanted.count);
  }
  return copies;
}
