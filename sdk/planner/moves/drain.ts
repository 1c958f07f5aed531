import { type Binding, compareBindings } from "../../inventory/binding.js";
import type { Inventory } from "../../inventory/inventory.js";
import { slotsOf } from "../../inventory/mask.js";
import type { Plan, ReasonCount } from "../../model/results.js";
import type { Matcher } from "../../model/selector.js";
import { selectNodes } from "../../rules/select-nodes.js";
import { EvaluationContext } from "../evaluation-context.js";
import { updateNode } from "../node-changes.js";
import { PlanBuilder } from "../plan-builder.js";
import type { SolverState } from "../solver-state.js";
import { Followers } from "./followers.js";
import { tasksOf } from "./lift.js";
import { type Errand, Mover } from "./mover.js";
import { shorten } from "./shorten.js";

/** A node that is unreachable stays so: were it only cordoned, what it has lost would seem to be running. */
export function cordon(inventory: Inventory, slots: readonly number[]): void {
  for (const slot of slots)
    if (inventory.nodes.shape(slot).state === "ready") updateNode(inventory, slot, { state: "cordoned" });
}

/** One task for each replica among these. Higher priority comes first, then what has fewer places to go, then the larger. */
export function hardestFirst({ totals }: Inventory, tasks: readonly Binding[]): Binding[] {
  return tasks
    .toSorted(compareBindings)
    .filter(
      ({ definition, replica }, index, all) =>
        all[index - 1]?.definition.id !== definition.id || all[index - 1].replica !== replica,
    )
    .map((task) => {
      const { priority, relations, spec, parts } = task.definition;
      const isPicky = relations || spec.require || spec.avoid || spec.pools || spec.locality || parts[0].equipmentKey;
      const bulk = parts.reduce((sum, { demand }) => sum + totals.bulkOf(demand), 0);
      return { task, priority, picky: isPicky ? 1 : 0, bulk };
    })
    .sort((a, b) => b.priority - a.priority || b.picky - a.picky || b.bulk - a.bulk)
    .map(({ task }) => task);
}

/** Leaves the inventory as the plan would; the caller's transaction undoes that. */
export function drain(solver: SolverState, selector: Matcher): Plan {
  const { inventory } = solver;
  const { nodes, offerings } = inventory;
  const basis = inventory.basis();
  const selected = slotsOf(selectNodes(inventory, selector));
  const drained = selected.filter((slot) => slot >= offerings.length);
  // Draining a zone must not provision in it.
  const exclude = selected.filter((slot) => slot < offerings.length).map((slot) => nodes.ids[slot]);
  cordon(inventory, drained);

  const builder = new PlanBuilder(new EvaluationContext(solver, { options: { exclude } }));
  const start = builder.mark();
  const mover = new Mover(builder, new Followers(solver));
  const isDrained = new Set(drained);
  const stuck = new Map<string, ReasonCount[]>();
  const errand: Errand = { leaves: ({ slot }) => isDrained.has(slot), stuck };
  const stays = (task: Binding, why?: ReasonCount[]): boolean =>
    tasksOf(inventory, task).some(errand.leaves) && (task.definition.pinned || !mover.move(task, errand, why));
  let waiting = hardestFirst(
    inventory,
    drained.flatMap((slot) => nodes.bindings(slot)).filter(({ definition }) => !definition.perNode),
  );
  // One move can open the way for another, by bringing a partner or evening a spread. Reasons are counted once none does.
  for (let before = -1; waiting.length > 0 && builder.moves.length > before; ) {
    before = builder.moves.length;
    stuck.clear();
    waiting = waiting.filter((task) => stays(task));
  }
  shorten(builder, start);
  for (const task of waiting) {
    const why: ReasonCount[] = task.definition.pinned ? [{ reason: "pinned", nodes: 0 }] : [];
    if (stays(task, why)) builder.refuse(task.definition, [task.replica], why);
  }
  const cordons = drained.filter((slot) => nodes.shape(slot).state === "cordoned").map((slot) => nodes.ids[slot]);
  return { ...builder.toPlan(basis), cordons };
}
