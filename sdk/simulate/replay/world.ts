// What the live scheduler's executor and clock would do with the queue's decisions, in simulated time.
import type { FleetView } from "../../handle/index.js";
import type { Definition } from "../../model/definition.js";
import { toMilliseconds } from "../../model/duration.js";
import type { Placement } from "../../model/results.js";
import type { Job } from "../../scheduler/queue/job.js";
import type { Queue } from "../../scheduler/queue/queue.js";
import type { Decision, Loss } from "../../scheduler/queue/types.js";
import { Agenda } from "./agenda.js";
import { Rentals } from "./rentals.js";
import { Waits } from "./waits.js";

/** One replica's hold on its room. */
interface Stay {
  readonly nodes: string[];
  readonly startsAt: number;
  /** Its appointment to start or to end, if it has one. */
  due: number | undefined;
  hasStarted: boolean;
}

export interface Visit {
  readonly arrivedAt: number;
  /** Infinity for a workload without a `duration`. */
  readonly durationMs: number;
  /** By replica: its present stay, and how long it ran in those that were preempted. */
  readonly stays: (Stay | undefined)[];
  readonly ranMs: number[];
  /** How many of the world's `queued` are its own. */
  queued: number;
}

export class World {
  readonly agenda = new Agenda();
  readonly waits = new Waits();
  readonly rentals: Rentals;
  /** Replicas: in the queue, waiting for a new node to come up, turned away for good, and evicted. */
  queued = 0;
  booting = 0;
  refused = 0;
  preempted = 0;
  private readonly queue: Queue<Visit>;
  /** The jobs that never end, but may yet be preempted. */
  private readonly lasting = new Set<Job<Visit>>();
  private now = 0;

  constructor(queue: Queue<Visit>, fleet: FleetView, idleMs: number) {
    this.queue = queue;
    this.rentals = new Rentals(fleet, this.agenda, idleMs, (node) => {
      for (const { job, replicas } of queue.removeNode(node))
        for (const replica of replicas) this.complete(job, replica);
    });
  }

  /** When something will next happen, arrivals aside. */
  get nextTime(): number {
    return Math.min(this.agenda.nextTime, this.queue.wakeAt);
  }

  /** What ends now does so before anything that arrives now is looked at. */
  advanceTo(now: number): void {
    this.now = now;
    this.agenda.actUntil(now);
  }

  arrive(definition: Definition): void {
    const { now } = this;
    const { duration } = definition.spec;
    const isService = duration === undefined;
    const durationMs = isService ? Number.POSITIVE_INFINITY : toMilliseconds(duration);
    const visit = { arrivedAt: now, durationMs, stays: [], ranMs: [], queued: 0 };
    const job = this.queue.submit(definition, visit, now, { startAt: now, isService });
    if (isService) this.lasting.add(job);
    this.recount(job);
  }

  /** Lets the queue decide, until no preemption has put anything back into it. */
  match(): void {
    for (let before = -1; this.preempted > before; ) {
      before = this.preempted;
      const losses: Loss<Visit>[] = [];
      for (const decision of this.queue.match(this.now)) this.carryOut(decision, losses);
      for (const { job, replicas } of losses) {
        this.queue.requeue(job, replicas, this.now);
        this.recount(job);
      }
    }
  }

  /** At the end, the waits of what is still running are final too. */
  close(): void {
    for (const { data } of this.lasting) for (const replica of data.stays.keys()) this.noteWait(data, replica);
  }

  private carryOut(decision: Decision<Visit>, losses: Loss<Visit>[]): void {
    if (decision.kind === "provision") {
      this.rentals.provision(decision.provision, this.now);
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
  private admit(job: Job<Visit>, placements: readonly Placement[]): void {
    const { stays } = job.data;
    let startsAt = this.now;
    for (const { node } of placements) startsAt = Math.max(startsAt, this.rentals.upAt(node));
    for (const { replica, node } of placements) {
      this.rentals.touch(node);
      if (stays[replica]?.nodes.push(node)) continue;
      const stay: Stay = { nodes: [node], startsAt, due: undefined, hasStarted: false };
      stays[replica] = stay;
      this.booting++;
      if (startsAt > this.now) stay.due = this.agenda.add(startsAt, () => this.start(job, replica, stay));
      else this.start(job, replica, stay);
    }
  }

  private start(job: Job<Visit>, replica: number, stay: Stay): void {
    this.booting--;
    stay.hasStarted = true;
    stay.due = undefined;
    if (job.isService) return;
    stay.due = this.agenda.add(stay.startsAt + job.data.durationMs, () => {
      stay.due = undefined;
      this.complete(job, replica);
    });
  }

  private complete(job: Job<Visit>, replica: number): void {
    this.noteWait(job.data, replica);
    this.leave(job, replica);
  }

  /** Its work is lost: it runs for its whole duration again. */
  private interrupt(job: Job<Visit>, replica: number): void {
    const { ranMs, stays } = job.data;
    ranMs[replica] = (ranMs[replica] ?? 0) + Math.max(0, this.now - (stays[replica] as Stay).startsAt);
    this.preempted++;
    this.leave(job, replica);
  }

  private leave(job: Job<Visit>, replica: number): void {
    const { due, hasStarted, nodes } = job.data.stays[replica] as Stay;
    job.data.stays[replica] = undefined;
    if (due !== undefined) this.agenda.callOff(due);
    if (!hasStarted) this.booting--;
    for (const node of nodes) this.rentals.touch(node);
    this.queue.finish(job, replica);
  }

  /** All the time before its last start in which it did not run. */
  private noteWait({ stays, arrivedAt, ranMs }: Visit, replica: number): void {
    const stay = stays[replica];
    if (stay) this.waits.add(Math.max(0, stay.startsAt - arrivedAt - (ranMs[replica] ?? 0)));
  }

  private recount({ data, waiting }: Job<Visit>): void {
    this.queued += waiting.length - data.queued;
    data.queued = waiting.length;
  }
}
