// A node's cost is the value that its free capacity would lose. `assembly/policies/least-stranding.ts` is the twin of
// this file: both must do the same arithmetic in the same order, so that they get the same bits.
import { cardFits } from "../../engine/card-fit.js";
import { CARD_LEVELS, KERNEL_POLICY, STRANDING, STRANDING_RESOURCE, SURFACE } from "../../engine/layout.js";
import { type ParameterRecord, parameterRecord } from "../../engine/parameters.js";
import type { Query } from "../../engine/query.js";
import type { Scorer } from "../../engine/scorer.js";
import type { CardResourceColumn } from "../../inventory/card-resource-column.js";
import type { Column } from "../../inventory/column.js";
import type { Columns } from "../../inventory/columns.js";
import type { Inventory } from "../../inventory/inventory.js";
import { takesMemoryByShare } from "../../model/card.js";
import { type Demand, unitsOf } from "../../model/demand.js";
import { put } from "../../model/dictionary.js";
import { WHOLE_CARD } from "../../model/quantity.js";
import { oncePerObject } from "../policy.js";
import { modelClassesOf } from "../scorer-cache.js";
import { clamp } from "./math.js";
import { cardUnitsOf } from "./summary.js";
import { type StrandingTables, SURFACE_LENGTH } from "./tables.js";

/** This is what a demand takes of the resources that the tables score, with the columns that hold them. */
interface ScoredDemand {
  readonly resources: readonly { readonly units: number; readonly column: Column }[];
  readonly share: number;
  readonly cardColumn: CardResourceColumn | undefined;
  /** The demand takes this much of the per-card resource: in units, and in thousandths of the card's size. */
  readonly cardUnits: number;
  readonly cardShare: number;
}

/** This is what placing a request would do to one node. One object is reused, so that scoring allocates nothing. */
class PlacementEffect {
  /** This is true if the node is scored by its cards, and false if by the cardless surfaces. */
  usesCardSurfaces = false;
  /** The node's surfaces, one for each resource, start at this index. */
  surface = 0;
  /** This much is left to fill, in cards or in units of the first resource. It selects a row of the surfaces. */
  toFillBefore = 0;
  toFillAfter = 0;
  /** The node loses this much value on its cards, and this much by no longer having all of them idle. */
  cardsLost = 0;
  intactLost = 0;
}

/** The amounts of a request are multiplied by one of these, to look at a node before or after the placement. */
type Phase = typeof BEFORE | typeof AFTER;
const BEFORE = 0;
const AFTER = 1;

export class StrandingScorer implements Scorer {
  readonly key: string;
  readonly kernelPolicy = KERNEL_POLICY["least-stranding"];
  readonly prefersCardless = true;
  private readonly tables: StrandingTables;
  private readonly modelClassOf: Int32Array;
  private readonly effect = new PlacementEffect();
  private readonly scoredDemandOf = oncePerObject(({ columns, demand }: Query) => this.scoredDemand(columns, demand));

  constructor(key: string, tables: StrandingTables, inventory: Inventory) {
    this.key = key;
    this.tables = tables;
    this.modelClassOf = modelClassesOf(inventory, (model) => tables.models.indexOf(model) + 1);
  }

