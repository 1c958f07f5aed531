// A node's cost is the worth that it would lose. `assembly/policies/least-stranding.ts` is the twin, step for step.
import { cardFits } from "../../engine/card-fit.js";
import { CARD_LEVELS, KERNEL_POLICY, STRANDING, STRANDING_RESOURCE, SURFACE } from "../../engine/layout.js";
import { type ParameterRecord, parameterRecord } from "../../engine/parameters.js";
import type { Query } from "../../engine/query.js";
import type { Scorer } from "../../engine/scorer.js";
import { takesMemoryByShare } from "../../inventory/card-columns.js";
import type { CardResourceColumn } from "../../inventory/card-resource-column.js";
import type { Column } from "../../inventory/column.js";
import type { Columns } from "../../inventory/columns.js";
import type { Inventory } from "../../inventory/inventory.js";
import { type Demand, unitsOf } from "../../model/demand.js";
import { put } from "../../model/dictionary.js";
import { WHOLE_CARD } from "../../model/quantity.js";
import { memoize } from "../policy.js";
import { kindsByModel } from "../scorer-cache.js";
import { clamp } from "./math.js";
import { cardUnitsOf } from "./sketch.js";
import { SURFACE_LENGTH, type Tables } from "./tables.js";

/** What a demand takes of the resources in the tables, and their columns. */
interface Wish {
  readonly resources: readonly { readonly units: number; readonly column: Column }[];
  readonly share: number;
  readonly cardColumn: CardResourceColumn | undefined;
  /** Of the per-card resource: units, and thousandths of the card's size. */
  readonly cardUnits: number;
  readonly cardShare: number;
}

/** What a request would do to one node. */
class Outcome {
  isCarded = false;
  /** The first of the node's surfaces. */
  surface = 0;
  /** How much is left to fill. */
  before = 0;
  after = 0;
  cardsLost = 0;
  intactLost = 0;
}

export class StrandingScorer implements Scorer {
  readonly key: string;
  readonly kernelPolicy = KERNEL_POLICY["least-stranding"];
  readonly prefersCardless = true;
  private readonly tables: Tables;
  private readonly kindOf: Int32Array;
  private readonly outcome = new Outcome();
  private readonly wishOf = memoize(({ columns, demand }: Query) => this.wish(columns, demand));

  constructor(key: string, tables: Tables, inventory: Inventory) {
    this.key = key;
    this.tables = tables;
    this.kindOf = kindsByModel(inventory, (model) => tables.models.indexOf(model) + 1);
  }

  parameters(columns: Columns, demand: Demand): ParameterRecord[] {
    const { tables } = this;
    const { resources, share, cardColumn, cardUnits, cardShare } = this.wish(columns, demand);
    const values = {
      ...columns.cards.addresses,
      intact: tables.intact,
      cardUnits,
      cardShare,
      cardFree: cardColumn?.free ?? 0,
      cardSize: cardColumn?.size ?? 0,
      kindOf: this.kindOf,
      share,
      fillsCards: Number(tables.fillsCards),
      plainKind: tables.models.length + 1,
      cards: tables.cards,
      surfaces: tables.surfaces,
      cells: tables.cells,
      resourceCount: resources.length,
    };
    return [
      parameterRecord(STRANDING, values),
      ...resources.map(({ units, column }) => parameterRecord(STRANDING_RESOURCE, { units, free: column.exact })),
    ];
  }

  cost(query: Query, slot: number): number {
    const wish = this.wishOf(query);
    const { surface, before, after, cardsLost, intactLost } = this.decide(query, wish, slot);
    const lost = this.worth(wish, slot, surface, before, 0) - this.worth(wish, slot, surface, after, 1);
    return Math.fround(cardsLost + intactLost + lost);
  }

