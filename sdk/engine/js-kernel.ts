// This is the twin of `assembly/index.ts`, for runtimes that lack Wasm SIMD or cannot give it memory.
import type { Arena } from "../inventory/arena.js";
import { MAX_IDLE_SHAPES } from "../inventory/idle-shapes.js";
import { isSubset, lowestBit, subtract } from "../inventory/mask.js";
import { fits } from "./fit.js";
import type { Kernel } from "./kernel.js";
import { KERNEL_POLICY, MAX_STALE_BOUNDS } from "./layout.js";
import type { Query } from "./query.js";

const INFINITY = Number.POSITIVE_INFINITY;
const SPREAD = KERNEL_POLICY.spread;

/** `scanBlock` leaves the slot that it found here. */
let winner = -1;

/** This holds the cost of an idle node by its shape's number. It is NaN until the present call has scored one. */
const idleCosts = new Float32Array(MAX_IDLE_SHAPES);

function costOrInfinity(query: Query, slot: number): number {
  const shape = query.idleShapes && query.arena.i32[(query.idleShapes >>> 2) + slot];
  if (shape === 0 || Number.isNaN(idleCosts[shape])) {
    idleCosts[shape] = fits(query, slot) ? query.scorer.cost(query, slot) : INFINITY;
  }
  return idleCosts[shape];
}

function scanNodeByNode(query: Query, mask: number, start: number, end: number): number {
  const { i32 } = query.arena;
  let best = INFINITY;
  for (let slot = start; slot < end; slot++) {
    if ((i32[(mask >>> 2) + (slot >>> 5)] & (1 << slot)) === 0) continue;
    const cost = costOrInfinity(query, slot);
    if (cost >= best) continue;
    best = cost;
    winner = slot;
  }
  return best;
}

/** `scanPacking` keeps this many terms in local variables. */
const TERMS_IN_REGISTERS = 4;

/**
 * Rounding each step to 32 bits is slow in JS, and a branch on whether a node fits is often mispredicted. So the first
 * terms are summed in 64 bits, and only a node whose rough sum comes near the best is looked at exactly. Where the block
 * has no cost below `ceiling`, the result is only a lower bound.
 */
function scanPacking(query: Query, mask: number, start: number, end: number, ceiling: number): number {
  const { i32, f32 } = query.arena;
  const { scored, scorer } = query;
  const count = scored.length;
  const last = Math.min(count, TERMS_IN_REGISTERS) - 1;
  const term0 = scored[0];
  const term1 = scored[Math.min(1, last)];
  const term2 = scored[Math.min(2, last)];
  const term3 = scored[last];
  const free0 = term0.free >> 2;
  const free1 = term1.free >> 2;
  const free2 = term2.free >> 2;
  const free3 = term3.free >> 2;
  const inverse0 = term0.inverse >> 2;
  const inverse1 = term1.inverse >> 2;
  const inverse2 = term2.inverse >> 2;
  const inverse3 = term3.inverse >> 2;
  const amount0 = +term0.amount;
  const amount1 = +term1.amount;
  const amount2 = +term2.amount;
  const amount3 = +term3.amount;
  const sign = scorer.kernelPolicy === SPREAD ? -1 : 1;
  // On a node that fits, a term lies between 0 and 1, unless it asks for none of what is over-committed.
  const unsigned = sign > 0 && !query.scoresZero;
  // The terms that the rough sum leaves out could lower it by `unseen`, and rounding by `rounding` times its size.
  const unseen = count <= TERMS_IN_REGISTERS || unsigned ? 0 : sign < 0 ? count - TERMS_IN_REGISTERS : INFINITY;
  const rounding = count * count * 2 ** -22;
  let best = INFINITY;
  let limit = ceiling + unseen + rounding * (1 + Math.abs(ceiling));
  let leastPassedOver = INFINITY;
  for (let base = start; base < end; base += 32) {
    for (let bits = i32[(mask >> 2) + (base >> 5)]; bits !== 0; bits &= bits - 1) {
      const slot = (base + 31 - Math.clz32(bits & -bits)) | 0;
      const left0 = (f32[(free0 + slot) | 0] - amount0) * f32[(inverse0 + slot) | 0];
      const left1 = count > 1 ? (f32[(free1 + slot) | 0] - amount1) * f32[(inverse1 + slot) | 0] : 0;
      const left2 = count > 2 ? (f32[(free2 + slot) | 0] - amount2) * f32[(inverse2 + slot) | 0] : 0;
      const left3 = count > 3 ? (f32[(free3 + slot) | 0] - amount3) * f32[(inverse3 + slot) | 0] : 0;
      // Without their signs, the terms of a node that is short do not make it look full.
      const rough = unsigned
        ? Math.abs(left0) + Math.abs(left1) + (Math.abs(left2) + Math.abs(left3))
        : sign * (left0 + left1 + (left2 + left3));
      if (rough > limit) {
        if (rough < leastPassedOver) leastPassedOver = rough;
        continue;
      }
      if (!fits(query, slot)) continue;
      const cost = scorer.cost(query, slot);
      if (cost >= best) continue;
      best = cost;
      limit = Math.min(limit, cost + unseen + rounding * (1 + Math.abs(cost)));
      winner = slot;
    }
  }
  if (best <= ceiling || leastPassedOver === INFINITY) return best;
  return Math.min(best, leastPassedOver - unseen - rounding * (1 + Math.abs(leastPassedOver)));
}

