// What the scheduler reports. Times come from its clock, and amounts are in the model's units.
import type { AppliedRule } from "../model/intent/profile.js";
import type { Degraded, DeviceFields, TaskRef } from "../model/results.js";
import type { TaskReport } from "./executor.js";
import type { Wait } from "./queue/types.js";

export type ExitState = "exited" | "schedule-failed" | "lost" | "canceled" | "preempted" | "timed-out";

export interface Exit {
  state: ExitState;
  /** This is given whenever `run` resolved, also after an abort. */
  exitCode?: number;
  error?: string;
}

export interface JobEvent extends Partial<Exit>, Partial<DeviceFields> {
  /** A scheduler numbers the events of all its jobs from 1, without gaps. */
  sequence: number;
  type: "queued" | "matched" | "created" | "started" | "exited";
  job: string;
  replica: number;
  task: string;
  time: number;
  /** These two are given once the task has a node. */
  attempt?: number;
  node?: string;
}

export interface TaskStatus extends Omit<TaskRef, "workload">, Omit<Exit, "state">, DeviceFields, TaskReport {
  state: "matched" | "created" | "started" | ExitState;
  node: string;
  degraded?: Degraded;
}

export interface KeyValue {
  /** This counts the key's changes, so it is 0 if the key was never set. */
  version: number;
  value: unknown;
}

/** Says how a job with an intent fared. */
export interface IntentOutcome extends AppliedRule {
  job: string;
  /** This is absent if the job succeeded, but reported no latency to compare with its intent's. */
  met?: boolean;
  /** This is the highest latency that one of its tasks reported. */
  latency?: number;
  /** This is the time from its submission, or from its `start`, to its end. The deadline is compared with it. */
  turnaround: number;
}

/** Once it has ended, `state`, `exitCode` and `error` are those of the first task that failed, if any did. */
export interface JobStatus extends Omit<Exit, "state"> {
  id: string;
  state: "queued" | "matched" | "running" | ExitState;
  user?: string;
  submittedAt: number;
  startedAt?: number;
  endedAt?: number;
  /** This is given while any replica waits. */
  waiting?: Wait;
  /** These are the tasks of each replica's latest attempt, and of those being replaced. A replica that has never had a node has none. */
  tasks: TaskStatus[];
  /** These are the job's events. A job with over 2,000 keeps at least the latest 1,000. */
  steps: JobEvent[];
  outcome?: IntentOutcome;
}

export interface QueueEntry {
  id: string;
  priority: number;
  /** This many of its replicas wait. */
  replicas: number;
  submittedAt: number;
  waiting: Wait;
}

export interface Overuse extends Omit<TaskRef, "workload"> {
  resource: string;
  used: number;
  declared: number;
}

export interface ServiceStatus {
  id: string;
  /** A service is `degraded` if some replicas are missing, or are placed against its `resilience`. */
  state: "pending" | "running" | "degraded";
  replicas: number;
  running: number;
  /** This many of its attempts are still to be replaced, by an update or a drain. It is absent if none is. */
  outgoing?: number;
  /** This says why an update or a drain is blocked or, if none is, why a replica waits. */
  waiting?: Wait;
  /** These tasks report that they use more than they declare. */
  overuse: Overuse[];
}

export interface ArmStatus {
  /** This counts the jobs whose outcome is known. */
  jobs: number;
  met: number;
  /** This is the 95% Wilson interval of the share that meets its intent. */
  interval: [low: number, high: number];
}

export interface TrialStatus {
  profile: string;
  incumbent: ArmStatus;
  challenger: ArmStatus;
  /** This judges the challenger. It is `undecided` while the 95% interval of the difference includes 0. */
  verdict: "ahead" | "behind" | "undecided";
}

export interface AccountStatus {
  name: string;
  /** The account's jobs hold this much of each resource that has a quota. */
  used: Record<string, number>;
}

export interface SchedulerStatus {
  /** A job runs if any replica holds resources. The last three count since the scheduler was made. */
  jobs: { waiting: number; running: number; succeeded: number; failed: number; canceled: number };
  nodes: number;
  utilization: Record<string, number>;
  services: ServiceStatus[];
  trials: TrialStatus[];
  accounts: AccountStatus[];
}

export interface TopologyBranch {
  level: "zone" | "rack" | "host";
  /** The branch of the nodes that lack the label has no name. */
  name?: string;
  nodes: string[];
  children: TopologyBranch[];
}
