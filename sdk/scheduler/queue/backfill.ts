// EASY backfill, without run-time estimates: later jobs may pass one that does not fit, but cannot starve it.
//
// Invariant: a job is tried on a fleet from which the reservations of all the jobs ahead of it have been subtracted.
// So it never takes capacity that is reserved for one of them. A reservation binds no job that is ahead of its holder.
//
// - A job reserves once a replica has departed since it came to the front of its class, and later jobs keep passing
//   it. Until then, idle capacity is anyone's.
// - A reservation is the placement that the job would get if the jobs on a few nodes had ended. It includes capacity
//   that is still in use, so what those jobs give back is kept until it is enough.
// - Nobody knows when those jobs will end. So at each turnover, the reservation grows by a further placement on other
//   nodes. A turnover is over when as many replicas have departed as there are tasks running.
// - A later job that would repel the holder, or that the holder would repel, is kept out of the reserved domains too.
// - The holder is not confined to its reservation: it starts wherever it first fits, and the reservation is dropped.
import type { FleetState, PlaceOptions, ReservedCapacity } from "../../handle/index.js";
import type { Placement } from "../../model/results.js";
import { compareKeys, precedes } from "./priority-queue.js";
import type { QueuedJob } from "./queued-job.js";
import type { BackfillRecord } from "./records.js";
import { recallVolumeDomains } from "./volume-domains.js";
import type { EquivalenceClass, WaitingJobs } from "./waiting.js";
import { CLASSES_THAT_MAY_RESERVE } from "./wake-conditions.js";

/** Only the first job of each of this many classes, from the front of the queue, is asked to reserve. */
const RESERVATION_DEPTH = 8;
const MIN_TURNOVER_DEPARTURES = 4;
/**
 * A job lets one later job pass for each this many running tasks before it reserves. In a large fleet most jobs soon
 * fit by chance, and reserving for each would only cost time and capacity.
 */
const RUNNING_TASKS_PER_PASS = 64;

interface Reservation {
  readonly placements: readonly Placement[];
  /** The reservation last grew in this turnover. */
  readonly turnover: number;
}

export interface BackfillContext {
  /** Capacity has just come free on these nodes. */
  readonly freedNodes: ReadonlySet<string>;
  /** Says whether the running workload of this id will end by itself. */
  willEnd(id: string): boolean;
}

export class Backfill<T> {
  private readonly waiting: WaitingJobs<T>;
  private readonly context: BackfillContext;
  private readonly reservations = new Map<QueuedJob<T>, Reservation>();
  /** These reservations are bound in the fleet, until the present pass over the queue ends. */
  private readonly bound = new Map<QueuedJob<T>, ReservedCapacity>();
  private turnover = 0;
  private turnoverStart = 0;

  constructor(waiting: WaitingJobs<T>, context: BackfillContext) {
    this.waiting = waiting;
    this.context = context;
  }

  toRecord(): BackfillRecord {
    const reservations = [...this.reservations].map(([{ id }, reservation]) => ({ job: id, ...reservation }));
    return { turnover: this.turnover, turnoverStart: this.turnoverStart, reservations };
  }

  restore(record: BackfillRecord, jobs: ReadonlyMap<string, QueuedJob<T>>): void {
    this.turnover = record.turnover;
    this.turnoverStart = record.turnoverStart;
    for (const { job, placements, turnover } of record.reservations)
      this.reservations.set(jobs.get(job) as QueuedJob<T>, { placements, turnover });
  }

  /** Establishes the invariant for `job`: lets those ahead of it reserve, and binds what they have reserved. */
  protectJobsAhead(state: FleetState, job: QueuedJob<T>): void {
    const { order } = this.waiting;
    const running = state.taskCount;
    this.countTurnover(running);
    let item = order.first(CLASSES_THAT_MAY_RESERVE);
    for (let rank = 0; item && rank < RESERVATION_DEPTH && precedes(item, job); rank++) {
      this.considerReserving(state, item.value, running);
      item = order.first(CLASSES_THAT_MAY_RESERVE, item);
    }
    for (const [holder, { placements }] of this.reservations) {
      if (precedes(holder, job) && !this.bound.has(holder))
        this.bound.set(holder, state.reserve(holder.definition, placements));
    }
  }

