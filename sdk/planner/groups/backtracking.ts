// Backtracking: a depth-first search that places a group of replicas, all or none.
//
// Each step places one part of one replica, through the same decision as any single request. Invariant: while step N
// chooses, the plan holds exactly the present choices of the steps before it. Going back is a rollback of the plan.
import type { Assignment } from "../../inventory/assignment.js";
import { Binding } from "../../inventory/binding.js";
import { intersect, type Mask } from "../../inventory/mask.js";
import type { Definition, Part } from "../../model/definition.js";
import type { ReasonCount } from "../../model/results.js";
import { isOrderSensitive } from "../../rules/index.js";
import type { Confinement } from "../../rules/rule.js";
import { gangAnchor } from "../../rules/together.js";
import { cardChoiceMatters, searchCards } from "../decision/card-search.js";
import { findPlace } from "../decision/cascade.js";
import { countReasons } from "../decision/refusals.js";
import { Request, type Scope } from "../decision/request.js";
import type { PlanBuilder } from "../plan-builder.js";
import { type EvictableLoad, evictableLoad } from "../preemption/evictable.js";
import { preempt } from "../preemption/preempt.js";
import { areAlike, largestFirst, viableNodes, viableWithEvictions } from "./bounds.js";
import { SearchStep } from "./search-step.js";
import { oneOfEachClass } from "./symmetry.js";

/**
 * - `greedy` takes the best node at each step, and goes back only on the choice of a domain.
 * - `large-nodes` is greedy too, but provisions the instance type that holds most replicas instead of the cheapest.
 * - `preempting` is greedy too, but evicts where a step finds no node.
 * - `exhaustive` goes back on every choice: of domain, instance type, node and cards.
 */
export type Strategy = "greedy" | "large-nodes" | "preempting" | "exhaustive";

export interface BacktrackingOptions {
  readonly definition: Definition;
  /** These are the numbers of the replicas to place. */
  readonly replicas: readonly number[];
  readonly scope: Scope;
  readonly strategy: Strategy;
}

/** A dead end is a step that found no node. */
export interface DeadEnd {
  /** This many whole replicas had a place by then. */
  readonly fitted: number;
  readonly step: number;
  readonly reasons: ReasonCount[];
}

/** The budget counts decisions on a small fleet. It is not a clock, so the result is the same on every machine. */
const BASE_BUDGET = 30_000;
const BUDGET_PER_STEP = 4;
const MAX_CARD_OPTIONS = 256;

export class Backtracking {
  /** A greedy search records its first dead end here, which explains the failure to the user. */
  deadEnd: DeadEnd | undefined;
  /** This is true if the search stopped before it had tried everything that its strategy allows. */
  gaveUp = false;
  private readonly builder: PlanBuilder;
  private readonly definition: Definition;
  private readonly replicas: readonly number[];
  private readonly scope: Scope;
  private readonly strategy: Strategy;
  private readonly parts: readonly Part[];
  /** If some of the gang runs already, the rest must join the domain of the node in this slot. */
  private readonly anchor: number | undefined;
  private readonly slotsAtStart: number;
  /** The steps on the present path of the search are here by number. */
  private readonly steps: SearchStep[] = [];
  /** The latest step that had no node at all to try belongs to the replica at this position in `replicas`. */
  private lastStuckReplica = 0;
  private budget: number;

  constructor(builder: PlanBuilder, { definition, replicas, scope, strategy }: BacktrackingOptions) {
    const { inventory } = builder;
    this.builder = builder;
    this.definition = definition;
    this.replicas = replicas;
    this.scope = scope;
    this.strategy = strategy;
    this.parts = largestFirst(inventory, definition.parts);
    this.anchor = gangAnchor(inventory, definition)?.slot;
    this.slotsAtStart = inventory.nodes.length;
    this.budget = BASE_BUDGET + BUDGET_PER_STEP * replicas.length * this.parts.length * this.decisionCost;
  }

  /** Returns true if it placed all the replicas. Otherwise the plan is as it was. */
  run(): boolean {
    const start = this.builder.mark();
    const stepCount = this.replicas.length * this.parts.length;
    // The stack is explicit, since a gang may be larger than the call stack is deep.
    const stack = [this.choices(0)];
    while (stack.length > 0 && this.budget > 0) {
      const { done: isExhausted } = stack[stack.length - 1].next();
      if (isExhausted) stack.pop();
      else if (stack.length === stepCount) return true;
      else stack.push(this.choices(stack.length));
    }
    this.gaveUp ||= stack.length > 0;
    this.builder.rollback(start);
    return false;
  }

