import type { Definition } from "../model/definition.js";
import type { PlanOptions } from "../model/options.js";
import type { Plan } from "../model/results.js";
import { withRunningCounts } from "./declare/autoscale.js";
import { declareAll } from "./declare/batch.js";
import { placingOrder } from "./declare/order.js";
import { EvaluationContext } from "./evaluation-context.js";
import { optimize } from "./optimize/optimize.js";
import { PlanBuilder } from "./plan-builder.js";
import type { SolverState } from "./solver-state.js";

/**
 * Plans a batch of workloads. It leaves the inventory as the plan would, for the caller to commit or roll back.
 * Unless the plan is optimized, `onStart` is given its builder before the first step.
 */
export function makePlan(
  solver: SolverState,
  workloads: readonly Definition[],
  options: PlanOptions,
  onStart?: (builder: PlanBuilder) => void,
): Plan {
  const definitions = withRunningCounts(solver.inventory, workloads);
  const basis = solver.inventory.basis();
  const evaluation = new EvaluationContext(solver, { options, batch: definitions });
  if (options.optimize) return optimize(evaluation, definitions, basis);
  const builder = new PlanBuilder(evaluation);
  onStart?.(builder);
  declareAll(builder, placingOrder(definitions));
  return builder.toPlan(basis);
}
