// Answers questions about the scheduler's state. No answer changes the state, or what the scheduler does later.
import type { FleetHandle } from "../../handle/index.js";
import type { Workload } from "../../model/types.js";
import type { Queue } from "../queue/queue.js";
import type { Wait } from "../queue/types.js";
import type {
  IntentOutcome,
  JobStatus,
  KeyValue,
  QueueEntry,
  SchedulerStatus,
  ServiceStatus,
  TopologyBranch,
} from "../results.js";
import type { Accounts } from "./accounts.js";
import { isWithExecutor, type Job } from "./job.js";
import type { JobStore } from "./job-store.js";
import { readKey } from "./keys.js";
import type { LaunchedNodes } from "./launched-nodes.js";
import type { NodeReports } from "./node-reports.js";
import type { JobRecord, TaskId } from "./records.js";
import type { Services } from "./services.js";
import type { Trials } from "./trials.js";
import { jobStatus, nodesOf, queueEntries, serviceStatus, topologyOf } from "./views.js";

export interface ReaderParts {
  readonly handle: FleetHandle;
  readonly queue: Queue<Job>;
  readonly store: JobStore;
  readonly services: Services;
  readonly trials: Trials;
  readonly launchedNodes: LaunchedNodes;
  readonly nodeReports: NodeReports;
  readonly accounts: Accounts | undefined;
}

/** This is what can be said of a job without working anything out. The record and the workload are the core's own. */
export interface JobFacts {
  readonly record: JobRecord;
  readonly workload: Workload;
  readonly submittedAt: number;
}

function factsOf({ record, definition, queued }: Job): JobFacts {
  return { record, workload: definition.spec, submittedAt: queued.submittedAt };
}

/** The job's rollout cannot go on until the queue has started some replicas, so the queue knows why it has stalled. */
function awaitsQueue({ record }: Job): boolean {
  return record.stalledBy?.reason === "behind";
}

/** A per-node service always has an entry in the queue, to look for new nodes. It waits only while it is on none. */
function isWaiting({ definition, record, queued }: Job): boolean {
  return definition.perNode ? record.hasPlaceholder : queued.waiting.length > 0;
}

export class SchedulerReader {
  private readonly parts: ReaderParts;

  constructor(parts: ReaderParts) {
    this.parts = parts;
  }

  /** The driver owes the input `schedule` at this time, if there is one. It is read after each cycle. */
  get nextCycleAt(): number | undefined {
    const { queue, launchedNodes, store } = this.parts;
    // Nothing but a job can be waiting for the queue's timers.
    const wakeAt = Math.min(store.live.size > 0 ? queue.wakeAt : Number.POSITIVE_INFINITY, launchedNodes.wakeAt);
    return Number.isFinite(wakeAt) ? wakeAt : undefined;
  }

  status(now: number): SchedulerStatus {
    const { handle, store, trials, accounts } = this.parts;
    return {
      jobs: store.counts(),
      ...handle.read((state) => ({ nodes: state.nodeCount, utilization: state.utilization() })),
      services: this.services(now),
      trials: trials.status(),
      accounts: accounts?.status() ?? [],
    };
  }

  services(now: number): ServiceStatus[] {
    const { services } = this.parts;
    const jobs = services.jobs();
    const waits = this.waitsOf(
      jobs,
      now,
      (job) => isWaiting(job) || (awaitsQueue(job) && job.queued.waiting.length > 0),
    );
    const stallOf = (job: Job): Wait | undefined => (awaitsQueue(job) ? undefined : job.record.stalledBy);
    return jobs.map((job) =>
      serviceStatus(job, structuredClone(services.updateBlockedBy(job.id) ?? stallOf(job)) ?? waits.get(job)),
    );
  }

  queue(now: number): QueueEntry[] {
    return queueEntries(this.waitsOf([...this.parts.store.live.values()], now));
  }

  job(id: string, now: number): JobStatus | undefined {
    const job = this.parts.store.find(id);
    return job && jobStatus(job, this.waitsOf([job], now).get(job));
  }

  /** This many jobs and services have not ended. */
  get liveCount(): number {
    return this.parts.store.live.size;
  }

  liveIds(): string[] {
    return [...this.parts.store.live.keys()];
  }

  isLive(id: string): boolean {
    return this.parts.store.live.has(id);
  }

  liveJob(id: string): JobFacts | undefined {
    const job = this.parts.store.live.get(id);
    return job && factsOf(job);
  }

  /** Lists them in the order of their submission. */
  liveJobs(): JobFacts[] {
    return Array.from(this.parts.store.live.values(), factsOf);
  }

  /** Returns the job and the node of a task that has not exited. */
  liveTask({ attempt: id, index }: TaskId): { job: JobFacts; node: string } | undefined {
    const attempt = this.parts.store.liveAttempts.get(id);
    const task = attempt?.record.tasks[index];
    if (!attempt || !task || task.state === "exited") return undefined;
    return { job: factsOf(attempt.job), node: task.placement.node };
  }

  topologyOf(nodes: readonly string[]): TopologyBranch[] {
    return this.parts.handle.read((state) => topologyOf((node, key) => state.nodeLabel(node, key), nodes));
  }

  /** This and the methods below throw for a job that is neither live nor remembered. */
  nodes(id: string): string[] {
    return nodesOf(this.parts.store.get(id));
  }

  endedJob(id: string): JobStatus {
    return jobStatus(this.parts.store.get(id));
  }

  topology(id: string): TopologyBranch[] {
    return this.topologyOf(this.nodes(id));
  }

  key(id: string, key: string): KeyValue {
    return readKey(this.parts.store.get(id).record, key);
  }

  /** Returns the job's tasks that the executor has been asked to run, and that have not exited. */
  runningTasks(id: string): TaskId[] {
    const attempts = this.parts.store.get(id).liveAttempts();
    return attempts.flatMap(({ record }) =>
      record.tasks.flatMap((task, index) => (isWithExecutor(task) ? { attempt: record.id, index } : [])),
    );
  }

  /** Returns the same for a node, which must be known. */
  tasksOn(node: string): TaskId[] {
    return this.parts.nodeReports.tasksOn(node);
  }

  hasExited({ attempt, index }: TaskId): boolean {
    const task = this.parts.store.liveAttempts.get(attempt)?.record.tasks[index];
    return task === undefined || task.state === "exited";
  }

  outcomes(): IntentOutcome[] {
    return this.parts.trials.outcomes.toArray().map(({ outcome }) => ({ ...outcome }));
  }

  /** Says why each of these jobs waits, and leaves out those that do not. */
  private waitsOf(jobs: readonly Job[], now: number, waits = isWaiting): Map<Job, Wait> {
    const waiting = jobs.filter(waits);
    const queued = waiting.map((job) => job.queued);
    const reasons = this.parts.queue.explain(queued, now);
    return new Map(waiting.map((job, index) => [job, reasons[index]]));
  }
}
