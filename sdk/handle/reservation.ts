// Capacity that is kept for a waiting job, as in backfill scheduling: how to find it, and how to keep others off it.
import { assignmentOf } from "../inventory/assignment.js";
import { Binding } from "../inventory/binding.js";
import type { Inventory } from "../inventory/inventory.js";
import { selects } from "../inventory/label-index.js";
import { has, intersect, slotsOf, unite } from "../inventory/mask.js";
import type { Definition, Part } from "../model/definition.js";
import { own } from "../model/dictionary.js";
import type { Placement } from "../model/results.js";
import type { Shape } from "../model/shape.js";
import { conflictingTopologies } from "../planner/decision/daemon-overhead.js";
import { Request } from "../planner/decision/request.js";
import { EvaluationContext } from "../planner/evaluation-context.js";
import { placeGroup } from "../planner/groups/place-group.js";
import { PlanBuilder } from "../planner/plan-builder.js";
import type { SolverState } from "../planner/solver-state.js";
import type { Confinement } from "../rules/rule.js";
import { existingInTiers } from "../rules/traits.js";

/** Holds capacity with tentative bindings, which use resources but which no rule sees. A node may be overcommitted. */
export class ReservedCapacity {
  readonly #inventory: Inventory;
  readonly #definition: Definition;
  readonly #bindings: Binding[] = [];

  constructor(inventory: Inventory, definition: Definition, placements: readonly Placement[]) {
    this.#inventory = inventory;
    this.#definition = definition;
    this.add(placements);
  }

  add(placements: readonly Placement[]): void {
    const definition = this.#definition;
    for (const placement of placements) {
      const { replica, task, node } = placement;
      const position = definition.tasks.findIndex(({ name }) => name === task);
      const slot = this.#inventory.nodes.slotOf(node) as number;
      // A reservation may outlive the cards that it names.
      const gpus = placement.gpus.filter((number) => number < this.#inventory.nodes.shape(slot).cards.length);
      const binding = new Binding(definition, replica, position, slot, assignmentOf({ ...placement, gpus }), true);
      this.#inventory.bind(binding);
      this.#bindings.push(binding);
    }
  }

  /** Returns the domains in which a replica of the other workload would keep the reserving one from starting. */
  domainsClosedTo(other: Definition): Confinement[] {
    const { nodes } = this.#inventory;
    return conflictingTopologies(this.#definition, other).flatMap((topology) =>
      this.#bindings.map(({ slot }) => ({ topology, value: nodes.label(slot, topology) })),
    );
  }

  /** Returns the keys of the reserving workload's anti-affinity terms that select the other one. */
  termsRepelling(other: Definition): string[] {
    const terms = this.#definition.relations?.apart ?? [];
    return terms.filter(({ hard, workloads }) => hard && selects(workloads, other)).map(({ key }) => key);
  }

  release(): void {
    for (const binding of this.#bindings.splice(0)) this.#inventory.unbind(binding);
  }
}

export interface ReservationQuery {
  /** These replicas must all fit at once. */
  readonly replicas: readonly number[];
  /** The workload has reserved this already, though it is not being held now. The result is in addition to it. */
  readonly owned: readonly Placement[];
  /** These nodes are tried first. */
  readonly preferred: ReadonlySet<string>;
  /** These nodes are tried last, even if they are preferred. */
  readonly avoided: ReadonlySet<string>;
  /** Says whether a running workload will end by itself, so that its capacity can be counted on. */
  willEnd(workload: string): boolean;
}

/**
 * Finds the nodes to reserve: in a trial, it releases the tasks that will end, on one node, then two more, then four
 * more and so on, until the replicas fit. What other workloads have reserved there is released too.
 */
export function findReservation(solver: SolverState, definition: Definition, query: ReservationQuery): Placement[] {
  const { inventory } = solver;
  const evaluation = new EvaluationContext(solver, { options: { policy: "binpack" }, provisions: false });
  const builder = new PlanBuilder(evaluation, true);
  const mark = builder.mark();
  // The rollback below releases this.
  new ReservedCapacity(inventory, definition, query.owned);
  const vacate = (slot: number): void => {
    for (const binding of inventory.nodes.bindings(slot)) {
      const { id } = binding.definition;
      if (binding.tentative ? id !== definition.id : query.willEnd(id)) inventory.unbind(binding);
    }
  };
  const candidates = candidateSlots(evaluation, definition, query);
  let placements: Placement[] = [];
  let hasMore = true;
  for (let count = 1; placements.length === 0 && hasMore; count *= 2) {
    for (let vacated = 0; vacated < count && hasMore; vacated++) {
      const next = candidates.next();
      if (next.done) hasMore = false;
      else vacate(next.value);
    }
    const failure = placeGroup(builder, definition, query.replicas);
    if (!failure) placements = [...builder.placements];
  }
  // What keeps the workload out of a rack or a zone may run on a node that could never take it.
  if (placements.length === 0 && (definition.relations?.apart.length || !inventory.running.byApart.isEmpty)) {
    inventory.forEachNode(vacate);
    if (!placeGroup(builder, definition, query.replicas)) placements = [...builder.placements];
  }
  builder.rollback(mark);
  return placements;
}

function isLargeEnough({ sizes, cards }: Shape, { demand }: Part): boolean {
  return (
    demand.amounts.every(({ resource, units, optional }) => optional || units <= (own(sizes, resource) ?? 0)) &&
    demand.cards.every(({ count }) => count <= cards.length)
  );
}

/** Yields the existing nodes that could take some part of a replica if they were empty. */
function* candidateSlots(
  evaluation: EvaluationContext,
  definition: Definition,
  { preferred, avoided, replicas }: ReservationQuery,
): Generator<number, void> {
  const { inventory } = evaluation.solver;
  const { nodes } = inventory;
  const numbers = definition.constraints.variesByReplica ? replicas : [0];
  const requests = numbers.flatMap((replica) =>
    definition.parts.map((part) => new Request(evaluation, definition, replica, part)),
  );
  const suitable = requests.map((request) => request.suitable).reduce(unite, inventory.emptyMask());
  intersect(suitable, existingInTiers(inventory, requests[0].tiers));
  const isCandidate = (slot: number): boolean =>
    has(suitable, slot) && definition.parts.some((part) => isLargeEnough(nodes.shape(slot), part));
  const candidatesAmong = (ids: Iterable<string>): number[] =>
    [...ids].flatMap((id) => nodes.slotOf(id) ?? []).filter(isCandidate);
  yield* candidatesAmong(preferred).filter((slot) => !avoided.has(nodes.ids[slot]));
  for (const slot of slotsOf(suitable)) if (isCandidate(slot) && !avoided.has(nodes.ids[slot])) yield slot;
  yield* candidatesAmong(avoided);
}
