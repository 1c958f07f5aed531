import type { FleetTemplate, FleetView, Settings } from "../handle/index.js";
import { Definition } from "../model/definition.js";
import type { WarningHandler } from "../model/errors.js";
import type { SimulationKind } from "./options.js";
import type { RunResults } from "./results.js";
import type { Scenario, SimulationConfig } from "./sweep.js";
import type { WorkloadSet } from "./workload-set.js";

/** One fleet and one workload set, validated and compiled. Many runs share them, so no run may change them. */
export interface RunInputs {
  readonly config: SimulationConfig;
  readonly fleet: FleetTemplate;
  readonly workloads: WorkloadSet;
  readonly onWarning?: WarningHandler;
}

/** Work that pauses now and then. At each pause it yields the fraction that is done. */
export type Stepwise<Result> = Generator<number, Result, void>;

/**
 * One kind of simulation. It does the work that all runs on these inputs share, throws if they cannot be run, and
 * returns a function that starts a run.
 */
export type Experiment<Kind extends SimulationKind> = (
  inputs: RunInputs,
) => (scenario: Scenario) => Stepwise<RunResults[Kind]>;

/** Returns the fleet settings for a run. Its policies are told to expect the whole workload set. */
export function settingsFor({ config, workloads }: RunInputs, { policy }: Scenario): Settings {
  return { engine: config.engine, policy, mix: workloads.mix, onWarning: undefined };
}

/** An arriving workload is always new, so it gets another internal id if one with its id is running. */
export function asNew(definition: Definition, fleet: FleetView): Definition {
  return fleet.isRunning(definition.id) ? new Definition(definition.spec, `\0new ${definition.id}`) : definition;
}

/** Rounds a fraction to a hundredth of a percent. */
export function roundShare(share: number): number {
  return Math.round(share * 10_000) / 10_000;
}
