import type { Arena } from "./arena.js";
import { IDLE_CARD } from "./card-use.js";

/** These arrays say which cards take one kind of request. The fit test and the screen read them as they read any other. */
export interface Openings {
  /** This points to the availability (i32) of each card. */
  readonly availability: number;
  /** This points to an f32 for each slot, which counts the node's cards whose availability is `IDLE_CARD`. */
  readonly counts: number;
}

/**
 * A card's own availability cannot say whether it has room for a MIG profile, or for one more time slice. So each such
 * kind of request gets an availability of its own, which is `IDLE_CARD` or 0, and the kernel needs to know of neither.
 */
export class OpeningsColumn implements Openings {
  readonly availability: number;
  readonly counts: number;
  private readonly arena: Arena;

  constructor(arena: Arena, slots: number, cards: number) {
    this.arena = arena;
    this.availability = arena.allocate(4 * cards);
    this.counts = arena.allocate(4 * slots);
  }

  /** Closes all of a node's cards. */
  clear(slot: number, first: number, count: number): void {
    const start = (this.availability >>> 2) + first;
    this.arena.i32.fill(0, start, start + count);
    this.arena.f32[(this.counts >>> 2) + slot] = 0;
  }

  set(slot: number, card: number, isOpen: boolean): void {
    const { i32, f32 } = this.arena;
    const position = (this.availability >>> 2) + card;
    f32[(this.counts >>> 2) + slot] += Number(isOpen) - Number(i32[position] === IDLE_CARD);
    i32[position] = isOpen ? IDLE_CARD : 0;
  }
}
