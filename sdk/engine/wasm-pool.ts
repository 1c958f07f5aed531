// A runtime allows few live Wasm instances, and does not say when a fleet is dropped. So fleets only borrow instances.
// When no further one can be had, the least recently used changes hands, and its arena moves to an ordinary buffer.
import { type Arena, PlainMemory } from "../inventory/arena.js";
import type { FleetfitError } from "../model/errors.js";
import { isWasmRefusal, WasmInstance } from "./wasm-instance.js";

/** workerd has no WeakRef before the compatibility date 2025-05-05. There, instances are kept, and so must be few. */
const CAN_HOLD_WEAKLY = typeof WeakRef === "function";
const MAX_INSTANCES = CAN_HOLD_WEAKLY ? 32 : 4;
/** Wasm memory never shrinks, so an instance that is this much larger than its next tenant needs is replaced. */
const MAX_SPARE_BYTES = 16 * 2 ** 20;
/** A runtime collects all garbage before it refuses an instance, so it is not asked again for this many loans. */
const LOANS_AFTER_REFUSAL = 256;

export interface LoanOptions {
  /** If true, the borrower can do without Wasm, so its arena may leave an instance whose memory cannot grow. */
  readonly mayFallBack: boolean;
}

/** Instances are held weakly, so each is freed with the last fleet that used it. */
let instances: { deref(): WasmInstance | undefined }[] = [];
let refusal: { readonly error: FleetfitError; loansLeft: number } | undefined;

/** Returns a new instance, or the runtime's reason for refusing one. */
function instantiate(): WasmInstance | FleetfitError {
  if (refusal) return refusal.error;
  try {
    return new WasmInstance();
  } catch (error) {
    if (!isWasmRefusal(error)) throw error;
    refusal = { error, loansLeft: LOANS_AFTER_REFUSAL };
    return error;
  }
}

function reclaimLeastRecentlyUsed(live: readonly WasmInstance[], neededBytes: number): WasmInstance {
  const instance = live.reduce((a, b) => (b.lastUsed < a.lastUsed ? b : a));
  if (instance.tenant?.livesIn(instance)) instance.tenant.moveTo(new PlainMemory());
  instance.tenant = undefined;
  if (instance.buffer.byteLength > neededBytes + MAX_SPARE_BYTES) {
    const fresh = instantiate();
    if (fresh instanceof WasmInstance) instance.exports = fresh.exports;
  }
  return instance;
}

function obtainInstance(neededBytes: number, { mayFallBack }: LoanOptions): WasmInstance {
  instances = instances.filter((reference) => reference.deref());
  const live = instances.map((reference) => reference.deref() as WasmInstance);
  if (refusal) {
    refusal.loansLeft--;
    const hasNoAlternative = live.length === 0 && !mayFallBack;
    if (refusal.loansLeft < 0 || hasNoAlternative) refusal = undefined;
  }
  if (live.length >= MAX_INSTANCES) return reclaimLeastRecentlyUsed(live, neededBytes);
  const fresh = instantiate();
  if (fresh instanceof WasmInstance) {
    instances.push(CAN_HOLD_WEAKLY ? new WeakRef(fresh) : { deref: () => fresh });
    return fresh;
  }
  if (live.length === 0) throw fresh;
  return reclaimLeastRecentlyUsed(live, neededBytes);
}

/** Moves the arena into an instance's memory. If that throws, the arena is where it was. */
export function lendInstance(arena: Arena, options: LoanOptions): WasmInstance {
  const instance = obtainInstance(arena.usedBytes, options);
  arena.moveTo(instance, { leaveWhenFull: options.mayFallBack });
  instance.tenant = arena;
  return instance;
}
