import { transfer } from "comlink";
import { type Shard, ShardEncoder, type ShardScans } from "../../sdk/handle/index.js";
import type { Platform } from "../threads/platform.js";
import { isDeath, Thread } from "../threads/thread.js";

/** A shard that runs on a worker thread. If the thread dies, the next request starts another. */
export class ThreadShard implements Shard {
  private readonly platform: Platform;
  private thread: Thread;
  private encoder = new ShardEncoder();
  /** A thread that cannot get Wasm memory is not started again, and the fleet then scans by itself. */
  private lacksWasm = false;

  constructor(platform: Platform) {
    this.platform = platform;
    this.thread = new Thread(platform);
  }

  async computeBounds(scans: ShardScans): Promise<Float32Array | undefined> {
    if (this.lacksWasm) return undefined;
    if (!this.thread.isAlive) {
      this.thread = new Thread(this.platform);
      this.encoder = new ShardEncoder();
    }
    const request = this.encoder.encode(scans);
    const buffers = [...request.newColumns.values(), ...request.masks].map(({ buffer }) => buffer as ArrayBuffer);
    try {
      const bounds = await this.thread.call(({ shard }) => shard.computeBounds(transfer(request, buffers)));
      if (bounds) return bounds;
      this.lacksWasm = true;
      await this.stop();
      return undefined;
    } catch (error) {
      await this.stop();
      if (isDeath(error)) return undefined;
      throw error;
    }
  }

  stop(): Promise<void> {
    return this.thread.stop();
  }
}
