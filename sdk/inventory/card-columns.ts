// The changing state of every card. What a card is, apart from its use, is its `Card` record in the node's shape.
//
// A card's availability says in one integer which requests it can still take: it is the free share in thousandths,
// `IDLE_CARD` or `CLOSED_CARD`. A request fits if the availability is at least `minAvailabilityFor(share)`.
import { cardAmount, nominalSharesOf } from "../model/card.js";
import { own } from "../model/dictionary.js";
import { WHOLE_CARD } from "../model/quantity.js";
import type { Arena } from "./arena.js";
import type { Binding } from "./binding.js";
import { CardIndexes } from "./card-indexes.js";
import type { Openings } from "./card-openings.js";
import { CardResourceColumn } from "./card-resource-column.js";
import { type CardUse, CLOSED_CARD, IDLE_CARD, shareHeld, useOf } from "./card-use.js";
import { Column } from "./column.js";
import type { KnownNames } from "./known-names.js";
import type { NodeTable } from "./node-table.js";

export function minAvailabilityFor(share: number): number {
  return share === WHOLE_CARD ? IDLE_CARD : share;
}

function shareOfAvailability(availability: number): number {
  return Math.max(0, Math.min(WHOLE_CARD, availability));
}

/** The kernel reads these arrays of i32. The names are those of the fields in its records. */
export interface CardAddresses {
  // These two have an entry for each slot. A node's cards lie side by side in the other arrays.
  readonly firstCard: number;
  readonly cardCount: number;
  // These have an entry for each card.
  readonly cardAvailability: number;
  readonly cardModel: number;
  readonly holderCardCount: number;
  /** This holds the number of a card's NUMA domain plus 1, or 0 for a card that goes with any. */
  readonly cardNuma: number;
}

/** A `card` is an index into the arrays over all cards: card number `n` of a node is `firstOf(slot) + n`. */
export class CardColumns {
  readonly addresses: CardAddresses;
  /** This treats the nominal shares of all of a node's cards as one resource. */
  readonly shares: Column;
  /** This points to an f32 for each slot, which the SIMD screen reads. */
  readonly bestAvailability: number;
  readonly idle: Openings;
  readonly indexes: CardIndexes;
  private readonly arena: Arena;
  private readonly nodes: NodeTable;
  private readonly knownNames: KnownNames;
  private readonly resources = new Map<string, CardResourceColumn>();
  private zeros: CardResourceColumn | undefined;
  private readonly capacity: number;
  private readonly sharesTaken: Int32Array;
  private readonly taskCounts: Int32Array;
  /** Only the cards that are not plain have an entry. */
  private readonly uses: (CardUse | undefined)[] = [];
  private length = 0;

  constructor(arena: Arena, nodes: NodeTable, knownNames: KnownNames, slots: number) {
    this.arena = arena;
    this.nodes = nodes;
    this.knownNames = knownNames;
    const cards = nodes.shapes.reduce((sum, shape) => sum + (shape?.cards.length ?? 0), 0);
    this.capacity = cards + (cards >>> 4) + 256;
    arena.expect(32 * slots + 16 * this.capacity);
    this.shares = new Column(arena, slots);
    this.bestAvailability = arena.allocate(4 * slots);
    const idleCounts = arena.allocate(4 * slots);
    this.addresses = {
      firstCard: arena.allocate(4 * slots),
      cardCount: arena.allocate(4 * slots),
      cardAvailability: arena.allocate(4 * this.capacity),
      cardModel: arena.allocate(4 * this.capacity),
      holderCardCount: arena.allocate(4 * this.capacity),
      cardNuma: arena.allocate(4 * this.capacity),
    };
    this.idle = { availability: this.addresses.cardAvailability, counts: idleCounts };
    this.indexes = new CardIndexes(this, { arena, nodes, knownNames, slots, capacity: this.capacity });
    this.sharesTaken = new Int32Array(this.capacity);
    this.taskCounts = new Int32Array(this.capacity);
    for (let slot = 0; slot < nodes.length; slot++) {
      if (!nodes.shapes[slot]) continue;
      this.resetNode(slot);
      for (let binding = nodes.firstBinding(slot); binding; binding = binding.next) this.charge(binding, 1);
    }
  }

