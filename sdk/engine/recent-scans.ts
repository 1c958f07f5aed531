// Relations give each replica a mask of its own, but those masks are much alike: one lacks a host more than the last,
// or is a zone of it. Bounds that hold for a set of nodes hold for every subset, so a scan can start from an earlier one's.
import type { Arena } from "../inventory/arena.js";
import { lowestBit, type Mask } from "../inventory/mask.js";
import { allocateBounds, type CachedBounds, NEVER_COMPUTED } from "./bounds.js";
import type { Query } from "./query.js";

/** A scan is a mask in the arena, and the bounds that hold for it. */
export interface Scan extends CachedBounds {
  readonly maskAddress: number;
  lastUsed: number;
}

/** A spread over three zones has seven masks. */
const MAX_SCANS = 8;
/** Two masks are alike if they differ in at most this many words, and a quarter of the words on top of those. */
const FEW_WORDS = 6;
/** A mask may have this many nodes that the earlier one lacked, since each costs a scan of its block. */
const MAX_NEW_NODES = 2;

/** Keeps the latest scans of the query that was scanned last. */
export class RecentScans {
  private readonly arena: Arena;
  private query: Query | undefined;
  private scans: Scan[] = [];
  /** This many of the scans, from the first on, are of the present query. The others only keep their memory. */
  private count = 0;
  private uses = 0;

  constructor(arena: Arena) {
    this.arena = arena;
  }

  /** Returns a scan that holds the mask. Its bounds are true as of its `changeCount`. */
  prepare(query: Query, mask: Mask): Scan {
    if (query !== this.query) this.switchTo(query);
    const scan = this.adaptAlike(query, mask) ?? this.branch(query, mask);
    scan.lastUsed = ++this.uses;
    this.arena.i32.set(mask, scan.maskAddress >>> 2);
    return scan;
  }

  private switchTo(query: Query): void {
    const previous = this.query;
    if (previous && previous.blockShift !== query.blockShift) {
      for (const { address, maskAddress } of this.scans) {
        this.arena.release(address, previous.boundsBytes);
        this.arena.release(maskAddress, previous.columns.capacity >>> 3);
      }
      this.scans = [];
    }
    this.query = query;
    this.count = 0;
  }

  /** Finds a scan of nearly the same mask, and voids the bounds of the blocks that have gained a node. */
  private adaptAlike({ blockShift }: Query, mask: Mask): Scan | undefined {
    const { i32, f32 } = this.arena;
    for (let index = 0; index < this.count; index++) {
      const scan = this.scans[index];
      const gained = gainedOver(mask, i32, scan.maskAddress >>> 2);
      if (!gained) continue;
      for (const slot of gained) f32[(scan.address >>> 2) + (slot >>> blockShift)] = Number.NEGATIVE_INFINITY;
      return scan;
    }
    return undefined;
  }

  /** Starts another scan, with the bounds of one that covers the mask if there is any. */
  private branch(query: Query, mask: Mask): Scan {
    let source: Scan | undefined;
    for (let index = this.count - 1; index >= 0 && !source; index--) {
      if (isCovered(mask, this.arena.i32, this.scans[index].maskAddress >>> 2)) source = this.scans[index];
    }
    const scan = this.vacancy(query, mask);
    scan.changeCount = source?.changeCount ?? NEVER_COMPUTED;
    if (source)
      this.arena.f32.copyWithin(scan.address >>> 2, source.address >>> 2, (source.address + query.boundsBytes) >>> 2);
    return scan;
  }

  private vacancy(query: Query, mask: Mask): Scan {
    if (this.count === MAX_SCANS) return this.scans.reduce((a, b) => (b.lastUsed < a.lastUsed ? b : a));
    this.scans[this.count] ??= {
      address: allocateBounds(query),
      maskAddress: this.arena.allocate(mask.byteLength),
      changeCount: NEVER_COMPUTED,
      lastUsed: 0,
    };
    return this.scans[this.count++];
  }
}

/** Returns the slots that the mask has and the one at `start` lacks, or undefined if the two are not alike. */
function gainedOver(mask: Mask, memory: Int32Array, start: number): number[] | undefined {
  const gained: number[] = [];
  let differing = 0;
  for (let word = 0, words = mask.length; word < words; word++) {
    const old = memory[start + word];
    if (mask[word] === old) continue;
    if (++differing > FEW_WORDS + (word >>> 2)) return undefined;
    for (let bits = mask[word] & ~old; bits !== 0; bits &= bits - 1) {
      if (gained.push(word * 32 + lowestBit(bits)) > MAX_NEW_NODES) return undefined;
    }
  }
  return gained;
}

function isCovered(mask: Mask, memory: Int32Array, start: number): boolean {
  for (let word = 0; word < mask.length; word++) if ((mask[word] & ~memory[start + word]) !== 0) return false;
  return true;
}
