// Finds the best node for a demand by branch and bound over blocks of slots, and caches the bounds between calls.
// `kernel.ts` states the invariant of the bounds, and the kernel runs the loops.
import type { Columns } from "../inventory/columns.js";
import type { Inventory } from "../inventory/inventory.js";
import { type Mask, subtract } from "../inventory/mask.js";
import { BoundedCache } from "../model/bounded-cache.js";
import type { Demand } from "../model/demand.js";
import { allocateBounds, type CachedBounds, NEVER_COMPUTED } from "./bounds.js";
import type { Kernel } from "./kernel.js";
import { ParameterStore } from "./parameters.js";
import { Query } from "./query.js";
import { RecentScans } from "./recent-scans.js";
import type { Scorer } from "./scorer.js";

/**
 * This is a set of slots for which searches may be cached. Whether a slot is in the set of a given `key` must depend on
 * that slot's own node alone, so that it can change only when the slot is in the change log.
 */
export interface Candidates {
  readonly key: string;
  readonly mask: Mask;
  /** The engine notes here where it last copied the mask. Whoever writes to the mask must clear this. */
  buffer?: MaskBuffer;
}

/** A buffer holds one mask in the arena, where the kernel can read it. */
interface MaskBuffer {
  readonly columns: Columns;
  readonly address: number;
  mask: Mask;
}

class CachedQuery extends Query {
  /** The keys are those of `Candidates`. */
  readonly bounds = new Map<string, CachedBounds>();
}

/** A mask that will not be seen again has this key, and goes into a buffer of its own. */
const ONE_OFF = "";
const MASK_BUFFERS = 64;
/** From this length on, copying masks to the kernel and back is quicker than a pass over them in JS. */
const KERNEL_MASK_WORDS = 256;
const CACHE_BYTES_PER_SLOT = 32;
const MIN_CACHE_BYTES = 4 * 2 ** 20;
/** The JS objects that go with a query, or with its bounds, take about this much. */
const BOOKKEEPING_BYTES = 256;

/** Estimates the time that `Engine.subtract` takes for masks of this length, in words of a pass in JS. */
export function subtractionCost(words: number): number {
  return Math.min(words, KERNEL_MASK_WORDS + words / 8);
}

export class Engine {
  readonly kernel: Kernel;
  private readonly inventory: Inventory;
  private columns: Columns | undefined;
  /** Queries are found by the scorer's key and then by the demand's, which saves joining the two for each lookup. */
  private queries: BoundedCache<string, Map<string, CachedQuery>>;
  private lastQuery: CachedQuery | undefined;
  private parameters: ParameterStore;
  private maskBuffers: MaskBuffer[] = [];
  private nextMaskBuffer = 0;
  private recentScans: RecentScans;
  /** This is the address of room for the mask that is subtracted, or 0. */
  private operand = 0;
  private deferring: Mask | undefined;
  private readonly deferred: Mask[] = [];

  constructor(inventory: Inventory, kernel: Kernel) {
    this.inventory = inventory;
    this.kernel = kernel;
    this.parameters = new ParameterStore(inventory.arena);
    this.queries = this.newQueryCache();
    this.recentScans = new RecentScans(inventory.arena, kernel);
  }

  /** The query is valid until the next call of this method, or until a node is added. */
  query(demand: Demand, scorer: Scorer): Query {
    const { columns } = this.inventory;
    if (columns !== this.columns) this.startOver(columns);
    const { lastQuery } = this;
    if (lastQuery?.demand === demand && lastQuery.scorer === scorer && !this.queries.isFull) return lastQuery;
    this.queries.dropIfFull();
    const byDemand = this.queries.get(scorer.key) ?? this.queries.set(scorer.key, new Map());
    let query = byDemand.get(demand.key);
    if (!query) {
      const parameterBytesBefore = this.parameters.bytes;
      const records = scorer.parameters?.(columns, demand);
      query = new CachedQuery(columns, demand, scorer, records && this.parameters.write(records));
      byDemand.set(demand.key, query);
      // The names in a demand are held twice: in its amounts and in its key.
      const objectBytes = BOOKKEEPING_BYTES + 2 * demand.key.length;
      this.queries.addWeight(query.bytes + objectBytes + this.parameters.bytes - parameterBytesBefore);
    }
    if (scorer.salt !== undefined) query.resalt(scorer, scorer.salt);
    this.lastQuery = query;
    return query;
  }

  /** Returns the best slot among the candidates, or -1. It looks again only at what changed since the last search. */
  best(query: Query, candidates: Candidates): number {
    return this.search(query, this.maskAddress(query.columns, candidates), this.boundsOf(query, candidates));
  }

  /** Returns the best slot in any mask, or -1. It starts from the bounds of a recent scan, if one was like this. */
  scan(query: Query, mask: Mask): number {
    const incoming = this.recentScans.receive(mask);
    if (mask === this.deferring) {
      for (let other = this.deferred.pop(); other; other = this.deferred.pop()) this.subtractAt(incoming, other);
      this.deferring = undefined;
    }
    const scan = this.recentScans.prepare(query);
    return this.search(query, scan.maskAddress, scan);
  }

