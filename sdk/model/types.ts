// What users write. The parameter C collects capability literals so that they can be checked.

import type { Capability } from "./capabilities.js";
import type { FixedInstance, GpuLink, MigProfile } from "./card-types.js";
import type { Duration } from "./duration.js";
import type { Kubelet, PoolDisruption } from "./pool-types.js";
import type { Quantity } from "./quantity.js";
import type { Volume } from "./volumes.js";

export type * from "./card-types.js";

export const POLICY_NAMES = [
  "binpack",
  "spread",
  "least-stranding",
  "fgd",
  "best-fit",
  "dot-product",
  "gpu-packing",
  "gpu-clustering",
  "random",
] as const;
export type PolicyName = (typeof POLICY_NAMES)[number];

/** `cpu` is in cores and `memory` in bytes; any other name is a resource too. */
export type Resources = Readonly<Record<string, Quantity>>;

/** Numbers and booleans stand for their text. */
export type LabelValue = string | number | boolean;
export type Labels = Readonly<Record<string, LabelValue>>;

export interface Condition {
  in?: readonly LabelValue[];
  /** `not` also matches a node that lacks the label. */
  not?: readonly LabelValue[];
  exists?: boolean;
  /** `gt` and `lt` are strict. A label passes only if it is an integer, and `resources.NAME` compares quantities. */
  gt?: Quantity;
  lt?: Quantity;
}

/** Every key must match. */
export type SelectorTerm = Readonly<Record<string, LabelValue | readonly LabelValue[] | Condition>>;

/** One term, or a list of which any one must match. */
export type Selector = SelectorTerm | readonly SelectorTerm[];

export type TaintEffect = "NoSchedule" | "PreferNoSchedule" | "NoExecute";

export interface Taint {
  key: string;
  value?: LabelValue;
  /** Default: `NoSchedule`. */
  effect?: TaintEffect;
}

export interface Toleration {
  /** With no key, `Exists` tolerates every taint. */
  key?: string;
  operator?: "Equal" | "Exists";
  value?: LabelValue;
  /** Default: every effect. */
  effect?: TaintEffect;
  /** Accepted as in Kubernetes; placement ignores it. */
  tolerationSeconds?: number;
}

export interface GpuGroup {
  model?: string;
  count?: number;
  /** Each card has these resources. */
  resources?: Resources;
  /** The UUID of a single card. Its tasks follow it if its number changes. */
  id?: string;
  labels?: Labels;
  /** A cordoned card keeps its number and its tasks, and takes no more. */
  state?: "ready" | "cordoned";
  /** The card runs at most this many tasks at once. */
  maxTasks?: number;
  /** As under time-slicing or MPS, a request for a whole card takes only 1 / `maxTasks` of this one. */
  shared?: boolean;
  /** The card serves only profiles: from instances that are made on demand, or from those listed. */
  mig?: "dynamic" | readonly (string | FixedInstance)[];
  /** Default: those of its `model`. */
  migProfiles?: readonly MigProfile[];
  /** The number of the cards' NUMA domain. Default: they go with any. */
  numa?: number;
}

/** What a node and an instance type have in common. */
export interface Hardware<C extends string = string> {
  resources?: Resources;
  /** What each NUMA domain holds of `resources`. A resource that no domain lists is the whole node's. */
  numa?: readonly Resources[];
  /** A pool's `limits` count these amounts, which include what the system keeps back. Default: `resources`. */
  capacity?: Resources;
  gpus?: readonly GpuGroup[];
  /** A pair of cards that is not listed is `SYS`. */
  gpuLinks?: readonly GpuLink[];
  labels?: Labels;
  capabilities?: readonly Capability<C>[];
  taints?: readonly Taint[];
  /** For each driver, the node can attach this many volumes. Default: any number. */
  volumeLimits?: Readonly<Record<string, number>>;
}

export type NodeState = "ready" | "cordoned" | "unreachable";

/** Each field that is given replaces the node's own. */
export interface NodeChange<C extends string = string> extends Hardware<C> {
  pool?: string;
  /** Default: the pool's fixed tier. */
  tier?: string;
  state?: NodeState;
  hotSpare?: boolean;
  /** Only a drain moves replicas off such a node. */
  doNotDisrupt?: boolean;
  instanceType?: string;
  /** Default: that of its `instanceType`. */
  costPerHour?: number;
}

export interface NodeSpec<C extends string = string> extends NodeChange<C> {
  id: string;
  /** Makes this many nodes, `ID-0`, `ID-1`… */
  count?: number;
}

