import type { Arena, Memory } from "../inventory/arena.js";
import { FleetfitError } from "../model/errors.js";
import { compileKernel } from "./wasm-module.js";

/** These are the functions of `Kernel`, with the packed query's address in place of the query, and no arena. */
export type KernelExports = {
  memory: WebAssembly.Memory;
  computeBounds(query: number, mask: number, bounds: number, blocks: number): void;
  updateBounds(query: number, mask: number, bounds: number, from: number, to: number): void;
  pick(query: number, mask: number, bounds: number, blocks: number): number;
  filter(query: number, mask: number, words: number): void;
  subtract(mask: number, other: number, words: number): void;
  isSubset(mask: number, other: number, words: number): number;
  nextDifference(mask: number, other: number, from: number, words: number): number;
};

const PAGE_BYTES = 65_536;
const ADVICE = 'use engine "auto" or "js"';

/** This holds the module, or the reason why there is none. It is compiled once, on first use. */
let compiled: WebAssembly.Module | string | undefined;

function kernelModule(): WebAssembly.Module {
  try {
    compiled ??= compileKernel();
  } catch (error) {
    compiled = String(error);
  }
  if (typeof compiled !== "string") return compiled;
  throw new FleetfitError("wasm-unavailable", `Wasm SIMD is not available here (${compiled}); ${ADVICE}`);
}

/** Tells whether a `WasmInstance` threw this because the runtime would not give it what it needs. */
export function isWasmRefusal(error: unknown): error is FleetfitError {
  return error instanceof FleetfitError && (error.code === "wasm-unavailable" || error.code === "limit-exceeded");
}

/** One instance of the kernel, with its memory. */
export class WasmInstance implements Memory {
  exports: KernelExports;
  /** This arena was moved into its memory last. It may have left since. */
  tenant: Arena | undefined;
  lastUsed = 0;

  /** A runtime reserves gigabytes of address space for each Wasm memory, so this fails under `ulimit -v`, for example. */
  constructor() {
    const module = kernelModule();
    try {
      this.exports = new WebAssembly.Instance(module).exports as KernelExports;
    } catch (error) {
      const problem = `this runtime cannot give the fleet a Wasm memory (${error}); raise its limit on virtual memory, or ${ADVICE}`;
      throw new FleetfitError("wasm-unavailable", problem);
    }
  }

  get buffer(): ArrayBuffer {
    return this.exports.memory.buffer;
  }

  reserve(bytes: number): void {
    const { byteLength } = this.buffer;
    if (bytes <= byteLength) return;
    // Growing is expensive, so small steps are rounded up.
    const growth = Math.max(bytes - byteLength, Math.min(byteLength, 2 ** 21), byteLength / 16);
    try {
      this.exports.memory.grow(Math.ceil(growth / PAGE_BYTES));
    } catch {
      const problem = `this runtime cannot give the fleet ${bytes} bytes of Wasm memory; ${ADVICE}`;
      throw new FleetfitError("limit-exceeded", problem);
    }
  }
}
