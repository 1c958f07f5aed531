// What goes into the core, and what comes out of it.
import type { Definition } from "../../model/definition.js";
import type { Provision, ReplicaRef } from "../../model/results.js";
import type { NodeChange, NodeSpec, Workload } from "../../model/types.js";
import type { Task, TaskReport } from "../executor.js";
import type { Account } from "../options.js";
import type { ExitState, JobEvent, JobStatus } from "../results.js";
import type { Batch, JobRecord, TaskId } from "./records.js";

/** A user asks for something. A request that is refused throws, and changes nothing. */
type UserInput =
  | { type: "submit"; definition: Definition; user: string | undefined }
  | { type: "cancel"; job: string }
  | { type: "reconcile"; definitions: readonly Definition[]; user: string | undefined }
  /** This declares one service, and leaves the others as they are. `cancel` ends it. */
  | { type: "declare-service"; definition: Definition; user: string | undefined }
  /** The node is cordoned, and its services move off. Making it ready again ends the drain. */
  | { type: "drain"; node: string }
  | { type: "add-nodes"; nodes: NodeSpec | readonly NodeSpec[] }
  | { type: "update-node"; node: string; change: NodeChange }
  | { type: "remove-node"; node: string }
  /** The core must have been made with accounts. Jobs that were admitted stay, also over a lowered quota. */
  | { type: "set-accounts"; accounts: readonly Account[] }
  | { type: "stop" };

/** A driver whose nodes answer for themselves says how they are. */
type NodeInput =
  /** The node has fallen silent. It becomes unreachable, and its tasks exit as lost. */
  | { type: "node-lost"; node: string }
  /**
   * The node has connected, and runs exactly these tasks. Send `task-ended` first for those that ended meanwhile.
   * A lost node returns. Stale tasks are stopped, and nothing new is launched there until each has ended. Of the
   * tasks that it lacks, those that it never confirmed are sent again, and the others are lost.
   */
  | { type: "node-reported"; node: string; tasks: readonly TaskId[] };

/** The executor reports. A report that comes late or twice is ignored. */
type ExecutorInput =
  | { type: "task-created"; task: TaskId }
  | { type: "task-started"; task: TaskId }
  | { type: "task-set-key"; task: TaskId; key: string; value: unknown }
  | { type: "task-reported"; task: TaskId; report: TaskReport }
  | { type: "task-ended"; task: TaskId; node: string; result: { exitCode: number } | { error: string } }
  | { type: "provision-ended"; request: number; node: string; error: string | undefined }
  | { type: "deprovision-ended"; node: string; error: string | undefined };

/** The driver does what an effect has asked of it. */
type DriverInput =
  /** This runs one scheduling cycle. */
  | { type: "schedule" }
  | { type: "launch"; batch: Batch }
  | { type: "deadline"; attempt: number }
  /** A restored core asks again for all that its former driver owed it. */
  | { type: "resume" };

export type Input = UserInput | NodeInput | ExecutorInput | DriverInput;

/** The driver must act on the outside world. */
type Action =
  /** Until `task-created` confirms it, this may come again. Whoever runs it must start an id at most once. */
  | { type: "run-task"; id: TaskId; task: Task }
  /** The task was confirmed before a restart. It must not be started again, and `task-ended` is owed for it. */
  | { type: "adopt-task"; id: TaskId; task: Task }
  | { type: "stop-task"; id: TaskId; node: string; reason: ExitState }
  | { type: "provision"; request: number; provision: Provision }
  | { type: "deprovision"; provision: Provision };

/** The driver owes the core an input. */
type FollowUp =
  /** It owes `schedule`. It may wait a moment, so that one cycle sees many changes. */
  | { type: "needs-cycle" }
  /** It owes `launch`. Listeners should hear the events first, so that they can still cancel the job. */
  | { type: "launchable"; batch: Batch }
  /** It owes `deadline` at this time, which replaces the attempt's deadline before. */
  | { type: "set-deadline"; attempt: number; time: number | undefined };

/** Users may want to hear of it. */
type Notice =
  | JobEvent
  /** From now on, this service's job belongs to the latest `reconcile`. */
  | { type: "service-declared"; job: string }
  | { type: "key-changed"; job: string; key: string; version: number; value: unknown }
  | { type: "job-ended"; status: JobStatus; record: JobRecord; workload: Workload }
  | { type: "node-removed"; lostReplicas: ReplicaRef[] };

export type Effect = Action | FollowUp | Notice;
