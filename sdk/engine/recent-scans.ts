// Relations give each replica a mask of its own, but those masks are much alike: one lacks a host more than the last,
// or is a zone of it. Bounds that hold for a set of nodes hold for every subset, so a scan can start from an earlier one's.
import type { Arena } from "../inventory/arena.js";
import { countBits, lowestBit, type Mask } from "../inventory/mask.js";
import { allocateBounds, type CachedBounds, NEVER_COMPUTED } from "./bounds.js";
import type { Kernel } from "./kernel.js";
import type { Query } from "./query.js";

/** A scan is a mask in the arena, and the bounds that hold for it. */
export interface Scan extends CachedBounds {
  maskAddress: number;
  lastUsed: number;
}

/** A spread over three zones has seven masks. */
const MAX_SCANS = 8;
/** Two masks are alike if they differ in at most this many words, and a quarter of the words on top of those. */
const FEW_WORDS = 6;
/** A mask may have this many nodes that the earlier one lacked, since each costs a scan of its block. */
const MAX_NEW_NODES = 2;

const NONE: readonly number[] = [];

/** Keeps the latest scans of the query that was scanned last. */
export class RecentScans {
  private readonly arena: Arena;
  private readonly kernel: Kernel;
  /** A new mask is copied here first, to be compared. It then swaps places with the mask of the scan that takes it. */
  private incoming = 0;
  private words = 0;
  private query: Query | undefined;
  private scans: Scan[] = [];
  /** This many of the scans, from the first on, are of the present query. The others only keep their memory. */
  private count = 0;
  private uses = 0;

  constructor(arena: Arena, kernel: Kernel) {
    this.arena = arena;
    this.kernel = kernel;
  }

  /** Copies the next mask into the arena, and returns its address. */
  receive(mask: Mask): number {
    this.incoming ||= this.arena.allocate(mask.byteLength);
    this.arena.i32.set(mask, this.incoming >>> 2);
    this.words = mask.length;
    return this.incoming;
  }

  /** Returns a scan that holds the mask that was received last. Its bounds are true as of its `changeCount`. */
  prepare(query: Query): Scan {
    if (query !== this.query) this.switchTo(query);
    const { incoming } = this;
    const scan = this.adaptAlike(query) ?? this.branch(query);
    scan.lastUsed = ++this.uses;
    this.incoming = scan.maskAddress;
    scan.maskAddress = incoming;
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
  private adaptAlike({ blockShift }: Query): Scan | undefined {
    for (let index = 0; index < this.count; index++) {
      const scan = this.scans[index];
      const gained = this.gainedOver(scan);
      if (!gained) continue;
      for (const slot of gained)
        this.arena.f32[(scan.address >>> 2) + (slot >>> blockShift)] = Number.NEGATIVE_INFINITY;
      return scan;
    }
    return undefined;
  }

  /** Returns the slots that the incoming mask has and the scan's lacks, or undefined if the two are not alike. */
  private gainedOver({ maskAddress }: Scan): readonly number[] | undefined {
    const { arena, kernel, incoming, words } = this;
    let gained = NONE;
    const fresh = incoming >>> 2;
    const old = maskAddress >>> 2;
    for (let word = 0, differing = 0; word < words; word++) {
      // Masks that are not alike mostly differ in every word, and then the kernel is not worth a call.
      if (arena.i32[fresh + word] === arena.i32[old + word])
        word = kernel.nextDifference(arena, incoming, maskAddress, word, words);
      if (word === words) break;
      if (++differing > FEW_WORDS + (word >>> 2)) return undefined;
      const added = arena.i32[fresh + word] & ~arena.i32[old + word];
      if (gained.length + countBits(added) > MAX_NEW_NODES) return undefined;
      for (let bits = added; bits !== 0; bits &= bits - 1) gained = [...gained, word * 32 + lowestBit(bits)];
    }
    return gained;
  }

  /** Starts another scan, with the bounds of one that covers the mask if there is any. */
  private branch(query: Query): Scan {
    let source: Scan | undefined;
    for (let index = this.count - 1; index >= 0 && !source; index--) {
      const scan = this.scans[index];
      if (this.kernel.isSubset(this.arena, this.incoming, scan.maskAddress, this.words)) source = scan;
    }
    const scan = this.vacancy(query);
    scan.changeCount = source?.changeCount ?? NEVER_COMPUTED;
    if (source)
      this.arena.f32.copyWithin(scan.address >>> 2, source.address >>> 2, (source.address + query.boundsBytes) >>> 2);
    return scan;
  }

  private vacancy(query: Query): Scan {
    if (this.count === MAX_SCANS) return this.scans.reduce((a, b) => (b.lastUsed < a.lastUsed ? b : a));
    this.scans[this.count] ??= {
      address: allocateBounds(query),
      maskAddress: this.arena.allocate(4 * this.words),
      changeCount: NEVER_COMPUTED,
      lastUsed: 0,
    };
    return this.scans[this.count++];
  }
}
