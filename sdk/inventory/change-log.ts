import type { Arena } from "./arena.js";

/** This ring buffer lists the slots that changed lately, so that a cached search looks again at only those. */
export class ChangeLog {
  /** This points to an i32 for each entry: a slot, or -1 where a later entry has the same slot. */
  readonly address: number;
  /** The number of entries is a power of two. */
  readonly length: number;
  /** This counts all changes so far, including those that have been overwritten. */
  count = 0;
  private readonly arena: Arena;
  /** This gives the position of each slot's latest entry. */
  private readonly latest: Int32Array;

  constructor(arena: Arena, capacity: number) {
    this.arena = arena;
    // Rescoring more entries than this would cost more than a scan.
    this.length = Math.max(1024, 2 ** (29 - Math.clz32(capacity)));
    this.address = arena.allocate(4 * this.length);
    this.latest = new Int32Array(capacity);
  }

  record(slot: number): void {
    const { i32 } = this.arena;
    const entries = this.address >>> 2;
    if (i32[entries + this.latest[slot]] === slot) i32[entries + this.latest[slot]] = -1;
    const position = this.positionOf(this.count++);
    i32[entries + position] = slot;
    this.latest[slot] = position;
  }

  /** Tells whether the ring still holds every change made since it had this count. */
  reachesBackTo(count: number): boolean {
    return this.count - count < this.length;
  }

  /** Returns the slots that changed since the log had this count, or nothing if the ring does not reach back so far. */
  slotsSince(count: number): number[] | undefined {
    if (!this.reachesBackTo(count)) return undefined;
    const slots: number[] = [];
    for (let entry = count; entry < this.count; entry++) {
      const slot = this.arena.i32[(this.address >>> 2) + this.positionOf(entry)];
      if (slot >= 0) slots.push(slot);
    }
    return slots;
  }

  positionOf(count: number): number {
    return count & (this.length - 1);
  }
}

/** A cursor remembers how far its owner has read a fleet's change log. */
export class ChangeCursor {
  private log: ChangeLog | undefined;
  private count = 0;

  /** Returns the slots that have changed since the last call, or undefined if any may have. */
  advance(log: ChangeLog): number[] | undefined {
    const slots = log === this.log ? log.slotsSince(this.count) : undefined;
    this.log = log;
    this.count = log.count;
    return slots;
  }
}
