import type { Fleet } from "../../sdk/index.js";
import type { Plan } from "../../sdk/model/results.js";
import type { RollingDrain } from "../../sdk/model/rolling-drain.js";
import type { FleetFlags, KubectlFlags, OutputFlags, SaveFlags } from "../flags.js";
import type { Inputs } from "../input/inputs.js";
import { failsStrict, printAnswer } from "../output/answer.js";
import { isComplete } from "../output/plan-words.js";
import { saveContents } from "../output/save.js";
import { printNote } from "../output/streams.js";
import { kubectlSteps } from "../views/kubectl.js";

/**
 * Prints a plan for a program or for a person, and returns the exit status that it stands for. It saves first, so
 * that nobody acts on a plan whose fleet was not saved.
 */
export async function printPlan(
  plan: Plan | RollingDrain,
  report: Iterable<string>,
  { fleet, before = fleet, inputs }: { fleet: Fleet; before?: Fleet; inputs: Inputs },
  flags: OutputFlags & SaveFlags & KubectlFlags & Pick<FleetFlags, "cluster">,
): Promise<number> {
  const { save } = flags;
  const saves = save !== undefined && !failsStrict(flags);
  if (saves)
    await saveContents(save, {
      fleet: fleet.toJSON(),
      workloads: inputs.workloadsIn(save),
      unchecked: inputs.unchecked,
    });
  const fits = "waves" in plan ? isComplete(plan) : plan.unplaced.length === 0;
  const context = flags.cluster === true ? undefined : flags.cluster;
  const script = flags.kubectl ? kubectlSteps(plan, { context, nodes: before.toJSON().nodes }) : undefined;
  const status = await printAnswer({ result: plan, report: () => report, script, fits }, flags);
  if (saves) printNote(`Saved the fleet to ${save}.`);
  else if (save !== undefined) printNote(`Did not save to ${save}: with --strict, all of the input must be checked.`);
  return status;
}
