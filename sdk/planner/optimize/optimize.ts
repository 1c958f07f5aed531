// `optimize` plans a batch in several ways and keeps the best. Invariant: each proposal goes through the real planner,
// so every rule holds, and the plain plan is the first proposal, so the result is never worse than it.
import type { Definition } from "../../model/definition.js";
import { seededRandom } from "../../model/hash.js";
import type { Plan } from "../../model/results.js";
import { declareAll, retryUnplaced } from "../declare/batch.js";
import { unitsOf } from "../declare/gang-groups.js";
import { placingOrder } from "../declare/order.js";
import { needsRollout } from "../declare/rollout/outgoing.js";
import type { EvaluationContext } from "../evaluation-context.js";
import { PlanBuilder } from "../plan-builder.js";
import { MAX_RELAXED_CLASSES } from "./column-generation.js";
import { followPacking, withoutHoldingBack } from "./follow-packing.js";
import { comparePackings, improvePacking } from "./local-search.js";
import { costLowerBound, roundBound } from "./lower-bound.js";
import type { Packing, PackingProblem } from "./packing.js";
import { isBetter, type PlanQuality, qualityOf } from "./plan-quality.js";
import { problemOf } from "./problem.js";
import { roundRelaxation } from "./rounding.js";

/** A proposal is one way to plan the batch. Planning it again gives the same plan. */
interface Proposal {
  readonly order: readonly Definition[];
  /** If there is a packing to follow, it chooses the nodes. Otherwise the cascade does. */
  readonly follow?: { readonly problem: PackingProblem; readonly packing: Packing };
}

/** The incumbent is the best proposal so far. */
interface Incumbent {
  readonly proposal: Proposal;
  readonly quality: PlanQuality;
  /** Its plan leaves replicas of these workloads unplaced. */
  readonly unplaced: ReadonlySet<string>;
}

// Budgets count steps, never time, so that the answer is the same on every machine.
const RANDOM_ORDERS = { totalDecisions: 4000, max: 24 };
const ROUNDING_BUDGET = { perClassAndDecision: 200, maxDecisions: 200 };
const LOCAL_SEARCH_BUDGET = { base: 6000, perDecision: 500, max: 2_000_000 };

/** Returns the best plan that it finds, and leaves the inventory as that plan makes it. */
export function optimize(evaluation: EvaluationContext, definitions: readonly Definition[], basis: string): Plan {
  // 1. Plan the batch as usual.
  const optimizer = new Optimizer(evaluation, definitions);

  // 2. Plan it in other orders.
  const { onProgress } = evaluation.options;
  optimizer.tryOrders();
  onProgress?.(0.2);

  // 3. Treat the best plan as a bin packing, improve that, and plan the batch by it.
  optimizer.tryPackings();

  // 4. Make the best plan again, and say how much cheaper any plan could be.
  const builder = optimizer.planBest();
  const plan = builder.toPlan(basis);
  plan.summary.costLowerBound = reportedBound(builder, plan.summary.costPerHour);
  onProgress?.(1);
  return plan;
}

function reportedBound(builder: PlanBuilder, cost: number): number {
  if (cost === 0) return 0;
  const mark = builder.inventory.mark();
  const bound = costLowerBound(builder);
  builder.inventory.rollback(mark);
  return roundBound(bound, cost);
}

function usesSpreadPolicy({ evaluation, inventory, placements }: PlanBuilder): boolean {
  return placements.some(({ workload, node }) => {
    const { tier } = inventory.nodes.shape(inventory.nodes.slotOf(node) as number);
    const definition = inventory.running.get(workload)?.definition;
    return definition && evaluation.policyName(definition, tier) === "spread";
  });
}

class Optimizer {
  private readonly evaluation: EvaluationContext;
  private readonly definitions: readonly Definition[];
  private readonly random: () => number;
  /** A user who chose the policy `spread` does not want fewer nodes. */
  private readonly wantsFewerNodes: boolean;
  /** The plain plan took this many decisions. The budgets grow with it. */
  private readonly decisions: number;
  /** This multiplies every budget. */
  private readonly scale: number;
  private best: Incumbent;

  constructor(evaluation: EvaluationContext, definitions: readonly Definition[]) {
    this.evaluation = evaluation;
    this.definitions = definitions;
    this.random = seededRandom(evaluation.options.seed ?? 0);
    this.scale = evaluation.options.searchBudget ?? 1;
    const proposal = { order: placingOrder(definitions) };
    const plain = this.dryRun(proposal, (builder) => ({
      measured: this.measure(proposal, builder),
      decisions: builder.placements.length + builder.unplaced.length,
      spreads: usesSpreadPolicy(builder),
    }));
    this.best = plain.measured;
    this.decisions = plain.decisions;
    this.wantsFewerNodes = !plain.spreads;
  }

