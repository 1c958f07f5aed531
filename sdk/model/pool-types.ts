// What users write about the nodes that a pool may buy and give up.
import type { Duration } from "./duration.js";
import type { Quantity } from "./quantity.js";

export const PROVIDERS = ["eks", "gke", "aks"] as const;
export type Provider = (typeof PROVIDERS)[number];

/** These settings say how much of an instance type from a price list is left for workloads. */
export interface Kubelet {
  /** Its defaults apply where nothing else is stated. Default: told from the name of each type. */
  provider?: Provider;
  maxPods?: number;
  podsPerCore?: number;
  kubeReserved?: Readonly<Record<string, Quantity>>;
  systemReserved?: Readonly<Record<string, Quantity>>;
  /** The thresholds are by resource. Each is a quantity, or a percentage such as `5%`. */
  evictionHard?: Readonly<Record<string, Quantity>>;
  /** This is the size of the volume that holds `ephemeral-storage`. */
  disk?: Quantity;
}

export const DISRUPTION_REASONS = ["empty", "underutilized", "drifted"] as const;
export type DisruptionReason = (typeof DISRUPTION_REASONS)[number];

export interface NodeBudget {
  /** This many of the pool's nodes may be disrupted at once. A percentage, such as `10%`, rounds up. */
  nodes: number | string;
  /** Default: every reason. */
  reasons?: readonly DisruptionReason[];
  /** A budget with a cron schedule holds only for `duration` from each of its times. */
  schedule?: string;
  duration?: Duration;
}

export interface PoolDisruption {
  /** Consolidation may remove nodes in this state, or emptier. Default: `underutilized`. */
  consolidate?: "underutilized" | "empty" | "never";
  /** The smallest of the budgets binds. */
  budgets?: readonly NodeBudget[];
}
