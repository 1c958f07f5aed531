import type { Catalog, PoolEntry } from "../model/catalog.js";
import { own } from "../model/dictionary.js";
import { countedAgainst } from "../model/pool-limits.js";
import { matches } from "../model/selector.js";
import type { NodeRecord, Shape } from "../model/shape.js";
import { ExactSum } from "./totals.js";

/** One limit of a pool, in exact units. */
export interface LimitUsage {
  readonly name: string;
  readonly limit: number;
  readonly used: ExactSum;
}

/** Returns the pool whose limits and budgets a node falls under: the first whose `members` match it, or else its own. */
export function governingPool({ adopting }: Catalog, { id, shape, labels }: NodeRecord): PoolEntry {
  const { tier } = shape;
  if (tier.elastic) return tier.owner;
  const labelOf = (key: string): string | undefined =>
    key === "node" ? id : (own(labels, key) ?? own(tier.labels, key));
  return adopting.find(({ members }) => members && matches(members, labelOf)) ?? tier.owner;
}

/** This says how much of each pool's `limits` its nodes take. It follows every change. */
export class PoolUsage {
  readonly #catalog: Catalog;
  readonly #byPool = new Map<PoolEntry, LimitUsage[]>();

  constructor(catalog: Catalog) {
    this.#catalog = catalog;
    for (const { owner } of catalog.tiers) {
      const limits = Object.entries(owner.limits).map(([name, limit]) => ({ name, limit, used: new ExactSum() }));
      if (limits.length > 0) this.#byPool.set(owner, limits);
    }
  }

  get hasLimits(): boolean {
    return this.#byPool.size > 0;
  }

  limitsOf(pool: PoolEntry): readonly LimitUsage[] {
    return this.#byPool.get(pool) ?? [];
  }

  countNode(node: NodeRecord, sign: number): void {
    if (!this.hasLimits) return;
    for (const { name, used } of this.#byPool.get(governingPool(this.#catalog, node)) ?? []) {
      used.add(countedAgainst(name, node.shape), sign);
    }
  }

  /** Returns how many more nodes of an offering's shape its pool's limits leave room for. */
  allowance(shape: Shape): number {
    let least = Number.POSITIVE_INFINITY;
    for (const usage of this.#byPool.get(shape.tier.owner) ?? []) least = Math.min(least, roomFor(shape, usage));
    return least;
  }

  /** Returns a limit that one more node of the shape would pass, if there is one. */
  passedBy(shape: Shape): LimitUsage | undefined {
    return this.#byPool.get(shape.tier.owner)?.find((usage) => roomFor(shape, usage) === 0);
  }
}

/** As in Karpenter, a pool that is past one limit buys nothing, even of a type that has none of that resource. */
function roomFor(shape: Shape, { name, limit, used }: LimitUsage): number {
  const left = limit - used.value;
  if (left < 0) return 0;
  const each = countedAgainst(name, shape);
  return each === 0 ? Number.POSITIVE_INFINITY : Math.floor(left / each);
}
