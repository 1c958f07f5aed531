// Explains the workloads of a batch as a plan meets them: each whole, after those that are placed before it.
import type { Definition } from "../../model/definition.js";
import type { ExplainOptions } from "../../model/options.js";
import type { Explanation } from "../../model/results.js";
import { withRunningCounts } from "../declare/autoscale.js";
import { declareAll } from "../declare/batch.js";
import { declare } from "../declare/declare.js";
import { placingOrder } from "../declare/order.js";
import { EvaluationContext } from "../evaluation-context.js";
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
  // A group of gangs, or two rollouts that block each other, can fail though each would fit at its own turn.
  for (const { workload, reasons } of builder.unplaced) {
    if (ids.has(workload) && explanations.get(workload)?.decision !== "failure")
      explanations.set(workload, { workload, decision: "failure", attempts: [], reasons, fixes: [] });
  }
  return explanations;
}
