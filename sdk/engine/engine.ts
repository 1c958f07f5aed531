import type { Columns } from "../inventory/columns.js";
import type { Inventory } from "../inventory/inventory.js";
import type { Mask } from "../inventory/mask.js";
import type { Demand } from "../model/demand.js";
import type { Kernel } from "./kernel.js";
import { ParameterStore } from "./parameters.js";
import { Query } from "./query.js";
import type { Scorer } from "./scorer.js";

/**
 * A set of slots that searches may be cached for. Whether a slot is in the set of a given `key` must depend on that
 * slot's own node alone, so that it can change only when the slot is in the change log. The mask is never written to.
 */
export interface Candidates {
  readonly key: string;
  readonly mask: Mask;
  /** The engine's note of where it last put the mask. */
  seat?: Seat;
}

/** A place for one mask in the kernel's memory. */
interface Seat {
  readonly columns: Columns;
  readonly address: number;
  mask: Mask | undefined;
}

/** The bounds of one query over one set of candidates, true up to a count of the change log. */
interface Search {
  readonly bounds: number;
  upTo: number;
}

class CachedQuery extends Query {
  readonly searches = new Map<string, Search>();
}

const SEATS = 64;
const CACHE_BYTES_PER_SLOT = 32;
const MIN_CACHE_BYTES = 4 * 2 ** 20;
/** A rough size of the objects that go with a query or a search. */
const BOOKKEEPING_BYTES = 256;

/** Finds the best node for a demand, re-examining only what changed since it last did. The kernel does the loops. */
export class Engine {
  readonly kernel: Kernel;
  private readonly inventory: Inventory;
  private columns: Columns | undefined;
  private queries = new Map<string, Map<string, CachedQuery>>();
  private parameters: ParameterStore;
  private cachedBytes = 0;
  private seats: Seat[] = [];
  private nextSeat = 0;

  constructor(inventory: Inventory, kernel: Kernel) {
    this.inventory = inventory;
    this.kernel = kernel;
    this.parameters = new ParameterStore(inventory.arena);
  }

  /** Good until the next call of this, or until a node is added. */
  query(demand: Demand, scorer: Scorer): Query {
    const { columns } = this.inventory;
    if (columns !== this.columns) this.startOver(columns);
    else if (
      this.cachedBytes + this.parameters.bytes >
      Math.max(MIN_CACHE_BYTES, CACHE_BYTES_PER_SLOT * columns.capacity)
    )
      this.dropQueries();
    let byDemand = this.queries.get(scorer.key);
    if (!byDemand) {
      byDemand = new Map();
      this.queries.set(scorer.key, byDemand);
    }
    let query = byDemand.get(demand.key);
    if (!query) {
      const fields = scorer.parameters?.(columns, demand);
      query = new CachedQuery(columns, demand, scorer, fields && this.parameters.write(fields));
      byDemand.set(demand.key, query);
      this.cachedBytes += query.bytes + BOOKKEEPING_BYTES;
    }
    if (scorer.salt !== undefined) query.resalt(scorer, scorer.salt);
    return query;
  }

  /** The best slot among the candidates, or -1. */
  best(query: Query, candidates: Candidates): number {
    const { changes, capacity } = query.columns;
    const mask = this.seat(query.columns, candidates);
    const blocks = capacity >>> query.blockShift;
    const search = this.searchOf(query, candidates);
    const { bounds, upTo } = search;
    if (changes.count - upTo >= changes.length || query.scorer.salt !== undefined) {
      this.kernel.survey(query, mask, bounds, blocks);
    } else if (upTo < changes.count) {
      const from = changes.address + 4 * changes.positionOf(upTo);
      const to = changes.address + 4 * changes.positionOf(changes.count);
      if (from > to) this.kernel.replay(query, mask, bounds, from, changes.address + 4 * changes.length);
      this.kernel.replay(query, mask, bounds, from > to ? changes.address : from, to);
    }
    search.upTo = changes.count;
    return this.kernel.pick(query, mask, bounds, query.boundsBytes / 4);
  }

  /** Whether `best` could answer without a full scan. */
  hasSurveyed(query: Query, { key }: Candidates): boolean {
    const { changes } = query.columns;
    return (
      changes.count - ((query as CachedQuery).searches.get(key)?.upTo ?? Number.NEGATIVE_INFINITY) < changes.length
    );
  }

  /** Takes bounds that were worked out elsewhere for the fleet as it is now, stretch by stretch. */
  adoptSurvey(query: Query, candidates: Candidates, stretches: readonly Float32Array[]): void {
    const search = this.searchOf(query, candidates);
    let position = search.bounds >>> 2;
    for (const stretch of stretches) {
      query.arena.f32.set(stretch, position);
      position += stretch.length;
    }
    search.upTo = query.columns.changes.count;
  }

  /** The best slot in a mask that will not be seen again, or -1: a full scan, which caches nothing. */
  scan(query: Query, mask: Mask): number {
    const address = this.seat(query.columns, { key: "", mask });
    const bounds = this.allocateBounds(query);
    this.kernel.survey(query, address, bounds, query.columns.capacity >>> query.blockShift);
    const slot = this.kernel.pick(query, address, bounds, query.boundsBytes / 4);
    query.arena.release(bounds, query.boundsBytes);
    return slot;
  }

  /** Clears from the mask the slots that do not fit, and returns it. */
  filter(query: Query, mask: Mask): Mask {
    const address = this.seat(query.columns, { key: "", mask });
    this.kernel.filter(query, address, mask.length);
    mask.set(query.arena.i32.subarray(address >>> 2, (address >>> 2) + mask.length));
    return mask;
  }

  private searchOf(query: Query, { key }: Candidates): Search {
    const { searches } = query as CachedQuery;
    let search = searches.get(key);
    if (!search) {
      search = { bounds: this.allocateBounds(query), upTo: Number.NEGATIVE_INFINITY };
      searches.set(key, search);
      this.cachedBytes += query.boundsBytes + BOOKKEEPING_BYTES;
    }
    return search;
  }

  private allocateBounds(query: Query): number {
    const bounds = query.arena.allocate(query.boundsBytes);
    const end = (bounds + query.boundsBytes) >>> 2;
    query.arena.f32.fill(Number.POSITIVE_INFINITY, end - 4, end);
    return bounds;
  }

  /** The address of the candidates' mask, which is copied in unless it is still there. The first seat is for one-offs. */
  private seat(columns: Columns, candidates: Candidates): number {
    const { key, mask } = candidates;
    if (candidates.seat?.mask === mask && candidates.seat.columns === columns) return candidates.seat.address;
    const index = key === "" ? 0 : 1 + (this.nextSeat++ % SEATS);
    this.seats[index] ??= { columns, address: columns.arena.allocate(mask.byteLength), mask };
    const seat = this.seats[index];
    seat.mask = mask;
    candidates.seat = seat;
    columns.arena.i32.set(mask, seat.address >>> 2);
    return seat.address;
  }

  private startOver(columns: Columns): void {
    this.columns = columns;
    this.queries = new Map();
    this.cachedBytes = 0;
    this.seats = [];
    this.parameters = new ParameterStore(columns.arena);
  }

  private dropQueries(): void {
    for (const byDemand of this.queries.values()) {
      for (const query of byDemand.values()) {
        query.arena.release(query.address, query.bytes);
        for (const { bounds } of query.searches.values()) query.arena.release(bounds, query.boundsBytes);
      }
    }
    this.parameters.clear();
    this.queries = new Map();
    this.cachedBytes = 0;
  }
}
