// A query is a demand and a policy, bound to a fleet's columns. It is also packed into the arena, for the Wasm kernel.
import { type Arena, alignUp } from "../inventory/arena.js";
import type { Column } from "../inventory/column.js";
import type { Columns } from "../inventory/columns.js";
import { type CardDemand, type Demand, LEADING_RESOURCES, totalShare } from "../model/demand.js";
import { WHOLE_CARD } from "../model/quantity.js";
import { type CardQuery, cardQueryOf, openingsOf, packCards, packedCardBytes } from "./card-query.js";
import { QUERY, TERM } from "./layout.js";
import { NumaQuery } from "./numa-query.js";
import type { Scorer } from "./scorer.js";

/** A term checks the request against one column. */
export interface Term {
  /** The terms that summarize a node's cards have no resource. */
  readonly resource: string | undefined;
  /** The exact test needs this many units to be free. With 0 it always passes. */
  readonly units: number;
  /** The SIMD screen checks this 32-bit float, and the packing policies score it. */
  readonly amount: number;
  // These are the addresses of the column's arrays. A term that only screens has 0 for `exact` and `inverse`.
  readonly exact: number;
  readonly free: number;
  readonly inverse: number;
}

function termOf(resource: string | undefined, units: number, { exact, free, inverse }: Column): Term {
  return { resource, units, amount: Math.fround(units), exact, free, inverse };
}

function screenOf(amount: number, free: number): Term {
  return { resource: undefined, units: 0, amount, exact: 0, free, inverse: 0 };
}

/** The screen skips a term whose amount is 0. So a share of 0 asks for this, which only a closed card lacks. */
const ZERO_SHARE_AMOUNT = -0.5;

/** Makes the term that rules out, in SIMD lanes, most of the nodes on which no cards fit. */
function cardScreenOf(columns: Columns, demand: CardDemand): Term {
  const openings = openingsOf(columns, demand);
  const { idle, indexes } = columns.cards;
  if (demand.together !== undefined && openings === idle) {
    return screenOf(demand.count, indexes.largestIdleGroups(indexes.label(demand.together)));
  }
  const free = openings?.counts ?? columns.cards.bestAvailability;
  const amount = openings ? demand.count : demand.share || ZERO_SHARE_AMOUNT;
  return screenOf(amount, free);
}

function termsOf(columns: Columns, demand: Demand): Term[] {
  columns.expect(demand.amounts);
  const terms = demand.amounts
    .filter(({ resource, optional }) => !optional || columns.knownNames.resources.has(resource))
    .map(({ resource, units, optional }) => termOf(resource, units, columns.resource(resource, optional)));
  if (demand.cards.length === 0) return terms;
  const leading = terms.filter(({ resource }) => LEADING_RESOURCES.includes(resource as string)).length;
  terms.splice(leading, 0, termOf(undefined, totalShare(demand), columns.cards.shares));
  terms.push(cardScreenOf(columns, demand.cards[0]));
  return terms;
}

/** Makes the terms that rule out, in SIMD lanes, most of the nodes on which no NUMA domain holds the request. */
function numaScreensOf({ columns, domains, terms }: NumaQuery, cards: CardQuery | undefined): Term[] {
  const screens = terms.map(({ units, column }) => screenOf(Math.fround(units), column.mostFree));
  // A shared card need not be idle to take a request for a whole one.
  if (cards?.share === WHOLE_CARD && !columns.knownNames.hasSharedCards)
    screens.push(screenOf(cards.count, domains.mostIdleCards(columns.cards)));
  return screens;
}

/** The packing policies and `random` are scored in SIMD lanes. All others score one node at a time. */
function scoresNodeByNode({ parameters, salt }: Scorer): boolean {
  return parameters !== undefined && salt === undefined;
}

/** A search under a policy that scores one node at a time keeps about this many bounds at most. */
const MAX_BOUNDS = 2048;

function blockShiftOf(capacity: number, scorer: Scorer): number {
  // A pick reads every bound and then one block, so the best block size is near the square root of the fleet's size.
  if (!scoresNodeByNode(scorer)) return capacity <= 2 ** 14 ? 6 : 8;
  // Where scoring a node costs far more than reading a bound, blocks are as small as the cache can afford.
  return Math.min(8, 32 - Math.clz32(Math.ceil(capacity / MAX_BOUNDS) - 1));
}

/** Returns the size of a packed query that has this many terms and wants no cards. */
export function screenBytes(terms: number): number {
  return QUERY.bytes + TERM.bytes * terms;
}

