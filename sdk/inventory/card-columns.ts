// The changing state of every card. What a card is, apart from its use, is its `Card` record in the node's shape.
//
// A card's availability says in one integer which requests it can still take: it is the free share in thousandths,
// or one of the two constants below. A request fits if the availability is at least `minAvailabilityFor(share)`.
import type { CardDemand } from "../model/demand.js";
import { adjustCount, own } from "../model/dictionary.js";
import { WHOLE_CARD } from "../model/quantity.js";
import type { Arena } from "./arena.js";
import type { Binding } from "./binding.js";
import { CardResourceColumn } from "./card-resource-column.js";
import { Column } from "./column.js";
import type { KnownNames } from "./known-names.js";
import type { NodeTable } from "./node-table.js";

/** No task uses the card. This is more than any share, and only such a card can be taken whole. */
export const IDLE_CARD = WHOLE_CARD + 1;
/** One task holds the card whole. This is less than any share, even 0. */
const EXCLUSIVE_CARD = -1;

export function minAvailabilityFor(share: number): number {
  return share === WHOLE_CARD ? IDLE_CARD : share;
}

/** The result is rounded down, so that shares that fit on a card together fit in its memory too. */
export function fractionOf(size: number, share: number): number {
  return Math.floor((size * share) / WHOLE_CARD);
}

/** A share takes that fraction of the card's memory, unless the request names the memory itself. */
export function takesMemoryByShare({ share, amounts }: CardDemand): boolean {
  return share > 0 && !amounts.some(({ resource }) => resource === "memory");
}

/** Returns how much of a per-card resource the demand takes from a card that has `size` of it. */
export function cardAmount(demand: CardDemand, resource: string, size: number): number {
  if (resource === "memory" && takesMemoryByShare(demand)) return fractionOf(size, demand.share);
  return demand.amounts.find((amount) => amount.resource === resource)?.units ?? 0;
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
  /** This treats the shares of all of a node's cards as one resource. */
  readonly shares: Column;
  // The SIMD screen reads these two summaries, which are the addresses of an f32 for each slot.
  readonly bestAvailability: number;
  readonly idleCounts: number;
  private readonly arena: Arena;
  private readonly nodes: NodeTable;
  private readonly knownNames: KnownNames;
  private readonly resources = new Map<string, CardResourceColumn>();
  private zeros: CardResourceColumn | undefined;
  private readonly capacity: number;
  private readonly sharesTaken: Int32Array;
  /** This counts, by card, the tasks that use it with a share of 0. Few cards have any. */
  private readonly zeroShareUsers = new Map<number, number>();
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
    this.idleCounts = arena.allocate(4 * slots);
    this.addresses = {
      firstCard: arena.allocate(4 * slots),
      cardCount: arena.allocate(4 * slots),
      cardAvailability: arena.allocate(4 * this.capacity),
      cardModel: arena.allocate(4 * this.capacity),
      holderCardCount: arena.allocate(4 * this.capacity),
      cardNuma: arena.allocate(4 * this.capacity),
    };
    this.sharesTaken = new Int32Array(this.capacity);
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

  /** If a task holds the card whole, returns how many cards that task has. Returns 0 otherwise. */
  holderCardCountOf(card: number): number {
    return this.arena.i32[(this.addresses.holderCardCount >>> 2) + card];
  }

  /** Tells whether a task in this NUMA domain may use the card. */
  goesWith(card: number, domain: number): boolean {
    const stored = this.arena.i32[(this.addresses.cardNuma >>> 2) + card];
    return stored === 0 || stored === domain + 1;
  }

  freeShareOf(card: number): number {
    return Math.max(0, Math.min(WHOLE_CARD, this.availabilityOf(card)));
  }

  isIdle(card: number): boolean {
    return this.availabilityOf(card) === IDLE_CARD;
  }

  isExclusive(card: number): boolean {
    return this.availabilityOf(card) === EXCLUSIVE_CARD;
  }

  isOvercommitted(card: number): boolean {
    return this.sharesTaken[card] > WHOLE_CARD || (this.isExclusive(card) && this.zeroShareUsers.has(card));
  }

  /** Two cards have the same signature if no request can tell them apart. It must cover all that `cardFits` reads. */
  signatureOf(card: number): string {
    const amounts = [...this.knownNames.cardResources]
      .map((name) => this.resource(name))
      .flatMap((column) => [column.freeAt(card), column.sizeAt(card)]);
    const numa = this.arena.i32[(this.addresses.cardNuma >>> 2) + card];
    return `${this.availabilityOf(card)} ${this.modelOf(card)} ${numa} ${amounts}`;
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

  /** Gives the slot the cards of its shape, all idle. Returns false if the arrays cannot hold them. */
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
    for (let number = 0; number < cards.length; number++) {
      const { model, numa = -1 } = cards[number];
      i32[(cardNuma >>> 2) + first + number] = numa + 1;
      i32[(cardAvailability >>> 2) + first + number] = IDLE_CARD;
      i32[(cardModel >>> 2) + first + number] = model === undefined ? 0 : (this.knownNames.models.get(model) ?? 0);
    }
    for (const [name, column] of this.resources) this.resetResource(slot, name, column);
    this.shares.setSize(slot, cards.length * WHOLE_CARD);
    this.summarize(slot);
    return true;
  }

  /** Takes what the binding uses of its cards (`sign` is 1), or gives it back (-1). */
  charge(binding: Binding, sign: number): void {
    if (binding.cards.length === 0) return;
    const { share } = binding.demand.cards[0];
    const { i32 } = this.arena;
    const { cardAvailability, holderCardCount } = this.addresses;
    const first = this.firstOf(binding.slot);
    for (const number of binding.cards) {
      const card = first + number;
      this.sharesTaken[card] += sign * share;
      if (share === 0) adjustCount(this.zeroShareUsers, card, sign);
      if (share === WHOLE_CARD) i32[(holderCardCount >>> 2) + card] += sign * binding.cards.length;
      i32[(cardAvailability >>> 2) + card] = this.deriveAvailability(card);
    }
    if (this.resources.size > 0) {
      for (const [name, column] of this.resources) this.chargeResource(binding, sign, name, column);
    }
    this.summarize(binding.slot);
  }

  private deriveAvailability(card: number): number {
    if (this.holderCardCountOf(card) > 0) return EXCLUSIVE_CARD;
    const isUsed = this.sharesTaken[card] > 0 || this.zeroShareUsers.has(card);
    return isUsed ? Math.max(0, WHOLE_CARD - this.sharesTaken[card]) : IDLE_CARD;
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
      column.take(card, sign * cardAmount(binding.demand.cards[0], name, column.sizeAt(card)));
    }
  }

  private summarize(slot: number): void {
    let freeShares = 0;
    let bestAvailability = EXCLUSIVE_CARD;
    let idleCount = 0;
    const first = this.firstOf(slot);
    for (let card = first, end = first + this.countOf(slot); card < end; card++) {
      const availability = this.availabilityOf(card);
      freeShares += this.freeShareOf(card);
      if (availability > bestAvailability) bestAvailability = availability;
      if (availability === IDLE_CARD) idleCount++;
    }
    this.shares.setFree(slot, freeShares);
    this.arena.f32[(this.bestAvailability >>> 2) + slot] = bestAvailability;
    this.arena.f32[(this.idleCounts >>> 2) + slot] = idleCount;
  }
}
