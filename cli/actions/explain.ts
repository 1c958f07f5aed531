import { FleetfitError, show } from "../../sdk/model/errors.js";
import type { Explanation } from "../../sdk/model/results.js";
import { suggest } from "../../sdk/model/suggest.js";
import type { Workload } from "../../sdk/model/types.js";
import type { FleetFlags, OutputFlags, PlanFlags, WorkloadFlags } from "../flags.js";
import { Inputs } from "../input/inputs.js";
import { printAnswer } from "../output/answer.js";
import { explainReport } from "../views/explanations.js";

interface Flags extends FleetFlags, WorkloadFlags, PlanFlags, OutputFlags {
  only?: string[];
  limit?: number;
}

const JSON_LIMIT = 100;

function chosen(workloads: Workload[], ids: readonly string[] | undefined): Workload[] {
  if (!ids) return workloads;
  const byId = new Map(workloads.map((workload) => [workload.id, workload]));
  return [...new Set(ids)].map((id) => {
    const workload = byId.get(id);
    if (workload) return workload;
    throw new FleetfitError(
      "invalid-value",
      `--only: there is no workload ${show(id)}; ${suggest(id, [...byId.keys()])}`,
    );
  });
}

export async function explain(flags: Flags): Promise<number> {
  const inputs = new Inputs(flags, { disruptsRunning: flags.preempt === true });
  const workloads = chosen(await inputs.workloads(flags), flags.only);
  const options = await inputs.planOptions(flags);
  const fleet = await inputs.fleet(flags);
  const explainOne = (workload: Workload, limit?: number): Explanation =>
    fleet.explain(workload, { ...options, limit });

  // A person is told how many nodes gave each reason, so the few that are shown in full are explained again, uncut.
  const limit = flags.json ? (flags.limit ?? (flags.all ? undefined : JSON_LIMIT)) : 0;
  const explanations = workloads.map((workload) => explainOne(workload, limit));
  const inFull = (index: number): Explanation => explainOne(workloads[index]);
  const report = (): Iterable<string> => explainReport(explanations, inFull, { ...flags, pools: inputs.pools });
  const fits = explanations.every(({ decision }) => decision !== "failure");
  return printAnswer({ result: { explanations }, report, fits }, flags);
}