/** Writes the part of a query that the SIMD screen reads, which is all but its cards. */
export function packScreen(
  { i32, f32, f64 }: Arena,
  address: number,
  kernelPolicy: number,
  parameters: number,
  blockShift: number,
  terms: readonly Omit<Term, "resource">[],
): void {
  let at = address + QUERY.bytes;
  for (const { units, exact, free, inverse, amount } of terms) {
    f64[(at >>> 3) + TERM.f64.units] = units;
    i32[(at >>> 2) + TERM.i32.exact] = exact;
    i32[(at >>> 2) + TERM.i32.free] = free;
    i32[(at >>> 2) + TERM.i32.inverse] = inverse;
    f32[(at >>> 2) + TERM.f32.amount] = amount;
    at += TERM.bytes;
  }
  const header = address >>> 2;
  i32[header + QUERY.i32.policy] = kernelPolicy;
  i32[header + QUERY.i32.parameters] = parameters;
  i32[header + QUERY.i32.blockShift] = blockShift;
  i32[header + QUERY.i32.terms] = address + QUERY.bytes;
  i32[header + QUERY.i32.termsEnd] = at;
}

export class Query {
  readonly columns: Columns;
  readonly arena: Arena;
  readonly demand: Demand;
  scorer: Scorer;
  /** The terms are in the order in which a packing score sums them. */
  readonly terms: readonly Term[];
  /** These terms count in a packing score. */
  readonly scored: readonly Term[];
  /** This tells whether any scored term asks for nothing. */
  readonly scoresZero: boolean;
  /** These are the cards of the first task that wants any. The planner checks those of further tasks. */
  readonly cards: CardQuery | undefined;
  /** This is absent if the request may span NUMA domains, or if no node has any. */
  readonly numa: NumaQuery | undefined;
  /** A search keeps one bound for each block, and a block has 2 to this power slots. */
  readonly blockShift: number;
  /** This is the address of the array of `IdleShapes`, or 0 for a policy that is scored in SIMD lanes. */
  readonly idleShapes: number;
  readonly address: number;
  readonly bytes: number;

  /** `parameters` is the address of the scorer's records, if it has any. */
  constructor(columns: Columns, demand: Demand, scorer: Scorer, parameters = 0) {
    this.columns = columns;
    this.arena = columns.arena;
    this.demand = demand;
    this.scorer = scorer;
    const cards = demand.cards.length > 0 ? cardQueryOf(columns, demand.cards[0]) : undefined;
    const numa =
      demand.aligned && columns.knownNames.hasNumaDomains ? new NumaQuery(columns, demand.aligned, cards) : undefined;
    this.cards = cards;
    this.numa = numa;
    this.terms = numa ? [...termsOf(columns, demand), ...numaScreensOf(numa, cards)] : termsOf(columns, demand);
    this.scored = this.terms.filter(({ inverse }) => inverse !== 0);
    this.scoresZero = this.scored.some(({ units }) => units === 0);
    this.blockShift = blockShiftOf(columns.capacity, scorer);
    this.idleShapes = scoresNodeByNode(scorer) ? columns.idleShapes.address : 0;
    const cardBytes = cards ? packedCardBytes(cards) : 0;
    this.bytes = alignUp(screenBytes(this.terms.length) + cardBytes, 8) + (numa?.bytes ?? 0);
    this.address = this.arena.allocate(this.bytes);
    packScreen(this.arena, this.address, scorer.kernelPolicy, parameters, this.blockShift, this.terms);
    this.arena.i32[(this.address >>> 2) + QUERY.i32.idleShapes] = this.idleShapes;
    if (cards) packCards(columns, cards, this.address, this.address + screenBytes(this.terms.length));
    numa?.pack(this.address, this.address + this.bytes - numa.bytes);
  }

  /** The size of one search's bounds is rounded up to whole SIMD vectors. */
  get boundsBytes(): number {
    return 4 * alignUp(this.columns.capacity >>> this.blockShift, 4);
  }

  /** Returns exactly how much of the term's resource is free. The term must not be one that only screens. */
  freeAt({ exact }: Term, slot: number): number {
    return this.arena.f64[(exact >>> 3) + slot];
  }

  /** Returns the amount that the SIMD screen reads for the term. */
  screenedAt({ free }: Term, slot: number): number {
    return this.arena.f32[(free >>> 2) + slot];
  }

  /** Returns the fraction of a scored term's resource that the request would leave, rounded as SIMD lanes round it. */
  fractionLeft({ free, amount, inverse }: Term, slot: number): number {
    const { f32 } = this.arena;
    return Math.fround(Math.fround(f32[(free >>> 2) + slot] - amount) * f32[(inverse >>> 2) + slot]);
  }

  /** Switches to a scorer that differs only in its salt. */
  resalt(scorer: Scorer, salt: number): void {
    this.scorer = scorer;
    this.arena.i32[(this.address >>> 2) + QUERY.i32.salt] = salt;
  }
}
