// Holds the live jobs and their attempts, and the history of the latest jobs that have ended.
import { FleetfitError, show } from "../../model/errors.js";
import type { Placement } from "../../model/results.js";
import { isSuccess } from "../exit.js";
import type { QueuedJob } from "../queue/queued-job.js";
import type { Exit, IntentOutcome, SchedulerStatus } from "../results.js";
import { Attempt, Job, newAttemptRecord, newJobRecord } from "./job.js";
import type { ChangedRecords } from "./output.js";
import type { Batch, Counters, SchedulerState } from "./records.js";
import { Ring } from "./ring.js";

export class JobStore {
  /** The live jobs are here by id, in the order of their submission. */
  readonly live = new Map<string, Job>();
  /** The attempts that have not ended are here by id, in the order of their matching. */
  readonly liveAttempts = new Map<number, Attempt>();
  /** These live services have changed. A reader deletes those that it finds settled. */
  readonly changedServices = new Set<Job>();
  /** This is told of each attempt of a service that is added or changes. */
  onServiceAttempt: ((attempt: Attempt) => void) | undefined = undefined;
  private readonly history: Ring<Job>;
  /** The history may hold several jobs of one id. This finds the latest. */
  private readonly endedById = new Map<string, Job>();
  private readonly counters: Counters;
  private readonly changes: ChangedRecords | undefined;

  constructor(historySize: number, counters: Counters, changes: ChangedRecords | undefined) {
    this.history = new Ring(historySize);
    this.counters = counters;
    this.changes = changes;
  }

  find(id: string): Job | undefined {
    return this.live.get(id) ?? this.endedById.get(id);
  }

  get(id: string): Job {
    const job = this.find(id);
    if (job) return job;
    throw new FleetfitError("unknown-job", `there is no job ${show(id)}, live or remembered`, { segments: ["id"] });
  }

  all(): Job[] {
    return [...this.history.toArray(), ...this.live.values()];
  }

  /** A job counts as running if any of its replicas holds resources. */
  counts(): SchedulerStatus["jobs"] {
    const { succeeded, failed, canceled } = this.counters;
    let running = 0;
    for (const { held } of this.live.values()) if (held > 0) running++;
    return { waiting: this.live.size - running, running, succeeded, failed, canceled };
  }

  /** Whoever writes to a job's record calls this. */
  jobChanged(job: Job): void {
    this.changes?.put("jobs", job.record.number, job.record);
    if (job.isService && !job.hasEnded) this.changedServices.add(job);
  }

  /** Whoever writes to an attempt's record, or to that of one of its tasks, calls this. */
  attemptChanged(attempt: Attempt): void {
    this.changes?.put("attempts", attempt.record.id, attempt.record);
    this.touch(attempt);
  }

  addJob(id: string, user: string | undefined, enqueue: (job: Job) => QueuedJob<Job>): Job {
    const job = new Job(newJobRecord(this.counters.jobs, id, user), enqueue);
    this.counters.jobs++;
    this.live.set(id, job);
    this.jobChanged(job);
    return job;
  }

  /** Makes one attempt for each replica among the placements, which list each replica's tasks together. */
  addBatch(job: Job, placements: readonly Placement[]): Attempt[] {
    const tasksEach = job.definition.tasks.length;
    const batch: Batch = { firstAttempt: this.counters.attempts, size: placements.length / tasksEach };
    this.counters.attempts += batch.size;
    const attempts = new Array<Attempt>(batch.size);
    for (let index = 0; index < batch.size; index++) {
      const places = batch.size === 1 ? placements : placements.slice(index * tasksEach, (index + 1) * tasksEach);
      const attempt = new Attempt(newAttemptRecord(batch.firstAttempt + index, job.record.number, batch, places), job);
      this.forgetAttempt(job, attempt.record.replica);
      this.indexAttempt(attempt);
      this.attemptChanged(attempt);
      attempts[index] = attempt;
    }
    return attempts;
  }

  forgetAttempt(job: Job, replica: number): void {
    const attempt = job.attemptOf(replica);
    if (!attempt) return;
    job.setAttempt(replica, undefined);
    this.changes?.delete("attempts", attempt.record.id);
  }

  forgetOutgoing(attempt: Attempt): void {
    const { job, record } = attempt;
    job.removeOutgoing(attempt);
    this.changes?.delete("attempts", record.id);
  }

  /** Moves the job from the live ones to the history. */
  close(job: Job, exit: Exit, outcome: IntentOutcome | undefined, now: number): void {
    const { counters } = this;
    const sequence = counters.succeeded + counters.failed + counters.canceled;
    job.record.ending = { sequence, time: now, exit, outcome };
    if (isSuccess(exit)) counters.succeeded++;
    else if (exit.state === "canceled") counters.canceled++;
    else counters.failed++;
    this.jobChanged(job);
    this.live.delete(job.id);
    if (job.isService) this.changedServices.delete(job);
    this.remember(job);
  }

  restore({ jobs: records, attempts, events }: SchedulerState, enqueue: (job: Job) => QueuedJob<Job>): void {
    const jobs = records.toSorted((a, b) => a.number - b.number).map((record) => new Job(record, enqueue));
    const byNumber = new Map(jobs.map((job) => [job.record.number, job]));
    for (const record of attempts.toSorted((a, b) => a.id - b.id))
      this.indexAttempt(new Attempt(record, byNumber.get(record.job) as Job));
    for (const { job, event } of events.toSorted((a, b) => a.event.sequence - b.event.sequence))
      byNumber.get(job)?.addStep(event);
    for (const job of jobs) if (!job.hasEnded) this.live.set(job.id, job);
    const sequenceOf = ({ record }: Job): number => record.ending?.sequence ?? 0;
    const ended = jobs.filter((job) => job.hasEnded).sort((a, b) => sequenceOf(a) - sequenceOf(b));
    for (const job of ended) this.remember(job);
  }

  private touch(attempt: Attempt): void {
    const { job, record } = attempt;
    if (!job.isService || job.hasEnded) return;
    job.touch(record.replica);
    this.onServiceAttempt?.(attempt);
    this.changedServices.add(job);
  }

  private indexAttempt(attempt: Attempt): void {
    const { job, record } = attempt;
    this.touch(attempt);
    if (record.outgoing) job.addOutgoing(attempt);
    else job.setAttempt(record.replica, attempt);
    if (record.state === "ended") return;
    this.liveAttempts.set(record.id, attempt);
    if (record.state === "stopping") job.stoppingAttempts++;
    if (attempt.hasStarted) job.startedAttempts++;
  }

  private remember(job: Job): void {
    this.endedById.set(job.id, job);
    const forgotten = this.history.push(job);
    if (!forgotten) return;
    if (this.endedById.get(forgotten.id) === forgotten) this.endedById.delete(forgotten.id);
    if (!this.changes) return;
    this.changes.delete("jobs", forgotten.record.number);
    this.changes.delete("queuedJobs", forgotten.record.number);
    for (const { record } of forgotten.attempts()) this.changes.delete("attempts", record.id);
  }
}
