// A rebalance is a greedy local search. Each accepted step lowers the first of these measures that it changes: risk, the
// cost of the nodes in use, their number, the number of cards in use. So the search ends, and a second finds nothing.
import type { Plan } from "../../model/results.js";
import { EvaluationContext } from "../evaluation-context.js";
import { PlanBuilder } from "../plan-builder.js";
import type { SolverState } from "../solver-state.js";
import { Compaction } from "./compaction.js";
import { AffinityDependents } from "./dependents.js";
import { Mover } from "./mover.js";
import { Repair } from "./repair.js";
import { tryWithoutStopovers } from "./stopovers.js";

/** Plans a rebalance. The caller must roll the inventory back. */
export function rebalance(solver: SolverState, maxMoves: number): Plan {
  const basis = solver.inventory.basis();
  const builder = new PlanBuilder(new EvaluationContext(solver, { options: { policy: "binpack" }, provisions: false }));
  const start = builder.mark();
  const mover = new Mover(builder, new AffinityDependents(solver, "all"));
  const repair = new Repair(builder, mover, maxMoves);
  const compaction = new Compaction(builder, mover, maxMoves);
  while (builder.moves.length < maxMoves) {
    const movesBefore = builder.moves.length;
    repair.run();
    compaction.run();
    if (builder.moves.length === movesBefore) break;
  }
  const asFound = { ...builder.toPlan(basis), moves: [...builder.moves] };
  return tryWithoutStopovers(builder, start) === "shortened" ? builder.toPlan(basis) : asFound;
}
