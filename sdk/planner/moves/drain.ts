import type { Binding } from "../../inventory/binding.js";
import type { Inventory } from "../../inventory/inventory.js";
import { slotsOf } from "../../inventory/mask.js";
import type { Plan, ReasonCount } from "../../model/results.js";
import type { Matcher } from "../../model/selector.js";
import { selectNodes } from "../../rules/select-nodes.js";
import { EvaluationContext } from "../evaluation-context.js";
import { updateNode } from "../node-changes.js";
import { PlanBuilder } from "../plan-builder.js";
import type { SolverState } from "../solver-state.js";
import { AffinityDependents } from "./dependents.js";
import { tasksOf } from "./detach.js";
import { hardestFirst } from "./move-order.js";
import { type MoveRequest, Mover } from "./mover.js";
import { skipStopovers } from "./stopovers.js";

/** An unreachable node keeps its state. If it became merely cordoned, its lost replicas would seem to be running. */
export function cordon(inventory: Inventory, slots: readonly number[]): void {
  for (const slot of slots)
    if (inventory.nodes.shape(slot).state === "ready") updateNode(inventory, slot, { state: "cordoned" });
}

/** Moves every replica that it can off these nodes, and lists the rest as unplaced. Per-node replicas stay. */
function evacuate(builder: PlanBuilder, slots: readonly number[]): void {
  const { inventory, evaluation } = builder;
  const start = builder.mark();
  const mover = new Mover(builder, new AffinityDependents(evaluation.solver));
  const drained = new Set(slots);
  const failedGroups = new Map<string, ReasonCount[]>();
  const request: MoveRequest = { mustLeave: ({ slot }) => drained.has(slot), failedGroups };
  const hasLeft = (task: Binding): boolean => !tasksOf(inventory, task).some(request.mustLeave);

  const tasks = slots.flatMap((slot) => inventory.nodes.bindings(slot)).filter(({ definition }) => !definition.perNode);
  let remaining = hardestFirst(inventory, tasks);
  // One move can allow another, by bringing a partner or evening out a spread. So passes repeat until one moves nothing.
  let movesBefore: number;
  do {
    movesBefore = builder.moves.length;
    failedGroups.clear();
    const failed: Binding[] = [];
    for (const task of remaining) {
      if (hasLeft(task)) continue;
      const { moved } = mover.move(task, request);
      if (!moved) failed.push(task);
    }
    remaining = failed;
  } while (remaining.length > 0 && builder.moves.length > movesBefore);
  skipStopovers(builder, start);

  // Reasons are costly to count, so only this last pass asks for them.
  for (const task of remaining) {
    if (hasLeft(task)) continue;
    const { moved, reasons } = mover.move(task, { ...request, countsReasons: true });
    if (!moved) builder.refuse(task.definition, [task.replica], reasons);
  }
}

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
