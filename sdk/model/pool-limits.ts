// A pool's limits cap what its nodes have in sum.
import { own } from "./dictionary.js";
import { scaleOf } from "./quantity.js";
import type { Shape } from "./shape.js";

/** Beside resources, `limits` may name these two counts. */
export const LIMIT_ON_NODES = "nodes";
export const LIMIT_ON_CARDS = "gpu";

/** Returns how much of a limit one node takes, in exact units. */
export function countedAgainst(limit: string, { capacity, cards }: Shape): number {
  if (limit === LIMIT_ON_NODES) return scaleOf(limit);
  return limit === LIMIT_ON_CARDS ? cards.length * scaleOf(limit) : (own(capacity, limit) ?? 0);
}
