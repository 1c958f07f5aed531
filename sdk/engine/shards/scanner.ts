import { Arena } from "../../inventory/arena.js";
import { packScreen, screenBytes } from "../query.js";
import { isWasmRefusal, WasmInstance } from "../wasm-instance.js";
import type { ShardRequest } from "./protocol.js";

/** All queries pass over one chunk of slots before any goes on to the next, so that the chunk stays in the CPU's cache. */
const CHUNK_SLOTS = 4096;

/** Runs on a shard's thread. It keeps a copy of the shard's 32-bit columns, which the Wasm kernel screens. */
export class ShardScanner {
  private readonly arena = new Arena();
  /** This maps a column's address on the fleet's thread to that of its copy. */
  private readonly columns = new Map<number, number>();
  private instance: WasmInstance | undefined;
  private slots = 0;

  /**
   * Returns the bounds of the shard's blocks: those of the first query, then those of the second, and so on. Returns
   * nothing if this thread cannot get the Wasm memory that it needs, and must then not be used again.
   */
  computeBounds(request: ShardRequest): Float32Array | undefined {
    try {
      return this.scan(request);
    } catch (error) {
      if (isWasmRefusal(error)) return undefined;
      throw error;
    }
  }

  private scan(request: ShardRequest): Float32Array {
    const { arena, columns } = this;
    if (!this.instance) {
      const instance = new WasmInstance();
      arena.moveTo(instance);
      this.instance = instance;
    }
    this.update(request);
    const { masks, queries, blockShift } = request;
    const blocks = this.slots >>> blockShift;
    const sizes = [
      (masks.length * this.slots) / 8,
      4 * queries.length * blocks,
      screenBytes(Math.max(...queries.map(({ terms }) => terms.length))),
    ];
    const [firstMask, bounds, query] = sizes.map((bytes) => arena.allocate(bytes));
    masks.forEach((mask, index) => {
      arena.i32.set(mask, (firstMask >>> 2) + index * mask.length);
    });
    for (let start = 0; start < this.slots; start += CHUNK_SLOTS) {
      const localAddress = (column: number): number => column && (columns.get(column) as number) + 4 * start;
      for (const [index, { kernelPolicy, terms, mask }] of queries.entries()) {
        const local = terms.map(({ amount, free, inverse }) => ({
          units: 0,
          exact: 0,
          amount,
          free: localAddress(free),
          inverse: localAddress(inverse),
        }));
        packScreen(arena, query, kernelPolicy, 0, blockShift, local);
        const firstBound = bounds + 4 * (index * blocks + (start >>> blockShift));
        this.instance.exports.computeBounds(
          query,
          firstMask + (mask * this.slots + start) / 8,
          firstBound,
          Math.min(CHUNK_SLOTS, this.slots - start) >>> blockShift,
        );
      }
    }
    const result = arena.f32.slice(bounds >>> 2, (bounds >>> 2) + queries.length * blocks);
    arena.reset(firstMask);
    return result;
  }

  private update({ reset, newColumns, changedSlots, changedValues }: ShardRequest): void {
    const { arena, columns } = this;
    if (reset !== undefined) {
      this.slots = reset;
      columns.clear();
      arena.reset();
    }
    for (const [column, values] of changedValues) {
      const first = (columns.get(column) as number) >>> 2;
      for (let index = 0; index < values.length; index++) arena.f32[first + changedSlots[index]] = values[index];
    }
    for (const [column, values] of newColumns) {
      const address = arena.allocate(values.byteLength);
      columns.set(column, address);
      arena.f32.set(values, address >>> 2);
    }
  }
}
