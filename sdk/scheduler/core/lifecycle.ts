// Moves jobs, attempts and tasks through their states, and keeps the queue in step with them.
import type { Definition } from "../../model/definition.js";
import { groupBy } from "../../model/group-by.js";
import type { Placement } from "../../model/results.js";
import { isSuccess } from "../exit.js";
import type { Queue } from "../queue/queue.js";
import type { RequeueOptions } from "../queue/types.js";
import type { Exit, ExitState } from "../results.js";
import { countFailure, grantRetries } from "./back-off.js";
import { announceReplica, announceTask } from "./events.js";
import { type Attempt, isWithExecutor, type Job } from "./job.js";
import type { JobStore } from "./job-store.js";
import { STATE_KEY } from "./keys.js";
import type { Output } from "./output.js";
import type { AttemptRecord, Batch, JobState, TaskRecord } from "./records.js";
import { ATTEMPT_TRANSITIONS, canMove, JOB_TRANSITIONS, move, TASK_TRANSITIONS } from "./transitions.js";

const CANCELED: Exit = { state: "canceled" };
const SUCCESS: Exit = { state: "exited", exitCode: 0 };

export interface StopOptions {
  readonly reason: ExitState;
  readonly afterwards: AttemptRecord["afterwards"];
  /** The tasks that were never run exit with this error. */
  readonly error?: string;
}

interface Submitter {
  readonly user: string | undefined;
  readonly isService: boolean;
}

export interface LifecycleParts {
  readonly queue: Queue<Job>;
  readonly store: JobStore;
  readonly output: Output;
  /** This is called when nothing of a job is left, and must close the job in the store. */
  onJobEnd(job: Job, exit: Exit, now: number): void;
}

export class Lifecycle {
  private readonly queue: Queue<Job>;
  private readonly store: JobStore;
  private readonly output: Output;
  private readonly onJobEnd: LifecycleParts["onJobEnd"];

  constructor({ queue, store, output, onJobEnd }: LifecycleParts) {
    this.queue = queue;
    this.store = store;
    this.output = output;
    this.onJobEnd = onJobEnd;
  }

  submit(definition: Definition, { user, isService }: Submitter, now: number): void {
    const job = this.store.addJob(definition.id, user, (data) =>
      this.queue.submit(definition, data, now, { isService }),
    );
    const { waiting } = job.queued;
    job.record.hasPlaceholder = job.definition.perNode;
    for (let index = waiting.length - 1; index >= 0; index--) announceReplica(this.output, job, waiting[index], now);
    this.updateJobState(job, now);
  }

  matched(job: Job, placements: readonly Placement[], now: number): Batch {
    const attempts = this.store.addBatch(job, placements);
    // A daemon skips the number of a node that it misses, so the replica that stood for them all may get none.
    if (job.record.hasPlaceholder && !attempts.some(({ record }) => record.replica === 0))
      announceReplica(this.output, job, 0, now, CANCELED);
    for (const attempt of attempts) {
      const { record } = attempt;
      const wasAnnounced = !job.definition.perNode || (job.record.hasPlaceholder && record.replica === 0);
      if (!wasAnnounced) announceReplica(this.output, job, record.replica, now);
      for (const task of record.tasks) announceTask(this.output, attempt, task, "matched", now);
    }
    job.record.hasPlaceholder = false;
    job.record.isRetrying = false;
    this.store.jobChanged(job);
    this.updateJobState(job, now);
    return attempts[0].record.batch;
  }

  taskCreated(attempt: Attempt, task: TaskRecord, now: number): void {
    if (!canMove(TASK_TRANSITIONS, task.state, "created")) return;
    move(TASK_TRANSITIONS, task, "created");
    this.store.attemptChanged(attempt);
    announceTask(this.output, attempt, task, "created", now);
  }

  taskStarted(attempt: Attempt, task: TaskRecord, now: number): void {
    this.taskCreated(attempt, task, now);
    if (!canMove(TASK_TRANSITIONS, task.state, "started")) return;
    const { job } = attempt;
    if (!attempt.hasStarted) job.startedAttempts++;
    move(TASK_TRANSITIONS, task, "started");
    task.startedAt = now;
    job.record.startedAt ??= now;
    this.store.jobChanged(job);
    this.store.attemptChanged(attempt);
    announceTask(this.output, attempt, task, "started", now);
    this.updateJobState(job, now);
  }