  /** A decision costs one more for each 4,096 nodes of the fleet. */
  private get decisionCost(): number {
    return 1 + (this.builder.inventory.nodes.count >>> 12);
  }

  /** Visiting every node outside the kernel costs one for each 32 nodes. */
  private chargeFleetScan(): void {
    this.budget -= 1 + (this.builder.inventory.nodes.count >>> 5);
  }

  /** Makes one choice for the step and yields. When resumed, it undoes that choice and makes the next. */
  private *choices(number: number): Generator<void> {
    const { builder, strategy } = this;
    const step = this.beginStep(number);
    if (number === 0 && (strategy === "exhaustive" || strategy === "large-nodes")) step.viable = this.viableFor(step);
    if (number === 0 && strategy === "preempting") this.pruneForEvictions(step);
    for (; step.hasNodesLeft; step.attempts++) {
      const mark = builder.mark();
      const { request, slot } = this.decide(step);
      if (slot < 0) {
        this.noteDeadEnd(step, request);
        return;
      }
      for (const cards of this.cardOptions(request, slot)) {
        this.take(step, builder.prepare(request, slot, true, cards));
        yield;
        builder.rollback(mark);
        this.budget--;
      }
      // The later steps failed with this node, whichever of its cards were taken.
      if (strategy === "exhaustive") this.pruneSymmetricNodes(step, slot);
      else {
        const domain = this.domainToBlame(step);
        if (!domain) return;
        this.pruneDomain(step, domain.topology, slot);
      }
      step.failedSlots.push(slot);
    }
  }

  private beginStep(number: number): SearchStep {
    const { gangTopology, together } = this.definition;
    const partIndex = number % this.parts.length;
    const slotChosenBy = (earlier: number): number | undefined =>
      earlier < number ? this.steps[earlier].bindings[0].slot : undefined;
    const keepsPartsTogether = this.parts.length > 1 && together !== "none";
    const step = new SearchStep({
      replicaIndex: Math.floor(number / this.parts.length),
      partIndex,
      gangDomain: gangTopology === undefined ? undefined : this.domainOf(gangTopology, this.anchor ?? slotChosenBy(0)),
      replicaDomain: keepsPartsTogether ? this.domainOf(together, slotChosenBy(number - partIndex)) : undefined,
      failedSlots: this.canSwapWithPrevious(number) ? [...this.steps[number - 1].failedSlots] : [],
    });
    this.steps[number] = step;
    return step;
  }

  /** With no slot, the domain is still open: any node that has the label will do. */
  private domainOf(topology: string, slot: number | undefined): Confinement {
    return { topology, value: slot === undefined ? undefined : this.builder.inventory.nodes.label(slot, topology) };
  }

  /**
   * Symmetry breaking between steps: if two steps can swap places, a node that failed for the first fails for the
   * second. That does not hold where order matters, as under `spread`, which checks the skew at each placement.
   */
  private canSwapWithPrevious(number: number): boolean {
    const { parts } = this;
    if (this.strategy !== "exhaustive" || number === 0 || isOrderSensitive(this.definition)) return false;
    const partIndex = number % parts.length;
    return partIndex > 0 ? areAlike(parts[partIndex - 1], parts[partIndex]) : parts.length === 1;
  }

  private requestFor(step: SearchStep): Request {
    const { builder, definition, scope } = this;
    const restrict = (candidates: Mask): void => {
      scope.restrict?.(candidates);
      step.clearPruned(builder.inventory, candidates);
    };
    return new Request(builder.evaluation, definition, this.replicas[step.replicaIndex], this.parts[step.partIndex], {
      ...scope,
      confinements: step.confinements,
      prefersLargeNodes: this.strategy === "large-nodes",
      // A request with no restriction can use the engine's cached searches.
      restrict: step.hasPruned ? restrict : scope.restrict,
    });
  }

  /** Finds the best node that the step has not ruled out, evicting if the strategy allows. The slot is -1 for none. */
  private decide(step: SearchStep): { request: Request; slot: number } {
    this.budget -= this.decisionCost;
    let request = this.requestFor(step);
    let slot = findPlace(request);
    if (slot < 0 && this.strategy === "preempting") {
      // Only a retry costs extra, so that a gang of any size can afford one whole pass.
      if (step.attempts > 0) this.chargeFleetScan();
      slot = preempt(this.builder, request);
      request = request.renewed();
    }
    this.gaveUp ||= request.gaveUp;
    return { request, slot };
  }

