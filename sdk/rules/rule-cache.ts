import type { Inventory } from "../inventory/inventory.js";
import type { Mask } from "../inventory/mask.js";
import type { Population } from "./population.js";
import { Tally } from "./tally.js";

const BYTES_PER_SLOT = 52;
const MIN_BYTES = 4 * 2 ** 20;
const MIN_TALLIES = 64;
/** A rough size of the objects that go with a mask. */
const BOOKKEEPING_BYTES = 512;

/** Only the replicas on these nodes count. Whether a real node is among them depends on that node alone. */
export interface Eligible {
  readonly key: string;
  readonly mask: Mask;
}

/** What rules work out about one inventory and may use again. Anything in it can be dropped at any time. */
export class RuleCache {
  private readonly inventory: Inventory;
  private readonly byNodes = new Map<string, unknown>();
  private readonly tallies = new Map<string, Tally>();
  private nodesVersion = -1;
  private masks = 0;

  constructor(inventory: Inventory) {
    this.inventory = inventory;
  }

  /** Something that depends on the nodes, but not on what runs there. */
  recall<T>(key: string): T | undefined {
    if (this.nodesVersion !== this.inventory.nodesVersion || this.masks > this.maskBudget) {
      this.nodesVersion = this.inventory.nodesVersion;
      this.masks = 0;
      this.byNodes.clear();
    }
    return this.byNodes.get(key) as T | undefined;
  }

  /** After a `recall` that found nothing. */
  keep<T>(key: string, value: T): T {
    this.byNodes.set(key, value);
    return value;
  }

  /** Counts a mask that a kept value holds on to. */
  charge(mask: Mask): Mask {
    this.masks++;
    return mask;
  }

  /** How many of the population's replicas are in each domain, up to date. */
  tally(population: Population, topology: string, eligible?: Eligible): Tally {
    const key = `${population.key}\0${topology}\0${eligible?.key ?? ""}`;
    let tally = this.tallies.get(key);
    if (!tally) {
      if (this.tallies.size >= Math.max(MIN_TALLIES, this.maskBudget / 2)) this.tallies.clear();
      tally = new Tally(this.inventory, population, topology);
      this.tallies.set(key, tally);
    }
    tally.catchUp(eligible?.mask);
    return tally;
  }

  private get maskBudget(): number {
    const { capacity } = this.inventory;
    return Math.max(MIN_BYTES, BYTES_PER_SLOT * capacity) / (capacity / 8 + BOOKKEEPING_BYTES);
  }
}
