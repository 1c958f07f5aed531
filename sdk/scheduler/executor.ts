// The executor is the scheduler's only way to act on the outside world.
import type { DeviceFields, Provision, TaskRef } from "../model/results.js";
import type { Resources, Workload } from "../model/types.js";

export interface Peer {
  readonly rank: number;
  readonly replica: number;
  readonly task: string;
  readonly node: string;
  /** This is the node's label `address` or, if it has none, its id. */
  readonly address: string;
}

export interface GangMembership {
  /** The gang's tasks are numbered from 0, by replica and then by their order in `tasks`. */
  rank: number;
  /** These tasks have had a node so far, in order of rank. This task is among them. */
  peers: readonly Peer[];
}

export interface Task extends TaskRef, DeviceFields {
  /** This names one try at running the replica, and is never used again. With `task`, it names this run. */
  attempt: number;
  node: string;
  /** These are the ids of its `gpus`, or the id of its fixed MIG instance. It is absent unless each has one. */
  gpuIds?: string[];
  command?: string[];
  image?: string;
  /** These are the workload's variables, the task's own, and those that describe its gang. */
  env?: Record<string, string>;
  gang?: GangMembership;
  /** The task declares these. */
  resources: Resources;
  /** This is its whole workload, which is frozen. */
  spec: Workload;
}

/** Each field that is given replaces what the task last reported. */
export interface TaskReport {
  /** These two say where the task's files and its log are. */
  output?: string;
  log?: string;
  /** The task measured this latency, in milliseconds. It is compared with its intent's. */
  latency?: number;
  /** The task really uses this much. It is compared with what the task declares. */
  usage?: Resources;
}

/** Its functions need no `this`, and do nothing once the task has exited. */
export interface TaskContext {
  /** This is aborted when the task must stop. Its reason is the state that it will exit with. */
  signal: AbortSignal;
  started(): void;
  /** Sets one of the job's status keys, for `watch`. */
  setKey(key: string, value: unknown): void;
  /** Receives what `send` sends to the job from now on. */
  onCommand(handler: (key: string, payload: unknown) => void): void;
  report(report: TaskReport): void;
}

export interface Executor {
  /** Resolves to the exit code. It must settle after an abort too: until then the task holds its resources. */
  run(task: Task, context: TaskContext): Promise<number>;
  /** Resolves when the node is up. Without it, elastic tiers are not used. */
  provision?(node: Provision): Promise<void>;
  /** Takes back an idle node that `provision` launched, and resolves when it is gone. Without it, such nodes stay. */
  deprovision?(node: Provision): Promise<void>;
  /**
   * Takes over a task that was running when the scheduler was saved, and then does as `run`. It must not start the task
   * again, and rejects if it cannot find it. Without it, such tasks are lost.
   */
  adopt?(task: Task, context: TaskContext): Promise<number>;
}
