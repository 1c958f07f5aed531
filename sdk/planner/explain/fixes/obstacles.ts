// Everything that blocks a request on some node: its pools, the rules, the tiers' limits and free capacity.
import type { Inventory } from "../../../inventory/inventory.js";
import { memoize } from "../../../model/bounded-cache.js";
import type { TierEntry } from "../../../model/catalog.js";
import { RULES } from "../../../rules/index.js";
import { editWorkload, NO_REMEDIES, OBSTACLE_KINDS, type Obstacle, type Remedy } from "../../../rules/remedy.js";
import type { Request } from "../../decision/request.js";
import { numaObstacles } from "./numa.js";
import { shortagesOf } from "./shortages.js";

export function raiseMaxNodes({ totals }: Inventory, tier: TierEntry, moreNodes: number): Remedy {
  const maxNodes = Math.max(tier.maxNodes, totals.nodesByTier[tier.index] ?? 0) + moreNodes;
  return {
    topic: "maxNodes",
    cost: 0.7,
    text: () => `raise maxNodes of ${tier.pool}/${tier.name} to ${maxNodes}`,
    apply: (whatIf) => ({ ...whatIf, raised: { tier, by: maxNodes - tier.maxNodes } }),
  };
}

function poolObstacle({ inventory, tiers }: Request): Obstacle {
  const addPool = memoize((pool: string) => [
    editWorkload({ topic: "pools", cost: 0.6, text: `add the pool ${pool}` }, ({ pools = [] }) => ({
      pools: [...pools, pool],
    })),
  ]);
  return {
    kind: "pool",
    remediesAt(slot) {
      const { tier } = inventory.nodes.shape(slot);
      return tiers.includes(tier) ? NO_REMEDIES : addPool(tier.pool);
    },
  };
}

function tierLimitObstacle({ inventory, evaluation }: Request): Obstacle {
  const allowOneMore = memoize((tier: TierEntry) => [raiseMaxNodes(inventory, tier, 1)]);
  return {
    kind: "tier-limit",
    remediesAt(slot) {
      if (slot >= inventory.offerings.length) return NO_REMEDIES;
      const shape = inventory.nodes.shape(slot);
      if (!evaluation.provisions || inventory.poolUsage.allowance(shape) === 0) return undefined;
      const { tier } = shape;
      return inventory.nodeAllowance(tier) === 0 ? allowOneMore(tier) : NO_REMEDIES;
    },
  };
}

/** Returns the obstacles in the order in which a fix names their remedies. */
export function obstaclesOf(request: Request): Obstacle[] {
  return [
    poolObstacle(request),
    tierLimitObstacle(request),
    ...RULES.flatMap((rule) => rule.obstacles(request)),
    ...numaObstacles(request),
    ...shortagesOf(request),
  ].sort((a, b) => OBSTACLE_KINDS.indexOf(a.kind) - OBSTACLE_KINDS.indexOf(b.kind));
}