export interface InstanceType<C extends string = string> extends Hardware<C> {
  instanceType: string;
  costPerHour?: number;
  /** The type is offered only in these of its tier's zones, at these prices an hour. */
  costByZone?: Readonly<Record<string, number>>;
}

export type LaunchMode = "on-demand" | "spot" | "reserved";

export interface Tier<C extends string = string> {
  name: string;
  /** `local-servers`, `aws`…; becomes the label `cloud` on its nodes. */
  kind?: string;
  region?: string;
  zones?: readonly string[];
  /** Default: `elastic` if it lists or selects instance types. */
  scaleOut?: "fixed" | "elastic";
  policy?: PolicyName;
  launchMode?: LaunchMode;
  reliability?: "durable" | "interruptible";
  /** The limit counts existing and new nodes together. */
  maxNodes?: number;
  leadTime?: Duration;
  /** These amounts are taken off each new node. */
  overhead?: Resources;
  /** The tier's nodes have these labels, unless they state their own. */
  labels?: Labels;
  /** Each new node has these taints, beside those of its type. */
  taints?: readonly Taint[];
  candidateInstanceTypes?: readonly InstanceType<C>[];
  /** A price list fills `candidateInstanceTypes` with those of its types that match. */
  typeSelector?: Selector;
  kubelet?: Kubelet;
}

export interface Pool<C extends string = string> {
  name: string;
  /** Cheapest first: the order is the cost cascade. */
  tiers: readonly Tier<C>[];
  /** After `default`, heavier pools are tried first. Default: 0. */
  weight?: number;
  /** No node is bought that would take the pool's summed capacity past these. `gpu` counts cards, and `nodes` nodes. */
  limits?: Resources;
  /** Nodes of fixed tiers that have these labels fall under this pool's `limits` and `disruption`. */
  members?: Selector;
  disruption?: PoolDisruption;
}

export interface GpuRequest {
  /** The number of distinct cards. Default: 1. */
  count?: number;
  /** The share of each card. Default: 1, the whole card for itself, or 0 if `resources` is given. */
  share?: Quantity;
  /** A name matches a run of whole words of a card's model, in any case. */
  models?: readonly string[];
  /** These amounts are taken from each card. */
  resources?: Resources;
  /** Each card must match. The keys are its labels, `id`, `model` and `resources.NAME`. */
  require?: Selector;
  /** All the cards must have this label, with one value. */
  together?: string;
  /** The task takes one MIG instance of this profile, such as `1g.10gb`. */
  profile?: string;
}

export interface Needs<C extends string = string> {
  resources?: Resources;
  /** These amounts count only on nodes that list the resource. */
  optionalResources?: Resources;
  capabilities?: readonly Capability<C>[];
  gpu?: GpuRequest;
}

export interface TaskSpec<C extends string = string> extends Needs<C> {
  name: string;
  /** The task's node must pass these two, as well as the workload's. */
  require?: Selector;
  avoid?: Selector;
  /** Default: the workload's. */
  command?: readonly string[];
  /** Default: the workload's. */
  image?: string;
  /** These are added to the workload's. */
  env?: Environment;
}

/** Environment variables, by name. */
export type Environment = Readonly<Record<string, string>>;

export interface Preference {
  where: Selector;
  weight?: number;
}

export type LocalityLevel = "core" | "socket" | "host" | "rack" | "cluster";

export interface Locality {
  places: readonly { level: LocalityLevel; name?: string }[];
  weight?: number;
  hard?: boolean;
}

export interface HostPort {
  port: number;
  protocol?: "TCP" | "UDP" | "SCTP";
  /** Default: every address. */
  address?: string;
}

export interface Relation {
  workloads: Selector;
  /** Default: `node`. */
  topology?: string;
  /** Default: true. */
  hard?: boolean;
}

export interface Spread {
  topology: string;
  maxSkew?: number;
  hard?: boolean;
  /** Default: its own replicas. */
  workloads?: Selector;
  minDomains?: number;
  nodeAffinityPolicy?: "Honor" | "Ignore";
  nodeTaintsPolicy?: "Honor" | "Ignore";
}

export interface Gang {
  /** Default: `replicas`. */
  min?: number;
  /**
   * The gang shares one value of this label. A list names levels, narrowest first: the gang shares one value of the
   * last, and uses as few values of the others as it can. If the last is `none`, it may go as wide as it must.
   */
  topology?: string | readonly string[];
  group?: GangGroup;
}

