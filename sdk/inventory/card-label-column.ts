import { type Card, cardLabel } from "../model/card.js";
import type { Arena } from "./arena.js";
import type { CardColumns } from "./card-columns.js";

/** This holds one label for every card of the fleet, as the number of its value. A card without the label has 0. */
export class CardLabelColumn {
  /** This points to an i32 for each card. */
  readonly address: number;
  readonly numbers = new Map<string, number>();
  private readonly arena: Arena;
  private readonly key: string;
  /** This scratch array has a count for each value number, and is all zeros between calls. */
  private readonly counts: number[] = [0];

  constructor(arena: Arena, capacity: number, key: string) {
    this.arena = arena;
    this.key = key;
    this.address = arena.allocate(4 * capacity);
  }

  valueAt(card: number): number {
    return this.arena.i32[(this.address >>> 2) + card];
  }

  /** Returns how many of the node's idle cards have its commonest value among those. */
  largestIdleGroup(cards: CardColumns, slot: number): number {
    const first = cards.firstOf(slot);
    const end = first + cards.countOf(slot);
    let largest = 0;
    for (let card = first; card < end; card++) {
      const value = this.valueAt(card);
      if (value !== 0 && cards.isIdle(card)) largest = Math.max(largest, ++this.counts[value]);
    }
    for (let card = first; card < end; card++) this.counts[this.valueAt(card)] = 0;
    return largest;
  }

  /** Writes the values of one node's cards. Returns true if any is new, which the queries made so far do not know. */
  write(first: number, cards: readonly Card[]): boolean {
    const { numbers } = this;
    const before = numbers.size;
    for (const card of cards) {
      const value = cardLabel(card, this.key);
      if (value !== undefined && !numbers.has(value)) {
        numbers.set(value, numbers.size + 1);
        this.counts.push(0);
      }
      this.arena.i32[(this.address >>> 2) + first + card.number] = value === undefined ? 0 : (numbers.get(value) ?? 0);
    }
    return numbers.size > before;
  }
}
