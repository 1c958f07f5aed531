// The one card allocator. It decides which of a node's cards a task gets, once the node is chosen.
//
// `card-fit.ts` says which cards are candidates, and the policy may give each a cost (`Scorer.cardCosts`). By default
// a card's cost is its free share, so that the tightest card is filled first. Ties go to the lowest number.
// Where cards are linked or grouped, `best-set.ts` weighs that too, and `mig-allocator.ts` chooses for a profile.
// Every function here returns card numbers in ascending order, and changes nothing.

import { type Assignment, NO_CARDS, NO_DEVICES } from "../inventory/assignment.js";
import { IDLE_CARD } from "../inventory/card-use.js";
import type { Columns } from "../inventory/columns.js";
import { memoize } from "../model/bounded-cache.js";
import { cardLabel } from "../model/card.js";
import { CardTopology } from "../model/card-topology.js";
import { deepEqual } from "../model/deep-equal.js";
import type { CardDemand } from "../model/demand.js";
import { WHOLE_CARD } from "../model/quantity.js";
import { bestSet } from "./best-set.js";
import { cardFits, fittingCards, groupCards, hasFittingCards } from "./card-fit.js";
import { type CardQuery, cardQueryOf } from "./card-query.js";
import { bestInstance, everyInstance } from "./mig-allocator.js";
import type { Query } from "./query.js";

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

const flatTopology = memoize((size: number) => new CardTopology(size));

/** Tells whether the task's cards are chosen as a set, and not one by one. */
function choosesSet({ nodes }: Columns, { together }: CardQuery, slot: number): boolean {
  return together !== undefined || nodes.shape(slot).cardTopology !== undefined;
}

/** Chooses among the fitting cards, which have these costs. */
function choose(
  columns: Columns,
  wanted: CardQuery,
  slot: number,
  fitting: number[],
  costs: number[],
): readonly number[] {
  const { count } = wanted;
  if (!choosesSet(columns, wanted, slot)) return takeCheapest(fitting, costs, count);
  const { cards, nodes } = columns;
  const size = cards.countOf(slot);
  const idle: number[] = [];
  for (let number = 0, first = cards.firstOf(slot); number < size; number++)
    if (cards.isIdle(first + number)) idle.push(number);
  let costsByNumber: number[] | undefined;
  if (costs.some((cost) => cost !== costs[0])) {
    costsByNumber = [];
    for (const [index, number] of fitting.entries()) costsByNumber[number] = costs[index];
  }
  const topology = nodes.shape(slot).cardTopology ?? flatTopology(size);
  const groups = groupCards(columns, wanted, slot, fitting).filter(({ length }) => length >= count);
  return bestSet({ topology, count, idle, costs: costsByNumber }, groups);
}

/** Returns the cards that a task gets on a node that fits, where no policy states a preference. */
export function defaultCards(columns: Columns, wanted: CardQuery, slot: number): readonly number[] {
  const fitting = fittingCards(columns, wanted, slot);
  return choose(columns, wanted, slot, fitting, freeShares(columns, slot, fitting));
}

/** Returns the devices that the query's task gets on a node that fits. `wanted` may narrow the query's own cards. */
export function allocateCards(query: Query, slot: number, wanted = query.cards): Assignment {
  const { columns, scorer } = query;
  if (!wanted) return NO_DEVICES;
  if (wanted.profile !== undefined) {
    return bestInstance(columns, wanted.profile, slot, fittingCards(columns, wanted, slot)) ?? NO_DEVICES;
  }
  if (wanted.count === 1 && !scorer.cardCosts && !choosesSet(columns, wanted, slot)) {
    return { cards: tightestSingleCard(columns, wanted, slot) };
  }
  const fitting = fittingCards(columns, wanted, slot);
  if (fitting.length <= wanted.count) return { cards: fitting };
  const costs = scorer.cardCosts?.(query, slot, fitting) ?? freeShares(columns, slot, fitting);
  return { cards: choose(columns, wanted, slot, fitting, costs) };
}

