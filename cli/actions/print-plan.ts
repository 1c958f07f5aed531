import type { Fleet } from "../../sdk/index.js";
import type { Plan } from "../../sdk/model/results.js";
import type { RollingDrain } from "../../sdk/model/rolling-drain.js";
import type { FleetFlags, KubectlFlags, OutputFlags, PolicyFlags, SaveFlags, WorkloadFlags } from "../flags.js";
import { isSameFile } from "../input/files.js";
import type { Inputs } from "../input/inputs.js";
import { failsStrict, noteWarning, printAnswer } from "../output/answer.js";
import { overwriteError } from "../output/overwrite.js";
import { isComplete } from "../output/plan-words.js";
import { saveContents } from "../output/save.js";
import { printNote } from "../output/streams.js";
import { kubectlSteps } from "../views/kubectl.js";

async function saveFleet(
  path: string,
  fleet: Fleet,
  inputs: Inputs,
  flags: WorkloadFlags & PolicyFlags,
): Promise<void> {
  const format = inputs.openedAt(path)?.format ?? "fleetfit";
  const { workloads = [], mix = [] } = flags;
  if (format !== "fleetfit" && [...workloads, ...mix].some((each) => isSameFile(each, path)))
    throw overwriteError(path, `it gives workloads in the format ${format}`);
  await saveContents(path, { fleet: fleet.toJSON(), workloads: inputs.workloadsIn(path), unchecked: inputs.unchecked });
  if (format === "fleetfit") return;
  const message = `${path} was in the format ${format}, and is now in fleetfit's own; save under a new name to keep such a file`;
  noteWarning({ code: "format-replaced", message });
}

/**
 * Prints a plan for a program or for a person, and returns the exit status that it stands for. It saves first, so
 * that nobody acts on a plan whose fleet was not saved.
 */
export async function printPlan(
  plan: Plan | RollingDrain,
  report: Iterable<string>,
  { fleet, before = fleet, inputs }: { fleet: Fleet; before?: Fleet; inputs: Inputs },
  flags: OutputFlags & SaveFlags & KubectlFlags & WorkloadFlags & PolicyFlags & Pick<FleetFlags, "cluster">,
): Promise<number> {
  const { save } = flags;
  const saves = save !== undefined && !failsStrict(flags);
  if (saves) await saveFleet(save, fleet, inputs, flags);
  const fits = "waves" in plan ? isComplete(plan) : plan.unplaced.length === 0;
  const context = flags.cluster === true ? undefined : flags.cluster;
  const script = flags.kubectl ? kubectlSteps(plan, { context, nodes: before.toJSON().nodes }) : undefined;
  const status = await printAnswer({ result: plan, report: () => report, script, fits }, flags);
  if (saves) printNote(`Saved the fleet to ${save}.`);
  else if (save !== undefined) printNote(`Did not save to ${save}: with --strict, all of the input must be checked.`);
  return status;
}
