// Step 1 of 3 turns the options into plain data, which can be sent to another thread or machine.
import { checkUnique } from "../model/consistency.js";
import { toMilliseconds } from "../model/duration.js";
import { FleetfitError } from "../model/errors.js";
import { checkLimit, LIMITS } from "../model/limits.js";
import type { EngineName } from "../model/options.js";
import type { FleetDocument, PolicyName } from "../model/types.js";
import { parse } from "../model/validate.js";
import { type NamedWorkloads, optionsSchema, type SimulateOptions, type SimulationKind } from "./options.js";

/** All the runs of one simulation share this. It is large, so it is sent to each thread only once. */
export interface SimulationConfig<Kind extends SimulationKind = SimulationKind> {
  readonly kind: Kind;
  /** A lone `fleet` has no name. */
  readonly fleets: readonly { readonly name?: string; readonly fleet: FleetDocument }[];
  readonly workloadSets: readonly NamedWorkloads[];
  readonly engine: EngineName | "auto";
  readonly profiles?: SimulateOptions["profiles"];
  readonly load: number;
  readonly by: string;
  readonly lose: number;
  /** This is absent if each domain is lost in turn. */
  readonly samples?: number;
  readonly scaleInMs: number;
  readonly preempt: boolean;
}

/** Describes one run. It is small, because it refers to the fleet and the workloads by their positions. */
export interface Scenario {
  readonly fleet: number;
  readonly workloads: number;
  readonly policy: PolicyName;
  readonly seed: number;
  readonly detail: boolean;
}

/** A sweep is all the runs of one simulation. */
export interface Sweep<Kind extends SimulationKind = SimulationKind> {
  readonly config: SimulationConfig<Kind>;
  /** These are in the order of the result's `runs`: by workloads, then fleet, then policy, then seed. */
  readonly scenarios: readonly Scenario[];
}

/** Only these kinds of simulation take these options. */
const TAKEN_BY: Record<string, readonly SimulationKind[]> = {
  load: ["fill"],
  detail: ["fill"],
  by: ["failures"],
  lose: ["failures"],
  samples: ["failures"],
  scaleInAfter: ["replay"],
  preempt: ["replay", "failures"],
};

function checkKind(options: { kind: SimulationKind }): void {
  for (const [key, kinds] of Object.entries(TAKEN_BY)) {
    if (!(key in options) || kinds.includes(options.kind)) continue;
    const problem = `it is an option of ${kinds.join(" and ")}, not of ${options.kind}; remove it`;
    throw new FleetfitError("contradiction", problem, { segments: [key] });
  }
}

function checkOneOf(options: object, single: string, several: string, { required } = { required: true }): void {
  const given = [single, several].filter((key) => key in options);
  if (given.length === 0 && required)
    throw new FleetfitError("missing-key", `"${single}" is missing; add it`, { segments: [single] });
  if (given.length === 2)
    throw new FleetfitError("contradiction", `give "${single}" or "${several}", not both`, { segments: [several] });
}

function checkList(values: readonly (string | number)[] | undefined, what: string, option: string): void {
  if (values?.length === 0)
    throw new FleetfitError("invalid-value", "the list is empty; give at least one", { segments: [option] });
  checkUnique(values?.map(String) ?? [], what, (index) => [option, index]);
}

/** Checks the options, except for the documents: `Runner` checks those as it compiles them. */
export function expand<Kind extends SimulationKind>(options: SimulateOptions<Kind>): Sweep<Kind> {
  const checked = parse(optionsSchema, options);
  checkKind(checked);
  checkOneOf(checked, "fleet", "fleets");
  checkOneOf(checked, "workloads", "workloadSets", { required: checked.kind !== "failures" });
  const { by = "node", lose = 1, samples = lose > 1 ? 100 : undefined, preempt = false } = checked;
  const { policies = ["binpack"], seeds = [42], load = 1.3, engine = "auto", detail = false } = checked;
  const fleets: SimulationConfig["fleets"] = checked.fleets ?? [{ fleet: checked.fleet ?? {} }];
  const workloadSets = checked.workloadSets ?? [{ name: "workloads", workloads: checked.workloads ?? [] }];
  checkList(
    checked.fleets?.map(({ name }) => name),
    "fleet name",
    "fleets",
  );
  checkList(
    checked.workloadSets?.map(({ name }) => name),
    "name",
    "workloadSets",
  );
  checkList(policies, "policy", "policies");
  checkList(seeds, "seed", "seeds");
  checkLimit(workloadSets.length * fleets.length * policies.length * seeds.length, LIMITS.runs, "runs");

  const scenarios = workloadSets.flatMap((_, workloads) =>
    fleets.flatMap((_, fleet) =>
      policies.flatMap((policy) =>
        seeds.map((seed, index) => ({ fleet, workloads, policy, seed, detail: detail && index === 0 })),
      ),
    ),
  );
  const { profiles } = checked;
  const scaleInMs = toMilliseconds(checked.scaleInAfter ?? "10m");
  const settings = { engine, load, by, lose, ...(samples !== undefined && { samples }), scaleInMs, preempt };
  return {
    config: { kind: options.kind, fleets, workloadSets, ...settings, ...(profiles && { profiles }) },
    scenarios,
  };
}
