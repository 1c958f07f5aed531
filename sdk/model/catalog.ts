// A fleet's pools and tiers with their defaults filled in.
import { checkPools, isElastic } from "./consistency.js";
import { toMilliseconds } from "./duration.js";
import { FleetfitError, type Segments, show } from "./errors.js";
import { hashData } from "./hash.js";
import { suggest } from "./suggest.js";
import type { LaunchMode, NodeChange, Pool, Tier } from "./types.js";

export const DEFAULT_POOL = "default";
const CLOUD_LEAD_MS = 5 * 60_000;

export interface TierEntry {
  /** The index is the tier's position among the tiers of all pools. */
  readonly index: number;
  readonly pool: string;
  readonly name: string;
  readonly spec: Tier;
  readonly elastic: boolean;
  readonly launchMode: LaunchMode;
  readonly interruptible: boolean;
  readonly maxNodes: number;
  readonly leadMs: number;
  /** The tier's nodes carry these labels, unless they state their own. */
  readonly labels: Readonly<Record<string, string>>;
}

function entryOf(spec: Tier, pool: string, index: number): TierEntry {
  const { kind, region, launchMode = "on-demand" } = spec;
  return {
    index,
    pool,
    name: spec.name,
    spec,
    elastic: isElastic(spec),
    launchMode,
    interruptible: spec.reliability ? spec.reliability === "interruptible" : launchMode === "spot",
    maxNodes: spec.maxNodes ?? Number.POSITIVE_INFINITY,
    leadMs: toMilliseconds(spec.leadTime ?? (kind === "local-servers" ? 0 : CLOUD_LEAD_MS)),
    labels: { ...(kind !== undefined && { cloud: kind }), ...(region !== undefined && { region }) },
  };
}

export class Catalog {
  /** These are the pools as the user listed them. */
  readonly specs: readonly Pool[];
  readonly tiers: TierEntry[] = [];
  /** The pool `default` comes first, and the others follow as listed. */
  readonly pools = new Map<string, TierEntry[]>();
  readonly hash: number;
  readonly hasInterruptible: boolean;

  constructor(specs: readonly Pool[]) {
    checkPools(specs);
    this.specs = specs;
    this.hash = hashData(specs);
    const first = specs.find(({ name }) => name === DEFAULT_POOL) ?? {
      name: DEFAULT_POOL,
      tiers: [{ name: "default", leadTime: 0 }],
    };
    for (const { name, tiers } of [first, ...specs.filter((pool) => pool !== first)]) {
      const entries = tiers.map((tier, index) => entryOf(tier, name, this.tiers.length + index));
      this.pools.set(name, entries);
      for (const entry of entries) this.tiers.push(entry);
    }
    this.hasInterruptible = this.tiers.some(({ interruptible }) => interruptible);
  }

  tierOf({ pool = DEFAULT_POOL, tier }: NodeChange, at: Segments): TierEntry {
    const tiers = this.pools.get(pool);
    if (!tiers) {
      const problem = `there is no pool ${show(pool)}; ${suggest(pool, [...this.pools.keys()])}`;
      throw new FleetfitError("unknown-pool", problem, { segments: [...at, "pool"] });
    }
    const found = tiers.find(({ name, elastic }) => (tier === undefined ? !elastic : name === tier));
    if (found) return found;
    const missing = tier === undefined ? "fixed tier, so the node must name its tier" : `tier ${show(tier)}`;
    const names = tiers.map(({ name }) => name);
    const problem = `the pool ${show(pool)} has no ${missing}; ${suggest(tier ?? "", names)}`;
    throw new FleetfitError("unknown-pool", problem, { segments: [...at, "tier"] });
  }
}
