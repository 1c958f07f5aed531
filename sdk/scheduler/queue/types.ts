import type { Definition } from "../../model/definition.js";
import type { PlanOptions } from "../../model/options.js";
import type { Placement, Provision, ReasonCount, Unplaced } from "../../model/results.js";
import type { QueuedJob } from "./queued-job.js";

export interface QueueOptions<T> extends Pick<PlanOptions, "policy" | "seed" | "preempt"> {
  /** This lets elastic tiers add nodes. */
  provisions?: boolean;
  /** A job that no known node could hold waits, since one may yet join. By default it leaves the queue. */
  waitsForNodes?: boolean;
  /** A job accepts its data's rack, and then any node, this many milliseconds after its submission. */
  localityDelay?: { rack?: number; cluster?: number };
  quotas?: Quotas<T>;
  /** The queue calls this for each job whose record may have changed. */
  onChange?(job: QueuedJob<T>): void;
}

/** Quotas limit what the jobs of one `account` hold together. */
export interface Quotas<T> {
  /** Returns how many more replicas the job may have. */
  allowance(job: QueuedJob<T>): number;
  /**
   * Returns how many replicas of `declared` there would be quota for, once a replica of each of `stopped` had ended.
   * It ignores claims.
   */
  allowanceAfter(stopped: readonly Definition[], declared: Definition): number;
  /** `replicas` is negative for those that have ended. */
  charge(job: QueuedJob<T>, replicas: number): void;
  /** Keeps quota from every job or, if `replicas` is negative, gives it back. */
  setAside(definition: Definition, replicas: number): void;
  /** The job waits for quota, so what comes free may be kept for it. Returns true if another job lost its claim. */
  claim(job: QueuedJob<T>): boolean;
  hasClaim(job: QueuedJob<T>): boolean;
  dropClaim(job: QueuedJob<T>): void;
}

export interface EnqueueOptions {
  /** The default is the workload's `start`, counted from now. */
  startAt?: number;
  isService?: boolean;
}

export interface RequeueOptions {
  notBefore?: number;
  /** The replicas go to hot spares first, and to this node last. */
  lostNode?: string;
}

/** These replicas of one job have lost their resources. */
export interface Loss<T> {
  job: QueuedJob<T>;
  replicas: number[];
}

/** The queue has done this to the fleet, and the driver must carry it out. */
export type Decision<T> =
  | { kind: "provision"; provision: Provision }
  | ({ kind: "preempt"; by: QueuedJob<T> } & Loss<T>)
  /** These replicas start together, with all their tasks. */
  | { kind: "match"; job: QueuedJob<T>; placements: Placement[] }
  | ({ kind: "never-fits"; refusal: Unplaced } & Loss<T>);

/** Says why a job's next replica has no node. */
export type Wait =
  /** It is too early for its `start`, or it has failed lately, or so has the launch of every node that it could get. */
  | { reason: "start" | "back-off"; until: number }
  /** It would fit, but not as near its data as it still wants. */
  | { reason: "locality"; until: number }
  | { reason: "quota" }
  /** It would fit, but the capacity is reserved for a job ahead of it, or it has not been tried yet. */
  | { reason: "behind"; job?: string }
  /** No known node could hold it even if it were empty, so it waits for one to join. */
  | { reason: "no-such-node"; reasons: ReasonCount[] }
  /** If a per-node service needs certain nodes, `reasons` counts only those, and `node` is the first of them. */
  | { reason: "no-capacity" | "no-such-pool"; reasons: ReasonCount[]; node?: string };
