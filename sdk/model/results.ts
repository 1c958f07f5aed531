// What a fleet answers. Amounts are in the model's units: cores, bytes.
import type { AppliedRule } from "./intent/profile.js";
import type { LaunchMode, NodeState, Protection } from "./types.js";

/** Why a node was refused. A node is counted under the first of these that applies, or that would if it were empty. */
export type NodeReason =
  | "rejected"
  | "over-quota"
  | "wrong-pool"
  | "excluded"
  | "unreachable"
  | "cordoned"
  | "untolerated-taint"
  | "selector-mismatch"
  | "missing-capability"
  | "volume-unreachable"
  | "insufficient-resource"
  | "no-fitting-gpu"
  | "no-fitting-numa-domain"
  | "port-in-use"
  | "volume-in-use"
  | "volume-limit"
  | "fails-together"
  | "fails-affinity"
  | "fails-anti-affinity"
  | "fails-spread";

/** These reasons concern the replica and not a node. After `search-limit`, the replica may still fit. */
export type ReplicaReason =
  | "gang-incomplete"
  | "rollout-stalled"
  | "pinned"
  | "search-limit"
  | "disruption-budget"
  | "overlapping-budgets"
  | Protection;

export type Reason = NodeReason | ReplicaReason;

/** The domain of one topology that came nearest to holding a gang: `fits` of the `needs` replicas fit there. */
export interface NearestDomain {
  topology: string;
  domain: string;
  fits: number;
  needs: number;
}

export interface ReasonCount {
  reason: Reason;
  /** With `over-quota`, this names the quota. */
  quota?: string;
  /** With `rejected`, this says why. */
  message?: string;
  /** With `gang-incomplete`, this has an entry for each of the gang's levels, narrowest first. */
  nearest?: NearestDomain[];
  resource?: string;
  /** This many of the nodes lack that capability, or have no card of those models (`A100 or H100`). */
  missing?: { name: string; nodes: number }[];
  /** With `no-fitting-gpu`, this many of the nodes have the cards that are needed, but those are in use. */
  inUse?: number;
  /** The name of the budget that holds the replica. */
  budget?: string;
  nodes: number;
}

export interface ReplicaRef {
  workload: string;
  replica: number;
}

export interface TaskRef extends ReplicaRef {
  task: string;
}

export interface Degraded {
  /** The `resilience` labels that it shares with another replica. */
  violated?: string[];
  /** Replica 0 is on interruptible capacity, and no replica is on durable capacity. */
  interruptiblePrimary?: true;
}

export interface MigInstance {
  profile: string;
  /** The first memory slice that it takes on its card. */
  start: number;
}

/** The devices that a task has on its node. */
export interface DeviceFields {
  /** The numbers of its cards. */
  gpus: number[];
  mig?: MigInstance;
  /** The number of its NUMA domain, if it asks for one and its node lists any. */
  numa?: number;
}

export interface Placement extends TaskRef, DeviceFields {
  node: string;
  pool: string;
  tier: string;
  degraded?: Degraded;
}

export interface Provision {
  node: string;
  pool: string;
  tier: string;
  instanceType: string;
  launchMode: LaunchMode;
  zone?: string;
  costPerHour: number;
  leadMs: number;
  /** These daemons start with the node. `placements` does not list those replicas. */
  daemons?: string[];
}

export type EvictionReason = "preempted" | "scaled-down" | "replaced" | "node-lost";

export interface Eviction extends TaskRef {
  /** The replica's own name, if it has one. */
  name?: string;
  node: string;
  reason: EvictionReason;
  /** The workload that it was preempted for. */
  for?: string;
  /** The budget that this preemption breaks, because no other victim would do. */
  budget?: string;
}

export interface Move extends TaskRef, DeviceFields {
  /** The replica's own name, if it has one. */
  name?: string;
  from: string;
  to: string;
}

export interface Unplaced extends ReplicaRef {
  /** The replica's own name, if it is running and has one. */
  name?: string;
  code: "no-capacity" | "no-such-pool";
  /** In a drain, this is the node that the replica stays on. */
  from?: string;
  /** A replica of a daemon names the node that it misses. */
  node?: string;
  triedPools: string[];
  /** The reason that refuses most nodes comes first. */
  reasons: ReasonCount[];
}

export interface PlanSummary {
  /** `placed` and `unplaced` count replicas. */
  placed: number;
  unplaced: number;
  /** The whole fleet's utilization after the plan, from 0 to 1, for each resource and for `gpu`. */
  utilization: Record<string, number>;
  /** `costPerHour` and `leadMs` describe the nodes that the plan provisions. */
  costPerHour: number;
  leadMs: number;
  /** With `optimize`: no plan that places the same replicas costs less. */
  costLowerBound?: number;
}

/**
 * One entry of a plan's `stepOrder`. A number stands for that many further entries of the list of that name. `update`
 * names a running workload that takes its new fields in place at that point.
 * The steps between `startRollout` and `endRollout` are a rollout of that workload. Later releases may add kinds of entry.
 */