  tryOrders(): void {
    const { definitions, random } = this;
    if (definitions.length < 2) return;
    const { totals } = this.evaluation.solver.inventory;
    const sizeOf = ({ parts }: Definition): number => parts.reduce((sum, part) => sum + totals.bulkOf(part.demand), 0);
    // The largest first packs best. When not all fit, the smallest first places most.
    this.tryOrderBy(sizeOf);
    if (this.best.unplaced.size > 0) this.tryOrderBy((definition) => -sizeOf(definition));

    // Bin packing cannot see why a relation or a gang fails, so such a batch also gets random orders.
    if (!definitions.some(({ relations, spec, parts }) => relations || spec.gang || parts.length > 1)) return;
    const rounds = this.scale * Math.min(RANDOM_ORDERS.max, Math.ceil(RANDOM_ORDERS.totalDecisions / this.decisions));
    for (let round = 0; round < rounds && this.best.unplaced.size > 0; round++) {
      const unplacedGoFirst = round % 2 === 0;
      this.tryOrderBy(({ id }) => random() + (unplacedGoFirst && this.best.unplaced.has(id) ? 1 : 0));
    }
  }

  tryPackings(): void {
    const { proposal, quality } = this.best;
    // A packing knows nothing of victims, and a replica that it leaves out must not evict what the same plan placed.
    if (quality.preempted > 0) return;
    const model = this.dryRun(proposal, (builder) => problemOf(builder, this.definitions));
    if (!model) return;
    const { problem } = model;
    const starts = this.startingPackings(problem, model.packing);
    const { base, perDecision, max } = LOCAL_SEARCH_BUDGET;
    const budget = (this.scale * Math.min(max, base + perDecision * this.decisions)) / starts.length;
    const packings = starts.map((start, position) => {
      this.evaluation.options.onProgress?.(0.4 + (0.5 * position) / starts.length);
      return improvePacking(problem, start, { random: this.random, budget });
    });
    for (const packing of packings.sort(comparePackings)) {
      this.consider({ order: proposal.order, follow: { problem, packing } });
    }
  }

  planBest(): PlanBuilder {
    return this.plan(this.best.proposal);
  }

  /** The local search starts from the plan's own packing and, if the problem is small enough, from the relaxation. */
  private startingPackings(problem: PackingProblem, planned: Packing): Packing[] {
    const classCount = problem.classes.length;
    if (classCount > MAX_RELAXED_CLASSES) return [planned];
    const { perClassAndDecision, maxDecisions } = ROUNDING_BUDGET;
    const budget = this.scale * perClassAndDecision * classCount * Math.min(this.decisions, maxDecisions);
    return [planned, roundRelaxation(problem, planned, budget)];
  }

  /** Tries the order of falling weight. Priorities and `with` still come first. */
  private tryOrderBy(weigh: (definition: Definition) => number): void {
    const weighed = this.definitions.map((definition) => ({ definition, weight: weigh(definition) }));
    const sorted = weighed.sort((a, b) => b.weight - a.weight).map(({ definition }) => definition);
    this.consider({ order: placingOrder(sorted) });
  }

  private consider(proposal: Proposal): void {
    const measured = this.dryRun(proposal, (builder) => this.measure(proposal, builder));
    if (proposal.follow && measured.quality.preempted > 0) return;
    if (isBetter(measured.quality, this.best.quality, { wantsFewerNodes: this.wantsFewerNodes })) this.best = measured;
  }

  private measure(proposal: Proposal, builder: PlanBuilder): Incumbent {
    const unplaced = new Set(builder.unplaced.map(({ workload }) => workload));
    return { proposal, quality: qualityOf(builder, this.definitions), unplaced };
  }

  /** Plans the proposal, lets `read` look at the result, and rolls the inventory back. */
  private dryRun<T>(proposal: Proposal, read: (builder: PlanBuilder) => T): T {
    const { inventory } = this.evaluation.solver;
    const mark = inventory.mark();
    const result = read(this.plan(proposal));
    inventory.rollback(mark);
    return result;
  }

  private plan({ order, follow }: Proposal): PlanBuilder {
    const { evaluation } = this;
    const builder = new PlanBuilder(evaluation);
    const guide = follow && followPacking(follow.problem, follow.packing);
    // A replica that is held back would lend a rollout the room that it takes afterwards.
    const mayHoldBack = !guide || !order.some((definition) => needsRollout(evaluation, definition));
    evaluation.guide = mayHoldBack ? guide : withoutHoldingBack(guide);
    declareAll(builder, order);
    evaluation.guide = undefined;
    if (!follow) return builder;
    // What the packing left out was held back, so as not to take the others' capacity. Now it may have what remains.
    retryUnplaced(builder, unitsOf(order), 0);
    return builder;
  }
}
