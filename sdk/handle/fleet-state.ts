import { Binding, compareBindings } from "../inventory/binding.js";
import { slotOfNode } from "../inventory/find-node.js";
import type { Inventory } from "../inventory/inventory.js";
import { has } from "../inventory/mask.js";
import type { Definition } from "../model/definition.js";
import { own } from "../model/dictionary.js";
import type { PlanOptions } from "../model/options.js";
import type { Placement, ReasonCount, ReplicaReason, ReplicaRef } from "../model/results.js";
import { findMisplaced, newlyUnsuitable, redefine } from "../planner/declare/change-in-place.js";
import { admittedNodes } from "../planner/declare/daemon.js";
import { disruptionBlocker, exceededBudgets, moveBlockers } from "../planner/disruption.js";
import { EvaluationContext } from "../planner/evaluation-context.js";
import type { FailureDomain } from "../planner/failure-domains.js";
import { loseDomains, type Recovery } from "../planner/moves/outage.js";
import { PlanBuilder } from "../planner/plan-builder.js";
import type { SolverState } from "../planner/solver-state.js";
import { liveCoverage } from "./coverage.js";
import { FleetView } from "./fleet-view.js";
import { type Footprint, largestFree } from "./footprint.js";
import { Placer, type PlacerOptions, placeOnUncoveredNodes } from "./placer.js";
import { findReservation, type ReservationQuery, ReservedCapacity } from "./reservation.js";

/** A fleet inside a transaction. It adds to the view the operations that change the fleet, or that need the planner. */
export class FleetState extends FleetView {
  readonly #solver: SolverState;
  readonly #inventory: Inventory;

  constructor(solver: SolverState) {
    super(solver.inventory);
    this.#solver = solver;
    this.#inventory = solver.inventory;
  }

  /** Only this folder can call this, because its index exports the class as a type. */
  static solverOf(state: FleetState): SolverState {
    return state.#solver;
  }

  /** Returns the ids of the last `count` nodes, in listed order. */
  lastNodes(count: number): string[] {
    const { nodes } = this.#inventory;
    const ids: string[] = [];
    for (let slot = nodes.length - 1; slot >= nodes.offeringCount && ids.length < count; slot--) {
      if (nodes.shapes[slot]) ids.push(nodes.ids[slot]);
    }
    return ids.reverse();
  }

