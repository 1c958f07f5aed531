// Step 2 of 3 turns a scenario into a run. Worker threads and queue workers use this class too.
import { FleetTemplate } from "../handle/index.js";
import { FleetfitError, relocate, type WarningHandler } from "../model/errors.js";
import { SHIPPED } from "../model/intent/profiles.js";
import type { Experiment, Stepwise } from "./experiment.js";
import { failures } from "./failures/failures.js";
import { fill } from "./fill/fill.js";
import type { SimulationKind } from "./options.js";
import { replay } from "./replay/replay.js";
import type { Names, Run } from "./results.js";
import type { Scenario, SimulationConfig } from "./sweep.js";
import { WorkloadSet } from "./workload-set.js";

const EXPERIMENTS: { [Kind in SimulationKind]: Experiment<Kind> } = { fill, replay, failures };

function withoutRepeats(onWarning: WarningHandler): WarningHandler {
  const given = new Set<string>();
  return (warning) => {
    if (given.has(warning.message)) return;
    given.add(warning.message);
    onWarning(warning);
  };
}

/** Makes an error name the document at fault, as if it were a file. That helps when there are several. */
function within<T>(name: string | undefined, work: () => T): T {
  try {
    return work();
  } catch (error) {
    throw error instanceof FleetfitError && name !== undefined ? relocate(error, { file: name }) : error;
  }
}

/** Returns the names and the seed that identify a run. */
export function namesOf({ workloadSets, fleets }: SimulationConfig, scenario: Scenario): Names & { seed: number } {
  const { policy, seed } = scenario;
  const fleet = fleets[scenario.fleet].name;
  return { workloads: workloadSets[scenario.workloads].name, ...(fleet !== undefined && { fleet }), policy, seed };
}

/** Runs the scenarios of one simulation, in any order. It compiles each document once, when first needed. */
export class Runner<Kind extends SimulationKind = SimulationKind> {
  private readonly config: SimulationConfig<Kind>;
  private readonly onWarning: WarningHandler | undefined;
  private readonly fleets: FleetTemplate[] = [];
  private readonly sets: WorkloadSet[] = [];
  private readonly starts = new Map<string, ReturnType<Experiment<Kind>>>();

  constructor(config: SimulationConfig<Kind>, onWarning?: WarningHandler) {
    this.config = config;
    this.onWarning = onWarning;
  }

  /** Throws now what any run would throw for bad input. */
  check(): void {
    for (const workloads of this.config.workloadSets.keys())
      for (const fleet of this.config.fleets.keys()) this.prepare(fleet, workloads);
  }

  run(scenario: Scenario): Run<Kind> {
    const steps = this.steps(scenario);
    for (;;) {
      const step = steps.next();
      if (step.done) return step.value;
    }
  }

  /** Does the same as `run`, but with pauses in which the caller can do other things. */
  *steps(scenario: Scenario): Stepwise<Run<Kind>> {
    const findings = yield* this.prepare(scenario.fleet, scenario.workloads)(scenario);
    return Object.assign(namesOf(this.config, scenario), findings);
  }

  private prepare(fleetIndex: number, setIndex: number): ReturnType<Experiment<Kind>> {
    const key = `${fleetIndex} ${setIndex}`;
    const known = this.starts.get(key);
    if (known) return known;
    const { config, onWarning } = this;
    const [variant, set] = [config.fleets[fleetIndex], config.workloadSets[setIndex]];
    const setName = config.workloadSets.length > 1 ? set.name : undefined;
    const profiles = SHIPPED.with(config.profiles);
    this.fleets[fleetIndex] ??= within(variant.name, () => new FleetTemplate(variant.fleet, { onWarning, profiles }));
    this.sets[setIndex] ??= within(
      setName,
      () => new WorkloadSet(set.workloads, { keepDefinitions: config.kind !== "replay", profiles }),
    );
    const [fleet, workloads] = [this.fleets[fleetIndex], this.sets[setIndex]];
    // The declared workloads and the running ones may give the same warning.
    const warnOnce = onWarning && withoutRepeats(onWarning);
    // The mix has one workload for each demand, and so lacks the rules of the others.
    const declared = workloads.definitions.length > 0 ? workloads.definitions : workloads.mix;
    // Only an outage places what runs already.
    const placed = config.kind === "failures" ? [...fleet.runningWorkloads(), ...workloads] : workloads;
    if (warnOnce) {
      const ofRules = [...fleet.traceRackWarnings(workloads), ...fleet.toleratedDownNodeWarnings(placed)];
      for (const warning of [...fleet.warningsFor(declared), ...ofRules]) warnOnce(warning);
    }
    const inputs = { config, fleet, workloads, onWarning: warnOnce };
    const pairName = [setName, variant.name].filter((name) => name !== undefined).join(" on ") || undefined;
    const start = within(pairName, () => EXPERIMENTS[config.kind](inputs));
    this.starts.set(key, start);
    return start;
  }
}
