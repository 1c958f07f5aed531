// Idle nodes of one shape cost the same, so each call of the kernel scores only the first of them that it meets.
import { fits } from "./fit";
import { MAX_IDLE_SHAPES, Query } from "./layout";
import { f32At, i32At } from "./memory";
import { cost } from "./policies";

/** This holds an f32 for each shape number, which is NaN until the cost is known. */
const KNOWN = memory.data(4 * MAX_IDLE_SHAPES, 16);

// @ts-ignore: decorator
@inline
export function forgetIdleCosts(query: Query): void {
  if (query.idleShapes) for (let at: usize = 0; at < <usize>(4 * MAX_IDLE_SHAPES); at += 16) v128.store(KNOWN + at, i32x4.splat(-1));
}

/** The result is infinity where the request does not fit. */
export function costOrInfinity(query: Query, slot: i32): f32 {
  const shape = query.idleShapes ? i32At(query.idleShapes, slot) : 0;
  if (shape != 0 && !isNaN(f32At(KNOWN, shape))) return f32At(KNOWN, shape);
  const found: f32 = fits(query, slot) ? cost(query, slot) : Infinity;
  store<f32>(KNOWN + ((<usize>shape) << 2), found);
  return found;
}