  firstOf(slot: number): number {
    return this.arena.i32[(this.addresses.firstCard >>> 2) + slot];
  }

  countOf(slot: number): number {
    return this.arena.i32[(this.addresses.cardCount >>> 2) + slot];
  }

  availabilityOf(card: number): number {
    return this.arena.i32[(this.addresses.cardAvailability >>> 2) + card];
  }

  /** Returns the number that the fleet has given the card's model. A card without a model has 0. */
  modelOf(card: number): number {
    return this.arena.i32[(this.addresses.cardModel >>> 2) + card];
  }

  /** If a task holds a plain card whole, returns how many cards that task has. Returns 0 otherwise. */
  holderCardCountOf(card: number): number {
    return this.arena.i32[(this.addresses.holderCardCount >>> 2) + card];
  }

  /** Tells whether a task in this NUMA domain may use the card. */
  goesWith(card: number, domain: number): boolean {
    const stored = this.arena.i32[(this.addresses.cardNuma >>> 2) + card];
    return stored === 0 || stored === domain + 1;
  }

  freeShareOf(card: number): number {
    return shareOfAvailability(this.availabilityOf(card));
  }

  isIdle(card: number): boolean {
    return this.availabilityOf(card) === IDLE_CARD;
  }

  unusedShareOf(card: number): number {
    return this.useOf(card)?.unusedShare ?? this.freeShareOf(card);
  }

  /** Returns what the card adds to `shares`. */
  nominalFreeOf(card: number): number {
    return this.useOf(card)?.nominalFree ?? this.freeShareOf(card);
  }

  isClosed(card: number): boolean {
    return this.availabilityOf(card) === CLOSED_CARD;
  }

  taskCountOf(card: number): number {
    return this.taskCounts[card];
  }

  /** Returns nothing for a plain card. */
  useOf(card: number): CardUse | undefined {
    return card < this.uses.length ? this.uses[card] : undefined;
  }

  isOvercommitted(card: number): boolean {
    const use = this.useOf(card);
    if (use) return use.isOvercommitted;
    return this.sharesTaken[card] > WHOLE_CARD || (this.isClosed(card) && this.taskCounts[card] > 1);
  }

  /** The signature covers all of a card's state that decides what it takes, now and after further tasks. */
  signatureOf(card: number): string {
    const amounts = [...this.knownNames.cardResources]
      .map((name) => this.resource(name))
      .flatMap((column) => [column.freeAt(card), column.sizeAt(card)]);
    const use = this.useOf(card);
    const numa = this.arena.i32[(this.addresses.cardNuma >>> 2) + card];
    return [this.availabilityOf(card), this.modelOf(card), numa, use?.tasks.length, use?.slices, ...amounts].join();
  }

  /** A column is built on first use. All the names that no card has share one column of zeros. */
  resource(name: string): CardResourceColumn {
    const known = this.resources.get(name);
    if (known) return known;
    if (!this.knownNames.cardResources.has(name)) {
      this.zeros ??= new CardResourceColumn(this.arena, this.capacity);
      return this.zeros;
    }
    const column = new CardResourceColumn(this.arena, this.capacity);
    this.resources.set(name, column);
    for (let slot = 0; slot < this.nodes.length; slot++) {
      if (!this.nodes.shapes[slot]) continue;
      this.resetResource(slot, name, column);
      for (let binding = this.nodes.firstBinding(slot); binding; binding = binding.next) {
        this.chargeResource(binding, 1, name, column);
      }
    }
    return column;
  }

