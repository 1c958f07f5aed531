import type { Engine } from "../engine/engine.js";
import type { Inventory } from "../inventory/inventory.js";
import type { Mask } from "../inventory/mask.js";
import { BoundedCache } from "../model/bounded-cache.js";
import { DomainCounts } from "./domain-counts.js";
import type { Population } from "./population.js";
import { QuotaUsage } from "./quota-usage.js";

/** Each of the two caches may take this much for each slot of the fleet, and at least `MIN_BYTES`. */
const BYTES_PER_SLOT = 52;
const MIN_BYTES = 6 * 2 ** 20;
/** These estimate the small objects that go with an entry, and with a mask. */
const ENTRY_BYTES = 256;
const MASK_BYTES = 256;
/** One population is kept counted in at most this many ways. */
const MAX_VARIANTS = 64;
/** A population with this many variants is also counted by node, and its further variants are sums of those counts. */
const MANY_VARIANTS = 8;
/** This many populations that were counted lately are kept. */
const RECENT_POPULATIONS = 32;
/** A population is kept for longer if counting it again would take this many steps. */
const WORTH_KEEPING = 100;

/** Only replicas on these nodes are counted. Whether an existing node is in the mask must depend on that node alone. */
export interface CountedNodes {
  readonly key: string;
  readonly mask: Mask;
}

interface Entry<T> {
  readonly value: T;
  nodesVersion: number;
}

/** Makes a value hold for the new node in `slot` too, given its older twin. Returns false if it cannot. */
export type Extension<T> = (value: T, slot: number, twin: number) => boolean;

/** This extension suits a value that says nothing of real nodes, or that follows the change log by itself. */
export const keepUnchanged: Extension<unknown> = () => true;

function findVariant(
  variants: readonly DomainCounts[],
  { kind }: Population,
  topology: string,
  countedKey: string,
): DomainCounts | undefined {
  for (const each of variants)
    if (each.topology === topology && each.countedKey === countedKey && each.population.kind === kind) return each;
  return undefined;
}

/** What the rules have computed about one inventory and may use again. Any of it can be dropped at any time. */
export class RuleCache {
  private readonly inventory: Inventory;
  private readonly engine: Engine;
  private readonly byNodes: BoundedCache<string, Entry<unknown>>;
  private readonly counts: BoundedCache<string, DomainCounts[]>;
  /** Most counts are small and soon of no use. Dropping those early spares the garbage collector from moving them. */
  private readonly recentCounts = new BoundedCache<string, DomainCounts[]>({
    limit: RECENT_POPULATIONS,
    onDrop: (variants) => this.keepIfCostly(variants),
  });
  private nodesVersion = -1;
  private builtQuotaUsage: QuotaUsage | undefined;

  constructor(inventory: Inventory, engine: Engine) {
    this.inventory = inventory;
    this.engine = engine;
    const limit = (): number => Math.max(MIN_BYTES, BYTES_PER_SLOT * inventory.capacity);
    this.byNodes = new BoundedCache({ limit });
    this.counts = new BoundedCache({ limit });
  }

  get quotaUsage(): QuotaUsage {
    this.builtQuotaUsage ??= new QuotaUsage(this.inventory);
    return this.builtQuotaUsage;
  }

  /**
   * Returns a value that depends on the nodes but not on what runs there, unless a node has changed since. If only twins
   * have been provisioned, `extend` may bring the value up to date.
   */
  recall<T>(key: string, extend?: Extension<T>): T | undefined {
    const { nodesVersion, twins, nodes } = this.inventory;
    if (this.nodesVersion !== nodesVersion) {
      if (!twins.addedBetween(this.nodesVersion, nodesVersion)) this.byNodes.clear();
      this.nodesVersion = nodesVersion;
    }
    const entry = this.byNodes.get(key) as Entry<T> | undefined;
    if (!entry || entry.nodesVersion === nodesVersion) return entry?.value;
    const older = extend && twins.addedBetween(entry.nodesVersion, nodesVersion);
    const isExtended = older?.every((twin, index) => extend?.(entry.value, nodes.length - older.length + index, twin));
    entry.nodesVersion = isExtended ? nodesVersion : Number.NEGATIVE_INFINITY;
    return isExtended ? entry.value : undefined;
  }

  /** Stores the value that `recall` did not find, and returns it. `bytes` is its size, if that is not small. */
  keep<T>(key: string, value: T, bytes = 0): T {
    this.byNodes.set(key, { value, nodesVersion: this.nodesVersion }, ENTRY_BYTES + key.length + bytes);
    return value;
  }

  /** Counts a mask that a kept value holds towards the limit, and returns it. */
  charge(mask: Mask): Mask {
    this.byNodes.addWeight(MASK_BYTES + mask.byteLength);
    this.byNodes.dropIfFull();
    return mask;
  }

  /** Returns how many of the population's replicas are in each domain now. */
  domainCounts(population: Population, topology: string, counted?: CountedNodes): DomainCounts {
    const { key } = population;
    const countedKey = counted?.key ?? "";
    const variants = this.recentCounts.get(key) ?? this.recentCounts.set(key, this.counts.get(key) ?? []);
    const byNode = counted && variants.length >= MANY_VARIANTS ? this.domainCounts(population, "node") : undefined;
    let counts = findVariant(variants, population, topology, countedKey);
    if (!counts) {
      counts = new DomainCounts(this.inventory, this.engine, population, topology, countedKey);
      // The first variants stay, since the counts by node are among them.
      if (variants.push(counts) > MAX_VARIANTS) variants.splice(2 * MANY_VARIANTS, 1);
    }
    counts.catchUp(counted?.mask, byNode);
    return counts;
  }

  private keepIfCostly(variants: DomainCounts[]): void {
    if (!variants.some(({ recountCost }) => recountCost >= WORTH_KEEPING)) return;
    const { key } = variants[0].population;
    // Each holds a few lists and up to two masks.
    const bytes = 3 * ENTRY_BYTES + 2 * (MASK_BYTES + this.inventory.capacity / 8);
    if (this.counts.get(key) !== variants) this.counts.set(key, variants, key.length + bytes * variants.length);
  }
}
