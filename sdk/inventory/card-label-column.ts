import { type Card, cardLabel } from "../model/card.js";
import type { Arena } from "./arena.js";

/** This holds one label for every card of the fleet, as the number of its value. A card without the label has 0. */
export class CardLabelColumn {
  /** This points to an i32 for each card. */
  readonly address: number;
  readonly numbers = new Map<string, number>();
  private readonly arena: Arena;
  private readonly key: string;

  constructor(arena: Arena, capacity: number, key: string) {
    this.arena = arena;
    this.key = key;
    this.address = arena.allocate(4 * capacity);
  }

  valueAt(card: number): number {
    return this.arena.i32[(this.address >>> 2) + card];
  }

  /** Writes the values of one node's cards. Returns true if any is new, which the queries made so far do not know. */
  write(first: number, cards: readonly Card[]): boolean {
    const { numbers } = this;
    const before = numbers.size;
    for (const card of cards) {
      const value = cardLabel(card, this.key);
      if (value !== undefined && !numbers.has(value)) numbers.set(value, numbers.size + 1);
      this.arena.i32[(this.address >>> 2) + first + card.number] = value === undefined ? 0 : (numbers.get(value) ?? 0);
    }
    return numbers.size > before;
  }
}
