import { slotsOf } from "../../inventory/mask.js";
import type { Plan } from "../../model/results.js";
import type { Matcher } from "../../model/selector.js";
import { selectNodes } from "../../rules/select-nodes.js";
import { EvaluationContext } from "../evaluation-context.js";
import { PlanBuilder } from "../plan-builder.js";
import type { SolverState } from "../solver-state.js";
import { evacuate } from "./evacuation.js";
import { cordon } from "./node-steps.js";

/** Plans a drain. It leaves the inventory as the plan would, for the caller to roll back. */
export function drain(solver: SolverState, selector: Matcher): Plan {
  const { inventory } = solver;
  const { nodes, offerings } = inventory;
  const basis = inventory.basis();
  const selected = slotsOf(selectNodes(inventory, selector));
  const drained = selected.filter((slot) => slot >= offerings.length);
  // The offerings that match are excluded, so that draining a zone does not provision in it.
  const exclude = selected.filter((slot) => slot < offerings.length).map((slot) => nodes.ids[slot]);
  cordon(inventory, drained);

  const builder = new PlanBuilder(new EvaluationContext(solver, { options: { exclude }, movePurpose: "requested" }));
  evacuate(builder, drained);
  const cordons = drained.filter((slot) => nodes.shape(slot).state === "cordoned").map((slot) => nodes.ids[slot]);
  return { ...builder.toPlan(basis), cordons };
}