  taskExited(attempt: Attempt, task: TaskRecord, exit: Exit, now: number): void {
    if (!canMove(TASK_TRANSITIONS, task.state, "exited")) return;
    const { job, record } = attempt;
    const { stopReason } = record;
    move(TASK_TRANSITIONS, task, "exited");
    task.exit = stopReason ? { ...exit, state: stopReason } : exit;
    const hasFailed = !stopReason && (job.isService || !isSuccess(exit));
    if (hasFailed && grantRetries(job, [attempt]).length > 0) record.afterwards = "requeue";
    if (record.afterwards === "finish" && !isSuccess(task.exit)) job.record.failure ??= task.exit;
    this.store.attemptChanged(attempt);
    this.store.jobChanged(job);
    announceTask(this.output, attempt, task, "exited", now);

    // The tasks of a job's replica end one by one. One that is lost, or will run again, takes the others with it.
    const stopsItsSiblings = record.afterwards === "requeue" || exit.state !== "exited";
    if (record.tasks.every(hasExited)) this.endAttempt(attempt, now);
    else if (stopsItsSiblings) this.stop([attempt], { reason: "canceled", afterwards: record.afterwards }, now);
    if (hasFailed) this.enforceGangMinimum(job, now);
    this.updateJobState(job, now);
  }

  /** Ends the tasks that were never run, and asks the executor to stop the rest. A stopping attempt is left as it is. */
  stop(attempts: readonly Attempt[], { reason, afterwards, error }: StopOptions, now: number): void {
    // All are marked first, so that a gang is not queued again when only its first replica has ended.
    const active = attempts.filter(({ isActive }) => isActive);
    for (const attempt of active) {
      move(ATTEMPT_TRANSITIONS, attempt.record, "stopping");
      attempt.record.stopReason = reason;
      attempt.record.afterwards = afterwards;
      attempt.job.stoppingAttempts++;
      this.store.attemptChanged(attempt);
    }
    const exit: Exit = error === undefined ? { state: reason } : { state: reason, error };
    for (const attempt of active) {
      for (const [index, task] of attempt.record.tasks.entries()) {
        const id = { attempt: attempt.record.id, index };
        if (isWithExecutor(task)) this.output.emit({ type: "stop-task", id, node: task.placement.node, reason });
        else this.taskExited(attempt, task, exit, now);
      }
    }
  }

  /** Stops attempts that have failed. Each runs again if it is a service's, or if its job has a retry left. */
  fail(attempts: readonly Attempt[], { state: reason, error }: Exit, now: number): void {
    const byJob = groupBy(
      attempts.filter(({ isActive }) => isActive),
      ({ job }) => job,
    );
    const retried = [...byJob].flatMap(([job, failed]) => grantRetries(job, failed));
    for (const job of byJob.keys()) this.store.jobChanged(job);
    this.stop(retried, { reason, error, afterwards: "requeue" }, now);
    this.stop(attempts, { reason, error, afterwards: "finish" }, now);
  }

  /** A gang that has fallen below its minimum is cancelled or, if it is a service or has a retry left, started anew. */
  enforceGangMinimum(job: Job, now: number): void {
    const { gangSize } = job.definition;
    if (gangSize === 0 || job.hasEnded) return;
    const restarts = job.isService || job.record.isRetrying;
    if (restarts && job.stoppingAttempts === job.held) return;
    const attempts = job.liveAttempts();
    if (attempts.filter(isHealthy).length + job.record.succeeded >= gangSize) return;
    if (restarts) this.stop(attempts, { reason: "canceled", afterwards: "requeue" }, now);
    else this.cancel(job, now);
  }

  cancel(job: Job, now: number): void {
    if (job.record.desired === "stop" || job.hasEnded) return;
    job.record.desired = "stop";
    this.exitUnplaced(job, this.withdraw(job), CANCELED, now);
    this.stop(job.liveAttempts(), { reason: "canceled", afterwards: "finish" }, now);
    this.queue.markStopping(job.queued);
    this.updateJobState(job, now);
  }

  /** Takes back every replica that waits, in the queue or deferred, and returns their numbers. */
  withdraw(job: Job): number[] {
    const replicas = [...this.queue.cancel(job.queued), ...(job.record.deferredReplicas ?? [])];
    job.record.deferredReplicas = undefined;
    this.store.jobChanged(job);
    return replicas;
  }

  /** These replicas have left the queue, and exit without having had a node. */
  exitUnplaced(job: Job, replicas: readonly number[], exit: Exit, now: number): void {
    const { record } = job;
    const placeholder = record.hasPlaceholder ? [0] : [];
    const announced = job.definition.perNode ? placeholder : replicas;
    record.hasPlaceholder = false;
    for (const replica of announced) announceReplica(this.output, job, replica, now, exit);
    const goesOn = job.isService && record.desired === "run";
    if (announced.length > 0 && !goesOn) record.failure ??= exit;
    this.store.jobChanged(job);
  }