  parameters(columns: Columns, demand: Demand): ParameterRecord[] {
    const { tables } = this;
    const { resources, share, cardColumn, cardUnits, cardShare } = this.scoredDemand(columns, demand);
    const values = {
      ...columns.cards.addresses,
      intact: tables.intact,
      cardUnits,
      cardShare,
      cardFree: cardColumn?.free ?? 0,
      cardSize: cardColumn?.size ?? 0,
      modelClassOf: this.modelClassOf,
      share,
      fillsCards: Number(tables.fillsCards),
      cardlessClass: tables.models.length + 1,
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
    const scored = this.scoredDemandOf(query);
    const { surface, toFillBefore, toFillAfter, cardsLost, intactLost } = this.effectOf(query, scored, slot);
    const lost =
      this.resourceValue(scored, slot, surface, toFillBefore, BEFORE) -
      this.resourceValue(scored, slot, surface, toFillAfter, AFTER);
    return Math.fround(cardsLost + intactLost + lost);
  }

  terms(query: Query, slot: number): Record<string, number> {
    const scored = this.scoredDemandOf(query);
    const { surface, toFillBefore, toFillAfter, cardsLost, intactLost } = this.effectOf(query, scored, slot);
    const terms: Record<string, number> = query.cards ? { gpu: 0 - cardsLost, intactNode: 0 - intactLost } : {};
    scored.resources.forEach(({ units, column }, index) => {
      const free = column.freeAt(slot);
      const gained =
        this.lookUp(surface + index, toFillAfter, free - units) - this.lookUp(surface + index, toFillBefore, free);
      put(terms, this.tables.resources[index], gained);
    });
    return terms;
  }

  cardCosts(query: Query, slot: number, fitting: readonly number[]): number[] {
    const scored = this.scoredDemandOf(query);
    const first = query.columns.cards.firstOf(slot);
    this.measureNode(query, scored, slot);
    const costs: number[] = [];
    let previousFrom = -1;
    let previousTo = -1;
    for (const number of fitting) {
      const from = this.entryOf(query, scored, first + number, BEFORE);
      const to = this.entryOf(query, scored, first + number, AFTER);
      const isLikePrevious = from === previousFrom && to === previousTo;
      costs.push(isLikePrevious ? costs[costs.length - 1] : this.cardLoss(query, scored, slot, from, to));
      previousFrom = from;
      previousTo = to;
    }
    return costs;
  }

  private scoredDemand(columns: Columns, demand: Demand): ScoredDemand {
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

  /** Fills in the part of the effect that does not depend on which cards are taken. */
  private measureNode(query: Query, scored: ScoredDemand, slot: number): void {
    const { columns, cards: wanted } = query;
    const { effect, tables } = this;
    const first = columns.cards.firstOf(slot);
    const count = columns.cards.countOf(slot);
    const usesCardSurfaces = tables.fillsCards && count > 0;
    effect.usesCardSurfaces = usesCardSurfaces;
    let idleCards = 0;
    effect.toFillBefore = 0;
    for (let card = first; card < first + count; card++) {
      effect.toFillBefore += tables.cards[this.entryOf(query, scored, card, BEFORE) + 1];
      if (columns.cards.isIdle(card)) idleCards++;
    }
    effect.toFillAfter = effect.toFillBefore;
    if (!usesCardSurfaces && scored.resources.length > 0) {
      const [{ units, column }] = scored.resources;
      effect.toFillBefore = column.freeAt(slot);
      effect.toFillAfter = effect.toFillBefore - units;
    }
    effect.surface =
      scored.resources.length * (usesCardSurfaces ? this.modelClassAt(query, first) : tables.models.length + 1);
    effect.intactLost = wanted && idleCards === count ? tables.intact : 0;
    effect.cardsLost = 0;
  }

  /** Returns how much less is left to fill once a card goes from one entry of `tables.cards` to another. */
  private rowsLost(from: number, to: number): number {
    return this.effect.usesCardSurfaces ? this.tables.cards[from + 1] - this.tables.cards[to + 1] : 0;
  }

  /** Returns the cost of taking a card. Where only one is wanted, the effect on the node's resources counts too. */
  private cardLoss(query: Query, scored: ScoredDemand, slot: number, from: number, to: number): number {
    const { effect, tables } = this;
    const own = tables.cards[from] - tables.cards[to];
    if (query.cards?.count !== 1) return own;
    return own - this.resourceValue(scored, slot, effect.surface, effect.toFillAfter - this.rowsLost(from, to), AFTER);
  }

  /** Adds up the losses on the cards that the allocator will take. The result is valid until the next call. */
  private effectOf(query: Query, scored: ScoredDemand, slot: number): PlacementEffect {
    const { columns, cards: wanted } = query;
    const { effect, tables } = this;
    this.measureNode(query, scored, slot);
    if (!wanted) return effect;
    const first = columns.cards.firstOf(slot);
    const count = columns.cards.countOf(slot);

    // Selection without sorting: each round takes the next card in the order of rising loss, and then of number.
    let lastLoss = Number.NEGATIVE_INFINITY;
    for (let taken = 0, last = -1; taken < wanted.count; taken++) {
      let minLoss = Number.POSITIVE_INFINITY;
      let chosen = -1;
      let cardLost = 0;
      let rowsLost = 0;
      for (let card = first, triedFrom = -1, triedTo = -1; card < first + count; card++) {
        if (!cardFits(columns, wanted, card)) continue;
        const from = this.entryOf(query, scored, card, BEFORE);
        const to = this.entryOf(query, scored, card, AFTER);
        // A card in the same state as the one before has the same loss, and loses the tie.
        if (wanted.count === 1 && from === triedFrom && to === triedTo) continue;
        triedFrom = from;
        triedTo = to;
        const loss = this.cardLoss(query, scored, slot, from, to);
        const isTaken = loss < lastLoss || (loss === lastLoss && card <= last);
        if (isTaken || loss >= minLoss) continue;
        minLoss = loss;
        chosen = card;
        cardLost = tables.cards[from] - tables.cards[to];
        rowsLost = this.rowsLost(from, to);
      }
      lastLoss = minLoss;
      last = chosen;
      effect.cardsLost += cardLost;
      effect.toFillAfter -= rowsLost;
    }
    return effect;
  }

  private modelClassAt({ columns }: Query, card: number): number {
    return this.modelClassOf[columns.cards.modelOf(card)];
  }

  /**
   * Returns the card's position in `tables.cards`. Its level is its free share or, if that is less, the free fraction of
   * the per-card resource. Only an idle card has the top level.
   */
  private entryOf(
    query: Query,
    { share, cardColumn, cardUnits, cardShare }: ScoredDemand,
    card: number,
    phase: Phase,
  ): number {
    const { cards } = query.columns;
    let level = cards.freeShareOf(card) - phase * share;
    const size = cardColumn ? cardColumn.sizeAt(card) : 0;
    if (cardColumn && size > 0) {
      const free = cardColumn.freeAt(card) - phase * cardUnits;
      level = Math.min(level, Math.ceil((WHOLE_CARD * free) / size) - phase * cardShare);
    }
    const maxLevel = cards.isIdle(card) && phase === BEFORE ? WHOLE_CARD : WHOLE_CARD - 1;
    return 2 * (this.modelClassAt(query, card) * CARD_LEVELS + clamp(level, 0, maxLevel));
  }

  /** Returns the value of the node's free resources. */
  private resourceValue(scored: ScoredDemand, slot: number, surface: number, toFill: number, phase: Phase): number {
    let sum = 0;
    for (let index = 0; index < scored.resources.length; index++) {
      const { units, column } = scored.resources[index];
      sum += this.lookUp(surface + index, toFill, column.freeAt(slot) - phase * units);
    }
    return sum;
  }

  /** Reads a surface by bilinear interpolation. Beyond its edge, the value is that of the edge. */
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
