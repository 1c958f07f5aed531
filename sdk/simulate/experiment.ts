import type { FleetTemplate, FleetView, Settings } from "../handle/index.js";
import { Definition } from "../model/definition.js";
import type { SimulationKind } from "./options.js";
import type { Findings } from "./results.js";
import type { Scenario, Study } from "./study.js";
import type { WorkloadSet } from "./workload-set.js";

/** One fleet and one workload set, checked and compiled. Runs share it, so none may change it. */
export interface Subject {
  readonly study: Study;
  readonly fleet: FleetTemplate;
  readonly workloads: WorkloadSet;
}

/** Work that pauses now and then, each time giving the share of it that is done. */
export type Steps<Result> = Generator<number, Result, void>;

/** A kind of simulation. It does what a subject's runs share, refuses what cannot be run, and returns their start. */
export type Experiment<Kind extends SimulationKind> = (
  subject: Subject,
) => (scenario: Scenario) => Steps<Findings[Kind]>;

/** Policies expect the whole workload set. */
export function settingsFor({ study, workloads }: Subject, { policy }: Scenario): Settings {
  return { engine: study.engine, policy, mix: workloads.mix, onWarning: undefined };
}

/** What arrives is a new workload, also where one of its id is running. */
export function asNew(definition: Definition, fleet: FleetView): Definition {
  return fleet.isRunning(definition.id) ? new Definition(definition.spec, `\0new ${definition.id}`) : definition;
}

/** Shares are given to a hundredth of a percent. */
export function roundShare(share: number): number {
  return Math.round(share * 10_000) / 10_000;
}
