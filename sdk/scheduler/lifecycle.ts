// Every change to a job's state, and the event that tells of it. It calls no user's code: that goes to the outbox.
import type { Placement } from "../model/results.js";
import type { Clock } from "./clock.js";
import type { Outbox } from "./outbox.js";
import type { Queue } from "./queue/queue.js";
import type { RequeueOptions } from "./queue/types.js";
import { Attempt, isSuccess, type JobRecord, type TaskRun, withExit } from "./records.js";
import type { Exit, ExitState, JobEvent } from "./results.js";

const CANCELED: Exit = { state: "canceled" };
const SUCCESS: Exit = { state: "exited", exitCode: 0 };

const FIRST_BACK_OFF_MS = 1000;
const LONGEST_BACK_OFF_MS = 60_000;
/** A replica that ran this long had recovered, so its failure is a first one. */
const STEADY_MS = 60_000;

export class Lifecycle {
  private readonly queue: Queue<JobRecord>;
  private readonly clock: Clock;
  private readonly outbox: Outbox;
  private readonly onEnd: (record: JobRecord, exit: Exit) => void;

  constructor(queue: Queue<JobRecord>, clock: Clock, outbox: Outbox, onEnd: Lifecycle["onEnd"]) {
    this.queue = queue;
    this.clock = clock;
    this.outbox = outbox;
    this.onEnd = onEnd;
  }

  submitted(record: JobRecord): void {
    const { waiting, submittedAt } = record.job;
    record.hasPlaceholder = record.definition.perNode;
    for (let index = waiting.length - 1; index >= 0; index--) this.tellOfReplica(record, waiting[index], submittedAt);
    this.review(record);
  }

  matched(record: JobRecord, placements: readonly Placement[], now: number): Attempt[] {
    const { tasks, spec } = record.definition;
    const attempts: Attempt[] = [];
    for (let first = 0; first < placements.length; first += tasks.length) {
      const attempt = new Attempt(record, placements.slice(first, first + tasks.length));
      const { replica } = attempt;
      attempts.push(attempt);
      record.setAttempt(replica, attempt);
      if (spec.replicas === "all" && !(record.hasPlaceholder && replica === 0))
        this.tellOfReplica(record, replica, now);
      for (const task of attempt.tasks) this.tellOfTask(task, "matched", now);
    }
    record.hasPlaceholder = false;
    this.review(record);
    return attempts;
  }

  created(task: TaskRun, now: number): void {
    task.phase = "created";
    this.tellOfTask(task, "created", now);
  }

  started(task: TaskRun): void {
    if (task.exit || task.phase !== "created") return;
    const { record, tasks } = task.attempt;
    const now = this.clock.now();
    if (tasks.every(({ phase }) => phase !== "started")) record.running++;
    task.phase = "started";
    record.startedAt ??= now;
    this.tellOfTask(task, "started", now);
    this.review(record);
  }

  /** Only the first call for a task counts. */
  exited(task: TaskRun, exit: Exit): void {
    if (task.exit) return;
    const { attempt } = task;
    const { record, verdict } = attempt;
    task.exit = verdict ? { ...exit, state: verdict } : exit;
    this.tellOfTask(task, "exited", this.clock.now());
    const isLast = --attempt.live === 0;
    if (!verdict && record.job.isService) attempt.repeats = true;
    if (!attempt.repeats && !isSuccess(task.exit)) record.failure ??= task.exit;
    if (isLast) this.end(attempt);
    else if (record.job.isService || exit.state !== "exited") this.stop([attempt], "canceled", attempt.repeats);
    if (!verdict && (record.job.isService || !isSuccess(exit))) this.checkGang(record);
    this.review(record);
  }

  /** Ends what has not been run yet, and aborts the rest. An attempt that is stopping already keeps its verdict. */
  stop(attempts: readonly Attempt[], verdict: ExitState, repeats = false, error?: string): void {
    // All are marked first, so that a gang is not queued again when only its first replica has ended.
    const active = attempts.filter(({ isActive }) => isActive);
    for (const attempt of active) {
      attempt.verdict = verdict;
      attempt.repeats = repeats;
      attempt.record.stopping++;
    }
    for (const task of active.flatMap(({ tasks }) => tasks)) {
      const { controller } = task;
      if (controller) this.outbox.post((reason) => controller.abort(reason), verdict);
      else this.exited(task, { state: verdict, ...(error !== undefined && { error }) });
    }
  }

  /** A gang that has fallen below its minimum is cancelled, or if it is a service, started anew. */
  checkGang(record: JobRecord): void {
    const { gangSize } = record.definition;
    if (gangSize === 0 || record.hasEnded) return;
    const attempts = record.liveAttempts();
    const isSound = ({ isActive, tasks }: Attempt): boolean =>
      isActive && tasks.every(({ exit }) => !exit || isSuccess(exit));
    if (attempts.filter(isSound).length + record.succeeded >= gangSize) return;
    if (record.job.isService) this.stop(attempts, "canceled", true);
    else this.cancel(record);
  }

