// Chooses a set of cards on a node whose cards are linked or grouped.
import { BoundedCache } from "../model/bounded-cache.js";
import type { CardTopology } from "../model/card-topology.js";

export interface SetProblem {
  readonly topology: CardTopology;
  readonly count: number;
  /** These are the numbers of the node's idle cards, which are what is worth keeping whole. */
  readonly idle: readonly number[];
  /** This has the policy's cost of each card, by number. It is absent if all cards cost the same. */
  readonly costs: readonly number[] | undefined;
}

interface RatedSet {
  readonly cards: readonly number[];
  /** Lower is better, and each entry only breaks the ties of those before it. */
  readonly rating: readonly number[];
}

/**
 * The best set has the best links inside it, and then the lowest cost. Then it cuts the fewest links between idle cards,
 * which leaves the most for others. Last, it keeps to its groups, and splits the fewest.
 */
function rate({ topology, idle, costs }: SetProblem, cards: readonly number[]): RatedSet {
  const chosen = new Set(cards);
  const left = idle.filter((number) => !chosen.has(number));
  let [links, cost, linksCut, groups, groupsCut] = [0, 0, 0, 0, 0];
  for (const [index, card] of cards.entries()) {
    cost += costs?.[card] ?? 0;
    for (const other of cards.slice(0, index)) {
      links += topology.link(card, other);
      groups += topology.sharedGroups(card, other);
    }
    for (const other of idle.includes(card) ? left : []) {
      linksCut += topology.link(card, other);
      groupsCut += topology.sharedGroups(card, other);
    }
  }
  return { cards, rating: [-links, cost, linksCut, -groups, groupsCut] };
}

/** The first wins a tie. */
function better(first: RatedSet | undefined, second: RatedSet): RatedSet {
  if (!first) return second;
  const deciding = first.rating.findIndex((value, index) => value !== second.rating[index]);
  return deciding >= 0 && second.rating[deciding] < first.rating[deciding] ? second : first;
}

function* subsets(numbers: readonly number[], count: number, from = 0): Generator<number[]> {
  if (count === 0) yield [];
  else {
    for (let index = from; index + count <= numbers.length; index++) {
      for (const rest of subsets(numbers, count - 1, index + 1)) yield [numbers[index], ...rest];
    }
  }
}

/** Every set is tried if there are at most this many, which covers any request on a node of 16 cards. */
const MAX_SETS = 12_870;
const MAX_SEEDS = 16;

function hasFewSubsets(size: number, count: number): boolean {
  let sets = 1;
  for (let taken = 0; taken < Math.min(count, size - count); taken++) sets = (sets * (size - taken)) / (taken + 1);
  return sets <= MAX_SETS;
}

/** Grows a set from each of a few cards, by adding the card that is nearest to those in it. */
function* grownSets({ topology, count }: SetProblem, numbers: readonly number[]): Generator<number[]> {
  for (let seed = 0; seed < numbers.length; seed += Math.ceil(numbers.length / MAX_SEEDS)) {
    const nearness = numbers.map(() => 0);
    const cards: number[] = [];
    for (let next = seed; cards.length < count; next = nearness.indexOf(Math.max(...nearness))) {
      cards.push(numbers[next]);
      nearness[next] = Number.NEGATIVE_INFINITY;
      for (const [index, other] of numbers.entries()) {
        // Shared groups are scaled down, so that they only break the ties of links.
        nearness[index] += topology.link(numbers[next], other) + topology.sharedGroups(numbers[next], other) / 2 ** 20;
      }
    }
    yield cards.sort((a, b) => a - b);
  }
}

function search(problem: SetProblem, numbers: readonly number[]): RatedSet {
  const { count } = problem;
  const sets = hasFewSubsets(numbers.length, count) ? subsets(numbers, count) : grownSets(problem, numbers);
  let best: RatedSet | undefined;
  for (const cards of sets) best = better(best, rate(problem, cards));
  return best as RatedSet;
}

/** Up to this many cards, a problem is one number. A fleet meets the same few again and again. */
const MAX_REMEMBERED_CARDS = 16;
const remembered = new WeakMap<CardTopology, BoundedCache<number, RatedSet>>();

function bitsOf(numbers: readonly number[]): number {
  let bits = 0;
  for (const number of numbers) bits |= 1 << number;
  return bits;
}

function bestAmong(problem: SetProblem, numbers: readonly number[]): RatedSet {
  const { topology, count, idle, costs } = problem;
  if (costs || topology.size > MAX_REMEMBERED_CARDS) return search(problem, numbers);
  let known = remembered.get(topology);
  if (!known) {
    known = new BoundedCache({ limit: 4096 });
    remembered.set(topology, known);
  }
  const states = 1 << topology.size;
  const key = (count * states + bitsOf(idle)) * states + bitsOf(numbers);
  return known.get(key) ?? known.set(key, search(problem, numbers));
}

/** Returns the best set that lies within one of the lists of card numbers. Each list is ascending, and long enough. */
export function bestSet(problem: SetProblem, lists: readonly (readonly number[])[]): readonly number[] {
  let best: RatedSet | undefined;
  for (const numbers of lists) best = better(best, bestAmong(problem, numbers));
  return best?.cards ?? [];
}
