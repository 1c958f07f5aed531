import type { Arena } from "../inventory/arena.js";
import type { EngineName } from "../model/options.js";
import type { Query } from "./query.js";

/**
 * A kernel runs the loops over nodes. There is one in Wasm and one in JS, and they choose the same nodes.
 *
 * Both work in the fleet's arena, and every number that is not a count is an address there. `bounds` holds an f32 for
 * each block of slots. The invariant is that no masked node of a block costs less than the block's bound.
 */
export interface Kernel {
  readonly name: EngineName;
  /** Computes every bound, by a scan of all masked nodes. */
  computeBounds(query: Query, mask: number, bounds: number, blocks: number): void;
  /** Restores the invariant for the slots in the change log between the addresses `from` and `to`. */
  updateBounds(query: Query, mask: number, bounds: number, from: number, to: number): void;
  /** Returns the first of the masked slots that fit at the lowest cost, or -1. It tightens the bounds that it tests. */
  pick(query: Query, mask: number, bounds: number, blocks: number): number;
  /** Clears from the mask the slots that do not fit. */
  filter(query: Query, mask: number, words: number): void;
  /** Clears from the mask the slots of the other. */
  subtract(arena: Arena, mask: number, other: number, words: number): void;
  isSubset(arena: Arena, mask: number, other: number, words: number): boolean;
  /** Returns the first word, at `from` or after it, in which two masks differ, or `words` if there is none. */
  nextDifference(arena: Arena, mask: number, other: number, from: number, words: number): number;
}