/** Returns the exact lowest cost in a block, or infinity. A result above `ceiling` may be only a lower bound. */
function scanBlock(query: Query, mask: number, block: number, ceiling = INFINITY): number {
  const start = block << query.blockShift;
  const end = start + (1 << query.blockShift);
  const isPacking = query.scorer.kernelPolicy <= SPREAD && query.scored.length > 0;
  return isPacking ? scanPacking(query, mask, start, end, ceiling) : scanNodeByNode(query, mask, start, end);
}

/** Scans every block whose bound is below the best cost so far. */
function pickByFullPass(query: Query, mask: number, first: number, blocks: number): number {
  const { f32 } = query.arena;
  let [best, bestSlot] = [INFINITY, -1];
  for (let block = 0; block < blocks; block++) {
    if (f32[first + block] >= best) continue;
    f32[first + block] = scanBlock(query, mask, block);
    if (f32[first + block] < best) [best, bestSlot] = [f32[first + block], winner];
  }
  return bestSlot;
}

export const jsKernel: Kernel = {
  name: "js",

  computeBounds(query: Query, mask: number, bounds: number, blocks: number): void {
    if (query.idleShapes) idleCosts.fill(Number.NaN);
    const { f32 } = query.arena;
    let best = INFINITY;
    for (let block = 0; block < blocks; block++) {
      const bound = scanBlock(query, mask, block, best);
      f32[(bounds >>> 2) + block] = bound;
      if (bound < best) best = bound;
    }
  },

  updateBounds(query: Query, mask: number, bounds: number, from: number, to: number): void {
    const { i32, f32 } = query.arena;
    const { scorer, blockShift } = query;
    for (let entry = from >>> 2; entry < to >>> 2; entry++) {
      const slot = i32[entry];
      if (slot < 0 || (i32[(mask >>> 2) + (slot >>> 5)] & (1 << slot)) === 0) continue;
      const now = fits(query, slot) ? scorer.cost(query, slot) : INFINITY;
      const bound = (bounds >>> 2) + (slot >>> blockShift);
      if (blockShift === 0 || now < f32[bound]) f32[bound] = now;
    }
  },

  pick(query: Query, mask: number, bounds: number, blocks: number): number {
    if (query.idleShapes) idleCosts.fill(Number.NaN);
    const { f32 } = query.arena;
    const first = bounds >>> 2;
    for (let miss = 0; miss < MAX_STALE_BOUNDS; miss++) {
      let [bound, lowest] = [INFINITY, -1];
      for (let block = 0; block < blocks; block++) {
        if (f32[first + block] >= bound) continue;
        bound = f32[first + block];
        lowest = block;
      }
      if (lowest < 0) return -1;
      const exact = scanBlock(query, mask, lowest);
      if (exact === bound) return winner;
      f32[first + lowest] = exact;
    }
    return pickByFullPass(query, mask, first, blocks);
  },

  filter(query: Query, mask: number, words: number): void {
    const { i32 } = query.arena;
    for (let word = 0; word < words; word++) {
      for (let rest = i32[(mask >>> 2) + word]; rest !== 0; rest &= rest - 1) {
        if (!fits(query, word * 32 + lowestBit(rest))) i32[(mask >>> 2) + word] ^= rest & -rest;
      }
    }
  },

  subtract({ i32 }: Arena, mask: number, other: number, words: number): void {
    subtract(i32.subarray(mask >>> 2, (mask >>> 2) + words), i32.subarray(other >>> 2));
  },

  isSubset({ i32 }: Arena, mask: number, other: number, words: number): boolean {
    return isSubset(i32.subarray(mask >>> 2, (mask >>> 2) + words), i32.subarray(other >>> 2));
  },

  nextDifference({ i32 }: Arena, mask: number, other: number, from: number, words: number): number {
    let word = from;
    while (word < words && i32[(mask >>> 2) + word] === i32[(other >>> 2) + word]) word++;
    return word;
  },
};
