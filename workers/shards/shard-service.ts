import { transfer } from "comlink";
import { type ShardRequest, ShardScanner } from "../../sdk/handle/index.js";

/** Answers a `ThreadShard` on its thread. */
export class ShardService {
  private readonly scanner = new ShardScanner();

  computeBounds(request: ShardRequest): Float32Array | undefined {
    const bounds = this.scanner.computeBounds(request);
    return bounds && transfer(bounds, [bounds.buffer]);
  }
}
