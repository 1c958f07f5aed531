// What users write about a whole fleet. The types of its parts are exported from here too.
import type { Resources, Selector } from "./common-types.js";
import type { NodeSpec, Pool } from "./node-types.js";
import type { Protection, Workload } from "./workload-types.js";

export type * from "./card-types.js";
export * from "./common-types.js";
export type * from "./node-types.js";
export type * from "./workload-types.js";

/** A `starting` replica has a node but does not run yet. An `unready` one runs but does not serve. */
export type Health = "ready" | "starting" | "unready";

/** What is known of one running replica. */
export interface ReplicaStatus {
  /** Moves and evictions repeat the name. For a pod it is `NAMESPACE/POD`. */
  name?: string;
  /** Default: `ready`. */
  health?: Health;
  /** This holds in addition to the workload's. */
  protection?: Protection;
}

export interface Location extends ReplicaStatus {
  node: string;
  /** The numbers of the cards. Default: those that `binpack` would take. */
  gpus?: readonly number[];
  /** Its MIG instance, on the card in `gpus`. Default: the one that it would be given. */
  mig?: { profile?: string; start: number };
  /** The number of its NUMA domain. Default, with `numa: single`: that of its cards, or the tightest that holds it. */
  numa?: number;
  /** Default: the entry's position among the entries of its task. */
  replica?: number;
  /** Default: all of the replica's tasks. */
  task?: string;
}

export interface RunningWorkload<C extends string = string> extends Workload<C> {
  at: readonly Location[];
}

/** A number of replicas, or a percentage of those that are expected, such as `25%`, which rounds up. */
export type BudgetAmount = number | string;

/** A disruption budget. It has either `minAvailable` or `maxUnavailable`. */
export interface Budget {
  name: string;
  workloads: Selector;
  minAvailable?: BudgetAmount;
  maxUnavailable?: BudgetAmount;
  /** How many replicas should be running. Default: the `replicas` of the selected workloads that run. */
  expected?: number;
  /** An unready replica may be moved while the budget is met (the default), or `always`. */
  evictUnready?: "if-met" | "always";
}

/** The replicas that a quota selects may together use no more than `max`. */
export interface Quota {
  name: string;
  /** Default: every workload. */
  workloads?: Selector;
  /** It may name resources, `gpu` for cards, and anything in a workload's `charges`. */
  max: Resources;
}

export interface FleetDocument<C extends string = string> {
  version?: 1;
  nodes?: readonly NodeSpec<C>[];
  pools?: readonly Pool<C>[];
  running?: readonly RunningWorkload<C>[];
  quotas?: readonly Quota[];
  /** These daemons may run on no node now, and start on each new node that they admit. */
  daemons?: readonly Workload<C>[];
  budgets?: readonly Budget[];
}

/** What `toJSON` returns. Any other section is there only if it has entries. */
export type SavedFleet = FleetDocument & Required<Pick<FleetDocument, "version" | "nodes" | "pools" | "running">>;