  private noteDeadEnd({ replicaIndex, partIndex, attempts }: SearchStep, request: Request): void {
    if (attempts === 0) this.lastStuckReplica = replicaIndex;
    if (this.strategy !== "greedy" || this.deadEnd) return;
    const { builder, slotsAtStart } = this;
    // The nodes that the search provisioned disappear when it fails, so the reasons do not count them.
    const hasProvisioned = builder.inventory.nodes.length > slotsAtStart;
    const reasons = hasProvisioned ? countReasons(request, slotsAtStart) : builder.reasonsFor(request);
    this.deadEnd = { fitted: replicaIndex, step: replicaIndex * this.parts.length + partIndex, reasons };
  }

  /** Symmetry breaking between nodes: after its first failure, a step tries only one of each class of equal nodes. */
  private pruneSymmetricNodes(step: SearchStep, failedSlot: number): void {
    if (step.attempts > 0) return;
    const representatives = oneOfEachClass(this.requestFor(step), failedSlot);
    step.viable = intersect(representatives, step.viable ?? this.viableFor(step));
  }

  /** A greedy step is worth retrying only if it chose a domain: its replica's, if that replica failed, or the gang's. */
  private domainToBlame({ replicaIndex, replicaDomain, gangDomain }: SearchStep): Confinement | undefined {
    const choseReplicaDomain = replicaDomain !== undefined && replicaDomain.value === undefined;
    if (choseReplicaDomain && this.lastStuckReplica === replicaIndex) return replicaDomain;
    return gangDomain?.value === undefined ? gangDomain : undefined;
  }

  private pruneDomain(step: SearchStep, topology: string, failedSlot: number): void {
    step.failedDomains.push(this.domainOf(topology, failedSlot));
    if (this.strategy !== "preempting") step.viable ??= this.viableFor(step);
    else if (step.attempts === 0) this.pruneForEvictions(step, evictableLoad(this.builder, this.requestFor(step)));
  }

  /** Rules out the domains that could not hold the gang whatever is evicted, if the step is to choose its domain. */
  private pruneForEvictions(step: SearchStep, load?: EvictableLoad): void {
    const { gangDomain } = step;
    if (!gangDomain || gangDomain.value !== undefined) return;
    step.viable = viableWithEvictions(this.requestFor(step), this.replicas.length, gangDomain.topology, load);
  }

  /** Returns the nodes whose domains may hold what remains. Only a replica's first step can tell. */
  private viableFor(step: SearchStep): Mask {
    this.chargeFleetScan();
    if (step.partIndex > 0) return this.builder.inventory.index.inUse.slice();
    const request = this.requestFor(step);
    const mask = viableNodes(request, this.replicas.length - step.replicaIndex, step.gangDomain?.topology);
    return step.replicaDomain ? intersect(mask, viableNodes(request, 1, step.replicaDomain.topology)) : mask;
  }

  /** Yields the policy's choice of devices. A later part may need just those, so an exhaustive search yields others too. */
  private *cardOptions(request: Request, slot: number): Generator<Assignment[] | undefined> {
    const preferred = request.devicesAt(slot);
    yield preferred;
    const { builder, definition, parts } = this;
    if (this.strategy !== "exhaustive") return;
    const domains = request.domainsAt(slot);
    if (request.part.demand.cards.length === 0 && !domains) return;
    if (parts.length === 1 && !cardChoiceMatters(request.inventory, request.part)) return;
    const { found, tries, gaveUp } = searchCards(
      builder.inventory,
      definition,
      request.part,
      slot,
      MAX_CARD_OPTIONS,
      domains,
    );
    this.budget -= tries;
    this.gaveUp ||= gaveUp || found.length === MAX_CARD_OPTIONS;
    yield* found.filter((cards) => JSON.stringify(cards) !== JSON.stringify(preferred));
  }

  /**
   * A replica's parts are bound tentatively until the last has a node. A tentative binding takes capacity but no
   * relation sees it, so the tasks of one replica never repel each other.
   */
  private take(step: SearchStep, bindings: Binding[]): void {
    const { builder, parts } = this;
    step.bindings = bindings;
    if (step.partIndex < parts.length - 1) {
      for (const binding of bindings) builder.inventory.bind(binding);
      return;
    }
    const firstStep = step.replicaIndex * parts.length;
    const tentative = this.steps.slice(firstStep, firstStep + step.partIndex).flatMap((earlier) => earlier.bindings);
    for (const binding of tentative) builder.inventory.unbind(binding);
    const all = [...tentative, ...bindings].sort((a, b) => a.task - b.task);
    builder.start(
      all.map(({ definition, replica, task, slot, devices }) => new Binding(definition, replica, task, slot, devices)),
    );
  }
}
