import type { Inventory } from "../inventory/inventory.js";
import { forEachSlot, type Mask, setBit } from "../inventory/mask.js";
import type { Definition, Part } from "../model/definition.js";
import type { NodeReason } from "../model/results.js";
import { findPlace } from "../planner/decision/cascade.js";
import { filterWithReasons } from "../planner/decision/refusals.js";
import { Request } from "../planner/decision/request.js";
import { placeReplica } from "../planner/declare/add-replicas.js";
import { declare } from "../planner/declare/declare.js";
import { EvaluationContext, type EvaluationOptions } from "../planner/evaluation-context.js";
import { PlanBuilder } from "../planner/plan-builder.js";
import type { SolverState } from "../planner/solver-state.js";

/** A fill is measured in shares of cards, or in cores. */
export type MeasuredResource = "gpu" | "cpu";

/** A replica is `refused-for-good` if it fits nowhere, and no further placement could change that. */
export type BindResult = "bound" | "refused" | "refused-for-good";

/** One part of a workload, with the weight that its view of the fleet gets. */
export interface WeightedPart {
  readonly definition: Definition;
  readonly part: Part;
  readonly weight: number;
}

export interface StrandedAmount {
  readonly reason: NodeReason;
  readonly resource?: string;
  readonly missing?: string;
  /** This is a fraction of the capacity that the caller gave. */
  share: number;
}

/** Places replicas on a private copy of a fleet, from which nothing ever leaves. It keeps no plan and no reasons. */
export class Filler {
  readonly #inventory: Inventory;
  readonly #evaluation: EvaluationContext;
  readonly #builder: PlanBuilder;

  constructor(solver: SolverState, options: EvaluationOptions) {
    this.#inventory = solver.inventory;
    this.#evaluation = new EvaluationContext(solver, options);
    this.#builder = new PlanBuilder(this.#evaluation);
  }

  /** This is the fast path, for a replica that has one part and is in no gang. It needs no transaction. */
  bind(definition: Definition, replica: number): BindResult {
    const request = new Request(this.#evaluation, definition, replica, definition.parts[0]);
    // The search for several tasks' cards undoes its trials, and so does need one.
    if (request.sharesCards) return this.placeReplica(definition, replica) > 0 ? "bound" : "refused";
    const slot = findPlace(request);
    if (slot < 0) return request.isPlain ? "refused-for-good" : "refused";
    for (const binding of this.#builder.prepare(request, slot)) this.#inventory.bind(binding);
    return "bound";
  }

  /** Places one replica of any kind. Returns 1 if it fitted, else 0. */
  placeReplica(definition: Definition, replica: number): number {
    return this.#transact((builder) => placeReplica(builder, definition, replica));
  }

  /** Places a whole workload. Returns the number of replicas that fitted. */
  placeWorkload(definition: Definition): number {
    return this.#transact((builder) => declare(builder, definition));
  }

  /** Returns what is free on a node, which must exist. The amount is negative if the node is overcommitted. */
  freeOn(node: string, measured: MeasuredResource): number {
    return this.#freeAt(this.#inventory.nodes.slotOf(node) as number, measured);
  }

  /**
   * Says why free capacity cannot be used. For each part, what is free on a node is attributed to the first reason for
   * which that node refuses the part. The results of the parts are added up by their weights.
   */
  strandedCapacity(parts: readonly WeightedPart[], measured: MeasuredResource, capacity: number): StrandedAmount[] {
    const notFull = this.#inventory.emptyMask();
    this.#inventory.forEachNode((slot) => setBit(notFull, slot, this.#freeAt(slot, measured) > 0));
    const causes = new Map<string, StrandedAmount>();
    for (const { definition, part, weight } of parts) {
      const attribute = (
        { reason, resource, missing }: Omit<StrandedAmount, "share">,
        nodes: Mask,
        amountAt: (slot: number) => number,
      ): void => {
        const key = `${reason} ${resource} ${missing}`;
        const cause = causes.get(key) ?? {
          reason,
          ...(resource !== undefined && { resource }),
          ...(missing !== undefined && { missing }),
          share: 0,
        };
        causes.set(key, cause);
        forEachSlot(nodes, (slot) => {
          cause.share += (weight * amountAt(slot)) / capacity;
        });
      };
      // A fragment of a card is useless whatever else its node lacks, so it always counts as `no-fitting-gpu`.
      const fragmentsAt = (slot: number): number =>
        measured === "gpu" ? this.#fragmentsAt(slot, part.demand.cards[0].share) : 0;
      attribute({ reason: "no-fitting-gpu" }, notFull, fragmentsAt);
      for (const refused of filterWithReasons(new Request(this.#evaluation, definition, 0, part), notFull.slice())) {
        attribute(refused, refused.nodes, (slot) => this.#freeAt(slot, measured) - fragmentsAt(slot));
      }
    }
    return [...causes.values()];
  }

  #freeAt(slot: number, measured: MeasuredResource): number {
    const { columns } = this.#inventory;
    return measured === "gpu"
      ? this.#fragmentsAt(slot, Number.POSITIVE_INFINITY)
      : columns.resource("cpu").freeAt(slot);
  }

  /** Adds up what is free on those of the node's cards that have less than this share free. */
  #fragmentsAt(slot: number, share: number): number {
    const { cards } = this.#inventory.columns;
    let sum = 0;
    for (let card = cards.firstOf(slot), end = card + cards.countOf(slot); card < end; card++) {
      if (cards.unusedShareOf(card) < share) sum += cards.unusedShareOf(card);
    }
    return sum;
  }

  /** Backtracking needs the journal of a transaction. */
  #transact(work: (builder: PlanBuilder) => void): number {
    const builder = new PlanBuilder(this.#evaluation, true);
    this.#inventory.begin();
    work(builder);
    this.#inventory.commit();
    return builder.placed;
  }
}
