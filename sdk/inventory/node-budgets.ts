import type { PoolEntry } from "../model/catalog.js";
import type { DisruptionReason } from "../model/pool-types.js";
import type { Inventory } from "./inventory.js";
import { governingPool } from "./pool-usage.js";

/** A Kubernetes node that is not ready, or that is being deleted, has one of these taints. */
const DISRUPTED_TAINTS = ["node.kubernetes.io/not-ready", "node.kubernetes.io/unreachable", "karpenter.sh/disrupted"];

export interface NodeAllowance {
  /** This many of the pool's nodes may be disrupted at once. Above 0, it only paces the work. */
  readonly atOnce: number;
  /** The budgets with these schedules allow fewer while they are active. A plan has no clock, so they are not counted. */
  readonly stricterAt: readonly string[];
}

/** Says how many of a pool's nodes its disruption policy and its budgets let go for this reason. */
export function nodeDisruptionsAllowed(inventory: Inventory, pool: PoolEntry, reason: DisruptionReason): NodeAllowance {
  const { consolidate = "underutilized", budgets = [] } = pool.disruption;
  const isRuledOut =
    consolidate === "never" ? reason !== "drifted" : consolidate === "empty" && reason === "underutilized";
  if (isRuledOut) return { atOnce: 0, stricterAt: [] };
  let [nodes, disrupted] = [0, 0];
  inventory.forEachNode((slot) => {
    const node = inventory.nodes.record(slot);
    if (governingPool(inventory.catalog, node) !== pool) return;
    nodes++;
    const { state, taints } = node.shape;
    if (state === "unreachable" || taints.some(({ key }) => DISRUPTED_TAINTS.includes(key))) disrupted++;
  });
  const allowed = budgets
    .filter(({ reasons }) => reasons?.includes(reason) ?? true)
    .map(({ nodes: given, schedule }) => {
      const most = typeof given === "number" ? given : Math.ceil((Number.parseInt(given, 10) * nodes) / 100);
      return { count: Math.max(0, most - disrupted), schedule };
    });
  const atOnce = Math.min(...allowed.filter(({ schedule }) => schedule === undefined).map(({ count }) => count));
  return { atOnce, stricterAt: allowed.flatMap(({ count, schedule }) => (count < atOnce && schedule) || []) };
}
