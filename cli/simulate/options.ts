// Flags and files become the options of `simulate`.
import { accessSync, closeSync, constants, existsSync, openSync, realpathSync, statSync } from "node:fs";
import { basename, dirname, resolve } from "node:path";
import { FleetTemplate } from "../../sdk/handle/index.js";
import { FleetfitError } from "../../sdk/model/errors.js";
import type { FleetDocument, PolicyName } from "../../sdk/model/types.js";
import type { NamedFleet, NamedWorkloads, SimulateOptions, SimulationKind } from "../../sdk/simulate/options.js";
import { fileError } from "../file-error.js";
import type { FleetFlags, OutputFlags, QueueFlags, ThreadFlags, WorkloadFlags } from "../flags.js";
import { nameOf, readText } from "../input/files.js";
import { Inputs } from "../input/inputs.js";
import { readProfiles } from "../input/profiles.js";
import { noteWarning } from "../output/answer.js";

type SimulationSettings = Pick<
  SimulateOptions,
  "seeds" | "load" | "by" | "lose" | "samples" | "scaleInAfter" | "preempt"
>;

export interface SimulateFlags
  extends FleetFlags,
    WorkloadFlags,
    OutputFlags,
    QueueFlags,
    ThreadFlags,
    SimulationSettings {
  policy?: PolicyName[];
  variant?: string[];
  csv?: string;
  report?: string;
}

/** Names each file by its base name, unless another of these files has the same one. */
function namer(paths: readonly string[]): (path: string) => string {
  return (path) =>
    paths.some((other) => other !== path && basename(other) === basename(path)) ? path : basename(nameOf(path));
}

async function readFleet(inputs: Inputs, from: FleetFlags): Promise<FleetDocument> {
  const document = await inputs.document(from);
  // Only here can a fault across entries still be traced to its file and line.
  inputs.locating(() => new FleetTemplate(document, { onWarning: noteWarning }));
  return document;
}

async function readVariants(inputs: Inputs, base: FleetFlags, variants: readonly string[]): Promise<NamedFleet[]> {
  const { fleet: paths = [], cluster } = base;
  const name = namer([...paths, ...variants]);
  const baseNames = [...(cluster === undefined ? [] : ["cluster"]), ...paths.map(name)];
  const fleets: NamedFleet[] = [{ name: baseNames.join(" + "), fleet: await readFleet(inputs, base) }];
  for (const path of variants) fleets.push({ name: name(path), fleet: await readFleet(inputs, { fleet: [path] }) });
  return fleets;
}

async function readSets(
  inputs: Inputs,
  { workloads: paths = [], needs, fleet, hpa }: SimulateFlags,
): Promise<NamedWorkloads[]> {
  const name = namer(paths);
  const sets: NamedWorkloads[] = [];
  for (const path of new Set(paths))
    sets.push({ name: name(path), workloads: await inputs.workloads({ workloads: [path], fleet, hpa }) });
  // With no file and no token, this says that there are no workloads.
  if (needs || sets.length === 0) sets.push({ name: "needs", workloads: await inputs.workloads({ needs }) });
  return sets;
}

export async function readOptions(kind: SimulationKind, flags: SimulateFlags): Promise<SimulateOptions> {
  const { variant, policy: policies } = flags;
  const { seeds, load, by, lose, samples, scaleInAfter, preempt, engine } = flags;
  const inputs = new Inputs(flags);
  const onlyRunning = kind === "failures" && !flags.workloads && !flags.needs;
  const workloadSets = onlyRunning ? [{ name: "running", workloads: [] }] : await readSets(inputs, flags);
  for (const { name, workloads } of kind === "replay" ? workloadSets : []) {
    if (workloads.every(({ duration }) => duration === undefined))
      noteWarning({ code: "no-durations", message: `${name}: no workload has a duration, so nothing ever leaves` });
  }
  const fleets = variant
    ? { fleets: await readVariants(inputs, flags, variant) }
    : { fleet: await readFleet(inputs, flags) };
  const detail = kind === "fill" ? flags.report !== undefined : undefined;
  return {
    kind,
    ...fleets,
    workloadSets,
    policies,
    seeds,
    load,
    by,
    lose,
    samples,
    scaleInAfter,
    preempt,
    engine,
    profiles: await readProfiles(flags.profiles, readText),
    detail,
  };
}

/** Checks the output paths before the runs start, so that a typo neither wastes the runs nor overwrites an input. */
export function checkOutputs(flags: SimulateFlags): void {
  const { csv, report, fleet = [], variant = [], workloads = [], prices = [], profiles = [] } = flags;
  const real = (path: string): string =>
    existsSync(path) && !path.startsWith("/dev/") ? realpathSync(path) : resolve(path);
  const taken = new Set([...fleet, ...variant, ...workloads, ...prices, profiles].flat().map(real));
  for (const file of [csv, report].filter((path) => path !== undefined)) {
    if (taken.has(real(file)))
      throw new FleetfitError("contradiction", "this command already uses it; write to another file", { file });
    taken.add(real(file));
    try {
      // Opening a folder for writing makes the system throw its own error for that.
      if (statSync(file, { throwIfNoEntry: false })?.isDirectory()) closeSync(openSync(file, "r+"));
      accessSync(existsSync(file) ? file : dirname(file), constants.W_OK);
    } catch (error) {
      throw fileError(error, "write", file);
    }
  }
}
