// Tries other orders and packings of a batch. Each is planned for real, so every rule holds, and the best is kept.
import type { Definition } from "../../model/definition.js";
import { seededRandom } from "../../model/hash.js";
import type { Plan } from "../../model/results.js";
import { declare } from "../declare/declare.js";
import { placingOrder } from "../declare/order.js";
import type { EvaluationContext, Guide } from "../evaluation-context.js";
import { PlanBuilder } from "../plan-builder.js";
import { guideTo } from "./guide.js";
import { comparePackings, improve } from "./local-search.js";
import { costLowerBound } from "./lower-bound.js";
import { isBetter, type Outcome, outcomeOf } from "./outcome.js";
import { MAX_PRICED_KINDS } from "./patterns.js";
import { problemOf } from "./problem.js";
import { roundRelaxation } from "./rounding.js";

/** A way to plan the batch. The same recipe always gives the same draft. */
interface Recipe {
  readonly order: readonly Definition[];
  readonly guide?: () => Guide;
}

/** Budgets are counts of steps, never a clock, so that the answer is the same everywhere. */
const DECISIONS_FOR_ORDERS = 4000;
const MAX_RANDOM_ORDERS = 24;
/** For each kind and item. */
const ROUNDING_FOR_A_PAIR = 200;
const REPACKING = { least: 6000, forAnItem: 500, most: 2_000_000 };

class Optimizer {
  best: Recipe;
  private outcome: Outcome;
  private readonly evaluation: EvaluationContext;
  private readonly definitions: readonly Definition[];
  private readonly random: () => number;
  /** Under the policy `spread`, using fewer nodes is not what the user wants. */
  private consolidates = true;
  /** Of the best recipe. */
  private unplaced = new Set<string>();
  private decisions = 0;

  constructor(evaluation: EvaluationContext, definitions: readonly Definition[]) {
    this.evaluation = evaluation;
    this.definitions = definitions;
    this.random = seededRandom(evaluation.options.seed ?? 0);
    this.best = { order: placingOrder(definitions) };
    this.outcome = this.withBuilder(this.best, (builder) => {
      const { inventory } = builder;
      this.decisions = builder.placements.length + builder.unplaced.length;
      this.unplaced = new Set(builder.unplaced.map(({ workload }) => workload));
      this.consolidates = !builder.placements.some(({ workload, node }) => {
        const { tier } = inventory.nodes.shape(inventory.nodes.slotOf(node) as number);
        const definition = inventory.running.get(workload)?.definition;
        return definition && evaluation.policyName(definition, tier) === "spread";
      });
      return outcomeOf(builder, definitions);
    });
  }

  run({ order, guide }: Recipe): PlanBuilder {
    const { evaluation } = this;
    const builder = new PlanBuilder(evaluation);
    evaluation.guide = guide?.();
    for (const definition of order) declare(builder, definition);
    evaluation.guide = undefined;
    if (!guide) return builder;
    // What the packing left out was held back, so as not to take others' room. Now it may have what remains.
    const held = new Set(builder.unplaced.splice(0).map(({ workload }) => workload));
    for (const definition of order) if (held.has(definition.id)) declare(builder, definition);
    return builder;
  }

  withBuilder<T>(recipe: Recipe, read: (builder: PlanBuilder) => T): T {
    const { inventory } = this.evaluation.solver;
    const mark = inventory.mark();
    const result = read(this.run(recipe));
    inventory.rollback(mark);
    return result;
  }

  reorder(): void {
    const { definitions, random } = this;
    if (definitions.length < 2) return;
    const { inventory } = this.evaluation.solver;
    const sizes = new Map(
      definitions.map((each) => [
        each,
        each.parts.reduce((sum, part) => sum + inventory.totals.bulkOf(part.demand), 0),
      ]),
    );
    const tryBy = (weigh: (definition: Definition, size: number) => number): void => {
      const weighed = definitions.map((definition) => ({
        definition,
        weight: weigh(definition, sizes.get(definition) ?? 0),
      }));
      this.consider({
        order: placingOrder(weighed.sort((a, b) => b.weight - a.weight).map(({ definition }) => definition)),
      });
    };
    tryBy((_, size) => size);
    if (this.unplaced.size > 0) tryBy((_, size) => -size);
    // Repacking cannot see why a relation or a gang fails, so for those, those that failed go first, in random orders.
    const isEntangled = definitions.some(({ relations, spec, parts }) => relations || spec.gang || parts.length > 1);
    const orders = isEntangled ? Math.min(MAX_RANDOM_ORDERS, Math.ceil(DECISIONS_FOR_ORDERS / this.decisions)) : 0;
    for (let order = 0; order < orders && this.unplaced.size > 0; order++) {
      tryBy(({ id }) => random() + (order % 2 === 0 && this.unplaced.has(id) ? 1 : 0));
    }
  }

  repack(): void {
    const { order } = this.best;
    // A packing knows nothing of victims, and a held-back replica must not evict what the same plan has placed.
    if (this.outcome.preempted > 0) return;
    const read = this.withBuilder(this.best, (builder) => problemOf(builder, this.definitions));
    if (!read) return;
    const { problem, packing } = read;
    const budget = Math.min(REPACKING.most, REPACKING.least + REPACKING.forAnItem * this.decisions);
    const kinds = problem.kinds.length;
    const starts =
      kinds > MAX_PRICED_KINDS
        ? [packing]
        : [packing, roundRelaxation(problem, packing, ROUNDING_FOR_A_PAIR * kinds * Math.min(this.decisions, 200))];
    const packings = starts
      .map((start) => improve(problem, start, this.random, budget / starts.length))
      .sort(comparePackings);
    for (const each of packings) this.consider({ order, guide: () => guideTo(problem, each) });
  }

  private consider(recipe: Recipe): void {
    this.withBuilder(recipe, (builder) => {
      const outcome = outcomeOf(builder, this.definitions);
      if ((recipe.guide && outcome.preempted > 0) || !isBetter(outcome, this.outcome, this.consolidates)) return;
      this.best = recipe;
      this.outcome = outcome;
      this.unplaced = new Set(builder.unplaced.map(({ workload }) => workload));
    });
  }
}

/** Leaves the inventory as the best plan that it found would. */
export function optimize(evaluation: EvaluationContext, definitions: readonly Definition[], basis: string): Plan {
  const optimizer = new Optimizer(evaluation, definitions);
  optimizer.reorder();
  optimizer.repack();
  const builder = optimizer.run(optimizer.best);
  const plan = builder.toPlan(basis);
  const { costPerHour } = plan.summary;
  const mark = builder.inventory.mark();
  // Rounded down, to digits that the arithmetic can vouch for.
  const bound = costPerHour > 0 ? Number((costLowerBound(builder) * (1 - 1e-6)).toPrecision(7)) : 0;
  builder.inventory.rollback(mark);
  plan.summary.costLowerBound = bound > costPerHour * (1 - 1e-5) ? costPerHour : bound;
  return plan;
}
