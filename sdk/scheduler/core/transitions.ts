// The states that a job, an attempt and a task may go to from each state. Nothing else writes a `state`.
import type { ExitState } from "../results.js";
import type { AttemptState, JobState, TaskState } from "./records.js";

type TransitionTable<State extends string> = Readonly<Record<State, readonly State[]>>;

const ENDED: readonly ExitState[] = ["exited", "schedule-failed", "lost", "canceled", "preempted", "timed-out"];

export const JOB_TRANSITIONS: TransitionTable<JobState> = {
  /** No replica holds resources. */
  queued: ["matched", ...ENDED],
  /** Some replica holds resources, but none has a task that has started. */
  matched: ["running", "queued", ...ENDED],
  running: ["matched", "queued", ...ENDED],
  exited: [],
  "schedule-failed": [],
  lost: [],
  canceled: [],
  preempted: [],
  "timed-out": [],
};

export const ATTEMPT_TRANSITIONS: TransitionTable<AttemptState> = {
  /** It holds resources, and waits for its start time or for a blocked node. */
  pending: ["launched", "stopping"],
  launched: ["stopping", "ended"],
  /** The scheduler has told its tasks to stop. */
  stopping: ["ended"],
  ended: [],
};

export const TASK_TRANSITIONS: TransitionTable<TaskState> = {
  matched: ["dispatched", "exited"],
  /** The core has asked for it to be run. Users still see it as matched. */
  dispatched: ["created", "exited"],
  /** The executor has it. */
  created: ["started", "exited"],
  started: ["exited"],
  exited: [],
};

export function canMove<State extends string>(table: TransitionTable<State>, from: State, to: State): boolean {
  return table[from].includes(to);
}

/** A move that the table lacks is a fault in the core, so it throws. */
export function move<State extends string>(table: TransitionTable<State>, record: { state: State }, to: State): void {
  if (!canMove(table, record.state, to)) throw new Error(`the scheduler cannot go from ${record.state} to ${to}`);
  record.state = to;
}
