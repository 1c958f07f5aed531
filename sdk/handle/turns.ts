import { defineAll } from "../model/define.js";
import type { ExplainOptions, PlanOptions } from "../model/options.js";
import type { Explanation, Plan } from "../model/results.js";
import type { Workload } from "../model/types.js";
import { explainTurns, type PlanWithTurns, planWithTurns } from "../planner/explain/turns.js";
import { LiveFleet } from "../planner/fleet/live-fleet.js";
import { type Fleet, FleetHandle } from "./fleet-handle.js";
import { FleetState } from "./fleet-state.js";
import type { FleetView } from "./fleet-view.js";

/**
 * Explains some workloads of a batch, each whole and at its turn in `fleet.plan(batch)`, so that a fix makes all of its
 * replicas fit. The result is by id. It changes nothing, and gives no warnings.
 */
export function explainAtTurn(
  fleet: Fleet,
  batch: readonly Workload[],
  ids: Iterable<string>,
  options: ExplainOptions,
): Map<string, Explanation> {
  const handle = new FleetHandle(fleet);
  const definitions = defineAll(batch, handle.profiles);
  return handle.read((state) => explainTurns(FleetState.solverOf(state), definitions, new Set(ids), options));
}

/**
 * Does `fleet.place(batch, options)`, and calls `review` before the transaction ends. That sees the fleet as the plan
 * leaves it, and can explain workloads as `explainAtTurn` would have, for far less than a second plan.
 */
export function placeAndReview(
  fleet: Fleet,
  batch: readonly Workload[],
  options: PlanOptions,
  review: (made: PlanWithTurns, after: FleetView) => void,
): Plan {
  const planner: Parameters<typeof LiveFleet.placeWith>[0] = (solver, definitions, checked) => {
    const made = planWithTurns(solver, definitions, checked);
    review(made, new FleetState(solver));
    return made.plan;
  };
  return LiveFleet.placeWith(planner, fleet, batch, options);
}
