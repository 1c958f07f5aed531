// One depth-first pass over the parts of several replicas. Each step is a decision like any other.
import { Binding } from "../../inventory/binding.js";
import { intersect, isEmpty, type Mask, setBit } from "../../inventory/mask.js";
import type { Definition, Part } from "../../model/definition.js";
import type { ReasonCount } from "../../model/results.js";
import type { Confinement } from "../../rules/rule.js";
import { gangAnchor } from "../../rules/together.js";
import { cardChoiceMatters, searchCards } from "../decision/card-search.js";
import { findPlace } from "../decision/cascade.js";
import { countReasons } from "../decision/refusals.js";
import { Request, type Scope } from "../decision/request.js";
import type { PlanBuilder } from "../plan-builder.js";
import { preempt } from "../preemption/preempt.js";
import { areAlike, viableNodes } from "./bounds.js";
import { oneOfEachKind } from "./symmetry.js";

/**
 * `exhaustive` goes back on any choice. The others go back only on the choice of a domain: `greedy` plainly, `roomy`
 * provisioning large nodes, `preempting` evicting where a step finds no place.
 */
export type Strategy = "greedy" | "roomy" | "exhaustive" | "preempting";

export interface DeadEnd {
  /** How many whole replicas had a place by then. */
  readonly fitted: number;
  readonly step: number;
  readonly reasons: ReasonCount[];
}

/** In decisions on a small fleet, over and above a few for each step. It is no clock, so the outcome is reproducible. */
const BUDGET = 30_000;
const MAX_CARD_OPTIONS = 256;

function largestFirst({ inventory: { totals } }: PlanBuilder, parts: readonly Part[]): readonly Part[] {
  return parts.toSorted((a, b) => totals.bulkOf(b.demand) - totals.bulkOf(a.demand));
}

export class Backtracking {
  /** Where the pass first got stuck. */
  deadEnd: DeadEnd | undefined;
  /** Whether it stopped before it had tried everything that its strategy allows. */
  gaveUp = false;
  private readonly builder: PlanBuilder;
  private readonly definition: Definition;
  private readonly replicas: readonly number[];
  private readonly scope: Scope;
  private readonly strategy: Strategy;
  private readonly parts: readonly Part[];
  /** A node of the gang that runs already, whose domain the rest must join. */
  private readonly anchor: number | undefined;
  private readonly slotCount: number;
  /** By step: what it chose, and the slots that failed for it. */
  private readonly chosen: Binding[][] = [];
  private readonly failed: number[][] = [];
  private lastStuck = 0;
  private budget: number;

  constructor(
    builder: PlanBuilder,
    definition: Definition,
    replicas: readonly number[],
    scope: Scope,
    strategy: Strategy,
  ) {
    this.builder = builder;
    this.definition = definition;
    this.replicas = replicas;
    this.scope = scope;
    this.strategy = strategy;
    this.parts = largestFirst(builder, definition.parts);
    this.anchor = gangAnchor(builder.inventory, definition)?.slot;
    this.slotCount = builder.inventory.nodes.length;
    this.budget = BUDGET + 4 * replicas.length * this.parts.length * this.decisionCost;
  }

  /** True if it placed them all; otherwise the draft is as it was. */
  run(): boolean {
    const start = this.builder.mark();
    const steps = this.replicas.length * this.parts.length;
    // An explicit stack, since a gang may be larger than the call stack is deep.
    const stack = [this.choices(0)];
    while (stack.length > 0 && this.budget > 0) {
      if (stack[stack.length - 1].next().done) stack.pop();
      else if (stack.length === steps) return true;
      else stack.push(this.choices(stack.length));
    }
    this.gaveUp ||= stack.length > 0;
    this.builder.rollback(start);
    return false;
  }

  private get decisionCost(): number {
    return 1 + (this.builder.inventory.nodes.count >>> 12);
  }

  private spendOnEveryNode(): void {
    this.budget -= 1 + (this.builder.inventory.nodes.count >>> 5);
  }

  private confinementsAt(step: number): { gang?: Confinement; replica?: Confinement } {
    const { gangTopology, together } = this.definition;
    const first = step - (step % this.parts.length);
    const around = (topology: string, slot: number | undefined): Confinement => ({
      topology,
      value: slot === undefined ? undefined : this.builder.inventory.nodes.label(slot, topology),
    });
    const slotOf = (earlier: number): number | undefined => (earlier < step ? this.chosen[earlier][0].slot : undefined);
    return {
      gang: gangTopology === undefined ? undefined : around(gangTopology, this.anchor ?? slotOf(0)),
      replica: this.parts.length === 1 || together === "none" ? undefined : around(together, slotOf(first)),
    };
  }

  /** Alike steps can swap places, so what failed for the one before fails for this one. Skew depends on order. */
  private inheritedFailures(step: number): number[] {
    const { parts, definition } = this;
    const position = step % parts.length;
    const swaps = position > 0 ? areAlike(parts[position - 1], parts[position]) : parts.length === 1 && step > 0;
    return this.strategy === "exhaustive" && swaps && !definition.relations?.spread.length
      ? [...this.failed[step - 1]]
      : [];
  }

