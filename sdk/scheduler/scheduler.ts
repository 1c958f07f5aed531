import type { Fleet } from "../handle/index.js";
import type { Selector, Workload } from "../model/types.js";
import type { SubmitOptions, WatchOptions } from "./options.js";
import type {
  IntentOutcome,
  JobStatus,
  KeyValue,
  QueueEntry,
  SchedulerStatus,
  ServiceStatus,
  TopologyBranch,
} from "./results.js";

export interface SubmittedJob {
  id: string;
  /** Resolves after its last `exited` event, and never rejects. */
  done: Promise<JobStatus>;
}

/** This is data that JSON can carry. What is in `records` is not part of the API. */
export interface SavedScheduler {
  version: 1;
  records: unknown;
}

/**
 * A scheduler is a queue over a fleet. It owns the fleet, so change that only through it.
 * A call that throws changes nothing.
 */
export interface Scheduler extends Pick<Fleet, "addNodes" | "updateNode" | "removeNode"> {
  submit<const C extends string>(workload: Workload<C>, options?: SubmitOptions): SubmittedJob;
  /** Returns true if the job was live. A service is no longer kept running. */
  cancel(id: string): boolean;
  /** Keeps exactly these services running from now on. Jobs are left alone. */
  reconcile<const C extends string>(
    workloads: Workload<C> | readonly Workload<C>[],
    options?: SubmitOptions,
  ): ServiceStatus[];
  status(): SchedulerStatus;
  /** Lists the jobs that wait, in order, each with its reason. */
  queue(): QueueEntry[];
  /** Returns undefined for a job that is neither live nor remembered. */
  job(id: string): JobStatus | undefined;
  /** Returns the job's nodes. */
  map(id: string): string[];
  /** Returns the job's nodes as a tree of zone, rack and host. */
  topology(id: string): TopologyBranch[];
  /** Resolves to the key as it is when its version has passed this one, the time is up, or the job has ended. */
  watch(id: string, key: string, options?: WatchOptions): Promise<KeyValue>;
  /** Returns how many of the job's running tasks took the command. */
  send(id: string, key: string, payload?: unknown): number;
  /** Says how the latest jobs with an intent fared, oldest first. */
  outcomes(): IntentOutcome[];
  /** Cordons the nodes, and returns their ids. Their services then move off within their budgets; jobs run on. */
  drain(selector: Selector): string[];
  /** Resolves to the job's final status, as `done` does. */
  wait(id: string): Promise<JobStatus>;
  /** Returns the whole state, with the fleet, for `restoreScheduler`. */
  save(): SavedScheduler;
  /** Cancels every job. Resolves when every `run` has settled, and the provisioned nodes have been given back. */
  stop(): Promise<void>;
}