/**
 * Returns the cards with which a policy scores a node: the first that fit for whole cards, and else the tightest. Links
 * may lead the allocator to others, which leave the same shares free. `assembly/policies/tightest-cards.ts` is the twin.
 */
export function predictedCards(columns: Columns, wanted: CardQuery, slot: number): number[] {
  const order = wanted.share === WHOLE_CARD ? fittingCards : fittingByTightness;
  return order(columns, wanted, slot).slice(0, wanted.count);
}

/**
 * Returns devices for a task that already runs on the node, whether or not it fits there. It keeps the cards in `kept`,
 * then takes those that fit, then the emptiest. It gets fewer than it wants only if the node has fewer, and a profile
 * gets no instance if there is no room for one.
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
  const fitting = fittingByTightness(columns, wanted, slot);
  if (wanted.profile !== undefined) {
    const candidates = [kept, fitting, all].find(({ length }) => length > 0) ?? all;
    const instance = bestInstance(columns, wanted.profile, slot, candidates.toSorted(ascending));
    if (instance) return instance;
  } else if (kept.length === 0 && hasFittingCards(columns, wanted, slot)) {
    return { cards: defaultCards(columns, wanted, slot) };
  }
  // A cordoned card may well hold a running task, so an unused card comes first whatever its availability.
  const room = (number: number): number =>
    cards.taskCountOf(first + number) === 0 ? IDLE_CARD : cards.availabilityOf(first + number);
  const emptiest = all.sort((a, b) => room(b) - room(a));
  const near = numa === undefined ? [] : emptiest.filter((number) => cards.goesWith(first + number, numa));
  const preferred = new Set([...kept, ...fitting, ...near, ...emptiest]);
  return { cards: [...preferred].slice(0, wanted.count).sort(ascending) };
}

/** Yields the subsets of `numbers` of one size, but only one of those that have the same signatures. */
function* combinations(
  numbers: readonly number[],
  signatures: readonly string[],
  count: number,
  from = 0,
): Generator<number[]> {
  if (count === 0) {
    yield [];
    return;
  }
  const tried = new Set<string>();
  for (let index = from; index + count <= numbers.length; index++) {
    const signature = signatures[numbers[index]];
    if (tried.has(signature)) continue;
    tried.add(signature);
    for (const rest of combinations(numbers, signatures, count - 1, index + 1)) yield [numbers[index], ...rest];
  }
}

/**
 * Yields every way to give a task its devices on a node, the usual choice first, for a search that may backtrack.
 * `labels` are the keys that the search's requests read. Cards that none of them can tell apart are interchangeable,
 * so choices that differ only in such cards are skipped.
 */
export function* alternativeAllocations(
  columns: Columns,
  wanted: CardQuery,
  slot: number,
  labels: readonly string[],
): Generator<Assignment> {
  const numbers = fittingByTightness(columns, wanted, slot);
  const signatures = columns.nodes.shape(slot).cards.map((card) => {
    const traits = [card.maxTasks, card.slice, card.mig?.hash, labels.map((key) => cardLabel(card, key))];
    return columns.cards.signatureOf(columns.cards.firstOf(slot) + card.number) + JSON.stringify(traits);
  });
  if (wanted.profile !== undefined) {
    yield* everyInstance(columns, wanted.profile, slot, [...combinations(numbers, signatures, 1)].flat());
    return;
  }
  const usual = choosesSet(columns, wanted, slot) ? defaultCards(columns, wanted, slot) : NO_CARDS;
  if (usual.length > 0) yield { cards: usual };
  for (const group of groupCards(columns, wanted, slot, numbers)) {
    for (const cards of combinations(group, signatures, wanted.count)) {
      if (!deepEqual(cards.sort(ascending), usual)) yield { cards };
    }
  }
}
