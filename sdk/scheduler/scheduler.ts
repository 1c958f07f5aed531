import type { Fleet } from "../handle/index.js";
import type { Workload } from "../model/types.js";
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
  /** Cancels every job, and resolves when every `run` has settled. */
  stop(): Promise<void>;
}
