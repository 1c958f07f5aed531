// Explains the workloads of a batch as a plan meets them: each whole, after those that are placed before it.
import type { Definition } from "../../model/definition.js";
import type { ExplainOptions, PlanOptions } from "../../model/options.js";
import type { Explanation, Plan, Unplaced } from "../../model/results.js";
import { withRunningCounts } from "../declare/autoscale.js";
import { areInterdependent, declareAll } from "../declare/batch.js";
import { declare } from "../declare/declare.js";
import { placingOrder } from "../declare/order.js";
import { EvaluationContext } from "../evaluation-context.js";
import { makePlan } from "../plan.js";
import { PlanBuilder } from "../plan-builder.js";
import type { SolverState } from "../solver-state.js";
import { explainFor } from "./explain.js";
import { fewerReplicas, NEXT_REPLICA, WHOLE_GANG, WHOLE_WORKLOAD } from "./fixes/goals.js";

function countUnplaced(evaluation: EvaluationContext, definition: Definition): number {
  const builder = new PlanBuilder(evaluation, true);
  const mark = builder.mark();
  declare(builder, definition);
  const { length } = builder.unplaced;
  builder.rollback(mark);
  return length;
}

function explainWhole(evaluation: EvaluationContext, definition: Definition, limit?: number): Explanation {
  const { solver, options } = evaluation;
  const { perNode, replicas, gangSize } = definition;
  if (perNode) {
    const onExisting = new EvaluationContext(solver, { options, batch: [definition], provisions: false });
    return explainFor(NEXT_REPLICA, onExisting, definition, limit);
  }
  if (replicas === gangSize) return explainFor(WHOLE_GANG, evaluation, definition, limit);
  const unplaced = replicas > 1 ? countUnplaced(evaluation, definition) : 0;
  if (unplaced === 0) return explainFor(NEXT_REPLICA, evaluation, definition, limit);
  const explanation = explainFor(WHOLE_WORKLOAD, evaluation, definition, limit);
  if (explanation.decision === "failure")
    explanation.fixes.push(...fewerReplicas(solver, definition, replicas - unplaced, options));
  return explanation;
}

/** A group of gangs, or two rollouts that block each other, can fail though each would fit at its own turn. */
function overrule(
  explanations: Map<string, Explanation>,
  ids: ReadonlySet<string>,
  unplaced: readonly Unplaced[],
): void {
  for (const { workload, reasons } of unplaced) {
    if (ids.has(workload) && explanations.get(workload)?.decision !== "failure")
      explanations.set(workload, { workload, decision: "failure", attempts: [], reasons, fixes: [] });
  }
}

/**
 * Explains the workloads that have these ids. One that fits whole shows where its next replica goes, and any other its
 * first replica that does not fit. It changes the inventory; the caller's transaction undoes that.
 */
export function explainTurns(
  solver: SolverState,
  workloads: readonly Definition[],
  ids: ReadonlySet<string>,
  { limit, ...options }: ExplainOptions,
): Map<string, Explanation> {
  const { inventory } = solver;
  const batch = withRunningCounts(inventory, workloads);
  const evaluation = new EvaluationContext(solver, { options, batch });
  const explanations = new Map<string, Explanation>();
  const builder = new PlanBuilder(evaluation);
  builder.onTurn = (definition) => {
    if (!ids.has(definition.id)) return;
    const mark = inventory.mark();
    explanations.set(definition.id, explainWhole(evaluation, definition, limit));
    inventory.rollback(mark);
  };
  declareAll(builder, placingOrder(batch));
  overrule(explanations, ids, builder.unplaced);
  return explanations;
}

export interface PlanWithTurns {
  readonly plan: Plan;
  /** Gives what `explainTurns` gives for these ids, or nothing if the plan is optimized, since it then has no turns. */
  explain(ids: ReadonlySet<string>, limit?: number): Map<string, Explanation>;
}

/**
 * Makes a plan that can be explained without being made again: the journal leads back to each turn. `explain` must be
 * called in the same transaction, and only once, since going back forgets where evicted replicas left their volumes.
 */
export function planWithTurns(
  solver: SolverState,
  workloads: readonly Definition[],
  options: PlanOptions,
): PlanWithTurns {
  const { inventory } = solver;
  const start = inventory.mark();
  const turns: { definition: Definition; mark: number }[] = [];
  let evaluation: EvaluationContext | undefined;
  const plan = makePlan(solver, workloads, options, (builder) => {
    evaluation = builder.evaluation;
    builder.onTurn = (definition) => turns.push({ definition, mark: inventory.mark() });
  });

  function explainBackwards(
    ofPlan: EvaluationContext,
    ids: ReadonlySet<string>,
    limit?: number,
  ): Map<string, Explanation> {
    const lastFirst = turns.filter(({ definition }) => ids.has(definition.id)).reverse();
    const found = lastFirst.map(({ definition, mark }): [string, Explanation] => {
      inventory.rollback(mark);
      const explanation = explainWhole(ofPlan, definition, limit);
      inventory.rollback(mark);
      return [definition.id, explanation];
    });
    const explanations = new Map(found.reverse());
    overrule(explanations, ids, plan.unplaced);
    return explanations;
  }

  function explainAgain(ids: ReadonlySet<string>, limit?: number): Map<string, Explanation> {
    inventory.rollback(start);
    const explanations = explainTurns(solver, workloads, ids, { ...options, limit });
    inventory.rollback(start);
    return explanations;
  }

  function explain(ids: ReadonlySet<string>, limit?: number): Map<string, Explanation> {
    if (!evaluation || ids.size === 0) return new Map();
    const changes = inventory.changesSince(start);
    // An interdependent batch goes back on its own turns, so the journal no longer holds them.
    const explanations = areInterdependent(workloads)
      ? explainAgain(ids, limit)
      : explainBackwards(evaluation, ids, limit);
    inventory.redo(changes.slice(inventory.mark() - start));
    return explanations;
  }

  return { plan, explain };
}
