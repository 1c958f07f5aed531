// A runtime allows few live Wasm instances, and nothing says when a fleet is dropped. So instances are only lent.
import { instantiateSync } from "@assemblyscript/loader";
import { type Arena, type Memory, PlainMemory } from "../inventory/arena.js";
import { FleetfitError } from "../model/errors.js";

export type KernelExports = {
  memory: WebAssembly.Memory;
  survey(query: number, mask: number, bounds: number, blocks: number): void;
  replay(query: number, mask: number, bounds: number, from: number, to: number): void;
  pick(query: number, mask: number, bounds: number, blocks: number): number;
  filter(query: number, mask: number, words: number): void;
};

const PAGE_BYTES = 65_536;
/** workerd has no WeakRef before the compatibility date 2025-05-05. There, instances are kept, and so must be few. */
const CAN_HOLD_WEAKLY = typeof WeakRef === "function";
const MAX_INSTANCES = CAN_HOLD_WEAKLY ? 32 : 4;
/** Wasm memory never shrinks, so an instance this much larger than its next user needs is replaced. */
const MAX_SPARE_BYTES = 16 * 2 ** 20;

export class Instance implements Memory {
  exports: KernelExports;
  /** The arena that lives in its memory. */
  tenant: Arena | undefined;
  lastUsed = 0;

  constructor(module: WebAssembly.Module) {
    this.exports = instantiateSync<KernelExports>(module, {}).exports;
  }

  get buffer(): ArrayBuffer {
    return this.exports.memory.buffer;
  }

  reserve(bytes: number): void {
    const { byteLength } = this.buffer;
    if (bytes <= byteLength) return;
    try {
      // Growing is dear, so small steps are rounded up.
      this.exports.memory.grow(
        Math.ceil(Math.max(bytes - byteLength, Math.min(byteLength, 2 ** 21), byteLength / 16) / PAGE_BYTES),
      );
    } catch {
      throw new FleetfitError("limit-exceeded", `this runtime cannot give the fleet ${bytes} bytes of Wasm memory`);
    }
  }
}

/** Held weakly: an instance goes with the last fleet that used it. */
let instances: { deref(): Instance | undefined }[] = [];

/** Moves the arena into an instance's memory. If all are lent, the idlest tenant moves out to an ordinary buffer. */
export function lendInstance(module: WebAssembly.Module, arena: Arena): Instance {
  instances = instances.filter((reference) => reference.deref());
  let instance: Instance;
  if (instances.length < MAX_INSTANCES) {
    instance = new Instance(module);
    instances.push(CAN_HOLD_WEAKLY ? new WeakRef(instance) : { deref: () => instance });
  } else {
    instance = instances
      .map((reference) => reference.deref() as Instance)
      .reduce((a, b) => (b.lastUsed < a.lastUsed ? b : a));
    instance.tenant?.moveTo(new PlainMemory());
    if (instance.buffer.byteLength > arena.usedBytes + MAX_SPARE_BYTES) instance.exports = new Instance(module).exports;
  }
  instance.tenant = undefined;
  arena.moveTo(instance);
  instance.tenant = arena;
  return instance;
}
