// A job and an attempt in memory: each is its record, with links and counts that are derived from the records.
import type { Definition } from "../../model/definition.js";
import type { Placement } from "../../model/results.js";
import type { QueuedJob } from "../queue/queued-job.js";
import type { JobEvent } from "../results.js";
import { OutgoingAttempts } from "./outgoing.js";
import type { AttemptRecord, Batch, JobRecord, TaskRecord } from "./records.js";

export function newJobRecord(number: number, id: string, user: string | undefined): JobRecord {
  return {
    number,
    id,
    user,
    state: "queued",
    stateVersion: 1,
    desired: "run",
    startedAt: undefined,
    keys: undefined,
    succeeded: 0,
    failure: undefined,
    deferredReplicas: undefined,
    hasPlaceholder: false,
    retried: undefined,
    isRetrying: false,
    failuresInARow: undefined,
    stalledBy: undefined,
    ending: undefined,
  };
}

function newTaskRecord(placement: Placement): TaskRecord {
  return { placement, state: "matched", startedAt: undefined, exit: undefined, report: undefined };
}

export function newAttemptRecord(id: number, job: number, batch: Batch, places: readonly Placement[]): AttemptRecord {
  return {
    id,
    job,
    replica: places[0].replica,
    batch,
    tasks: places.map(newTaskRecord),
    state: "pending",
    stopReason: undefined,
    afterwards: "finish",
    lostNode: undefined,
    launchedAt: undefined,
    deadline: undefined,
    outgoing: undefined,
  };
}

/** The executor has been asked to run the task, and the task has not exited. */
export function isWithExecutor({ state }: TaskRecord): boolean {
  return state !== "matched" && state !== "exited";
}

/** A job keeps at least this many steps. The list is cut when it is twice as long, so that cutting is rare. */
const MIN_KEPT_STEPS = 1000;

/** Most jobs never have an outgoing attempt, so they share this. Nothing is added to it. */
const NONE = new OutgoingAttempts<Attempt>();

export class Attempt {
  readonly record: AttemptRecord;
  readonly job: Job;
  /** This holds its resources in the queue. It is its job's twin there, unless the attempt is outgoing. */
  holder: QueuedJob<Job>;

  constructor(record: AttemptRecord, job: Job) {
    this.record = record;
    this.job = job;
    this.holder = job.queued;
  }

  get definition(): Definition {
    return this.holder.definition;
  }

  /** An attempt serves while it is active, and all its tasks have started. */
  get isServing(): boolean {
    return this.isActive && this.record.tasks.every(({ state }) => state === "started");
  }

  /** An active attempt has neither ended nor been told to stop. */
  get isActive(): boolean {
    return this.record.state === "pending" || this.record.state === "launched";
  }

  get hasStarted(): boolean {
    return this.record.tasks.some((task) => task.startedAt !== undefined);
  }
}

export class Job {
  readonly record: JobRecord;
  readonly queued: QueuedJob<Job>;
  /** These are the job's latest events. */
  steps: JobEvent[] = [];
  /** This counts the attempts that have started and not ended. */
  startedAttempts = 0;
  stoppingAttempts = 0;
  /** These attempts of a service have not ended, and are due to be replaced. */
  outgoing = NONE;
  /** This declaration ruled out none of a per-node service's outgoing attempts. It only saves asking again. */
  clearedFor: { readonly definition: Definition; readonly nodeChanges: number } | undefined = undefined;
  /** This has every replica of a service that is in flux, and perhaps some that no longer are. */
  private touched: Set<number> | undefined = undefined;
  private latestAttempts: (Attempt | undefined)[] | undefined = undefined;

  /** The job and its twin in the queue refer to each other, so `enqueue` makes the twin from the job. */
  constructor(record: JobRecord, enqueue: (job: Job) => QueuedJob<Job>) {
    this.record = record;
    this.queued = enqueue(this);
  }

  get id(): string {
    return this.record.id;
  }

  get definition(): Definition {
    return this.queued.definition;
  }

  get isService(): boolean {
    return this.queued.isService;
  }

  get hasEnded(): boolean {
    return this.record.ending !== undefined;
  }

  /** This many of its attempts have been matched and have not ended. */
  get held(): number {
    return this.queued.held + this.outgoing.size;
  }

  addOutgoing(attempt: Attempt): void {
    if (this.outgoing === NONE) this.outgoing = new OutgoingAttempts();
    this.outgoing.add(attempt);
    const { outgoing, tasks } = attempt.record;
    if (outgoing?.workload.replicas === "all") this.queued.addOutgoing(outgoing.id, tasks[0].placement.node);
  }

  removeOutgoing(attempt: Attempt): void {
    this.outgoing.delete(attempt);
    this.queued.removeOutgoing(attempt.definition.id);
  }

  /** An attempt of the replica has been added or has changed. */
  touch(replica: number): void {
    this.touched ??= new Set();
    this.touched.add(replica);
  }

  /**
   * Returns a service's replicas that are in flux: all but those whose only attempt serves and need not leave its node.
   * A rollout looks at no others, apart from the next that are due.
   */
  replicasInFlux(): number[] {
    for (const replica of this.touched ?? []) {
      const attempts = this.attemptsOf(replica);
      const isAtRest = attempts.every(({ isServing, record }) => isServing && record.outgoing?.cause !== "drain");
      if (isAtRest && attempts.length <= 1) this.touched?.delete(replica);
    }
    return [...(this.touched ?? [])];
  }

  /** Says whether the replica waits in the queue, or has an attempt that has not ended. */
  isUnderWay(replica: number): boolean {
    const state = this.attemptOf(replica)?.record.state ?? "ended";
    return state !== "ended" || this.queued.waiting.includes(replica) || this.outgoing.of(replica).length > 0;
  }

  addStep(event: JobEvent): void {
    this.steps.push(event);
    if (this.steps.length > 2 * MIN_KEPT_STEPS) this.steps = this.steps.slice(-MIN_KEPT_STEPS);
  }

  /** Returns the replica's latest attempt, unless that is outgoing. Earlier ones are forgotten. */
  attemptOf(replica: number): Attempt | undefined {
    return this.latestAttempts?.[replica];
  }

  /** Returns the replica's latest attempt, and then its outgoing ones. */
  attemptsOf(replica: number): Attempt[] {
    const latest = this.attemptOf(replica);
    return latest ? [latest, ...this.outgoing.of(replica)] : this.outgoing.of(replica);
  }

  setAttempt(replica: number, attempt: Attempt | undefined): void {
    // Most jobs have one replica, and an array that grows from nothing takes memory for 17.
    this.latestAttempts ??= [undefined];
    this.latestAttempts[replica] = attempt;
  }

  /** Returns the latest attempt of each replica, by replica, and then the outgoing ones. */
  attempts(): Attempt[] {
    const latest = this.latestAttempts?.filter((attempt) => attempt !== undefined) ?? [];
    return this.outgoing.size > 0 ? [...latest, ...this.outgoing.all()] : latest;
  }

  liveAttempts(): Attempt[] {
    return this.attempts().filter(({ record }) => record.state !== "ended");
  }
}