  cancel(record: JobRecord): void {
    if (record.isCanceled || record.hasEnded) return;
    record.isCanceled = true;
    this.dismiss(record, this.withdraw(record), CANCELED);
    this.stop(record.liveAttempts(), "canceled");
    this.queue.markLeaving(record.job);
    this.review(record);
  }

  /** Takes back all that waits, in the queue or for it. */
  withdraw(record: JobRecord): number[] {
    const replicas = [...this.queue.cancel(record.job), ...(record.parked ?? [])];
    record.parked = undefined;
    return replicas;
  }

  /** Replicas that have left the queue exit without having had a place. */
  dismiss(record: JobRecord, replicas: readonly number[], exit: Exit): void {
    const isAll = record.definition.perNode;
    const announced = isAll ? (record.hasPlaceholder ? [0] : []) : replicas;
    record.hasPlaceholder = false;
    for (const replica of announced) this.tellOfReplica(record, replica, this.clock.now(), exit);
    if (announced.length > 0 && (record.isCanceled || !record.job.isService)) record.failure ??= exit;
  }

  /** Has these replicas wait, again or for the first time. */
  enqueue(record: JobRecord, replicas: readonly number[], options?: RequeueOptions): void {
    const now = this.clock.now();
    if (!record.definition.perNode) {
      for (const replica of replicas) this.tellOfReplica(record, replica, now);
    } else if (record.job.held === 0 && !record.hasPlaceholder) {
      record.hasPlaceholder = true;
      this.tellOfReplica(record, 0, now);
    }
    this.admit(record, replicas, options);
  }

  /** Gives the queue replicas that were announced already. */
  admit(record: JobRecord, replicas: readonly number[], options?: RequeueOptions): void {
    const parks = record.definition.gangSize > 0 && record.stopping > 0;
    if (parks) record.parked = [...(record.parked ?? []), ...replicas];
    this.queue.requeue(record.job, parks ? [] : replicas, this.clock.now(), options);
  }

  /** Brings the job's state up to date, and ends it if nothing of it is left. */
  review(record: JobRecord): void {
    if (record.hasEnded) return;
    const { held, waiting, isService } = record.job;
    if (held > 0) record.setState(record.running > 0 ? "running" : "matched");
    else if (waiting.length > 0 || (isService && !record.isCanceled)) record.setState("queued");
    else {
      const exit = record.failure ?? (isService ? CANCELED : SUCCESS);
      record.setState(exit.state);
      this.onEnd(record, exit);
    }
  }

  private end(attempt: Attempt): void {
    const { record, replica, tasks } = attempt;
    attempt.callOff?.();
    if (tasks.some(({ phase }) => phase === "started")) record.running--;
    if (!record.job.isService && tasks.every(({ exit }) => exit && isSuccess(exit))) record.succeeded++;
    this.queue.finish(record.job, replica);
    if (attempt.verdict) record.stopping--;
    const { replicas = 1 } = record.definition.spec;
    if (attempt.repeats && record.isCanceled) record.failure ??= CANCELED;
    else if (attempt.repeats && (replicas === "all" || replica < replicas)) {
      const { lostNode } = attempt;
      // A gang's remaining replicas are stopped first, so that it waits, and starts, as one.
      if (record.job.isService) this.checkGang(record);
      this.enqueue(record, [replica], { notBefore: this.backOff(attempt), lostNode });
    } else if (record.job.isService) record.setAttempt(replica, undefined);
    if (!record.parked || record.stopping > 0) return;
    this.queue.requeue(record.job, record.parked, this.clock.now());
    record.parked = undefined;
  }

  /** When the replica may be placed again: at once after one failure, and ever later after more in a row. */
  private backOff({ record, replica, tasks, launchedAt }: Attempt): number {
    const now = this.clock.now();
    if (tasks.every(({ exit }) => exit?.state === "preempted" || exit?.state === "canceled")) return now;
    record.failures ??= new Map();
    const earlier = now - (launchedAt ?? now) >= STEADY_MS ? 0 : (record.failures.get(replica) ?? 0);
    record.failures.set(replica, earlier + 1);
    return earlier === 0 ? now : now + Math.min(LONGEST_BACK_OFF_MS, FIRST_BACK_OFF_MS * 2 ** (earlier - 1));
  }

  /** For each task of a replica that has no place: `queued`, or with an exit, `exited`. */
  private tellOfReplica(record: JobRecord, replica: number, time: number, exit?: Exit): void {
    for (const { name: task } of record.definition.tasks) {
      const event: JobEvent = { type: exit ? "exited" : "queued", job: record.id, replica, task, time };
      this.outbox.emit(record, withExit(event, exit));
    }
  }

  private tellOfTask({ attempt, placement, exit }: TaskRun, type: JobEvent["type"], time: number): void {
    const { workload: job, replica, task, node, gpus } = placement;
    const event: JobEvent = { type, job, replica, task, time, node, gpus: gpus.slice() };
    this.outbox.emit(attempt.record, withExit(event, exit));
  }
}