  /**
   * Returns, for each resource separately, the most that any one of these nodes has free. With `evictableBelow`, what
   * runs at a lower priority than that counts as free.
   */
  largestFree(nodes: Iterable<string>, evictableBelow?: number): Footprint {
    return largestFree(this.#inventory, nodes, evictableBelow);
  }

  /** Returns the longest time that a new node for this workload could take to come up. */
  longestLeadMs(definition: Definition): number {
    const tiers = new EvaluationContext(this.#solver).tiersOf(definition);
    return tiers.reduce((longest, { leadMs }) => Math.max(longest, leadMs), 0);
  }

  /** Returns one entry for each task on the node, by workload id and replica. Throws if there is no such node. */
  replicasOn(node: string): ReplicaRef[] {
    const slot = slotOfNode(this.#inventory, node, ["id"]);
    const bindings = this.#inventory.nodes.bindings(slot).sort(compareBindings);
    return bindings.map(({ definition, replica }) => ({ workload: definition.id, replica }));
  }

  /** Returns an object that places replicas with these options, until the transaction ends. */
  placer(options: PlacerOptions): Placer {
    return new Placer(this.#solver, options);
  }

  /** Stops a replica and adds its nodes to `freed`. Returns false if it was not running. */
  release(workload: string, replica: number, freed: Set<string>): boolean {
    const inventory = this.#inventory;
    const active = inventory.running.get(workload);
    if (!active) return false;
    for (let task = 0; task < active.definition.tasks.length; task++) {
      const binding = active.bindingOf(replica, task);
      if (!binding) return false;
      inventory.unbind(binding);
      freed.add(inventory.nodes.ids[binding.slot]);
    }
    return true;
  }

  /** Gives a workload's running replicas a new definition with the same needs. It checks no rule. */
  redefine(definition: Definition): void {
    redefine(this.#inventory, definition);
  }

  /** Has one replica, if it is running, run under another id from now on. `variant` must have the same tasks. */
  reassign(workload: string, replica: number, variant: Definition): void {
    const inventory = this.#inventory;
    for (const binding of inventory.running.get(workload)?.bindingsOf(replica) ?? []) {
      inventory.retract(binding);
      inventory.bind(new Binding(variant, replica, binding.task, binding.slot, binding.devices));
    }
  }

  /** Until the transaction ends, the replica's volumes are in these domains, which are given by topology. */
  recallVolumes(definition: Definition, replica: number, domains: Readonly<Record<string, string>>): void {
    this.#inventory.volumeHomes.recall(definition, replica, (topology) => own(domains, topology));
  }

  /** Asks the disruption gate why a drain may not move these replicas at once. The list is empty if it may. */
  drainBlockers(workload: string, replicas: readonly number[]): ReasonCount[] {
    const inventory = this.#inventory;
    const tasks = replicas.flatMap((replica) => inventory.running.get(workload)?.bindingOf(replica, 0) ?? []);
    const refusal = tasks.map((task) => moveBlockers(inventory, task, "requested")).find(({ length }) => length > 0);
    return refusal ?? exceededBudgets(inventory, tasks);
  }

  /** Returns the names of the disruption budgets that select the workload. */
  budgetsOf(definition: Definition): string[] {
    return this.#inventory.budgetsOf(definition).map(({ spec }) => spec.name);
  }

  /** Returns the running replicas that would break a hard rule after `redefine`. Changes nothing. */
  findMisplaced(definition: Definition): number[] {
    return findMisplaced(new EvaluationContext(this.#solver), definition);
  }

  /** Returns those of the nodes that no field of `declared` rules out by differing from `current`. */
  stillSuitable(current: Definition, declared: Definition, nodes: readonly string[]): string[] {
    const unsuitable = newlyUnsuitable(new EvaluationContext(this.#solver), current, declared);
    return nodes.filter((node) => !has(unsuitable, this.#inventory.nodes.slotOf(node) as number));
  }

  /** Returns those of the nodes that exist and pass the workload's node rules, whatever runs on them. */
  admitting(definition: Definition, nodes: Iterable<string>): string[] {
    const admitted = admittedNodes(new EvaluationContext(this.#solver), definition);
    return [...nodes].filter((node) => {
      const slot = this.#inventory.nodes.slotOf(node);
      return slot !== undefined && has(admitted, slot);
    });
  }

  /** Asks the disruption gate about a replica. One that is not running has no blocker. */
  disruptionBlocker(workload: string, replica: number): ReplicaReason | undefined {
    const task = this.#inventory.running.get(workload)?.bindingOf(replica, 0);
    return task && disruptionBlocker(task);
  }

  /** Counts a per-node workload's running replicas, with the former ones that have been set aside under other ids. */
  perNodeReplicaCount(workload: string): number {
    return liveCoverage(this.#inventory, workload).replicaCount;
  }

  /** Returns how many more replicas of a per-node workload would be placed now. Changes nothing. */
  countUncoveredNodes(definition: Definition, only?: readonly string[]): number {
    const builder = new PlanBuilder(new EvaluationContext(this.#solver), true);
    const mark = builder.mark();
    placeOnUncoveredNodes(builder, definition, only);
    const count = builder.placed;
    builder.rollback(mark);
    return count;
  }

  /** Removes the domains' nodes, and places what ran there again. */
  loseDomains(domains: readonly FailureDomain[], options: Pick<PlanOptions, "preempt"> = {}): Recovery {
    return loseDomains(new PlanBuilder(new EvaluationContext(this.#solver, { options })), domains);
  }

  /** Finds where replicas would go once some running work has ended; the list is empty if nowhere. Changes nothing. */
  findReservation(definition: Definition, query: ReservationQuery): Placement[] {
    return findReservation(this.#solver, definition, query);
  }

  /** Keeps other work off this capacity. The caller must release it before the transaction ends. */
  reserve(definition: Definition, placements: readonly Placement[]): ReservedCapacity {
    return new ReservedCapacity(this.#inventory, definition, placements);
  }
}
