// What one task wants of cards, bound to a fleet's columns, and its packed form for the Wasm kernel.
import type { Arena } from "../inventory/arena.js";
import { minAvailabilityFor } from "../inventory/card-columns.js";
import type { CardLabelColumn } from "../inventory/card-label-column.js";
import type { Openings } from "../inventory/card-openings.js";
import type { CardResourceColumn } from "../inventory/card-resource-column.js";
import type { Columns } from "../inventory/columns.js";
import { takesMemoryByShare } from "../model/card.js";
import type { CardDemand } from "../model/demand.js";
import { WHOLE_CARD } from "../model/quantity.js";
import { type Matcher, passes, type Test } from "../model/selector.js";
import { CARD_TERM, CARD_TEST, QUERY } from "./layout.js";

/** A card term checks the request against one per-card resource. */
export interface CardTerm {
  readonly resource: string;
  readonly column: CardResourceColumn;
  readonly units: number;
  /** If this is not 0, the term asks for this many thousandths of the card's size, in place of `units`. */
  readonly share: number;
}

/** A card test checks one label. All values have one result, but for the exceptions, which are value numbers. */
export interface CardTest {
  readonly column: CardLabelColumn;
  readonly passesByDefault: boolean;
  readonly exceptions: readonly number[];
}

/** One task wants `count` cards, each of which must meet the other conditions. */
export interface CardQuery {
  readonly count: number;
  /** The task takes this many thousandths of each card. For a profile, this is its nominal share. */
  readonly share: number;
  readonly profile: string | undefined;
  /** This points to the availability (i32) that each card has for such a request. */
  readonly availability: number;
  readonly minAvailability: number;
  /** These are model numbers, as `CardColumns.modelOf` gives them. Without a list, any model fits. */
  readonly models: readonly number[] | undefined;
  /** A card must pass every test of one of these alternatives. */
  readonly selector: readonly (readonly CardTest[])[] | undefined;
  /** The cards must all have one value of this label. */
  readonly together: CardLabelColumn | undefined;
  readonly terms: readonly CardTerm[];
  /** If this is set, only the cards that go with this NUMA domain fit. */
  readonly numa: number | undefined;
}

/** Returns the arrays that count the cards for a request that takes a card or an instance whole. A share has none. */
export function openingsOf({ cards, knownNames }: Columns, { share, profile }: CardDemand): Openings | undefined {
  if (profile !== undefined) return cards.indexes.openingsFor(profile);
  if (share < WHOLE_CARD) return undefined;
  return knownNames.hasSharedCards ? cards.indexes.openingsFor(undefined) : cards.idle;
}

function cardTestOf({ cards }: Columns, test: Test): CardTest {
  const column = cards.indexes.label(test.key);
  const hasBounds = test.gt !== undefined || test.lt !== undefined;
  const passesByDefault = !test.in && !hasBounds && test.exists !== false;
  // Only the values that the test names can be exceptions, which spares a pass over all the ids of a fleet.
  const values = [undefined, ...(test.in ?? (hasBounds ? column.numbers.keys() : (test.not ?? [])))];
  const exceptions = values
    .filter((value) => passes(test, value) !== passesByDefault)
    .flatMap((value) => (value === undefined ? 0 : (column.numbers.get(value) ?? [])));
  return { column, passesByDefault, exceptions };
}

function selectorOf(columns: Columns, { terms }: Matcher): CardQuery["selector"] {
  if (terms.some((tests) => tests.length === 0)) return undefined;
  return terms.map((tests) => tests.map((test) => cardTestOf(columns, test)));
}

export function cardQueryOf(columns: Columns, demand: CardDemand): CardQuery {
  const { cards, knownNames } = columns;
  const { count, share, profile } = demand;
  const openings = openingsOf(columns, demand);
  const terms = demand.amounts.map(({ resource, units }) => ({
    resource,
    column: cards.resource(resource),
    units,
    share: 0,
  }));
  // An instance or a time slice has other memory than its nominal share says, so its openings account for that.
  const isBySize = openings === undefined || openings === cards.idle;
  if (isBySize && takesMemoryByShare(demand) && knownNames.cardResources.has("memory")) {
    terms.push({ resource: "memory", column: cards.resource("memory"), units: 0, share });
  }
  return {
    count,
    share,
    profile,
    availability: openings?.availability ?? cards.addresses.cardAvailability,
    minAvailability: minAvailabilityFor(share),
    models: demand.models && knownNames.modelsNamed(demand.models).map((model) => knownNames.models.get(model) ?? 0),
    selector: demand.require && selectorOf(columns, demand.require),
    together: demand.together === undefined ? undefined : cards.indexes.label(demand.together),
    terms,
    numa: undefined,
  };
}

export function packedCardBytes({ terms, models = [], selector = [] }: CardQuery): number {
  const testBytes = selector.flat().reduce((sum, { exceptions }) => sum + CARD_TEST.bytes + 4 * exceptions.length, 0);
  return CARD_TERM.bytes * terms.length + testBytes + 4 * models.length;
}

/** Writes each test with its exceptions after it, and returns the address that follows the last. */
function packSelector({ i32 }: Arena, selector: NonNullable<CardQuery["selector"]>, from: number): number {
  let at = from;
  for (const tests of selector) {
    for (const [index, { column, passesByDefault, exceptions }] of tests.entries()) {
      const record = at >>> 2;
      i32.set(exceptions, (at + CARD_TEST.bytes) >>> 2);
      at += CARD_TEST.bytes + 4 * exceptions.length;
      i32[record + CARD_TEST.i32.column] = column.address;
      i32[record + CARD_TEST.i32.passesByDefault] = Number(passesByDefault);
      i32[record + CARD_TEST.i32.endsAlternative] = Number(index === tests.length - 1);
      i32[record + CARD_TEST.i32.end] = at;
    }
  }
  return at;
}

/** Fills in the card fields of the query at `query`, and writes their lists from the address `lists` on. */
export function packCards({ arena, cards }: Columns, wanted: CardQuery, query: number, lists: number): void {
  const { i32, f64 } = arena;
  const header = query >>> 2;
  i32[header + QUERY.i32.cardsWanted] = wanted.count;
  i32[header + QUERY.i32.minAvailability] = wanted.minAvailability;
  i32[header + QUERY.i32.firstCard] = cards.addresses.firstCard;
  i32[header + QUERY.i32.cardCount] = cards.addresses.cardCount;
  i32[header + QUERY.i32.cardAvailability] = wanted.availability;
  i32[header + QUERY.i32.cardModel] = cards.addresses.cardModel;
  i32[header + QUERY.i32.together] = wanted.together?.address ?? 0;

  let at = lists;
  i32[header + QUERY.i32.cardTerms] = at;
  for (const { units, column, share } of wanted.terms) {
    f64[(at >>> 3) + CARD_TERM.f64.units] = units;
    i32[(at >>> 2) + CARD_TERM.i32.free] = column.free;
    i32[(at >>> 2) + CARD_TERM.i32.size] = column.size;
    f64[(at >>> 3) + CARD_TERM.f64.share] = share;
    at += CARD_TERM.bytes;
  }
  i32[header + QUERY.i32.cardTermsEnd] = at;

  if (wanted.selector) {
    i32[header + QUERY.i32.cardTests] = at;
    at = packSelector(arena, wanted.selector, at);
    i32[header + QUERY.i32.cardTestsEnd] = at;
  }
  if (wanted.models) {
    i32.set(wanted.models, at >>> 2);
    i32[header + QUERY.i32.models] = at;
    i32[header + QUERY.i32.modelsEnd] = at + 4 * wanted.models.length;
  }
}