  terms(query: Query, slot: number): Record<string, number> {
    const { resources } = this.wishOf(query);
    const { surface, before, after, cardsLost, intactLost } = this.decide(query, this.wishOf(query), slot);
    const terms: Record<string, number> = query.cards ? { gpu: 0 - cardsLost, intactNode: 0 - intactLost } : {};
    resources.forEach(({ units, column }, index) => {
      const free = column.freeAt(slot);
      const gained = this.lookUp(surface + index, after, free - units) - this.lookUp(surface + index, before, free);
      put(terms, this.tables.resources[index], gained);
    });
    return terms;
  }

  cardCosts(query: Query, slot: number, fitting: readonly number[]): number[] {
    const wish = this.wishOf(query);
    const first = query.columns.cards.firstOf(slot);
    this.measureNode(query, wish, slot);
    const costs: number[] = [];
    let previousFrom = -1;
    let previousTo = -1;
    for (const number of fitting) {
      const from = this.entryOf(query, wish, first + number, 0);
      const to = this.entryOf(query, wish, first + number, 1);
      const isLikePrevious = from === previousFrom && to === previousTo;
      costs.push(isLikePrevious ? costs[costs.length - 1] : this.cardLoss(query, wish, slot, from, to));
      previousFrom = from;
      previousTo = to;
    }
    return costs;
  }

  private wish(columns: Columns, demand: Demand): Wish {
    const { resources, cardResource } = this.tables;
    const wanted = demand.cards.at(0);
    return {
      resources: resources.map((name) => ({ units: unitsOf(demand, name), column: columns.resource(name) })),
      share: wanted?.share ?? 0,
      cardColumn: cardResource === undefined ? undefined : columns.cards.resource(cardResource),
      cardUnits: cardUnitsOf(demand, cardResource),
      cardShare: wanted && cardResource === "memory" && takesMemoryByShare(wanted) ? wanted.share : 0,
    };
  }

  /** Starts the outcome with all that does not depend on which cards are taken. */
  private measureNode(query: Query, wish: Wish, slot: number): void {
    const { columns, cards: wanted } = query;
    const { outcome, tables } = this;
    const first = columns.cards.firstOf(slot);
    const count = columns.cards.countOf(slot);
    const isCarded = tables.fillsCards && count > 0;
    outcome.isCarded = isCarded;
    let idleCards = 0;
    outcome.before = 0;
    for (let card = first; card < first + count; card++) {
      outcome.before += tables.cards[this.entryOf(query, wish, card, 0) + 1];
      if (columns.cards.isIdle(card)) idleCards++;
    }
    outcome.after = outcome.before;
    if (!isCarded && wish.resources.length > 0) {
      const [{ units, column }] = wish.resources;
      outcome.before = column.freeAt(slot);
      outcome.after = outcome.before - units;
    }
    outcome.surface = wish.resources.length * (isCarded ? this.kindAt(query, first) : tables.models.length + 1);
    outcome.intactLost = wanted && idleCards === count ? tables.intact : 0;
    outcome.cardsLost = 0;
  }

  /** Returns how much less is left to fill once a card goes from one entry of `tables.cards` to another. */
  private rowsLost(from: number, to: number): number {
    return this.outcome.isCarded ? this.tables.cards[from + 1] - this.tables.cards[to + 1] : 0;
  }

  /** Returns the cost of taking a card. Where only one is wanted, the effect on the node's resources counts too. */
  private cardLoss(query: Query, wish: Wish, slot: number, from: number, to: number): number {
    const { outcome, tables } = this;
    const own = tables.cards[from] - tables.cards[to];
    if (query.cards?.count !== 1) return own;
    return own - this.worth(wish, slot, outcome.surface, outcome.after - this.rowsLost(from, to), 1);
  }

