// The scheduler's state, as records that JSON can carry. They refer to each other by number, and hold times as
// milliseconds on the scheduler's clock. Everything else in the core is an index that is rebuilt from them.
import type { FleetTables } from "../../handle/index.js";
import type { Arm } from "../../model/intent/profile.js";
import type { Placement, Provision } from "../../model/results.js";
import type { NodeState, Workload } from "../../model/types.js";
import type { TaskReport } from "../executor.js";
import type { QueuedJobRecord, QueueRecord } from "../queue/records.js";
import type { Wait } from "../queue/types.js";
import type { Exit, ExitState, IntentOutcome, JobEvent, JobStatus, KeyValue } from "../results.js";

export type JobState = JobStatus["state"];

export interface JobRecord {
  /** A job's id may be used again once the job has ended, but its number never is. */
  readonly number: number;
  readonly id: string;
  user: string | undefined;
  state: JobState;
  /** This counts the changes of `state`, and is the version of the status key "state". */
  stateVersion: number;
  /** Once this is "stop", no replica of the job is queued again. */
  desired: "run" | "stop";
  startedAt: number | undefined;
  /** These are the status keys that its tasks have set. */
  keys: Record<string, KeyValue> | undefined;
  /** This counts the attempts whose tasks all succeeded. They still count towards a gang's minimum. */
  succeeded: number;
  /** This is the first exit that was no success and was not followed by another attempt. */
  failure: Exit | undefined;
  /** A gang's replicas wait here, outside the queue, until none of its attempts is stopping. Then they join as one. */
  deferredReplicas: number[] | undefined;
  /** A per-node job does not know its count while it waits, so replica 0 is announced as queued for all of them. */
  hasPlaceholder: boolean;
  /** This counts the retries that have been granted, by replica. A gang counts them all under 0. */
  retried: Record<number, number> | undefined;
  /** The latest failure is being tried again, so a gang that is below its minimum restarts and is not cancelled. */
  isRetrying: boolean;
  /** This counts, by replica, the failures in a row. */
  failuresInARow: Record<number, number> | undefined;
  /** This says why a service's rollout, or its move off a draining node, cannot take its next step. */
  stalledBy: Wait | undefined;
  ending: JobEnding | undefined;
}

export interface JobEnding {
  /** This many jobs ended before it. The history forgets jobs in this order. */
  readonly sequence: number;
  readonly time: number;
  readonly exit: Exit;
  readonly outcome: IntentOutcome | undefined;
}

export type AttemptState = "pending" | "launched" | "stopping" | "ended";

/** The attempts that were matched together are launched together. Their ids are consecutive. */
export interface Batch {
  readonly firstAttempt: number;
  readonly size: number;
}

/** An attempt is one try at running one replica. It lasts from the match until all the replica's tasks have exited. */
export interface AttemptRecord {
  readonly id: number;
  /** This is the job's number. */
  readonly job: number;
  readonly replica: number;
  readonly batch: Batch;
  readonly tasks: readonly TaskRecord[];
  state: AttemptState;
  /** If the scheduler has stopped the attempt, its remaining tasks exit with this state. */
  stopReason: ExitState | undefined;
  /** This says what becomes of the replica when the attempt has ended. */
  afterwards: "finish" | "requeue";
  /** The attempt was stopped because this node was lost. */
  lostNode: string | undefined;
  launchedAt: number | undefined;
  /** A pending attempt is launched at this time, and a launched one times out. */
  deadline: number | undefined;
  outgoing: OutgoingRecord | undefined;
}

/** An outgoing attempt is due to be replaced. It runs under an id of its own, so that its successor can run beside it. */
export interface OutgoingRecord {
  readonly id: string;
  /** This is the declaration that it was started under. */
  readonly workload: Workload;
  readonly cause: "update" | "drain";
}

export type TaskState = "matched" | "dispatched" | "created" | "started" | "exited";

export interface TaskRecord {
  readonly placement: Placement;
  state: TaskState;
  startedAt: number | undefined;
  exit: Exit | undefined;
  report: TaskReport | undefined;
}

