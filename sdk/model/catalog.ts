// What no plan changes in a fleet: its pools and tiers, with their defaults filled in, budgets, quotas and daemons.
import { checkBudgets } from "./budget.js";
import { checkPools, checkUnique, checkWorkload, isElastic } from "./consistency.js";
import { Definition } from "./definition.js";
import { mapValues } from "./dictionary.js";
import { toMilliseconds } from "./duration.js";
import { FleetfitError, type Segments, show } from "./errors.js";
import { hashData } from "./hash.js";
import type { PoolDisruption } from "./pool-types.js";
import { compileSelector, type Matcher } from "./selector.js";
import { type Sizes, sizesOf } from "./sizes.js";
import { suggest } from "./suggest.js";
import type {
  Budget,
  FleetDocument,
  InstanceType,
  LaunchMode,
  NodeChange,
  Pool,
  Quota,
  Tier,
  Workload,
} from "./types.js";

export const DEFAULT_POOL = "default";
const CLOUD_LEAD_MS = 5 * 60_000;

export interface PoolEntry {
  readonly name: string;
  readonly limits: Sizes;
  readonly members: Matcher | undefined;
  readonly disruption: PoolDisruption;
}

export interface TierEntry {
  /** The index is the tier's position among the tiers of all pools. */
  readonly index: number;
  readonly pool: string;
  readonly owner: PoolEntry;
  readonly name: string;
  readonly spec: Tier;
  readonly elastic: boolean;
  readonly launchMode: LaunchMode;
  readonly interruptible: boolean;
  readonly maxNodes: number;
  readonly leadMs: number;
  readonly types: ReadonlyMap<string | undefined, InstanceType>;
  /** The tier's nodes carry these labels, unless they state their own. */
  readonly labels: Readonly<Record<string, string>>;
}

function poolEntryOf({ name, limits, members, disruption = {} }: Pool): PoolEntry {
  return { name, limits: sizesOf(limits), members: members && compileSelector(members), disruption };
}

function entryOf(spec: Tier, owner: PoolEntry, index: number): TierEntry {
  const { kind, region, launchMode = "on-demand" } = spec;
  return {
    index,
    pool: owner.name,
    owner,
    name: spec.name,
    spec,
    elastic: isElastic(spec),
    launchMode,
    interruptible: spec.reliability ? spec.reliability === "interruptible" : launchMode === "spot",
    maxNodes: spec.maxNodes ?? Number.POSITIVE_INFINITY,
    leadMs: toMilliseconds(spec.leadTime ?? (kind === "local-servers" ? 0 : CLOUD_LEAD_MS)),
    types: new Map(spec.candidateInstanceTypes?.map((type) => [type.instanceType, type])),
    labels: {
      ...(kind !== undefined && { cloud: kind }),
      ...(region !== undefined && { region }),
      ...mapValues(spec.labels ?? {}, String),
    },
  };
}

function defineDaemons(daemons: readonly Workload[]): Definition[] {
  checkUnique(
    daemons.map(({ id }) => id),
    "workload id",
    (index) => ["daemons", index, "id"],
  );
  return daemons.map((stated, index) => {
    const spec: Workload = { replicas: "all", ...stated, daemon: true };
    checkWorkload(spec, ["daemons", index]);
    return new Definition(spec);
  });
}

export class Catalog {
  /** These are the pools as the user listed them. */
  readonly specs: readonly Pool[];
  readonly tiers: TierEntry[] = [];
  /** The pool `default` comes first, and the others follow by weight, and then as listed. */
  readonly pools = new Map<string, TierEntry[]>();
  /** These pools have `members`. */
  readonly adopting: PoolEntry[] = [];
  readonly budgets: readonly Budget[];
  readonly hash: number;
  readonly hasInterruptible: boolean;

  readonly quotas: readonly Quota[];
  /** These are the document's `daemons`. */
  readonly daemons: readonly Definition[];

  constructor(specs: readonly Pool[], sections: Pick<FleetDocument, "budgets" | "quotas" | "daemons"> = {}) {
    const { budgets = [], quotas = [], daemons = [] } = sections;
    checkPools(specs);
    checkBudgets(budgets);
    checkUnique(
      quotas.map(({ name }) => name),
      "quota name",
      (index) => ["quotas", index, "name"],
    );
    this.budgets = budgets;
    this.quotas = quotas;
    this.daemons = defineDaemons(daemons);
    this.specs = specs;
    const hash = hashData(budgets.length > 0 ? [specs, budgets] : specs);
    const hasMore = quotas.length + daemons.length > 0;
    this.hash = hasMore ? hashData([hash, quotas, this.daemons.map((daemon) => daemon.hash)]) : hash;
    const first: Pool = specs.find(({ name }) => name === DEFAULT_POOL) ?? {
      name: DEFAULT_POOL,
      tiers: [{ name: "default", leadTime: 0 }],
    };
    const others = specs.filter((pool) => pool !== first).sort((a, b) => (b.weight ?? 0) - (a.weight ?? 0));
    for (const pool of [first, ...others]) {
      const owner = poolEntryOf(pool);
      if (owner.members) this.adopting.push(owner);
      const entries = pool.tiers.map((tier, index) => entryOf(tier, owner, this.tiers.length + index));
      this.pools.set(pool.name, entries);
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
