import type { Definition } from "../../model/definition.js";
import { FleetfitError, show } from "../../model/errors.js";
import type { CheckedPlan } from "../../model/plan-schema.js";
import { withRunningCounts } from "../declare/autoscale.js";
import { trySteps } from "../moves/invalid-plan.js";
import type { SolverState } from "../solver-state.js";
import { applyInStepOrder, hasUsableStepOrder } from "./follow-order.js";
import { applyInInferredOrder } from "./infer-order.js";

/** Changes the inventory as the plan says, or throws. After an error, the caller's transaction undoes everything. */
export function applyPlan(solver: SolverState, plan: CheckedPlan, workloads: readonly Definition[]): void {
  const { inventory } = solver;
  const definitions = withRunningCounts(inventory, workloads);
  const basis = inventory.basis();
  if (plan.basis !== basis) {
    const problem = `it was made for a fleet in the state ${show(plan.basis)}, and this one is in ${show(basis)}; make the plan again`;
    throw new FleetfitError("stale-plan", problem, { segments: ["plan", "basis"] });
  }
  if (!hasUsableStepOrder(plan)) {
    applyInInferredOrder(solver, plan, definitions);
    return;
  }
  const error = trySteps(inventory, () => applyInStepOrder(solver, plan, definitions));
  if (!error) return;
  // The lists are the authority. An edit may have kept their lengths, and still need the steps in another order.
  const isInvalid = trySteps(inventory, () => applyInInferredOrder(solver, plan, definitions)) !== undefined;
  if (isInvalid) throw error;
}
