// What users write about nodes and pools. The parameter C collects capability literals so that they can be checked.
import type { Capability } from "./capabilities.js";
import type { FixedInstance, GpuLink, MigProfile } from "./card-types.js";
import type { Labels, PolicyName, Resources, Selector, Taint } from "./common-types.js";
import type { Duration } from "./duration.js";
import type { Kubelet, PoolDisruption } from "./pool-types.js";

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
