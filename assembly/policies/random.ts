// `random` is scored in SIMD lanes, since its costs differ for every replica and so cannot be cached.
import { Query, Random } from "../layout";

// @ts-ignore: decorator
@inline
function hashAt(query: Query, slot: i32): usize {
  return changetype<Random>(query.parameters).idHashes + ((<usize>slot) << 2);
}

/** Returns the costs of four nodes. The hash is `scramble` of `sdk/model/hash.ts`, and its top 24 bits are the draw. */
// @ts-ignore: decorator
@inline
function costsOf(query: Query, hashes: v128): v128 {
  let mixed = v128.xor(hashes, i32x4.splat(query.salt));
  mixed = i32x4.mul(v128.xor(mixed, i32x4.shr_u(mixed, 16)), i32x4.splat(0x7feb352d));
  mixed = i32x4.mul(v128.xor(mixed, i32x4.shr_u(mixed, 15)), i32x4.splat(0x846ca68b));
  const draws = i32x4.shr_u(v128.xor(mixed, i32x4.shr_u(mixed, 16)), 8);
  return f32x4.mul(f32x4.convert_i32x4_s(draws), f32x4.splat(-1 / <f32>(1 << 24)));
}

/** Gives the slots that `screen` passed their costs, and returns the lowest in each lane. */
// @ts-ignore: decorator
@inline
export function drawCosts(query: Query, costs: usize, start: i32, end: i32): v128 {
  let lowest = f32x4.splat(Infinity);
  for (let slot = start, at = costs; slot < end; slot += 4, at += 16) {
    const screened = v128.load(at);
    const drawn = v128.or(costsOf(query, v128.load(hashAt(query, slot))), f32x4.ne(screened, screened));
    v128.store(at, drawn);
    lowest = f32x4.pmin(lowest, drawn);
  }
  return lowest;
}

export function randomCost(query: Query, slot: i32): f32 {
  return f32x4.extract_lane(costsOf(query, v128.load32_splat(hashAt(query, slot))), 0);
}
