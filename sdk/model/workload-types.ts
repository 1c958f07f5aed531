// What users write about workloads. The parameter C collects capability literals so that they can be checked.
import type { Capability } from "./capabilities.js";
import type { Labels, PolicyName, Resources, Selector, Toleration } from "./common-types.js";
import type { Duration } from "./duration.js";
import type { Quantity } from "./quantity.js";
import type { Volume } from "./volumes.js";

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
