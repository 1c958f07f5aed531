// The driver stands in for the live scheduler's executor and clock. It carries out the queue's decisions in simulated
// time.
import type { FleetView } from "../../handle/index.js";
import type { Definition } from "../../model/definition.js";
import { toMilliseconds } from "../../model/duration.js";
import type { Placement } from "../../model/results.js";
import type { Queue } from "../../scheduler/queue/queue.js";
import type { QueuedJob } from "../../scheduler/queue/queued-job.js";
import type { Decision, Loss } from "../../scheduler/queue/types.js";
import { ElasticNodes } from "./elastic-nodes.js";
import { EventQueue } from "./event-queue.js";
import { WaitHistogram } from "./wait-histogram.js";

/** One run of one replica, from when it is matched until it ends or is preempted. */
interface ReplicaRun {
  readonly nodes: string[];
  readonly startsAt: number;
  /** This is the id of the event that will start or end it, if there is one. */
  eventId: number | undefined;
  hasStarted: boolean;
}

export interface ReplayJob {
  readonly arrivedAt: number;
  /** This is Infinity for a workload without a `duration`. */
  readonly durationMs: number;
  /** These two are indexed by replica: its present run, and the total time of its runs that were preempted. */
  readonly runs: (ReplicaRun | undefined)[];
  readonly ranMs: number[];
  /** This is the job's part of the driver's `queued`. */
  queued: number;
}

export class ReplayDriver {
  readonly events = new EventQueue();
  readonly waits = new WaitHistogram();
  readonly elasticNodes: ElasticNodes;
  /** These four count replicas: in the queue, waiting for a new node to come up, unable ever to fit, and evicted. */
  queued = 0;
  booting = 0;
  refused = 0;
  preempted = 0;
  private readonly queue: Queue<ReplayJob>;
  /** These jobs have no duration, so they end only if they are preempted. */
  private readonly services = new Set<QueuedJob<ReplayJob>>();
  private now = 0;

  constructor(queue: Queue<ReplayJob>, fleet: FleetView, idleMs: number) {
    this.queue = queue;
    this.elasticNodes = new ElasticNodes(fleet, this.events, idleMs, (node) => {
      for (const { job, replicas } of queue.removeNode(node))
        for (const replica of replicas) this.complete(job, replica);
    });
  }

  /** This is the time of the next event, not counting arrivals. */
  get nextTime(): number {
    return Math.min(this.events.nextTime, this.queue.wakeAt);
  }

  /** Runs the events up to this time. Call it before `arrive`, so that arrivals find the capacity that frees. */
  advanceTo(now: number): void {
    this.now = now;
    this.events.runUntil(now);
  }

  arrive(definition: Definition): void {
    const { now } = this;
    const { duration } = definition.spec;
    const isService = duration === undefined;
    const durationMs = isService ? Number.POSITIVE_INFINITY : toMilliseconds(duration);
    const data = { arrivedAt: now, durationMs, runs: [], ranMs: [], queued: 0 };
    const job = this.queue.submit(definition, data, now, { startAt: now, isService });
    if (isService) this.services.add(job);
    this.recount(job);
  }

  /** Lets the queue decide, until no preemption has put anything back into it. */
  match(): void {
    for (let before = -1; this.preempted > before; ) {
      before = this.preempted;
      const losses: Loss<ReplayJob>[] = [];
      for (const decision of this.queue.match(this.now)) this.carryOut(decision, losses);
      for (const { job, replicas } of losses) {
        this.queue.requeue(job, replicas, this.now);
        this.recount(job);
      }
    }
  }

  /** Records the waits of the replicas that are still running at the end. */
  close(): void {
    for (const { data } of this.services) for (const replica of data.runs.keys()) this.recordWait(data, replica);
  }

  private carryOut(decision: Decision<ReplayJob>, losses: Loss<ReplayJob>[]): void {
    if (decision.kind === "provision") {
      this.elasticNodes.provision(decision.provision, this.now);
      return;
    }
    const { job } = decision;
    if (decision.kind === "match") this.admit(job, decision.placements);
    else if (decision.kind === "never-fits") this.refused += decision.replicas.length;
    else {
      for (const replica of decision.replicas) this.interrupt(job, replica);
      losses.push(decision);
    }
    this.recount(job);
  }

  /** Replicas that are matched together start together, once all their nodes are up. */
  private admit(job: QueuedJob<ReplayJob>, placements: readonly Placement[]): void {
    const { runs } = job.data;
    let startsAt = this.now;
    for (const { node } of placements) startsAt = Math.max(startsAt, this.elasticNodes.upAt(node));
    for (const { replica, node } of placements) {
      this.elasticNodes.touch(node);
      const begun = runs[replica];
      if (begun) {
        // This is another task of the same replica.
        begun.nodes.push(node);
        continue;
      }
      const run: ReplicaRun = { nodes: [node], startsAt, eventId: undefined, hasStarted: false };
      runs[replica] = run;
      this.booting++;
      if (startsAt > this.now) run.eventId = this.events.schedule(startsAt, () => this.start(job, replica, run));
      else this.start(job, replica, run);
    }
  }

  private start(job: QueuedJob<ReplayJob>, replica: number, run: ReplicaRun): void {
    this.booting--;
    run.hasStarted = true;
    run.eventId = undefined;
    if (job.isService) return;
    run.eventId = this.events.schedule(run.startsAt + job.data.durationMs, () => {
      run.eventId = undefined;
      this.complete(job, replica);
    });
  }

  private complete(job: QueuedJob<ReplayJob>, replica: number): void {
    this.recordWait(job.data, replica);
    this.endRun(job, replica);
  }

  /** A preempted replica loses its work, and will run for its whole duration again. */
  private interrupt(job: QueuedJob<ReplayJob>, replica: number): void {
    const { ranMs, runs } = job.data;
    ranMs[replica] = (ranMs[replica] ?? 0) + Math.max(0, this.now - (runs[replica] as ReplicaRun).startsAt);
    this.preempted++;
    this.endRun(job, replica);
  }

  private endRun(job: QueuedJob<ReplayJob>, replica: number): void {
    const { eventId, hasStarted, nodes } = job.data.runs[replica] as ReplicaRun;
    job.data.runs[replica] = undefined;
    if (eventId !== undefined) this.events.cancel(eventId);
    if (!hasStarted) this.booting--;
    for (const node of nodes) this.elasticNodes.touch(node);
    this.queue.finish(job, replica);
  }

  /** A replica's wait is the time from its arrival to its last start, less the time that it ran in between. */
  private recordWait({ runs, arrivedAt, ranMs }: ReplayJob, replica: number): void {
    const run = runs[replica];
    if (run) this.waits.add(Math.max(0, run.startsAt - arrivedAt - (ranMs[replica] ?? 0)));
  }

  private recount({ data, waiting }: QueuedJob<ReplayJob>): void {
    this.queued += waiting.length - data.queued;
    data.queued = waiting.length;
  }
}
