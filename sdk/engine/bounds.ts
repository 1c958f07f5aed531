import type { Query } from "./query.js";

/** These are the bounds of one query over one set of candidates. */
export interface CachedBounds {
  readonly address: number;
  /** The bounds were true when the change log had this count. */
  changeCount: number;
}

export const NEVER_COMPUTED = Number.NEGATIVE_INFINITY;

/** Returns the address of room for the bounds of one search. */
export function allocateBounds(query: Query): number {
  const bounds = query.arena.allocate(query.boundsBytes);
  // The last vector may reach past the last block, and the kernel must never choose such a lane.
  const end = (bounds + query.boundsBytes) >>> 2;
  query.arena.f32.fill(Number.POSITIVE_INFINITY, end - 4, end);
  return bounds;
}