/** The gangs of one batch that state the same name start together or not at all. */
export interface GangGroup {
  name: string;
  /** This many replicas must run among them all. Default: every one. */
  min?: number;
}

/** The long form of `numa: single`. */
export interface NumaRequest {
  mode: "single";
  /** These resources may come from anywhere on the node. */
  except?: readonly string[];
  /** Which of the domains that fit it takes. Default: `best`, by its policy. The kubelet takes the `lowest` number. */
  pick?: "best" | "lowest";
}

export type Precision = "fp64" | "fp32" | "fp16" | "int16" | "int8";

export interface Intent {
  type: string;
  precision?: Precision;
  latency?: Duration;
  deadline?: Duration;
}

/**
 * Why a running replica must not be moved. Unlike a pinned one, it can still be preempted and replaced. A drain moves a
 * replica that has only `local-storage`.
 */
export type Protection = "do-not-disrupt" | "no-controller" | "unknown-controller" | "local-storage";

/** A whole number, or a percentage of the workload's replicas, such as `25%`. */
export type ReplicaCount = number | string;

/** Names what a replica runs: as one text, or in parts, of which those that both sides state are compared. */
export type Revision = string | Readonly<Record<string, string>>;

export interface Rollout {
  /** Default: `rolling`. `ordered` restarts each replica under its own number, highest first. */
  strategy?: "rolling" | "ordered" | "blue-green" | "recreate";
  /** This many replicas may run beyond the count. A percentage rounds up. Default: 0. */
  maxSurge?: ReplicaCount;
  /** This many replicas may be missing. A percentage rounds down. Default: 0, or 1 where there is no surge. */
  maxUnavailable?: ReplicaCount;
  /** This many replicas keep the old revision. Under `ordered`, they are those with lower numbers. Default: 0. */
  partition?: ReplicaCount;
}

export interface Autoscale {
  min?: number;
  max?: number;
}

export interface Workload<C extends string = string> extends Needs<C> {
  id: string;
  /** Default 1; `all` is one on every node that fits. */
  replicas?: number | "all";
  /** With `replicas: all`: it needs every node that its node rules admit, may preempt, and is unplaced where it misses. */
  daemon?: boolean;
  /** It keeps the count that runs, within these bounds. `replicas` is then the count for when none runs. */
  autoscale?: Autoscale;
  /** Declaring another revision replaces the replicas, even if nothing else has changed. */
  revision?: Revision;
  /** How replicas are replaced. Default: all at once. */
  rollout?: Rollout;
  tasks?: readonly TaskSpec<C>[];
  /** The topology that a replica's tasks share: `node` (default), any label, or `none`. */
  together?: string;
  /** With `single`, all that a replica takes from a node comes from one NUMA domain. */
  numa?: "single" | NumaRequest;
  labels?: Labels;
  /** Placement ignores annotations, and conversions keep them. */
  annotations?: Readonly<Record<string, string>>;
  /** The pools to try, in order of preference. Default: every pool. */
  pools?: readonly string[];
  require?: Selector;
  avoid?: Selector;
  prefer?: readonly Preference[];
  locality?: readonly Locality[];
  tolerations?: readonly Toleration[];
  ports?: readonly HostPort[];
  volumes?: readonly Volume[];
  with?: readonly Relation[];
  apart?: readonly Relation[];
  spread?: readonly Spread[];
  /** Labels whose values its replicas should not share. */
  resilience?: readonly string[];
  gang?: boolean | Gang;
  priority?: number;
  /**
   * With `never`, it waits for room and evicts nobody, whatever its priority. With `unless-dependent`, it does not
   * preempt on a node where its `with` is met only by replicas that it could evict.
   */
  preempt?: "allowed" | "unless-dependent" | "never";
  /** Each replica counts these amounts against its quotas, beside its needs. They take nothing from a node. */
  charges?: Resources;
  /** No new replica is admitted, for the reason that the text gives. Those that run may stay, but cannot move. */
  rejected?: string;
  policy?: PolicyName;
  /** `never` pins a running replica: it is neither preempted nor moved. */
  migrate?: "allowed" | "never";
  protection?: Protection;
  intent?: Intent;
  /** An ISO 8601 time with its offset, or a duration from submission. */
  start?: Duration;
  duration?: Duration;
  account?: string;
  /** A program and its arguments, never a shell line. */
  command?: readonly string[];
  /** The task runs in a container of this image. Without a `command`, it runs the image's own. */
  image?: string;
  env?: Environment;
  /** The scheduler runs a job's failed replica again, up to this many times. Default: 0. */
  retries?: number;
}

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
