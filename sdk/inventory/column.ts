import type { Arena } from "./arena.js";

/** This stands for "unlimited" in a SIMD lane. Unlike Infinity, it gives 0 when multiplied by 0. */
export const LARGEST_LANE = 1e38;

/** A column holds one resource for all slots, in three parallel arrays. Each array is given by its address. */
export class Column {
  /** This array (f64) holds exactly what is free, and decides what fits. */
  readonly exact: number;
  /** This array (f32) holds the same amounts rounded, for the SIMD screen and the score. */
  readonly free: number;
  /** This array (f32) holds 1 / size, or 0 where the size is 0. */
  readonly inverse: number;
  private readonly arena: Arena;

  constructor(arena: Arena, capacity: number) {
    this.arena = arena;
    this.exact = arena.allocate(8 * capacity);
    this.free = arena.allocate(4 * capacity);
    this.inverse = arena.allocate(4 * capacity);
  }

  freeAt(slot: number): number {
    return this.arena.f64[(this.exact >>> 3) + slot];
  }

  /** Makes the slot an empty node of this size, which may be Infinity. */
  setSize(slot: number, size: number): void {
    this.arena.f32[(this.inverse >>> 2) + slot] = size > 0 ? 1 / Math.fround(size) : 0;
    this.setFree(slot, size);
  }

  setFree(slot: number, free: number): void {
    this.arena.f64[(this.exact >>> 3) + slot] = free;
    this.arena.f32[(this.free >>> 2) + slot] = Math.min(free, LARGEST_LANE);
  }
}
