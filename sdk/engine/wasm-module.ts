import hex from "../../build/kernel.js";

/** Throws where the runtime has no Wasm, lacks SIMD, or forbids compiling. */
export function compileKernel(): WebAssembly.Module {
  // Node's own decoder takes some milliseconds off every cold start.
  const bytes = globalThis.Buffer?.from(hex, "hex");
  return new WebAssembly.Module(bytes ?? Uint8Array.from(hex.match(/../g) ?? [], (byte) => Number.parseInt(byte, 16)));
}
