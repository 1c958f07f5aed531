// The kernel filters, fits, scores and picks. `sdk/engine/kernel.ts` is its contract, and `js-kernel.ts` its twin.
//
// The slots are cut into blocks, and a search keeps one f32 for each: a bound that no node in the block costs less
// than. `computeBounds` makes the bounds, `updateBounds` keeps them true as nodes change, and `pick` finds the exact
// winner by branch and bound.
import { fits } from "./fit";
import { costOrInfinity, forgetIdleCosts } from "./idle-costs";
import { MAX_STALE_BOUNDS, Policy, Query, Random, Term, TERM_BYTES } from "./layout";
import { f32At, i32At, inMask } from "./memory";
import { cost, isPacking } from "./policies";
import { drawCosts } from "./policies/random";
import { tryBoundsInRegisters } from "./register-screen";
import { COSTS, lowestLane, positionOf, screen, STEP } from "./screen";

export { isSubset, nextDifference, subtract } from "./masks";

/** `scanBlock` leaves the slot that it found here. */
let winner: i32 = -1;

/** Returns the exact lowest cost in a block, or infinity. Ties go to the first slot. */
function scanBlock(query: Query, mask: usize, block: i32): f32 {
  const start = block << query.blockShift;
  const end = start + (1 << query.blockShift);
  const screened = end - start >= STEP;
  if (screened) {
    let lowest = screen(query, mask, start, end, true);
    if (lowest == Infinity) return lowest;
    if (query.policy == Policy.Random) lowest = lowestLane(drawCosts(query, COSTS, start, end));
    if (isPacking(query) || query.policy == Policy.Random) {
      winner = start + positionOf(COSTS, lowest);
      if (fits(query, winner)) return lowest;
    }
  }
  let best: f32 = Infinity;
  for (let slot = start; slot < end; slot++) {
    const passed = screened ? !isNaN(f32At(COSTS, slot - start)) : inMask(mask, slot);
    if (!passed) continue;
    const candidate = costOrInfinity(query, slot);
    if (candidate < best) {
      best = candidate;
      winner = slot;
    }
  }
  return best;
}

// @ts-ignore: decorator
@inline
function setBound(bounds: usize, block: i32, bound: f32): void {
  store<f32>(bounds + ((<usize>block) << 2), bound);
}

export function computeBounds(query: Query, mask: usize, bounds: usize, blocks: i32): void {
  if (isPacking(query) && tryBoundsInRegisters(query, mask, bounds, blocks)) return;
  forgetIdleCosts(query);
  const shift = query.blockShift;
  for (let block = 0; block < blocks; block++) {
    const start = block << shift;
    setBound(bounds, block, isPacking(query) ? screen(query, mask, start, start + (1 << shift), false) : scanBlock(query, mask, block));
  }
}

export function updateBounds(query: Query, mask: usize, bounds: usize, from: usize, to: usize): void {
  const shift = query.blockShift;
  for (let at = from; at < to; at += 4) {
    const slot = load<i32>(at);
    if (slot < 0 || !inMask(mask, slot)) continue;
    const now: f32 = fits(query, slot) ? cost(query, slot) : Infinity;
    // A node that got worse leaves its block's bound too low, which is still a bound.
    if (shift == 0 || now < f32At(bounds, slot >>> shift)) setBound(bounds, slot >>> shift, now);
  }
}

/** `blocks` is a multiple of four. */
function lowestBound(bounds: usize, blocks: i32): f32 {
  let even = f32x4.splat(Infinity);
  let odd = even;
  let at = bounds;
  const end = bounds + ((<usize>blocks) << 2);
  for (; at + 16 < end; at += 32) {
    even = f32x4.pmin(even, v128.load(at));
    odd = f32x4.pmin(odd, v128.load(at, 16));
  }
  if (at < end) even = f32x4.pmin(even, v128.load(at));
  return lowestLane(f32x4.pmin(even, odd));
}

export function pick(query: Query, mask: usize, bounds: usize, blocks: i32): i32 {
  forgetIdleCosts(query);
  for (let miss = 0; miss < MAX_STALE_BOUNDS; miss++) {
    const bound = lowestBound(bounds, blocks);
    if (bound == Infinity) return -1;
    const block = positionOf(bounds, bound);
    const exact = scanBlock(query, mask, block);
    if (exact == bound) return winner;
    setBound(bounds, block, exact);
  }
  let best: f32 = Infinity;
  let bestSlot = -1;
  for (let block = 0; block < blocks; block++) {
    if (f32At(bounds, block) >= best) continue;
    const exact = scanBlock(query, mask, block);
    setBound(bounds, block, exact);
    if (exact < best) {
      best = exact;
      bestSlot = winner;
    }
  }
  return bestSlot;
}

/** Returns a bit for each of 32 slots, which is set if the node has enough of every resource. */
// @ts-ignore: decorator
@inline
function haveEnough(query: Query, firstSlot: i32): i32 {
  let short = 0;
  for (let at = query.terms, end = query.termsEnd; at < end; at += TERM_BYTES) {
    const term = changetype<Term>(at);
    if (term.units <= 0) continue;
    const units = f64x2.splat(term.units);
    const free = term.exact + ((<usize>firstSlot) << 3);
    for (let lane = 0; lane < 32; lane += 4) {
      const low = f64x2.lt(v128.load(free + ((<usize>lane) << 3)), units);
      const high = f64x2.lt(v128.load(free + ((<usize>lane) << 3), 16), units);
      short |= i32x4.bitmask(v128.shuffle<i32>(low, high, 0, 2, 4, 6)) << lane;
    }
  }
  return ~short;
}

export function filter(query: Query, mask: usize, words: i32): void {
  const needsDevices = query.cardsWanted != 0 || query.domainCount != 0;
  for (let word = 0; word < words; word++) {
    let bits = i32At(mask, word);
    if (bits == 0) continue;
    bits &= haveEnough(query, word << 5);
    for (let rest = needsDevices ? bits : 0; rest != 0; rest &= rest - 1) {
      if (!fits(query, (word << 5) + ctz(rest))) bits ^= rest & -rest;
    }
    store<i32>(mask + ((<usize>word) << 2), bits);
  }
}