  /** Has the job that is being tried reserve at once, unless it has already. Returns false if it cannot. */
  reserveNow(state: FleetState, job: QueuedJob<T>): boolean {
    if (this.reservations.has(job)) return true;
    return this.grow(state, job);
  }

  /** Returns the domains that the bound reservations close to the job, because of anti-affinity or a port. */
  domainsClosedTo({ definition }: QueuedJob<T>): PlaceOptions["closed"] {
    if (this.bound.size === 0) return undefined;
    const domains = [...this.bound.values()].flatMap((reserved) => reserved.domainsClosedTo(definition));
    return domains.length > 0 ? domains : undefined;
  }

  /** Returns the keys of the anti-affinity terms by which the holders of the bound reservations select the job. */
  termsRepelling({ definition }: QueuedJob<T>): string[] {
    return [...this.bound.values()].flatMap((reserved) => reserved.termsRepelling(definition));
  }

  /** Returns the holders whose place depends on what else runs, and not on capacity alone. */
  relatedHolders(): QueuedJob<T>[] {
    return [...this.reservations.keys()].filter(({ definition, isRestricted }) => isRestricted || definition.relations);
  }

  /** A pass ends with this, so that nobody else ever sees a reservation in the fleet. */
  unbindAll(): void {
    if (this.bound.size === 0) return;
    for (const reserved of this.bound.values()) reserved.release();
    this.bound.clear();
  }

  /** Drops the job's reservation, which must not be bound, and returns its placements. */
  cancel(job: QueuedJob<T>): readonly Placement[] | undefined {
    const placements = this.reservations.get(job)?.placements;
    if (placements) this.reservations.delete(job);
    return placements;
  }

  isBound(job: QueuedJob<T>): boolean {
    return this.bound.has(job);
  }

  holdersOf(node: string): QueuedJob<T>[] {
    const onNode = [...this.reservations].filter(([, { placements }]) => placements.some((each) => each.node === node));
    return onNode.map(([job]) => job);
  }

  /** Returns the first job that is ahead of this one and has a reservation. */
  holderAheadOf(job: QueuedJob<T>): QueuedJob<T> | undefined {
    const ahead = [...this.reservations.keys()].filter((holder) => precedes(holder, job));
    return ahead.sort(compareKeys).at(0);
  }

  private countTurnover(running: number): void {
    const { departures } = this.waiting;
    if (departures - this.turnoverStart < Math.max(MIN_TURNOVER_DEPARTURES, running)) return;
    this.turnover++;
    this.turnoverStart = departures;
    this.waiting.resetCannotReserve();
  }

  /** A later job is about to pass this class. Makes or grows the reservation of its first job, if that is due. */
  private considerReserving(state: FleetState, jobs: EquivalenceClass<T>, running: number): void {
    const reservation = this.reservations.get(jobs.first);
    if (reservation) {
      if (reservation.turnover === this.turnover) return;
    } else {
      if (this.waiting.departures === jobs.record.firstSince) return;
      this.waiting.countPass(jobs);
      if (jobs.record.timesPassed <= running / RUNNING_TASKS_PER_PASS) return;
    }
    const canReserve = this.grow(state, jobs.first);
    if (!canReserve) this.waiting.markCannotReserve(jobs);
  }

  /** Adds one placement of the job's next replicas to its reservation. Returns false if the job cannot reserve. */
  private grow(state: FleetState, job: QueuedJob<T>): boolean {
    // A job that still waits for a node near its data will reserve when it accepts any.
    if (job.locality !== "cluster") return true;
    if (job.definition.perNode && (job.held > 0 || job.outgoingNodes)) return false;
    const owned = this.reservations.get(job)?.placements ?? [];
    const bound = this.bound.get(job);
    const allPlacements = [...this.reservations.values()].flatMap(({ placements }) => placements);
    const replicas = job.waiting.slice(-job.batchSize).reverse();
    recallVolumeDomains(state, job, job.definition, replicas);
    const added = state.findReservation(job.definition, {
      replicas,
      owned: bound ? [] : owned,
      preferred: this.context.freedNodes,
      avoided: new Set(allPlacements.map(({ node }) => node)),
      willEnd: (id) => this.context.willEnd(id),
    });
    if (owned.length + added.length === 0) return false;
    this.reservations.set(job, { placements: [...owned, ...added], turnover: this.turnover });
    bound?.add(added);
    return true;
  }
}