export type StepRun =
  | { evictions: number }
  | { moves: number }
  | { placements: number }
  | { update: string }
  | { startRollout: string }
  | { endRollout: string };

/** The lists say what a plan does, and `stepOrder` says how they interleave. A node is provisioned before its first use. */
export interface Plan {
  version: 1;
  /** A hash of the fleet that it was made for. */
  basis: string;
  placements: Placement[];
  provisions: Provision[];
  evictions: Eviction[];
  moves: Move[];
  unplaced: Unplaced[];
  summary: PlanSummary;
  /** The nodes that applying it reopens, before any other step. */
  uncordons?: string[];
  /** Only in a drain: the nodes that applying it cordons. */
  cordons?: string[];
  /** The nodes that it removes, as its last step. Until then they take nothing new, and are no domains of a spread. */
  removals?: string[];
  /** This is the order in which the planner took the steps. `apply` infers one if it is missing or no longer fits. */
  stepOrder?: StepRun[];
}

/** Something that stops further savings. */
export interface Obstacle {
  /** Later releases may add reasons. */
  reason:
    | Exclude<ReplicaReason, "gang-incomplete" | "rollout-stalled" | "search-limit">
    | ("no-other-node" | "no-price" | "unreachable" | "reserved" | "hot-spare" | "pool-policy")
    | ("where" | "max-moves" | "headroom" | "survive" | "placed-by" | "no-room" | "pool-limit");
  /** This names the budget, the workload or the pool. */
  name?: string;
  /** It keeps these nodes. One that lists none, such as an option, costs what would be saved without it. */
  nodes: string[];
  costPerHour: number;
}

export interface Consolidation extends Plan {
  removals: string[];
  summary: PlanSummary & {
    /** No plan that keeps the obstacles' nodes costs less than `lowerBound`. */
    fleetCostPerHour: { before: number; after: number; lowerBound: number };
  };
  /** The most expensive comes first. */
  obstacles: Obstacle[];
}

export interface FilteredNode {
  node: string;
  reason: NodeReason;
  resource?: string;
  /** The capability that it lacks, or the models of which it has no card. */
  missing?: string;
  /** It has the cards that are needed, but those are in use. */
  inUse?: true;
  /** The missing amount. */
  short?: number;
}

export interface ScoredNode {
  node: string;
  /** The policy's score; higher is better. It decides among nodes that the ranks in `terms` leave equal. */
  score: number;
  terms: Record<string, number>;
}

export type Outcome =
  | ({ kind: "placed"; node: string } & DeviceFields)
  | { kind: "provisioned"; node: string; instanceType: string; zone?: string; costPerHour: number }
  | { kind: "exhausted" | "no-instance-type" | "missing-pool" };

export interface Attempt {
  pool: string;
  /** The tier is empty for a pool that does not exist. */
  tier: string;
  initialCandidates: number;
  outcome: Outcome;
  filtered: FilteredNode[];
  /** Every node that fits, best first. */
  scored: ScoredNode[];
}

export interface Fix {
  change: string;
  /** How many nodes would fit after the change. */
  nodes: number;
  /** With the option `advice`, this gives the change with the values to write, and says what `nodes` counts. */
  advice?: string;
}

export interface Explanation {
  workload: string;
  decision: "place" | "provision" | "failure";
  /** This is present only for a workload that states an intent. */
  intent?: AppliedRule;
  /** There is one attempt for each tier that was tried. */
  attempts: Attempt[];
  /** After a failure, these are the counts that a plan would give. `limit` does not shorten them. */
  reasons?: ReasonCount[];
  /** After a daemon's failure, this is the first node that it misses. */
  node?: string;
  fixes: Fix[];
}

export interface Capacity {
  copies: number;
  /** Why the next copy does not fit. */
  limitedBy: ReasonCount[];
}

export interface CardView {
  model?: string;
  numa?: number;
  id?: string;
  labels?: Record<string, string>;
  state?: "cordoned";
  /** A MIG card lists its instances by start: the fixed ones, or those that its tasks have. */
  mig?: (MigInstance & { id?: string; used: boolean })[];
  /** The share that is still free, from 0 to 1. */
  share: number;
  resources: Record<string, number>;
  free: Record<string, number>;
}

export interface NumaView {
  resources: Record<string, number>;
  /** Only the tasks that have this domain count here. */
  free: Record<string, number>;
}

export interface NodeView {
  id: string;
  pool: string;
  tier: string;
  labels: Record<string, string>;
  state: NodeState;
  resources: Record<string, number>;
  /** An amount is negative where the node is over-committed. */
  free: Record<string, number>;
  /** This is present only if the node lists NUMA domains. */
  numa?: NumaView[];
  gpus: CardView[];
  replicas: (TaskRef & DeviceFields)[];
}
