import type { Arena } from "../inventory/arena.js";
import type { EngineName } from "../model/options.js";
import { jsKernel } from "./js-kernel.js";
import type { Kernel } from "./kernel.js";
import { WasmKernel } from "./wasm-kernel.js";

/** `auto` uses Wasm for as long as the runtime allows it, and JS otherwise. */
export type EngineChoice = EngineName | "auto";

/** With `wasm`, this throws `wasm-unavailable` where the runtime cannot run the kernel. With `auto` it never throws. */
export function createKernel(engine: EngineChoice, arena: Arena): Kernel {
  return engine === "js" ? jsKernel : new WasmKernel(arena, { mayFallBack: engine === "auto" });
}
