// A reference host's NUMA domains. The schema gives their number, and the domain (`node`) of each memory.
import { show } from "../../model/errors.js";
import { LIMITS } from "../../model/limits.js";
import type { Resources } from "../../model/types.js";
import { ResourceSums } from "./amounts.js";
import type { ManifestValue } from "./manifest-value.js";

function numberIn(part: ManifestValue, least: number): number | undefined {
  if (!part.isPresent) return undefined;
  const number = /^\d+$/.test(part.text() ?? "") ? Number(part.text()) : Number.NaN;
  if (number >= least && number < least + LIMITS.numaDomains) return number;
  part.unchecked(
    "not-honoured",
    `${show(part.value)} is not a whole number from ${least} to ${least + LIMITS.numaDomains - 1}, so it is left out`,
  );
  return undefined;
}

/** Adds up what a host has, in all and by NUMA domain. */
export class HostResources {
  readonly #totals = new ResourceSums();
  readonly #domains: ResourceSums[];
  /** Some of each of these resources is in no known domain, so the resource is the whole node's. */
  readonly #unplaced = new Set<string>();
  readonly #stated = new Map<unknown, number | undefined>();

  constructor(host: ManifestValue) {
    let count = numberIn(host.get("cpu").get("numa_nodes"), 1) ?? 1;
    for (const device of ["memory", "network", "gpu"].flatMap((key) => host.get(key).items())) {
      const domain = numberIn(device.get("node"), 0);
      this.#stated.set(device.value, domain);
      count = Math.max(count, (domain ?? 0) + 1);
    }
    this.#domains = Array.from({ length: count }, () => new ResourceSums());
  }

  get domainCount(): number {
    return this.#domains.length;
  }

  /** Returns the domain of a memory, a NIC or a card, if the host says. */
  domainOf(device: ManifestValue): number | undefined {
    return this.domainCount === 1 ? 0 : this.#stated.get(device.value);
  }

  add(resource: string, units: number, part: ManifestValue, domain: number | undefined): void {
    this.#totals.add(resource, units, part);
    if (domain === undefined) this.#unplaced.add(resource);
    else this.#domains[domain].add(resource, units, part);
  }

  /** Gives each domain an equal part. */
  addEvenly(resource: string, units: number, part: ManifestValue): void {
    this.#totals.add(resource, units, part);
    for (const domain of this.#domains) domain.add(resource, Math.floor(units / this.domainCount), part);
  }

  toFields(): { resources: Resources; numa?: Resources[] } {
    const placed = (sums: ResourceSums): Resources =>
      Object.fromEntries(Object.entries(sums.toResources()).filter(([resource]) => !this.#unplaced.has(resource)));
    return { resources: this.#totals.toResources(), ...(this.domainCount > 1 && { numa: this.#domains.map(placed) }) };
  }
}