  /** Gives the slot the cards of its shape, all idle. Returns false if the columns must be built anew. */
  resetNode(slot: number): boolean {
    const { cards } = this.nodes.shape(slot);
    const { i32 } = this.arena;
    const { firstCard, cardCount, cardAvailability, cardModel, cardNuma } = this.addresses;
    if (cards.length > this.countOf(slot)) {
      if (this.length + cards.length > this.capacity) return false;
      i32[(firstCard >>> 2) + slot] = this.length;
      this.length += cards.length;
    }
    i32[(cardCount >>> 2) + slot] = cards.length;
    const first = this.firstOf(slot);
    for (const record of cards) {
      const { number, model, numa = -1 } = record;
      i32[(cardNuma >>> 2) + first + number] = numa + 1;
      i32[(cardAvailability >>> 2) + first + number] = IDLE_CARD;
      i32[(cardModel >>> 2) + first + number] = model === undefined ? 0 : (this.knownNames.models.get(model) ?? 0);
      if (!record.isPlain) this.setUse(first + number, useOf(record, []));
      else if (this.useOf(first + number)) this.uses[first + number] = undefined;
    }
    for (const [name, column] of this.resources) this.resetResource(slot, name, column);
    this.shares.setSize(slot, nominalSharesOf(cards));
    this.summarize(slot);
    return this.indexes.resetNode(slot);
  }

  /** Takes what the binding uses of its cards (`sign` is 1), or gives it back (-1). */
  charge(binding: Binding, sign: number): void {
    const { slot, cards } = binding;
    if (cards.length === 0) return;
    const first = this.firstOf(slot);
    for (const number of cards) {
      const card = first + number;
      this.taskCounts[card] += sign;
      const tasks = this.useOf(card)?.tasks;
      if (tasks) {
        const now = sign > 0 ? [...tasks, binding] : tasks.filter((task) => task !== binding);
        this.setUse(card, useOf(this.nodes.shape(slot).cards[number], now));
      } else this.chargePlain(card, binding, sign);
      this.indexes.update(slot, number);
    }
    if (this.resources.size > 0) {
      for (const [name, column] of this.resources) this.chargeResource(binding, sign, name, column);
    }
    this.summarize(slot);
    this.indexes.summarize(slot);
  }

  private chargePlain(card: number, { demand, cards }: Binding, sign: number): void {
    const [{ share }] = demand.cards;
    const { i32 } = this.arena;
    this.sharesTaken[card] += sign * share;
    if (share === WHOLE_CARD) i32[(this.addresses.holderCardCount >>> 2) + card] += sign * cards.length;
    const ifOpen = this.taskCounts[card] > 0 ? Math.max(0, WHOLE_CARD - this.sharesTaken[card]) : IDLE_CARD;
    i32[(this.addresses.cardAvailability >>> 2) + card] = this.holderCardCountOf(card) > 0 ? CLOSED_CARD : ifOpen;
  }

  private setUse(card: number, use: CardUse): void {
    // An array with gaps would turn into a slow dictionary.
    while (this.uses.length < card) this.uses.push(undefined);
    this.uses[card] = use;
    this.arena.i32[(this.addresses.cardAvailability >>> 2) + card] = use.availability;
  }

  private resetResource(slot: number, name: string, column: CardResourceColumn): void {
    const first = this.firstOf(slot);
    this.nodes.shape(slot).cards.forEach(({ sizes }, number) => {
      column.setSize(first + number, own(sizes, name) ?? 0);
    });
  }

  private chargeResource(binding: Binding, sign: number, name: string, column: CardResourceColumn): void {
    for (const number of binding.cards) {
      const card = this.firstOf(binding.slot) + number;
      const share = this.useOf(card) && shareHeld(this.nodes.shape(binding.slot).cards[number], binding);
      column.take(card, sign * cardAmount(binding.demand.cards[0], name, column.sizeAt(card), share));
    }
  }

  private summarize(slot: number): void {
    let freeShares = 0;
    let bestAvailability = CLOSED_CARD;
    let idleCount = 0;
    const first = this.firstOf(slot);
    const isPlain = this.uses.length === 0;
    for (let card = first, end = first + this.countOf(slot); card < end; card++) {
      const availability = this.availabilityOf(card);
      freeShares += isPlain ? shareOfAvailability(availability) : this.nominalFreeOf(card);
      if (availability > bestAvailability) bestAvailability = availability;
      if (availability === IDLE_CARD) idleCount++;
    }
    this.shares.setFree(slot, freeShares);
    this.arena.f32[(this.bestAvailability >>> 2) + slot] = bestAvailability;
    this.arena.f32[(this.idle.counts >>> 2) + slot] = idleCount;
  }
}
