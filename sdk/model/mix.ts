import type { Demand } from "./demand.js";
import { compareText } from "./dictionary.js";

export interface MixEntry {
  readonly demand: Demand;
  readonly count: number;
}

/** The tasks to expect. Each demand comes once, in an order that depends on nothing but the demands. */
export type Mix = readonly MixEntry[];

export function taskCount(mix: Mix): number {
  return mix.reduce((sum, { count }) => sum + count, 0);
}

/** Counts the tasks of each demand. */
export class DemandCounts {
  private readonly byKey = new Map<string, { demand: Demand; count: number }>();

  add(demand: Demand, count: number): void {
    const entry = this.byKey.get(demand.key);
    if (entry) {
      entry.count += count;
      if (entry.count === 0) this.byKey.delete(demand.key);
    } else if (count !== 0) {
      this.byKey.set(demand.key, { demand, count });
    }
  }

  /** The order of the entries depends on history, so no result may depend on it. */
  entries(): Iterable<MixEntry> {
    return this.byKey.values();
  }

  /** The mix shares its entries with this object, so nothing may be added afterwards. */
  toMix(): Mix {
    return [...this.byKey.values()].sort((a, b) => compareText(a.demand.key, b.demand.key));
  }
}