/** This names one run of one task, for good: an attempt's id, and a position among that attempt's tasks. */
export interface TaskId {
  readonly attempt: number;
  readonly index: number;
}

/** A service that `reconcile` has declared. The live job of the same id may still run an earlier declaration. */
export interface ServiceRecord {
  readonly id: string;
  /** This is its place in the declared list. */
  readonly position: number;
  readonly workload: Workload;
  readonly user: string | undefined;
  /** This says why the live job cannot be brought to this declaration yet. */
  updateBlockedBy: Wait | undefined;
}

/** Nothing is launched on this node until it is up and the tasks that lost their resources there have stopped. */
export interface BlockedNodeRecord {
  readonly node: string;
  /** This is the request that provisions the node, until the executor answers it. */
  provisioning: { readonly request: number; readonly provision: Provision } | undefined;
  stoppingTasks: TaskId[];
  waitingBatches: Batch[];
}

/** A node that has fallen silent is unreachable until it reports again. */
export interface LostNodeRecord {
  readonly node: string;
  /** It returns in this state. */
  readonly state: NodeState;
}

/** Services are being moved off this node, which is cordoned. */
export interface DrainRecord {
  readonly node: string;
}

/** The scheduler has provisioned this node, and so may give it back. */
export interface LaunchedNodeRecord {
  readonly provision: Provision;
  /** It is given back at this time, if it stays idle. */
  idleUntil: number | undefined;
  /** The executor has been asked to take it back, and has not answered. */
  isLeaving: boolean;
}

/** An event is written once. The core never deletes one, so the driver decides how long the stream is kept. */
export interface EventRecord {
  /** This is the job's number. */
  readonly job: number;
  readonly event: JobEvent;
}

/** The first job that waits for an account's quota claims it. */
export interface QuotaClaimRecord {
  /** This is the job's id. */
  readonly job: string;
  /** A claim takes effect when some of the quota comes free. Later jobs then get only what the claim leaves. */
  readonly isInEffect: boolean;
}

export interface TrialRecord {
  readonly profile: string;
  readonly arms: Record<Arm, { jobs: number; met: number }>;
}

export interface OutcomeRecord {
  /** This many outcomes came before it. */
  readonly sequence: number;
  readonly outcome: IntentOutcome;
}

export interface Counters {
  /** These five count what has been made so far, and so give the next id. */
  jobs: number;
  attempts: number;
  provisions: number;
  outcomes: number;
  events: number;
  /** These three count the jobs that have ended. */
  succeeded: number;
  failed: number;
  canceled: number;
}

/** What exists once in a scheduler. It does not grow with the number of jobs. */
export interface SchedulerRecord {
  readonly isStopped: boolean;
  readonly counters: Counters;
  readonly queue: QueueRecord;
  readonly quotaClaims: readonly QuotaClaimRecord[];
  readonly trials: readonly TrialRecord[];
}

export interface Tables extends FleetTables {
  scheduler: SchedulerRecord;
  jobs: JobRecord;
  /** Each job has one, with its workload and its place in the queue. */
  queuedJobs: QueuedJobRecord & { readonly job: number };
  attempts: AttemptRecord;
  services: ServiceRecord;
  blockedNodes: BlockedNodeRecord;
  lostNodes: LostNodeRecord;
  launchedNodes: LaunchedNodeRecord;
  drains: DrainRecord;
  outcomes: OutcomeRecord;
  /** The key is the event's `sequence`. A restored core needs only those of its jobs, and only to list their steps. */
  events: EventRecord;
}

/** Returns a state with no records, for a driver to fill with those that it has stored. */
export function emptyState(): { [Table in keyof Tables]: Tables[Table][] } {
  return {
    fleet: [],
    nodes: [],
    bindings: [],
    scheduler: [],
    jobs: [],
    queuedJobs: [],
    attempts: [],
    services: [],
    blockedNodes: [],
    lostNodes: [],
    launchedNodes: [],
    drains: [],
    outcomes: [],
    events: [],
  };
}

/** This is the whole state. The order of a table's records means nothing. */
export type SchedulerState = { readonly [Table in keyof Tables]: readonly Tables[Table][] };
