// Hands matched attempts to the executor once their time has come and their nodes are not blocked, and times them out.
import type { FleetHandle } from "../../handle/index.js";
import { toMilliseconds } from "../../model/duration.js";
import type { Queue } from "../queue/queue.js";
import type { BlockedNodes } from "./blocked-nodes.js";
import { type Attempt, isWithExecutor, type Job } from "./job.js";
import type { JobStore } from "./job-store.js";
import type { Lifecycle } from "./lifecycle.js";
import type { Output } from "./output.js";
import type { Batch } from "./records.js";
import { TaskDescriber } from "./task.js";
import { ATTEMPT_TRANSITIONS, move, TASK_TRANSITIONS } from "./transitions.js";

export interface LauncherParts {
  readonly handle: FleetHandle;
  readonly queue: Queue<Job>;
  readonly store: JobStore;
  readonly lifecycle: Lifecycle;
  readonly blockedNodes: BlockedNodes;
  readonly output: Output;
}

export class Launcher {
  private readonly parts: LauncherParts;

  constructor(parts: LauncherParts) {
    this.parts = parts;
  }

  /** Launches all the batch's pending attempts, or arranges to be asked again when they can be. */
  launch(batch: Batch, now: number): void {
    const { lifecycle, blockedNodes } = this.parts;
    const attempts = this.pendingAttemptsOf(batch);
    if (attempts.length === 0) return;
    const { startAt } = attempts[0].job.queued;
    if (now < startAt) {
      for (const attempt of attempts) lifecycle.setDeadline(attempt, startAt);
      return;
    }
    const blockedNode = this.firstBlockedNode(attempts);
    const describer = new TaskDescriber(this.parts.handle);
    if (blockedNode !== undefined) blockedNodes.addWaitingBatch(blockedNode, batch);
    else for (const attempt of attempts) this.dispatch(attempt, describer, now);
  }

  deadlinePassed(id: number, now: number): void {
    const attempt = this.parts.store.liveAttempts.get(id);
    if (!attempt) return;
    const { deadline, state, batch } = attempt.record;
    if (deadline === undefined || now < deadline) return;
    this.parts.lifecycle.setDeadline(attempt, undefined);
    if (state === "pending") this.launch(batch, now);
    else if (state === "launched") this.timeOut(attempt, now);
  }

  /** Asks a new driver for all that the former one owed, and has it take over the tasks that were running. */
  resume(): void {
    const { store, blockedNodes, output } = this.parts;
    const waiting = blockedNodes.records().flatMap(({ waitingBatches }) => waitingBatches);
    const arranged = new Set(waiting.map(({ firstAttempt }) => firstAttempt));
    const provisions = blockedNodes.records().flatMap(({ provisioning }) => provisioning ?? []);
    for (const each of provisions.sort((a, b) => a.request - b.request)) output.emit({ type: "provision", ...each });
    const describer = new TaskDescriber(this.parts.handle);
    for (const attempt of store.liveAttempts.values()) {
      this.handOver(attempt, describer);
      const { record } = attempt;
      const { id, state, deadline, batch } = record;
      if (deadline !== undefined) {
        output.emit({ type: "set-deadline", attempt: id, time: deadline });
      } else if (state === "pending" && !arranged.has(batch.firstAttempt)) {
        arranged.add(batch.firstAttempt);
        output.emit({ type: "launchable", batch });
      }
    }
  }

  private handOver(attempt: Attempt, describer: TaskDescriber): void {
    const { output } = this.parts;
    const { tasks, stopReason } = attempt.record;
    for (const [index, task] of tasks.entries()) {
      if (!isWithExecutor(task)) continue;
      const id = { attempt: attempt.record.id, index };
      output.emit({
        type: task.state === "dispatched" ? "run-task" : "adopt-task",
        id,
        task: describer.describe(attempt, index),
      });
      if (stopReason) output.emit({ type: "stop-task", id, node: task.placement.node, reason: stopReason });
    }
  }

  private pendingAttemptsOf({ firstAttempt, size }: Batch): Attempt[] {
    const attempts = new Array<Attempt>(size);
    let count = 0;
    for (let id = firstAttempt; id < firstAttempt + size; id++) {
      const attempt = this.parts.store.liveAttempts.get(id);
      if (attempt?.record.state === "pending") attempts[count++] = attempt;
    }
    if (count < size) attempts.length = count;
    return attempts;
  }

  private firstBlockedNode(attempts: readonly Attempt[]): string | undefined {
    for (const { record } of attempts) {
      for (const { placement } of record.tasks) if (this.parts.blockedNodes.get(placement.node)) return placement.node;
    }
    return undefined;
  }

  private dispatch(attempt: Attempt, describer: TaskDescriber, now: number): void {
    const { store, lifecycle, output } = this.parts;
    const { record } = attempt;
    const { duration } = attempt.definition.spec;
    move(ATTEMPT_TRANSITIONS, record, "launched");
    record.launchedAt = now;
    this.parts.queue.launched(attempt.holder, record.tasks[0].placement);
    lifecycle.setDeadline(attempt, duration === undefined ? undefined : now + toMilliseconds(duration));
    for (let index = 0; index < record.tasks.length; index++) {
      move(TASK_TRANSITIONS, record.tasks[index], "dispatched");
      output.emit({ type: "run-task", id: { attempt: record.id, index }, task: describer.describe(attempt, index) });
    }
    store.attemptChanged(attempt);
  }

  private timeOut(attempt: Attempt, now: number): void {
    const { lifecycle, output } = this.parts;
    const { job } = attempt;
    // The replicas of a gang that were launched together time out together. Otherwise the first would cancel the rest.
    const peers = job.definition.gangSize > 0 ? job.liveAttempts() : [attempt];
    const expired = peers.filter(({ record }) => record.launchedAt === attempt.record.launchedAt);
    lifecycle.fail(expired, { state: "timed-out" }, now);
    lifecycle.enforceGangMinimum(job, now);
    output.emit({ type: "needs-cycle" });
  }
}
