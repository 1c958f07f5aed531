// The one card allocator. It decides which of a node's cards a task gets, once the node is chosen.
//
// `card-fit.ts` says which cards are candidates, and the policy may give each a cost (`Scorer.cardCosts`). By default
// a card's cost is its free share, so that the tightest card is filled first. Ties go to the lowest number.
// Every function here returns card numbers in ascending order, and changes nothing.
import { type Assignment, NO_CARDS, NO_DEVICES } from "../inventory/assignment.js";
import type { Columns } from "../inventory/columns.js";
import type { CardDemand } from "../model/demand.js";
import { cardFits, fittingCards } from "./card-fit.js";
import { type CardQuery, cardQueryOf, type Query } from "./query.js";

const ascending = (a: number, b: number): number => a - b;

/** Sorts the numbers by their costs, in place and stably. Insertion is far quicker than `sort` on such short lists. */
function sortByCost(numbers: number[], costs: number[]): number[] {
  for (let next = 1; next < numbers.length; next++) {
    const number = numbers[next];
    const cost = costs[next];
    let index = next;
    for (; index > 0 && costs[index - 1] > cost; index--) {
      numbers[index] = numbers[index - 1];
      costs[index] = costs[index - 1];
    }
    numbers[index] = number;
    costs[index] = cost;
  }
  return numbers;
}

function takeCheapest(numbers: number[], costs: number[], count: number): number[] {
  const taken = sortByCost(numbers, costs).slice(0, count);
  return taken.length > 1 ? taken.sort(ascending) : taken;
}

function freeShares({ cards }: Columns, slot: number, numbers: readonly number[]): number[] {
  const first = cards.firstOf(slot);
  return numbers.map((number) => cards.freeShareOf(first + number));
}

function fittingByTightness(columns: Columns, wanted: CardQuery, slot: number): number[] {
  const fitting = fittingCards(columns, wanted, slot);
  return sortByCost(fitting, freeShares(columns, slot, fitting));
}

/** Most requests want one card, which is found without making a list of the others. */
function tightestSingleCard(columns: Columns, wanted: CardQuery, slot: number): readonly number[] {
  const { cards } = columns;
  const first = cards.firstOf(slot);
  let tightest = -1;
  for (let card = first, end = first + cards.countOf(slot); card < end; card++) {
    if (tightest >= 0 && cards.freeShareOf(card) >= cards.freeShareOf(tightest)) continue;
    if (cardFits(columns, wanted, card)) tightest = card;
  }
  return tightest < 0 ? NO_CARDS : [tightest - first];
}

/** Returns the cards that the query's task gets on a node that fits. */
export function allocateCards(query: Query, slot: number, wanted = query.cards): Assignment {
  const { columns, scorer } = query;
  if (!wanted) return NO_DEVICES;
  if (wanted.count === 1 && !scorer.cardCosts) return { cards: tightestSingleCard(columns, wanted, slot) };
  const fitting = fittingCards(columns, wanted, slot);
  if (fitting.length <= wanted.count) return { cards: fitting };
  const costs = scorer.cardCosts?.(query, slot, fitting) ?? freeShares(columns, slot, fitting);
  return { cards: takeCheapest(fitting, costs, wanted.count) };
}

/**
 * Returns cards for a task that already runs on the node, whether or not it fits there. It keeps those in `kept`, then
 * takes the tightest that fit, then the emptiest. It gets fewer than it wants only if the node has fewer.
 */
export function allocateForRunningTask(
  columns: Columns,
  demand: CardDemand,
  slot: number,
  kept: readonly number[] = NO_CARDS,
  numa?: number,
): Assignment {
  const wanted = { ...cardQueryOf(columns, demand), numa };
  const { cards } = columns;
  const first = cards.firstOf(slot);
  const all = [...Array(cards.countOf(slot)).keys()];
  const emptiest = all.sort((a, b) => cards.availabilityOf(first + b) - cards.availabilityOf(first + a));
  const near = numa === undefined ? [] : emptiest.filter((number) => cards.goesWith(first + number, numa));
  const preferred = new Set([...kept, ...fittingByTightness(columns, wanted, slot), ...near, ...emptiest]);
  return { cards: [...preferred].slice(0, wanted.count).sort(ascending) };
}

/**
 * Yields every way to give a task its cards on a node, tightest first, for a search that may backtrack. Cards that no
 * request can tell apart are interchangeable, so choices that differ only in such cards are skipped.
 */
export function* alternativeAllocations(columns: Columns, wanted: CardQuery, slot: number): Generator<Assignment> {
  const numbers = fittingByTightness(columns, wanted, slot);
  const signatures = numbers.map((number) => columns.cards.signatureOf(columns.cards.firstOf(slot) + number));

  function* combinations(from: number, count: number): Generator<number[]> {
    if (count === 0) {
      yield [];
      return;
    }
    const tried = new Set<string>();
    for (let index = from; index + count <= numbers.length; index++) {
      if (tried.has(signatures[index])) continue;
      tried.add(signatures[index]);
      for (const rest of combinations(index + 1, count - 1)) yield [numbers[index], ...rest];
    }
  }

  for (const choice of combinations(0, wanted.count)) yield { cards: choice.sort(ascending) };
}
