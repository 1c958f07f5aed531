// `consolidate` removes and replaces nodes for the least cost, and says what stops further savings.
import { FleetfitError, show } from "../../model/errors.js";
import { groupBy } from "../../model/group-by.js";
import type { ConsolidateOptions } from "../../model/options.js";
import type { Consolidation, Obstacle } from "../../model/results.js";
import type { Shape } from "../../model/shape.js";
import { EvaluationContext } from "../evaluation-context.js";
import { failureDomains } from "../failure-domains.js";
import { roundBound } from "../optimize/lower-bound.js";
import { PlanBuilder } from "../plan-builder.js";
import type { SolverState } from "../solver-state.js";
import type { RemovalBlocker } from "./blockers.js";
import { sumOf } from "./coarsen.js";
import { type Bin, COST_SCALE } from "./packing.js";
import { exceededLimit, isNearLimit, lifted, type PurchaseLimit, purchaseLimitsOf } from "./purchase-limits.js";
import { readProblem } from "./read-problem.js";
import { ConsolidationSearch } from "./search.js";
import { findFailedOutage } from "./survival.js";
import { valuate } from "./valuation.js";

/** The price of each of these is what a search without it would save beyond the plan. */
const PRICED_OPTIONS = {
  placedBy: "placed-by",
  maxMoves: "max-moves",
  headroom: "headroom",
  survive: "survive",
} as const;

function solve(
  solver: SolverState,
  options: ConsolidateOptions,
  limits: readonly PurchaseLimit[],
  report: (share: number) => void,
) {
  const { problem, blockers } = readProblem(new EvaluationContext(solver), options, limits);
  const valuation = valuate(problem, options.searchBudget ?? 1);
  const { cost, plan, bought, lostToGridlock } = new ConsolidationSearch(solver, problem, valuation, options).run(
    report,
  );
  const shapeAt = (slot: number): Shape => solver.inventory.offerings[slot].shape;
  return {
    before: sumOf(problem.existing, ({ type }) => type.cost),
    after: cost,
    findBound: valuation.lowerBound,
    plan,
    bought: bought.map(({ slot }) => shapeAt(slot)),
    boughtByRelaxation: valuation.slotsBought.map(shapeAt),
    blockers,
    lostToGridlock,
  };
}

function obstaclesOf({ inventory }: SolverState, blockers: ReadonlyMap<Bin, RemovalBlocker>): Obstacle[] {
  return [...groupBy(blockers, ([, { reason, name }]) => `${reason} ${name}`).values()].map((blocked) => ({
    ...blocked[0][1],
    nodes: blocked.map(([{ type }]) => inventory.nodes.ids[type.slot]),
    costPerHour: sumOf(blocked, ([{ type }]) => type.cost) / COST_SCALE,
  }));
}

/** Plans a consolidation, and leaves the inventory as it was. */
export function consolidate(solver: SolverState, options: ConsolidateOptions): Consolidation {
  const { inventory } = solver;
  const { survive, onProgress } = options;
  const basis = inventory.basis();
  if (survive !== undefined && failureDomains(inventory, survive).length === 0) {
    throw new FleetfitError("invalid-value", `no node has the label ${show(survive)}`, {
      segments: ["options", "survive"],
    });
  }
  const given = (Object.keys(PRICED_OPTIONS) as (keyof typeof PRICED_OPTIONS)[]).filter(
    (option) => options[option] !== undefined && options[option] !== "plan",
  );
  const limits = purchaseLimitsOf(inventory);
  const searches = 1 + given.length + Math.sign(limits.length);
  const reporter = (position: number) => (share: number) => onProgress?.((position + share) / searches);
  const { before, after, findBound, plan, bought, boughtByRelaxation, blockers, lostToGridlock } = solve(
    solver,
    options,
    limits,
    reporter(0),
  );

  const obstacles = obstaclesOf(solver, blockers);
  if (lostToGridlock > 0) obstacles.push({ reason: "no-room", nodes: [], costPerHour: lostToGridlock / COST_SCALE });
  for (const [position, option] of given.entries()) {
    const saving = after - solve(solver, { ...options, [option]: undefined }, limits, reporter(1 + position)).after;
    if (saving > 0) obstacles.push({ reason: PRICED_OPTIONS[option], nodes: [], costPerHour: saving / COST_SCALE });
  }
  // The relaxation knows no limits, so it shows what a plan without them would want.
  if ([bought, boughtByRelaxation].some((shapes) => isNearLimit(inventory, limits, shapes))) {
    const unlimited = solve(solver, options, lifted(limits), reporter(searches - 1));
    const name = exceededLimit(limits, unlimited.bought)?.pool;
    if (name !== undefined && unlimited.after < after)
      obstacles.push({ reason: "pool-limit", name, nodes: [], costPerHour: (after - unlimited.after) / COST_SCALE });
  }
  onProgress?.(1);

  // A fleet that is left as it is may not survive either, and the plan must not seem to promise that it does.
  const unplaced = !plan && survive !== undefined ? (findFailedOutage(solver, survive)?.unplaced ?? []) : [];
  const steps = plan ?? new PlanBuilder(new EvaluationContext(solver)).toPlan(basis);
  const lowerBound = roundBound(findBound() / COST_SCALE, after / COST_SCALE);
  const fleetCostPerHour = { before: before / COST_SCALE, after: after / COST_SCALE, lowerBound };
  return {
    ...steps,
    basis,
    unplaced,
    removals: steps.removals ?? [],
    summary: { ...steps.summary, unplaced: unplaced.length, fleetCostPerHour },
    obstacles: obstacles.sort((a, b) => b.costPerHour - a.costPerHour),
  };
}
