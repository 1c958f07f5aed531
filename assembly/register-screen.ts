// Most requests name two to four resources. This form of `screen` keeps their terms in registers, and gives the same bounds.
import { Policy, Query, Term, TERM_BYTES } from "./layout";
import { finish, LANES, lowestLane } from "./screen";

// @ts-ignore: decorator
@inline
function termAt(query: Query, position: i32): Term {
  return changetype<Term>(query.terms + <usize>position * TERM_BYTES);
}

/** `count` must be a constant, so that the compiler drops the terms beyond it. */
// @ts-ignore: decorator
@inline
function boundBlocks(query: Query, mask: usize, bounds: usize, blocks: i32, count: i32): void {
  const sign = i32x4.splat(query.policy == Policy.Spread ? i32.MIN_VALUE : 0);
  const term0 = termAt(query, 0), term1 = termAt(query, 1), term2 = termAt(query, min(2, count - 1)), term3 = termAt(query, count - 1);
  const free0 = term0.free, inverse0 = term0.inverse, amount0 = f32x4.splat(term0.amount);
  const free1 = term1.free, inverse1 = term1.inverse, amount1 = f32x4.splat(term1.amount);
  const free2 = term2.free, inverse2 = term2.inverse, amount2 = f32x4.splat(term2.amount);
  const free3 = term3.free, inverse3 = term3.inverse, amount3 = f32x4.splat(term3.amount);
  const blockBytes = (<usize>4) << query.blockShift;
  // This is a slot's offset in each column, at four bytes a slot.
  let at: usize = 0;
  for (let block = 0; block < blocks; block++) {
    let lowest = f32x4.splat(Infinity);
    for (const blockEnd = at + blockBytes; at < blockEnd; ) {
      let bits = <usize>load<u32>(mask + (at >>> 5));
      const wordEnd = at + 32 * 4;
      if (bits == 0) at = wordEnd;
      for (; at < wordEnd; at += 16, bits >>>= 4) {
        const rest0 = f32x4.sub(v128.load(free0 + at), amount0);
        const rest1 = f32x4.sub(v128.load(free1 + at), amount1);
        let short = v128.or(v128.load(LANES + ((bits & 15) << 4)), v128.or(rest0, rest1));
        let sum = f32x4.add(f32x4.mul(rest0, v128.load(inverse0 + at)), f32x4.mul(rest1, v128.load(inverse1 + at)));
        if (count > 2) {
          const rest2 = f32x4.sub(v128.load(free2 + at), amount2);
          short = v128.or(short, rest2);
          sum = f32x4.add(sum, f32x4.mul(rest2, v128.load(inverse2 + at)));
        }
        if (count > 3) {
          const rest3 = f32x4.sub(v128.load(free3 + at), amount3);
          short = v128.or(short, rest3);
          sum = f32x4.add(sum, f32x4.mul(rest3, v128.load(inverse3 + at)));
        }
        lowest = f32x4.pmin(lowest, finish(sum, short, sign));
      }
    }
    store<f32>(bounds + ((<usize>block) << 2), lowestLane(lowest));
  }
}

/** Computes the bounds under a packing policy, and returns true. It returns false if the query's terms do not suit it. */
export function tryBoundsInRegisters(query: Query, mask: usize, bounds: usize, blocks: i32): bool {
  const count = <i32>((query.termsEnd - query.terms) / TERM_BYTES);
  if (count < 2 || count > 4) return false;
  for (let position = 0; position < count; position++) {
    const term = termAt(query, position);
    if (term.amount == 0 || term.inverse == 0) return false;
  }
  if (count == 2) boundBlocks(query, mask, bounds, blocks, 2);
  else if (count == 3) boundBlocks(query, mask, bounds, blocks, 3);
  else boundBlocks(query, mask, bounds, blocks, 4);
  return true;
}
