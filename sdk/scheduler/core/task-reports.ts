// Takes in what the executor says about its tasks. What it says about a task that has exited is ignored.
import type { Exit } from "../results.js";
import { writeKey } from "./keys.js";
import type { LauncherParts } from "./launcher.js";
import type { Input } from "./messages.js";
import type { TaskRecord } from "./records.js";

type Progress = Extract<Input, { type: "task-created" | "task-started" | "task-set-key" | "task-reported" }>;
type Ending = Extract<Input, { type: "task-ended" }>;

function exitOf({ state }: TaskRecord, result: Ending["result"]): Exit {
  if ("exitCode" in result) return { state: "exited", exitCode: result.exitCode };
  return { state: state === "started" ? "lost" : "schedule-failed", error: result.error };
}

export class TaskReports {
  private readonly parts: LauncherParts;

  constructor(parts: LauncherParts) {
    this.parts = parts;
  }

  progressed(input: Progress, now: number): void {
    const { store, lifecycle, output } = this.parts;
    const attempt = store.liveAttempts.get(input.task.attempt);
    const task = attempt?.record.tasks[input.task.index];
    if (!attempt || !task || task.state === "exited") return;
    if (input.type === "task-created") {
      lifecycle.taskCreated(attempt, task, now);
    } else if (input.type === "task-started") {
      lifecycle.taskStarted(attempt, task, now);
    } else if (input.type === "task-reported") {
      task.report = { ...task.report, ...input.report };
      store.attemptChanged(attempt);
    } else {
      const { key, value } = input;
      const version = writeKey(attempt.job.record, key, value);
      store.jobChanged(attempt.job);
      output.emit({ type: "key-changed", job: attempt.job.id, key, version, value });
    }
  }

  /** A task whose node was lost has exited already, but its node stays blocked until this comes. */
  ended({ task: id, node, result }: Ending, now: number): void {
    const { store, lifecycle, blockedNodes } = this.parts;
    const attempt = store.liveAttempts.get(id.attempt);
    const task = attempt?.record.tasks[id.index];
    if (attempt && task?.placement.node === node) lifecycle.taskExited(attempt, task, exitOf(task, result), now);
    blockedNodes.taskHasStopped(node, id);
  }
}