  /** Announces these replicas as queued, and has them wait. */
  enqueue(job: Job, replicas: readonly number[], now: number, options?: RequeueOptions): void {
    if (!job.definition.perNode) {
      for (const replica of replicas) announceReplica(this.output, job, replica, now);
    } else if (job.held === 0 && !job.record.hasPlaceholder) {
      job.record.hasPlaceholder = true;
      announceReplica(this.output, job, 0, now);
    }
    this.enqueueAnnounced(job, replicas, now, options);
  }

  enqueueAnnounced(job: Job, replicas: readonly number[], now: number, options?: RequeueOptions): void {
    const { record } = job;
    const isDeferred = job.definition.gangSize > 0 && job.stoppingAttempts > 0;
    if (isDeferred) {
      record.deferredReplicas ??= [];
      for (const replica of replicas) record.deferredReplicas.push(replica);
    }
    this.store.jobChanged(job);
    this.queue.requeue(job.queued, isDeferred ? [] : replicas, now, options);
  }

  /** Derives the job's state from its replicas, and ends the job if none is left. */
  updateJobState(job: Job, now: number): void {
    if (job.hasEnded) return;
    const { record, queued, isService } = job;
    if (job.held > 0) {
      this.setJobState(job, job.startedAttempts > 0 ? "running" : "matched");
    } else if (queued.waiting.length > 0 || (isService && record.desired === "run")) {
      this.setJobState(job, "queued");
    } else {
      const exit = record.failure ?? (isService ? CANCELED : SUCCESS);
      this.setJobState(job, exit.state);
      this.onJobEnd(job, exit, now);
    }
  }

  setDeadline(attempt: Attempt, time: number | undefined): void {
    if (attempt.record.deadline === time) return;
    attempt.record.deadline = time;
    this.store.attemptChanged(attempt);
    this.output.emit({ type: "set-deadline", attempt: attempt.record.id, time });
  }

  private setJobState(job: Job, state: JobState): void {
    const { record } = job;
    if (state === record.state) return;
    move(JOB_TRANSITIONS, record, state);
    record.stateVersion++;
    this.store.jobChanged(job);
    this.output.emit({ type: "key-changed", job: job.id, key: STATE_KEY, version: record.stateVersion, value: state });
  }

  private endAttempt(attempt: Attempt, now: number): void {
    const { job, record } = attempt;
    if (record.state === "stopping") job.stoppingAttempts--;
    if (attempt.hasStarted) job.startedAttempts--;
    if (!job.isService && record.tasks.every(hasSucceeded)) job.record.succeeded++;
    move(ATTEMPT_TRANSITIONS, record, "ended");
    this.setDeadline(attempt, undefined);
    this.store.liveAttempts.delete(record.id);
    this.queue.finish(attempt.holder, record.replica);
    if (record.outgoing) this.store.forgetOutgoing(attempt);
    const { perNode, gangSize } = job.definition;
    if (perNode && job.isService && gangSize === 0 && record.lostNode === undefined)
      this.queue.noteVacated(job.queued, record.tasks[0].placement.node);

    // A service may have been scaled while the attempt was stopping, so its count is read only now.
    const isDeclared = perNode || record.replica < job.definition.replicas;
    const hasSuccessor = record.outgoing !== undefined && !perNode && job.isUnderWay(record.replica);
    if (record.afterwards === "requeue" && job.record.desired === "stop") job.record.failure ??= CANCELED;
    else if (record.afterwards === "requeue" && isDeclared && !hasSuccessor) this.requeue(attempt, now);
    else if (job.isService && !record.outgoing) this.store.forgetAttempt(job, record.replica);

    if (job.record.deferredReplicas && job.stoppingAttempts === 0) {
      this.queue.requeue(job.queued, job.record.deferredReplicas, now);
      job.record.deferredReplicas = undefined;
    }
  }

  private requeue(attempt: Attempt, now: number): void {
    const { job, record } = attempt;
    // The rest of a gang is stopped first, so that the gang waits, and starts, as one.
    if (job.isService || job.record.isRetrying) this.enforceGangMinimum(job, now);
    const notBefore = now + countFailure(attempt, now);
    this.enqueue(job, [record.replica], now, { notBefore, lostNode: record.lostNode });
  }
}

function hasExited({ state }: TaskRecord): boolean {
  return state === "exited";
}

function hasSucceeded({ exit }: TaskRecord): boolean {
  return exit !== undefined && isSuccess(exit);
}

function isHealthy({ isActive, record }: Attempt): boolean {
  return isActive && record.tasks.every((task) => !hasExited(task) || hasSucceeded(task));
}
