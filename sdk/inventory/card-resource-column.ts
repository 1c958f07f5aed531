import type { Arena } from "./arena.js";

/** This holds one per-card resource, such as memory or encoder sessions, for every card of the fleet. */
export class CardResourceColumn {
  // These are the addresses of two arrays, with an f64 for each card.
  readonly free: number;
  readonly size: number;
  private readonly arena: Arena;

  constructor(arena: Arena, capacity: number) {
    this.arena = arena;
    this.free = arena.allocate(8 * capacity);
    this.size = arena.allocate(8 * capacity);
  }

  /** The result is negative where the card is over-committed. */
  freeAt(card: number): number {
    return this.arena.f64[(this.free >>> 3) + card];
  }

  sizeAt(card: number): number {
    return this.arena.f64[(this.size >>> 3) + card];
  }

  /** Gives the card this size, all of it free. */
  setSize(card: number, size: number): void {
    this.arena.f64[(this.size >>> 3) + card] = size;
    this.arena.f64[(this.free >>> 3) + card] = size;
  }

  /** A negative amount gives units back. */
  take(card: number, units: number): void {
    this.arena.f64[(this.free >>> 3) + card] -= units;
  }
}
