// Why small jobs cannot starve a large one. Room that is idle when a job begins to wait is anyone's. Once room has come
// free and later jobs have passed it, the job reserves the places that it would have if some running jobs were gone,
// and later jobs get only what is left beside those. Each time the fleet turns over, it reserves one more such set.
import { Binding } from "../../inventory/binding.js";
import type { Inventory } from "../../inventory/inventory.js";
import { has, intersect, slotsOf, unite } from "../../inventory/mask.js";
import type { Part } from "../../model/definition.js";
import { own } from "../../model/dictionary.js";
import type { Placement } from "../../model/results.js";
import type { Shape } from "../../model/shape.js";
import { Request } from "../../planner/decision/request.js";
import { EvaluationContext } from "../../planner/evaluation-context.js";
import { placeGroup } from "../../planner/groups/place-group.js";
import { PlanBuilder } from "../../planner/plan-builder.js";
import type { SolverState } from "../../planner/solver-state.js";
import { existingInTiers } from "../../rules/traits.js";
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

function isLargeEnough({ sizes, cards }: Shape, { demand }: Part): boolean {
  return (
    demand.amounts.every(({ resource, units, optional }) => optional || units <= (own(sizes, resource) ?? 0)) &&
    demand.cards.every(({ count }) => count <= cards.length)
  );
}

function hold(inventory: Inventory, { definition }: Job, places: readonly Placement[]): Binding[] {
  return places.map(({ replica, task, node, gpus }) => {
    const position = definition.tasks.findIndex(({ name }) => name === task);
    const binding = new Binding(definition, replica, position, inventory.nodes.slotOf(node) as number, gpus, true);
    inventory.bind(binding);
    return binding;
  });
}

export class Reservations<T> {
  private readonly waiting: Waiting<T>;
  private readonly byJob = new Map<Job<T>, Reservation>();
  /** What is bound for the rest of the present pass over the line. */
  private readonly inForce = new Map<Job<T>, Binding[]>();
  private turnover = 0;
  private turnoverAt = 0;

  constructor(waiting: Waiting<T>) {
    this.waiting = waiting;
  }

  /** Before `job` is tried: lets those ahead of it reserve, and binds what they have. */
  enforce(solver: SolverState, job: Job<T>, surroundings: Surroundings): void {
    const { inventory } = solver;
    const { line, departures } = this.waiting;
    const running = inventory.running.bindingCount;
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
      if (isDue && !this.grow(solver, group.head, surroundings)) this.waiting.markUnableToReserve(group);
      entry = line.first(GROUPS_THAT_MAY_RESERVE, entry);
    }
    for (const [holder, { places }] of this.byJob) {
      if (precedes(holder, job) && !this.inForce.has(holder)) this.inForce.set(holder, hold(inventory, holder, places));
    }
  }

  /** Has the job whose turn it is reserve at once. False if no room can be found for it. */
  secure(solver: SolverState, job: Job<T>, surroundings: Surroundings): boolean {
    return this.byJob.has(job) || this.grow(solver, job, surroundings);
  }

  /** At the end of a pass, so that nobody else ever sees a reservation in the fleet. */
  lift(inventory: Inventory): void {
    if (this.inForce.size === 0) return;
    for (const bindings of this.inForce.values()) for (const binding of bindings) inventory.unbind(binding);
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
  private grow(solver: SolverState, job: Job<T>, surroundings: Surroundings): boolean {
    if (job.reach !== "cluster") return true;
    if (job.definition.perNode && job.held > 0) return false;
    const { places } = this.byJob.get(job) ?? { places: [] };
    const more = this.findPlaces(solver, job, places, surroundings);
    if (places.length + more.length === 0) return false;
    this.byJob.set(job, { places: [...places, ...more], turnover: this.turnover });
    this.inForce.get(job)?.push(...hold(solver.inventory, job, more));
    return true;
  }

  /** Empties ever more nodes, in thought, until the planner places the job. */
  private findPlaces(
    solver: SolverState,
    job: Job<T>,
    owned: readonly Placement[],
    surroundings: Surroundings,
  ): Placement[] {
    const { inventory } = solver;
    const builder = new PlanBuilder(
      new EvaluationContext(solver, { options: { policy: "binpack" }, provisions: false }),
      true,
    );
    const mark = builder.mark();
    if (!this.inForce.has(job)) hold(inventory, job, owned);
    const replicas = job.waiting.slice(-job.batchSize).reverse();
    const candidates = this.candidates(builder.evaluation, job, surroundings.freed);
    let places: Placement[] = [];
    for (let count = 1, isLast = false; places.length === 0 && !isLast; count *= 2) {
      for (let emptied = 0; emptied < count && !isLast; emptied++) {
        const { done, value: slot } = candidates.next();
        isLast = done === true;
        for (const binding of done ? [] : inventory.nodes.bindings(slot)) {
          const { id } = binding.definition;
          if (binding.tentative ? id !== job.definition.id : surroundings.ends(id)) inventory.unbind(binding);
        }
      }
      if (!placeGroup(builder, job.definition, replicas)) places = [...builder.placements];
    }
    builder.rollback(mark);
    return places;
  }

  /** The nodes that could serve the job: first where room has just come free, and last what others have reserved. */
  private *candidates(
    evaluation: EvaluationContext,
    { definition }: Job<T>,
    freed: ReadonlySet<string>,
  ): Generator<number, void> {
    const { inventory } = evaluation.solver;
    const { nodes } = inventory;
    const requests = definition.parts.map((part) => new Request(evaluation, definition, 0, part));
    const suitable = requests.map((request) => request.suitable).reduce(unite, inventory.emptyMask());
    intersect(suitable, existingInTiers(inventory, requests[0].tiers));
    const reserved = new Set([...this.byJob.values()].flatMap(({ places }) => places.map(({ node }) => node)));
    const serves = (slot: number): boolean =>
      has(suitable, slot) && definition.parts.some((part) => isLargeEnough(nodes.shape(slot), part));
    const serving = (ids: Iterable<string>): number[] =>
      [...ids].flatMap((id) => nodes.slotOf(id) ?? []).filter(serves);
    yield* serving(freed).filter((slot) => !reserved.has(nodes.ids[slot]));
    for (const slot of slotsOf(suitable)) if (serves(slot) && !reserved.has(nodes.ids[slot])) yield slot;
    yield* serving(reserved);
  }
}