  /** Adds up the losses on the cards that the allocator will take. The outcome is valid until the next call. */
  private decide(query: Query, wish: Wish, slot: number): Outcome {
    const { columns, cards: wanted } = query;
    const { outcome, tables } = this;
    this.measureNode(query, wish, slot);
    if (!wanted) return outcome;
    const first = columns.cards.firstOf(slot);
    const count = columns.cards.countOf(slot);

    // One card may be any. Several are the first in the order of what each alone would lose, and then of number.
    let lastLoss = Number.NEGATIVE_INFINITY;
    for (let taken = 0, last = -1; taken < wanted.count; taken++) {
      let least = Number.POSITIVE_INFINITY;
      let chosen = -1;
      let cardLost = 0;
      let rowsLost = 0;
      for (let card = first, triedFrom = -1, triedTo = -1; card < first + count; card++) {
        if (!cardFits(columns, wanted, card)) continue;
        const from = this.entryOf(query, wish, card, 0);
        const to = this.entryOf(query, wish, card, 1);
        // A card like the one before would lose the same, and comes later.
        if (wanted.count === 1 && from === triedFrom && to === triedTo) continue;
        triedFrom = from;
        triedTo = to;
        const loss = this.cardLoss(query, wish, slot, from, to);
        if (loss < lastLoss || (loss === lastLoss && card <= last) || loss >= least) continue;
        least = loss;
        chosen = card;
        cardLost = tables.cards[from] - tables.cards[to];
        rowsLost = this.rowsLost(from, to);
      }
      lastLoss = least;
      last = chosen;
      outcome.cardsLost += cardLost;
      outcome.after -= rowsLost;
    }
    return outcome;
  }

  private kindAt({ columns }: Query, card: number): number {
    return this.kindOf[columns.cards.modelOf(card)];
  }

  /** Where in `tables.cards` the card is, with the request on it (1) or without (0). Only an idle card is whole. */
  private entryOf(
    query: Query,
    { share, cardColumn, cardUnits, cardShare }: Wish,
    card: number,
    taken: number,
  ): number {
    const { cards } = query.columns;
    let level = cards.freeShareOf(card) - taken * share;
    const size = cardColumn ? cardColumn.sizeAt(card) : 0;
    if (cardColumn && size > 0) {
      const free = cardColumn.freeAt(card) - taken * cardUnits;
      level = Math.min(level, Math.ceil((WHOLE_CARD * free) / size) - taken * cardShare);
    }
    const most = cards.isIdle(card) && !taken ? WHOLE_CARD : WHOLE_CARD - 1;
    return 2 * (this.kindAt(query, card) * CARD_LEVELS + clamp(level, 0, most));
  }

  /** Of the node's resources, with the request on it (1) or without (0). */
  private worth(wish: Wish, slot: number, surface: number, toFill: number, taken: number): number {
    let sum = 0;
    for (let index = 0; index < wish.resources.length; index++) {
      const { units, column } = wish.resources[index];
      sum += this.lookUp(surface + index, toFill, column.freeAt(slot) - taken * units);
    }
    return sum;
  }

  /** Between cells it interpolates, and beyond the edge it stays level. */
  private lookUp(surface: number, toFill: number, free: number): number {
    const { surfaces, cells } = this.tables;
    const at = surface * SURFACE_LENGTH;
    const width = surfaces[at + SURFACE.f32.width];
    const lastRow = surfaces[at + SURFACE.f32.lastRow];
    const lastColumn = surfaces[at + SURFACE.f32.lastColumn];
    const y = clamp(toFill * surfaces[at + SURFACE.f32.rowScale], 0, lastRow);
    const x = clamp(free * surfaces[at + SURFACE.f32.columnScale], 0, lastColumn);
    const row = Math.min(Math.floor(y), lastRow - 1);
    const column = Math.min(Math.floor(x), lastColumn - 1);
    const cell = surfaces[at + SURFACE.f32.firstCell] + row * width + column;
    const upper = cells[cell] + (x - column) * (cells[cell + 1] - cells[cell]);
    const lower = cells[cell + width] + (x - column) * (cells[cell + width + 1] - cells[cell + width]);
    return upper + (y - row) * (lower - upper);
  }
}
