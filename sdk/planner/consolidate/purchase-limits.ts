// The limits on what a consolidation may buy. The old nodes go last, so they still count while the new ones are bought.
import type { Inventory } from "../../inventory/inventory.js";
import { countedAgainst } from "../../model/pool-limits.js";
import type { Shape } from "../../model/shape.js";

export interface PurchaseLimit {
  readonly pool: string;
  readonly total: number;
  readonly left: number;
  takenBy(shape: Shape): number;
}

export function purchaseLimitsOf(inventory: Inventory): PurchaseLimit[] {
  const elastic = inventory.catalog.tiers.filter((tier) => tier.elastic);
  const ofTiers = elastic.map((tier) => ({
    pool: tier.pool,
    total: tier.maxNodes,
    left: inventory.nodeAllowance(tier),
    takenBy: (shape: Shape) => Number(shape.tier === tier),
  }));
  const ofPools = [...new Set(elastic.map(({ owner }) => owner))].flatMap((pool) =>
    inventory.poolUsage.limitsOf(pool).map(({ name, limit, used }) => ({
      pool: pool.name,
      total: limit,
      left: Math.max(0, limit - used.value),
      // A pool that is past a limit buys nothing, not even a type that has none of that resource.
      takenBy: (shape: Shape) =>
        shape.tier.owner === pool ? countedAgainst(name, shape) || Number(used.value > limit) : 0,
    })),
  );
  return [...ofTiers, ...ofPools].filter(({ left }) => Number.isFinite(left));
}

/** A limit of 0 stays, since it says that something is not to be bought at all. */
export function lifted(limits: readonly PurchaseLimit[]): PurchaseLimit[] {
  return limits.map((limit) => (limit.total > 0 ? { ...limit, left: Number.POSITIVE_INFINITY } : limit));
}

/** Returns the first limit that buying these nodes would exceed. */
export function exceededLimit(limits: readonly PurchaseLimit[], bought: readonly Shape[]): PurchaseLimit | undefined {
  return limits.find(({ left, takenBy }) => bought.reduce((sum, shape) => sum + takenBy(shape), 0) > left);
}

/** Says whether a limit leaves no room for some offering once these nodes are bought. */
export function isNearLimit(
  { offerings }: Inventory,
  limits: readonly PurchaseLimit[],
  bought: readonly Shape[],
): boolean {
  return limits.some(({ total, left, takenBy }) => {
    const room = bought.reduce((rest, shape) => rest - takenBy(shape), left);
    return total > 0 && offerings.some(({ shape }) => takenBy(shape) > room);
  });
}
