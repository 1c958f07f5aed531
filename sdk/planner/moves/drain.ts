import { slotsOf } from "../../inventory/mask.js";
import { show, type Warning } from "../../model/errors.js";
import type { Plan } from "../../model/results.js";
import type { Matcher } from "../../model/selector.js";
import { selectNodes } from "../../rules/select-nodes.js";
import { EvaluationContext } from "../evaluation-context.js";
import { PlanBuilder } from "../plan-builder.js";
import type { SolverState } from "../solver-state.js";
import { evacuate } from "./evacuation.js";
import { cordon } from "./node-steps.js";
import { RehearsedFleets } from "./rehearsed-fleets.js";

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

/** Warns if the plan empties the nodes, but a cluster that picks the nodes itself might not. */
export function schedulerWarnings(solver: SolverState, selector: Matcher, plan: Plan): Warning[] {
  if (plan.unplaced.length > 0 || plan.moves.length === 0) return [];
  const { inventory } = solver;
  const slots = slotsOf(selectNodes(inventory, selector)).filter((slot) => slot >= inventory.offerings.length);
  const drained = slots.map((slot) => inventory.nodes.ids[slot]);
  const stranded = new RehearsedFleets(solver).strandedBy(drained, plan.provisions);
  const objects = [...new Set(stranded.map(({ workload }) => workload))];
  if (objects.length === 0) return [];
  const message = `these moves fit, but the cluster's scheduler picks the nodes, and some of its likely choices leave no room for ${show(objects[0])}; to be safe, add a node first`;
  return [{ code: "depends-on-scheduler", message, unchecked: true, objects }];
}