  /**
   * Puts off what `subtract` takes from this mask until its `scan`, which saves copying it to the kernel and back each
   * time. Until then the mask may only be narrowed, and no task may be bound.
   */
  deferSubtractions(mask: Mask): void {
    this.deferring = mask;
    // An error may have kept the last mask from its scan.
    if (this.deferred.length > 0) this.deferred.length = 0;
  }

  private search(query: Query, mask: number, cached: CachedBounds): number {
    const { changes, capacity } = query.columns;
    const { address: bounds, changeCount } = cached;
    // A salted scorer has other costs for each replica, so its bounds are never reused.
    if (!changes.reachesBackTo(changeCount) || query.scorer.salt !== undefined) {
      this.kernel.computeBounds(query, mask, bounds, capacity >>> query.blockShift);
    } else if (changeCount < changes.count) {
      const from = changes.address + 4 * changes.positionOf(changeCount);
      const to = changes.address + 4 * changes.positionOf(changes.count);
      const wrapsAround = from > to;
      if (wrapsAround) this.kernel.updateBounds(query, mask, bounds, from, changes.address + 4 * changes.length);
      this.kernel.updateBounds(query, mask, bounds, wrapsAround ? changes.address : from, to);
    }
    cached.changeCount = changes.count;
    return this.kernel.pick(query, mask, bounds, query.boundsBytes / 4);
  }

  /** Tells whether `best` could answer without a full scan. */
  hasBounds(query: Query, { key }: Candidates): boolean {
    return query.columns.changes.reachesBackTo((query as CachedQuery).bounds.get(key)?.changeCount ?? NEVER_COMPUTED);
  }

  /** Takes over bounds that other threads computed for the fleet as it is now. The pieces are in the order of slots. */
  adoptBounds(query: Query, candidates: Candidates, pieces: readonly Float32Array[]): void {
    const cached = this.boundsOf(query, candidates);
    let position = cached.address >>> 2;
    for (const piece of pieces) {
      query.arena.f32.set(piece, position);
      position += piece.length;
    }
    cached.changeCount = query.columns.changes.count;
  }

  /** Clears from the mask the slots that do not fit, and returns it. */
  filter(query: Query, mask: Mask): Mask {
    const address = this.maskAddress(query.columns, { key: ONE_OFF, mask });
    this.kernel.filter(query, address, mask.length);
    mask.set(query.arena.i32.subarray(address >>> 2, (address >>> 2) + mask.length));
    return mask;
  }

  /** Clears from the mask the slots of the other. */
  subtract(mask: Mask, other: Mask): void {
    if (mask === this.deferring) this.deferred.push(other);
    else if (mask.length < KERNEL_MASK_WORDS) subtract(mask, other);
    else {
      const { columns, arena } = this.inventory;
      if (columns !== this.columns) this.startOver(columns);
      const address = this.recentScans.receive(mask);
      this.subtractAt(address, other);
      mask.set(arena.i32.subarray(address >>> 2, (address >>> 2) + mask.length));
    }
  }

  private subtractAt(address: number, other: Mask): void {
    const { arena } = this.inventory;
    this.operand ||= arena.allocate(other.byteLength);
    arena.i32.set(other, this.operand >>> 2);
    this.kernel.subtract(arena, address, this.operand, other.length);
  }

  private boundsOf(query: Query, { key }: Candidates): CachedBounds {
    const { bounds } = query as CachedQuery;
    let cached = bounds.get(key);
    if (!cached) {
      cached = { address: allocateBounds(query), changeCount: NEVER_COMPUTED };
      bounds.set(key, cached);
      this.queries.addWeight(query.boundsBytes + BOOKKEEPING_BYTES + key.length);
    }
    return cached;
  }

  /** Returns the address of the candidates' mask in the arena. The mask is copied there unless it is still there. */
  private maskAddress(columns: Columns, candidates: Candidates): number {
    const { key, mask, buffer: last } = candidates;
    if (last?.mask === mask && last.columns === columns) return last.address;
    const index = key === ONE_OFF ? 0 : 1 + (this.nextMaskBuffer++ % MASK_BUFFERS);
    this.maskBuffers[index] ??= { columns, address: columns.arena.allocate(mask.byteLength), mask };
    const buffer = this.maskBuffers[index];
    buffer.mask = mask;
    candidates.buffer = buffer;
    columns.arena.i32.set(mask, buffer.address >>> 2);
    return buffer.address;
  }

  /** New columns have reset the arena, so all that was cached is forgotten without being released. */
  private startOver(columns: Columns): void {
    this.columns = columns;
    this.lastQuery = undefined;
    this.queries = this.newQueryCache();
    this.maskBuffers = [];
    this.operand = 0;
    this.recentScans = new RecentScans(columns.arena, this.kernel);
    this.parameters = new ParameterStore(columns.arena);
  }

  private newQueryCache(): BoundedCache<string, Map<string, CachedQuery>> {
    const { arena, capacity } = this.inventory;
    return new BoundedCache({
      limit: Math.max(MIN_CACHE_BYTES, CACHE_BYTES_PER_SLOT * capacity),
      onDrop: (byDemand) => {
        for (const query of byDemand.values()) {
          arena.release(query.address, query.bytes);
          for (const { address } of query.bounds.values()) arena.release(address, query.boundsBytes);
        }
        // The cache drops all its queries at once, so no query is left that reads the parameters.
        this.parameters.clear();
      },
    });
  }
}
