import { defineAll } from "../model/definition.js";
import type { ExplainOptions } from "../model/options.js";
import type { Explanation } from "../model/results.js";
import type { Workload } from "../model/types.js";
import { explainTurns } from "../planner/explain/turns.js";
import { type Fleet, FleetHandle } from "./fleet-handle.js";
import { FleetState } from "./fleet-state.js";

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
