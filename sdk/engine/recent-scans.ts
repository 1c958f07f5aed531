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

/** A shelf holds the latest scans of one query. */
interface Shelf {
  query: Query;
  scans: Scan[];
  /** This many of the scans, from the first on, are in use. The others only keep their memory. */
  count: number;
}

/** Queries take turns where a node is emptied, or where a batch is not sorted by size. */
const MAX_SHELVES = 64;
/** A spread over three zones has seven masks. */
const MAX_SCANS = 8;
/** Two masks are alike if they differ in at most this many words, and a quarter of the words on top of those. */
const FEW_WORDS = 6;
/** The later mask may also have this many nodes that the earlier one lacked, and one more for every four words. */
const FEW_NODES = 8;
/** Scoring one node again costs about as much as scanning this many. */
const RESCORING_COST = 16;

/** Keeps the latest scans of the queries that were scanned last. */
export class RecentScans {
  private readonly arena: Arena;
  private readonly kernel: Kernel;
  /** A new mask is copied here first, to be compared. It then swaps places with the mask of the scan that takes it. */
  private incoming = 0;
  private words = 0;
  /** This is the address of room for the slots that a mask has gained. */
  private gained = 0;
  private readonly shelves: Shelf[] = [];
  private readonly shelvesByQuery = new Map<Query, Shelf>();
  private nextShelf = 0;
  private current: Shelf | undefined;
  private uses = 0;

  constructor(arena: Arena, kernel: Kernel) {
    this.arena = arena;
    this.kernel = kernel;
  }

  /** Copies the next mask into the arena, and returns its address. */
  receive(mask: Mask): number {
    this.incoming ||= this.arena.allocate(mask.byteLength);
    this.gained ||= this.arena.allocate(4 * FEW_NODES + mask.length);
    this.arena.i32.set(mask, this.incoming >>> 2);
    this.words = mask.length;
    return this.incoming;
  }

  /** Returns a scan that holds the mask that was received last. Its bounds are true as of its `changeCount`. */
  prepare(query: Query): Scan {
    const shelf = this.current?.query === query ? this.current : this.switchTo(query);
    const { incoming } = this;
    const scan = this.adaptAlike(shelf) ?? this.branch(shelf);
    scan.lastUsed = ++this.uses;
    this.incoming = scan.maskAddress;
    scan.maskAddress = incoming;
    return scan;
  }

  /** Returns the query's shelf, without the scans that would take longer to bring up to date than to make again. */
  private switchTo(query: Query): Shelf {
    const shelf = this.shelvesByQuery.get(query) ?? this.clearShelfFor(query);
    const { scans } = shelf;
    const { changes, capacity } = query.columns;
    for (let index = shelf.count - 1; index >= 0; index--) {
      const scan = scans[index];
      if ((changes.count - scan.changeCount) * RESCORING_COST <= capacity) continue;
      scans[index] = scans[--shelf.count];
      scans[shelf.count] = scan;
    }
    this.current = shelf;
    return shelf;
  }

  /** Hands the oldest shelf over to a query. */
  private clearShelfFor(query: Query): Shelf {
    const position = this.nextShelf++ % MAX_SHELVES;
    this.shelves[position] ??= { query, scans: [], count: 0 };
    const shelf = this.shelves[position];
    const previous = shelf.query;
    if (previous.blockShift !== query.blockShift) {
      for (const { address, maskAddress } of shelf.scans) {
        this.arena.release(address, previous.boundsBytes);
        this.arena.release(maskAddress, previous.columns.capacity >>> 3);
      }
      shelf.scans = [];
    }
    this.shelvesByQuery.delete(previous);
    this.shelvesByQuery.set(query, shelf);
    shelf.query = query;
    shelf.count = 0;
    return shelf;
  }

  /** Finds a scan of nearly the same mask, and makes its bounds hold for the nodes that it lacked. */
  private adaptAlike({ query, scans, count }: Shelf): Scan | undefined {
    for (let index = 0; index < count; index++) {
      const scan = scans[index];
      const gained = this.listGained(scan);
      if (gained < 0) continue;
      if (gained > 0)
        this.kernel.updateBounds(query, this.incoming, scan.address, this.gained, this.gained + 4 * gained);
      return scan;
    }
    return undefined;
  }

  /** Lists the slots that the incoming mask has and the scan's lacks. Returns their number, or -1 if the two are not alike. */
  private listGained({ maskAddress }: Scan): number {
    const { arena, kernel, incoming, words } = this;
    let gained = 0;
    const fresh = incoming >>> 2;
    const old = maskAddress >>> 2;
    for (let word = 0, differing = 0; word < words; word++) {
      // Masks that are not alike mostly differ in every word, and then the kernel is not worth a call.
      if (arena.i32[fresh + word] === arena.i32[old + word])
        word = kernel.nextDifference(arena, incoming, maskAddress, word, words);
      if (word === words) break;
      if (++differing > FEW_WORDS + (word >>> 2)) return -1;
      const added = arena.i32[fresh + word] & ~arena.i32[old + word];
      if (gained + countBits(added) > FEW_NODES + (word >>> 2)) return -1;
      for (let bits = added; bits !== 0; bits &= bits - 1)
        arena.i32[(this.gained >>> 2) + gained++] = word * 32 + lowestBit(bits);
    }
    return gained;
  }

  /** Starts another scan, with the bounds of one that covers the mask if there is any. */
  private branch(shelf: Shelf): Scan {
    const { query, scans, count } = shelf;
    let source: Scan | undefined;
    for (let index = count - 1; index >= 0 && !source; index--) {
      const scan = scans[index];
      if (this.kernel.isSubset(this.arena, this.incoming, scan.maskAddress, this.words)) source = scan;
    }
    const scan = this.vacancy(shelf);
    scan.changeCount = source?.changeCount ?? NEVER_COMPUTED;
    if (source)
      this.arena.f32.copyWithin(scan.address >>> 2, source.address >>> 2, (source.address + query.boundsBytes) >>> 2);
    return scan;
  }

  private vacancy(shelf: Shelf): Scan {
    const { query, scans, count } = shelf;
    if (count === MAX_SCANS) return scans.reduce((a, b) => (b.lastUsed < a.lastUsed ? b : a));
    scans[count] ??= {
      address: allocateBounds(query),
      maskAddress: this.arena.allocate(4 * this.words),
      changeCount: NEVER_COMPUTED,
      lastUsed: 0,
    };
    return scans[shelf.count++];
  }
}