  /** Makes one choice for the step and yields. When resumed, it undoes that choice and makes the next. */
  private *choices(step: number): Generator<void> {
    const { builder, definition, parts, strategy } = this;
    const index = Math.floor(step / parts.length);
    const { gang, replica } = this.confinementsAt(step);
    const failed = this.inheritedFailures(step);
    this.failed[step] = failed;
    const failedDomains: Confinement[] = [];
    let promising: Mask | undefined;
    const restrict = (candidates: Mask): void => {
      this.scope.restrict?.(candidates);
      if (promising) intersect(candidates, promising);
      for (const slot of failed) setBit(candidates, slot, false);
      for (const { topology, value = "" } of failedDomains)
        builder.inventory.index.byLabel(topology).setBits(value, candidates, false);
    };
    const confinements = [gang ?? [], replica ?? []].flat();
    const ask = (): Request =>
      new Request(builder.evaluation, definition, this.replicas[index], parts[step % parts.length], {
        ...this.scope,
        confinements,
        roomy: strategy === "roomy",
        restrict: failed.length > 0 || promising ? restrict : this.scope.restrict,
      });

    if (step === 0 && (strategy === "exhaustive" || strategy === "roomy"))
      promising = this.viable(ask(), step, gang, replica);
    for (let attempt = 0; !promising || !isEmpty(promising); attempt++) {
      this.budget -= this.decisionCost;
      const mark = builder.mark();
      let request = ask();
      let slot = findPlace(request);
      if (slot < 0 && strategy === "preempting") {
        // Only going back costs extra, so that a gang of any size gets one whole pass.
        if (attempt > 0) this.spendOnEveryNode();
        slot = preempt(builder, request);
        request = request.renewed();
      }
      this.gaveUp ||= request.gaveUp;
      if (slot < 0) {
        if (strategy === "greedy") this.deadEnd ??= { fitted: index, step, reasons: this.reasonsFor(request) };
        if (attempt === 0) this.lastStuck = step;
        return;
      }
      const domainsHere = [gang, replica].map(
        (each) => each && { ...each, value: builder.inventory.nodes.label(slot, each.topology) },
      );
      for (const cards of this.cardOptions(request, slot)) {
        this.take(step, builder.prepare(request, slot, true, cards));
        yield;
        builder.rollback(mark);
        this.budget--;
      }
      if (strategy === "exhaustive") {
        if (attempt === 0)
          promising = intersect(oneOfEachKind(ask(), slot), promising ?? this.viable(ask(), step, gang, replica));
      } else {
        const stuckInReplica = Math.floor(this.lastStuck / parts.length) === index;
        const opened =
          replica && replica.value === undefined && stuckInReplica ? 1 : gang && gang.value === undefined ? 0 : -1;
        if (opened < 0) return;
        failedDomains.push(domainsHere[opened] as Confinement);
        if (strategy !== "preempting") promising ??= this.viable(ask(), step, gang, replica);
      }
      failed.push(slot);
    }
  }

  /** The nodes that the pass provisioned go when it fails, so they are not counted. */
  private reasonsFor(request: Request): ReasonCount[] {
    const { builder, slotCount } = this;
    return builder.inventory.nodes.length > slotCount ? countReasons(request, slotCount) : builder.reasonsFor(request);
  }

  private viable(request: Request, step: number, gang?: Confinement, replica?: Confinement): Mask {
    this.spendOnEveryNode();
    if (step % this.parts.length > 0) return this.builder.inventory.index.inUse.slice();
    const mask = viableNodes(request, this.replicas.length - step / this.parts.length, gang?.topology);
    return replica ? intersect(mask, viableNodes(request, 1, replica.topology)) : mask;
  }

  /** The policy's cards first. A later part may need just those, so an exhaustive pass tries the others too. */
  private *cardOptions(request: Request, slot: number): Generator<(readonly number[])[] | undefined> {
    const own = request.cardsAt(slot);
    yield own;
    const { builder, definition, parts } = this;
    if (this.strategy !== "exhaustive" || request.part.demand.cards.length === 0) return;
    if (parts.length === 1 && !cardChoiceMatters(request.part)) return;
    const { found, tries, gaveUp } = searchCards(builder.inventory, definition, request.part, slot, MAX_CARD_OPTIONS);
    this.budget -= tries;
    this.gaveUp ||= gaveUp || found.length === MAX_CARD_OPTIONS;
    yield* found.filter((cards) => JSON.stringify(cards) !== JSON.stringify(own));
  }

  /** A replica's parts only hold room until the last has a place, so that its own tasks never repel each other. */
  private take(step: number, bindings: Binding[]): void {
    const { builder, parts, chosen } = this;
    chosen[step] = bindings;
    if ((step + 1) % parts.length > 0) {
      for (const binding of bindings) builder.inventory.bind(binding);
      return;
    }
    const held = chosen.slice(step + 1 - parts.length, step).flat();
    for (const binding of held) builder.inventory.unbind(binding);
    const all = [...held, ...bindings].sort((a, b) => a.task - b.task);
    builder.start(
      all.map(({ definition, replica, task, slot, cards }) => new Binding(definition, replica, task, slot, cards)),
    );
  }
}
