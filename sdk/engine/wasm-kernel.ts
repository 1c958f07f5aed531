import type { Arena } from "../inventory/arena.js";
import type { EngineName } from "../model/options.js";
import { jsKernel } from "./js-kernel.js";
import type { Kernel } from "./kernel.js";
import type { Query } from "./query.js";
import { isWasmRefusal, type KernelExports, type WasmInstance } from "./wasm-instance.js";
import { type LoanOptions, lendInstance } from "./wasm-pool.js";

/** This counts the calls of all kernels, so that the pool can tell which instance was used least recently. */
let calls = 0;

/**
 * Runs the loops in a borrowed Wasm instance. With `mayFallBack`, it runs them in JS from the first time that the
 * runtime refuses it an instance or memory. That may happen between any two calls, since both kernels keep the same
 * invariant on the same bounds.
 */
export class WasmKernel implements Kernel {
  private readonly arena: Arena;
  private readonly options: LoanOptions;
  /** There is none once it has fallen back to JS. */
  private instance: WasmInstance | undefined;

  constructor(arena: Arena, options: LoanOptions) {
    this.arena = arena;
    this.options = options;
    this.borrowInstance();
  }

  get name(): EngineName {
    return this.instance ? "wasm" : "js";
  }

  computeBounds(query: Query, mask: number, bounds: number, blocks: number): void {
    const wasm = this.exports();
    if (wasm) wasm.computeBounds(query.address, mask, bounds, blocks);
    else jsKernel.computeBounds(query, mask, bounds, blocks);
  }

  updateBounds(query: Query, mask: number, bounds: number, from: number, to: number): void {
    const wasm = this.exports();
    if (wasm) wasm.updateBounds(query.address, mask, bounds, from, to);
    else jsKernel.updateBounds(query, mask, bounds, from, to);
  }

  pick(query: Query, mask: number, bounds: number, blocks: number): number {
    const wasm = this.exports();
    return wasm ? wasm.pick(query.address, mask, bounds, blocks) : jsKernel.pick(query, mask, bounds, blocks);
  }

  filter(query: Query, mask: number, words: number): void {
    const wasm = this.exports();
    if (wasm) wasm.filter(query.address, mask, words);
    else jsKernel.filter(query, mask, words);
  }

  subtract(arena: Arena, mask: number, other: number, words: number): void {
    const wasm = this.exports();
    if (wasm) wasm.subtract(mask, other, words);
    else jsKernel.subtract(arena, mask, other, words);
  }

  isSubset(arena: Arena, mask: number, other: number, words: number): boolean {
    const wasm = this.exports();
    return wasm ? wasm.isSubset(mask, other, words) !== 0 : jsKernel.isSubset(arena, mask, other, words);
  }

  nextDifference(arena: Arena, mask: number, other: number, from: number, words: number): number {
    const wasm = this.exports();
    return wasm
      ? wasm.nextDifference(mask, other, from, words)
      : jsKernel.nextDifference(arena, mask, other, from, words);
  }

  private exports(): KernelExports | undefined {
    // The arena leaves its instance when that is lent to another fleet, or cannot grow.
    if (this.instance && !this.arena.livesIn(this.instance)) this.borrowInstance();
    if (!this.instance) return undefined;
    this.instance.lastUsed = ++calls;
    return this.instance.exports;
  }

  private borrowInstance(): void {
    try {
      this.instance = lendInstance(this.arena, this.options);
      this.instance.lastUsed = ++calls;
    } catch (error) {
      if (!this.options.mayFallBack || !isWasmRefusal(error)) throw error;
      this.instance = undefined;
    }
  }
}
