import { type Arena, alignUp } from "../inventory/arena.js";
import { type CardResource, roomFor, takesMemoryByShare } from "../inventory/card-columns.js";
import type { Column } from "../inventory/column.js";
import type { Columns } from "../inventory/columns.js";
import { type CardDemand, type Demand, LEADING_RESOURCES, totalShare } from "../model/demand.js";
import { WHOLE_CARD } from "../model/quantity.js";
import type { Scorer } from "./scorer.js";

/** One column that a request is checked against. Addresses are in bytes, and 0 is none. */
export interface Term {
  /** Undefined for the terms that stand for cards. */
  readonly resource: string | undefined;
  /** Checked against `exact`, unless it is 0. */
  readonly units: number;
  /** The 32-bit float that is checked against `free`, and scored if there is an `inverse`. */
  readonly amount: number;
  readonly exact: number;
  readonly free: number;
  readonly inverse: number;
}

export interface CardTerm extends CardResource {
  readonly resource: string;
  readonly units: number;
  /** If not 0, the term asks for this many thousandths of the card's size. */
  readonly share: number;
}

/** What each of the cards that one task wants must have. */
export interface CardQuery {
  readonly count: number;
  readonly room: number;
  /** Numbers in the vocabulary; undefined for any model. */
  readonly models: readonly number[] | undefined;
  readonly terms: readonly CardTerm[];
}

function termOf(resource: string | undefined, units: number, { exact, free, inverse }: Column): Term {
  return { resource, units, amount: Math.fround(units), exact, free, inverse };
}

function termsOf(columns: Columns, demand: Demand): Term[] {
  columns.expect(demand.amounts);
  const terms = demand.amounts
    .filter(({ resource, optional }) => !optional || columns.vocabulary.resources.has(resource))
    .map(({ resource, units, optional }) => termOf(resource, units, columns.resource(resource, optional)));
  if (demand.cards.length === 0) return terms;
  const { shares, untouched, largestRoom } = columns.cards;
  const leading = terms.filter(({ resource }) => LEADING_RESOURCES.includes(resource as string)).length;
  terms.splice(leading, 0, termOf(undefined, totalShare(demand), shares));
  const [{ count, share }] = demand.cards;
  const [free, amount] = share === WHOLE_CARD ? [untouched, count] : [largestRoom, share];
  // A lane does not screen on 0, so a share of 0 asks for -0.5: more than a held card's room, less than any other.
  terms.push({ resource: undefined, units: 0, amount: amount || -0.5, exact: 0, free, inverse: 0 });
  return terms;
}

export function cardQueryOf(columns: Columns, demand: CardDemand): CardQuery {
  const { cards, vocabulary } = columns;
  const terms = demand.amounts.map(({ resource, units }) => ({
    resource,
    units,
    share: 0,
    ...cards.resource(resource),
  }));
  if (takesMemoryByShare(demand) && vocabulary.cardResources.has("memory")) {
    terms.push({ resource: "memory", units: 0, share: demand.share, ...cards.resource("memory") });
  }
  const models = demand.models?.flatMap((model) => vocabulary.models.get(model) ?? []);
  return { count: demand.count, room: roomFor(demand.share), models, terms };
}

// The sizes of the classes in `assembly/query.ts`.
const HEADER_BYTES = 72;
const TERM_BYTES = 24;
const SALT_OFFSET = 60;
const IDLE_SHAPES_OFFSET = 64;

const MAX_BOUNDS = 2048;

/** Whether it scores one node at a time, and not in SIMD lanes. */
function isDear({ parameters, salt }: Scorer): boolean {
  return parameters !== undefined && salt === undefined;
}

function blockShiftOf(capacity: number, scorer: Scorer): number {
  // A pick reads every bound and then one block, so the best block size is near the root of the fleet's.
  if (!isDear(scorer)) return capacity <= 2 ** 14 ? 6 : 8;
  // Where scoring a node costs far more than reading a bound, blocks are as small as the cache can afford.
  return Math.min(8, 32 - Math.clz32(Math.ceil(capacity / MAX_BOUNDS) - 1));
}

export function screenBytes(terms: number): number {
  return HEADER_BYTES + TERM_BYTES * terms;
}

