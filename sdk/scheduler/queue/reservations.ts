// Why small jobs cannot starve a large one. Room that is idle when a job begins to wait is anyone's. Once room has come
// free and later jobs have passed it, the job reserves the places that it would have if some running jobs were gone,
// and later jobs get only what is left beside those. Each time the fleet turns over, it reserves one more such set.
import type { FleetState, ReservedCapacity } from "../../handle/index.js";
import type { Placement } from "../../model/results.js";
import type { Job } from "./job.js";
import { precedes } from "./line.js";
import { GROUPS_THAT_MAY_RESERVE } from "./room.js";
import type { Waiting } from "./waiting.js";

/** Only this many jobs, the first in line, reserve. */
const MAX_RESERVATIONS = 8;
const SHORTEST_TURNOVER = 4;

interface Reservation {
  readonly places: Placement[];
  /** The turnover in which it last grew. */
  turnover: number;
}

export interface Surroundings {
  /** The nodes where room has just come free. */
  readonly freed: ReadonlySet<string>;
  /** Whether the workload of this id will end by itself. */
  ends(id: string): boolean;
}

export class Reservations<T> {
  private readonly waiting: Waiting<T>;
  private readonly byJob = new Map<Job<T>, Reservation>();
  /** What is bound for the rest of the present pass over the line. */
  private readonly inForce = new Map<Job<T>, ReservedCapacity>();
  private turnover = 0;
  private turnoverAt = 0;

  constructor(waiting: Waiting<T>) {
    this.waiting = waiting;
  }

  /** Before `job` is tried: lets those ahead of it reserve, and binds what they have. */
  enforce(state: FleetState, job: Job<T>, surroundings: Surroundings): void {
    const { line, departures } = this.waiting;
    const running = state.taskCount;
    if (departures - this.turnoverAt >= Math.max(SHORTEST_TURNOVER, running)) {
      [this.turnover, this.turnoverAt] = [this.turnover + 1, departures];
      this.waiting.forgive();
    }
    let entry = line.first(GROUPS_THAT_MAY_RESERVE);
    for (let rank = 0; entry && rank < MAX_RESERVATIONS && precedes(entry, job); rank++) {
      const group = entry.value;
      const reservation = this.byJob.get(group.head);
      // In a large fleet most jobs soon fit by chance, and reserving for each would only cost time and room.
      const isDue = reservation
        ? reservation.turnover < this.turnover
        : departures > group.headSince && ++group.passes > running / 64;
      if (isDue && !this.grow(state, group.head, surroundings)) this.waiting.markUnableToReserve(group);
      entry = line.first(GROUPS_THAT_MAY_RESERVE, entry);
    }
    for (const [holder, { places }] of this.byJob) {
      if (precedes(holder, job) && !this.inForce.has(holder))
        this.inForce.set(holder, state.reserve(holder.definition, places));
    }
  }

  /** Has the job whose turn it is reserve at once. False if no room can be found for it. */
  secure(state: FleetState, job: Job<T>, surroundings: Surroundings): boolean {
    return this.byJob.has(job) || this.grow(state, job, surroundings);
  }

  /** At the end of a pass, so that nobody else ever sees a reservation in the fleet. */
  lift(): void {
    if (this.inForce.size === 0) return;
    for (const reserved of this.inForce.values()) reserved.release();
    this.inForce.clear();
  }

  /** Gives up the job's reservation, which must not be in force, and returns its places. */
  cancel(job: Job<T>): readonly Placement[] | undefined {
    const places = this.byJob.get(job)?.places;
    if (places) this.byJob.delete(job);
    return places;
  }

  holdersOf(node: string): Job<T>[] {
    return [...this.byJob].filter(([, { places }]) => places.some((place) => place.node === node)).map(([job]) => job);
  }

  /** The first job ahead of this one that has room reserved. */
  holderAheadOf(job: Job<T>): Job<T> | undefined {
    const ahead = [...this.byJob.keys()].filter((holder) => precedes(holder, job));
    return ahead.sort((a, b) => (precedes(a, b) ? -1 : 1)).at(0);
  }

  /** False if the job is left with nothing reserved. */
  private grow(state: FleetState, job: Job<T>, surroundings: Surroundings): boolean {
    if (job.reach !== "cluster") return true;
    if (job.definition.perNode && job.held > 0) return false;
    const { places } = this.byJob.get(job) ?? { places: [] };
    const inForce = this.inForce.get(job);
    const more = state.findReservation(job.definition, {
      replicas: job.waiting.slice(-job.batchSize).reverse(),
      owned: inForce ? [] : places,
      preferred: surroundings.freed,
      avoided: new Set([...this.byJob.values()].flatMap(({ places }) => places.map(({ node }) => node))),
      willEnd: (id) => surroundings.ends(id),
    });
    if (places.length + more.length === 0) return false;
    this.byJob.set(job, { places: [...places, ...more], turnover: this.turnover });
    inForce?.add(more);
    return true;
  }
}
