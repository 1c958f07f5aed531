import { type Rounding, toQuantity, toUnits } from "../../model/quantity.js";
import type { Resources } from "../../model/types.js";
import type { ManifestValue } from "./manifest-value.js";

/** Each `type` of memory is a resource of its own. */
export const MEMORY_TYPES: Record<string, string> = { ram: "memory", hbm: "memory-hbm", pmem: "memory-pmem" };
export const MEMORY_BANDWIDTH = "memory-bandwidth";
export const DIRECTIONS = [
  { flows: "inputs", port: "input", resource: "network-in" },
  { flows: "outputs", port: "output", resource: "network-out" },
] as const;

const RATE = /^(\d*\.?\d+) ?(?:([kMG]?)B\/[sS]|([kMG])b(?:\/[sS]|ps)|MBi)$/;

/** Returns bytes a second: NaN if the text is no rate, and Infinity if it is too large. */
export function toRate(text: string, rounding: Rounding): number {
  const match = text.length < 100 ? RATE.exec(text) : null;
  if (!match) return toUnits(text, 1, rounding);
  const [, number, bytePrefix = "Mi", bitPrefix] = match;
  if (!bitPrefix) return toUnits(number + bytePrefix, 1, rounding);
  return Math[rounding === "up" ? "ceil" : "floor"](toUnits(number + bitPrefix, 1, rounding) / 8);
}

/** Lists the rates that add up to a memory's throughput. A stated total wins, even if it is not read plus write. */
export function throughputParts(throughput: ManifestValue): ManifestValue[] {
  const total = throughput.get("total");
  return total.isPresent ? [total] : [throughput.get("read"), throughput.get("write")];
}

/** Adds up amounts exactly, by resource. */
export class ResourceSums {
  readonly #units = new Map<string, number>();

  add(resource: string, units: number, part: ManifestValue): void {
    const sum = (this.#units.get(resource) ?? 0) + units;
    if (sum <= Number.MAX_SAFE_INTEGER) this.#units.set(resource, sum);
    else part.error("invalid-value", `${part.text()} makes the total of ${resource} too large`);
  }

  toResources(): Resources {
    return Object.fromEntries([...this.#units].map(([resource, units]) => [resource, toQuantity(units, resource)]));
  }
}