/** Writes the part of a query that the SIMD screen reads: all but its cards. */
export function packScreen(
  { i32, f32, f64 }: Arena,
  address: number,
  kernelPolicy: number,
  parameters: number,
  blockShift: number,
  terms: readonly Omit<Term, "resource">[],
): void {
  let at = address + HEADER_BYTES;
  for (const { units, exact, free, inverse, amount } of terms) {
    f64[at >>> 3] = units;
    i32[(at >>> 2) + 2] = exact;
    i32[(at >>> 2) + 3] = free;
    i32[(at >>> 2) + 4] = inverse;
    f32[(at >>> 2) + 5] = amount;
    at += TERM_BYTES;
  }
  i32.set([kernelPolicy, parameters, blockShift, address + HEADER_BYTES, at], address >>> 2);
}

/** A demand and a policy, bound to a fleet's columns, and packed into their memory for the Wasm kernel. */
export class Query {
  readonly columns: Columns;
  readonly arena: Arena;
  readonly demand: Demand;
  scorer: Scorer;
  /** In the order of the score. */
  readonly terms: readonly Term[];
  /** Those of the terms that count in a packing score, and whether any of them asks for nothing. */
  readonly scored: readonly Term[];
  readonly scoresZero: boolean;
  /** Of the first task that wants cards. The planner checks those of any others. */
  readonly cards: CardQuery | undefined;
  /** A block, which has one bound in a search, is 2 to this power slots. */
  readonly blockShift: number;
  /** The address of the column of idle shapes, or 0 for a policy that has no use for it. */
  readonly idleShapes: number;
  readonly address: number;
  readonly bytes: number;

  constructor(columns: Columns, demand: Demand, scorer: Scorer, parameters = 0) {
    this.columns = columns;
    this.arena = columns.arena;
    this.demand = demand;
    this.scorer = scorer;
    this.terms = termsOf(columns, demand);
    this.scored = this.terms.filter(({ inverse }) => inverse !== 0);
    this.scoresZero = this.scored.some(({ units }) => units === 0);
    this.cards = demand.cards.length > 0 ? cardQueryOf(columns, demand.cards[0]) : undefined;
    this.blockShift = blockShiftOf(columns.capacity, scorer);
    this.idleShapes = isDear(scorer) ? columns.idleShapes.address : 0;
    const termCount = this.terms.length + (this.cards?.terms.length ?? 0);
    this.bytes = screenBytes(termCount) + 4 * (this.cards?.models?.length ?? 0);
    this.address = this.arena.allocate(this.bytes);
    this.pack(parameters);
    this.arena.i32[(this.address + IDLE_SHAPES_OFFSET) >>> 2] = this.idleShapes;
  }

  /** Changes to a scorer that differs only in its salt. */
  resalt(scorer: Scorer, salt: number): void {
    this.scorer = scorer;
    this.arena.i32[(this.address + SALT_OFFSET) >>> 2] = salt;
  }

  /** Rounded up to whole vectors of bounds. */
  get boundsBytes(): number {
    return 4 * alignUp(this.columns.capacity >>> this.blockShift, 4);
  }

  private pack(parameters: number): void {
    const { i32, f64 } = this.arena;
    packScreen(this.arena, this.address, this.scorer.kernelPolicy, parameters, this.blockShift, this.terms);
    let at = this.address + screenBytes(this.terms.length);
    if (!this.cards) return;
    const cardTerms = at;
    for (const { units, free, size, share } of this.cards.terms) {
      f64[at >>> 3] = units;
      i32.set([free, size], (at >>> 2) + 2);
      f64[(at >>> 3) + 2] = share;
      at += TERM_BYTES;
    }
    const { count, room, models } = this.cards;
    i32.set(models ?? [], at >>> 2);
    const columns = this.columns.cards;
    const modelRange = models ? [at, at + 4 * models.length] : [0, 0];
    const fields = [
      count,
      room,
      columns.first,
      columns.count,
      columns.room,
      columns.model,
      ...modelRange,
      cardTerms,
      at,
    ];
    i32.set(fields, (this.address >>> 2) + 5);
  }
}
