// The hot loop: filter and score in 32-bit lanes, with no branch that depends on a node's amounts.
//
// Rounding to f32 keeps order, so a node that fits always passes. One that passes may still lack a few bytes, or
// a suitable card. What comes out is therefore a lower bound on the cost, which `index.ts` then makes exact.
import { Policy, Query, Term, TERM_BYTES } from "./layout";

/** One step handles this many slots: four vectors of four lanes, which is a cache line of each column. */
export const STEP = 16;

/** For each four bits of a mask, this holds a vector that is 0 where the bit is set and NaN where it is not. */
export const LANES = memory.data(16 * 16, 16);
for (let lane = 0; lane < 64; lane++) store<i32>(LANES + <usize>lane * 4, ((lane >> 2) >> (lane & 3)) & 1 ? 0 : -1);

/** This holds the costs of the slots that `screen` last looked at, with NaN for those that it ruled out. */
export const COSTS = memory.data(256 * 4, 16);

// @ts-ignore: decorator
@inline
export function finish(sum: v128, short: v128, sign: v128): v128 {
  return v128.or(v128.xor(sum, sign), i32x4.shr_s(short, 31));
}

/**
 * Returns the lowest screened cost, or infinity, among the masked slots from `start` up to `end` (multiples of STEP).
 * With `keep`, each slot's cost goes into COSTS. Other policies than the packing ones get only the filter: their
 * COSTS say which slots passed.
 */
// @ts-ignore: decorator
@inline
export function screen(query: Query, mask: usize, start: i32, end: i32, keep: bool): f32 {
  const sign = i32x4.splat(query.policy == Policy.Spread ? i32.MIN_VALUE : 0);
  const terms = query.terms;
  const termsEnd = query.termsEnd;
  let lowest = f32x4.splat(Infinity);
  for (let slot = <usize>start; slot < <usize>end; slot += STEP) {
    const bits = <usize>load<u16>(mask + (slot >>> 3));
    if (!keep && bits == 0) continue;
    // A NaN survives every addition and loses every comparison, so it stands for "ruled out".
    let sum0 = v128.load(LANES + ((bits << 4) & 0xf0));
    let sum1 = v128.load(LANES + (bits & 0xf0));
    let sum2 = v128.load(LANES + ((bits >>> 4) & 0xf0));
    let sum3 = v128.load(LANES + ((bits >>> 8) & 0xf0));
    // The sign bit of a lane is set once any resource falls short there.
    let short0 = i32x4.splat(0);
    let short1 = short0;
    let short2 = short0;
    let short3 = short0;
    const offset = slot << 2;
    for (let at = terms; at < termsEnd; at += TERM_BYTES) {
      const term = changetype<Term>(at);
      const amount = v128.load32_splat(at, offsetof<Term>("amount"));
      const free = term.free + offset;
      const rest0 = f32x4.sub(v128.load(free, 0), amount);
      const rest1 = f32x4.sub(v128.load(free, 16), amount);
      const rest2 = f32x4.sub(v128.load(free, 32), amount);
      const rest3 = f32x4.sub(v128.load(free, 48), amount);
      // Asking for none of a resource fits even where it is over-committed.
      if (load<i32>(at, offsetof<Term>("amount")) != 0) {
        short0 = v128.or(short0, rest0);
        short1 = v128.or(short1, rest1);
        short2 = v128.or(short2, rest2);
        short3 = v128.or(short3, rest3);
      }
      if (term.inverse) {
        const inverse = term.inverse + offset;
        sum0 = f32x4.add(sum0, f32x4.mul(rest0, v128.load(inverse, 0)));
        sum1 = f32x4.add(sum1, f32x4.mul(rest1, v128.load(inverse, 16)));
        sum2 = f32x4.add(sum2, f32x4.mul(rest2, v128.load(inverse, 32)));
        sum3 = f32x4.add(sum3, f32x4.mul(rest3, v128.load(inverse, 48)));
      }
    }
    sum0 = finish(sum0, short0, sign);
    sum1 = finish(sum1, short1, sign);
    sum2 = finish(sum2, short2, sign);
    sum3 = finish(sum3, short3, sign);
    if (keep) {
      const costs = COSTS + ((slot - <usize>start) << 2);
      v128.store(costs, sum0, 0);
      v128.store(costs, sum1, 16);
      v128.store(costs, sum2, 32);
      v128.store(costs, sum3, 48);
    }
    lowest = f32x4.pmin(f32x4.pmin(f32x4.pmin(f32x4.pmin(lowest, sum0), sum1), sum2), sum3);
  }
  return lowestLane(lowest);
}

// @ts-ignore: decorator
@inline
export function lowestLane(lanes: v128): f32 {
  const halves = f32x4.pmin(lanes, v128.shuffle<i32>(lanes, lanes, 2, 3, 0, 1));
  return f32x4.extract_lane(f32x4.pmin(halves, v128.shuffle<i32>(halves, halves, 1, 0, 3, 2)), 0);
}

/** Returns the first position in an f32 array that holds `value`, which must be there. */
// @ts-ignore: decorator
@inline
export function positionOf(array: usize, value: f32): i32 {
  const wanted = f32x4.splat(value);
  let at = array;
  let hits = i32x4.bitmask(f32x4.eq(v128.load(at), wanted));
  while (hits == 0) {
    at += 16;
    hits = i32x4.bitmask(f32x4.eq(v128.load(at), wanted));
  }
  return <i32>((at - array) >>> 2) + ctz(hits);
}
