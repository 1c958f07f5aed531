import { checkLimit, LIMITS } from "../model/limits.js";

/** A linear memory is either a Wasm instance's or an ordinary buffer. */
export interface Memory {
  readonly buffer: ArrayBuffer;
  /** Makes the buffer at least this long, keeping its content. It throws if it cannot. */
  reserve(bytes: number): void;
}

export class PlainMemory implements Memory {
  buffer = new ArrayBuffer(0);

  reserve(bytes: number): void {
    if (bytes <= this.buffer.byteLength) return;
    const length = Math.max(bytes, Math.min(this.buffer.byteLength * 1.25, LIMITS.columnBytes));
    const grown = new Uint8Array(alignUp(length, ALIGNMENT));
    grown.set(new Uint8Array(this.buffer));
    this.buffer = grown.buffer;
  }
}

/** Every allocation starts on a cache line. */
const ALIGNMENT = 64;
/** Below this address lie the kernel's own constants; it also keeps 0 free to mean "none". */
const FIRST_ADDRESS = 4096;

export function alignUp(value: number, multiple: number): number {
  return Math.ceil(value / multiple) * multiple;
}

/**
 * Hands out parts of one linear memory. Addresses are in bytes, and stay valid when the memory grows or is exchanged;
 * the views do not, so they are read from here after every `allocate`.
 */
export class Arena {
  i32 = new Int32Array(0);
  f32 = new Float32Array(0);
  f64 = new Float64Array(0);
  private memory: Memory = new PlainMemory();
  private leavesWhenFull = false;
  private top = FIRST_ADDRESS;
  private readonly released = new Map<number, number[]>();

  get usedBytes(): number {
    return this.top;
  }

  /** Returns the address of `bytes` zeroed bytes. */
  allocate(bytes: number): number {
    const size = alignUp(bytes, ALIGNMENT);
    let address = this.released.get(size)?.pop();
    if (address === undefined) {
      // Columns whose length is a multiple of the page size would all compete for the same cache sets.
      const top = this.top + size + (size >= 1024 ? 5 * ALIGNMENT : 0);
      checkLimit(top, LIMITS.columnBytes, "bytes of columns (16 for each node and resource in use)");
      if (top > this.i32.byteLength) this.grow(top);
      address = this.top;
      this.top = top;
    }
    this.i32.fill(0, address >>> 2, (address + size) >>> 2);
    return address;
  }

  /** Grows once for several allocations, since each growth of a large Wasm memory sets off a full garbage collection. */
  expect(bytes: number): void {
    // The rest is for the padding between them, and for the first searches.
    const top = Math.min(this.top + bytes + bytes / 32, LIMITS.columnBytes);
    if (top > this.i32.byteLength) this.grow(top);
  }

  release(address: number, bytes: number): void {
    const size = alignUp(bytes, ALIGNMENT);
    const addresses = this.released.get(size);
    if (addresses) addresses.push(address);
    else this.released.set(size, [address]);
  }

  /** Frees everything, or everything from one address on. */
  reset(from = FIRST_ADDRESS): void {
    this.top = from;
    this.released.clear();
  }

  livesIn(memory: Memory): boolean {
    return this.memory === memory;
  }

  /** Carries the content over to another memory. With `leaveWhenFull`, it moves on to a buffer if that cannot grow. */
  moveTo(memory: Memory, { leaveWhenFull = false } = {}): void {
    const content = this.i32.subarray(FIRST_ADDRESS >>> 2, this.top >>> 2);
    memory.reserve(this.top);
    this.memory = memory;
    this.leavesWhenFull = leaveWhenFull;
    this.renewViews();
    this.i32.set(content, FIRST_ADDRESS >>> 2);
  }

  private grow(bytes: number): void {
    try {
      this.memory.reserve(bytes);
    } catch (error) {
      if (!this.leavesWhenFull) throw error;
      const larger = new PlainMemory();
      larger.reserve(bytes);
      this.moveTo(larger);
    }
    this.renewViews();
  }

  private renewViews(): void {
    const { buffer } = this.memory;
    this.i32 = new Int32Array(buffer);
    this.f32 = new Float32Array(buffer);
    this.f64 = new Float64Array(buffer);
  }
}
