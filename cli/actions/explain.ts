import { explainAtTurn } from "../../sdk/handle/index.js";
import { FleetfitError, show } from "../../sdk/model/errors.js";
import { groupBy } from "../../sdk/model/group-by.js";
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
  alone?: boolean;
}

type Explainer = (workloads: readonly Workload[], limit?: number) => Explanation[];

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

const conclusionOf = ({ decision, fixes }: Explanation): string => JSON.stringify([decision === "failure", fixes]);

export async function explain(flags: Flags): Promise<number> {
  const inputs = new Inputs(flags, { disruptsRunning: flags.preempt === true });
  const batch = await inputs.workloads(flags);
  const workloads = chosen(batch, flags.only);
  const options = await inputs.planOptions(flags);
  const fleet = await inputs.fleet(flags);
  const explainAlone = (workload: Workload, limit?: number): Explanation =>
    fleet.explain(workload, { ...options, limit, advice: true });
  const unplaced = flags.alone
    ? []
    : inputs.locating(() => fleet.plan(batch, { ...options, optimize: false })).unplaced;
  const explainAll: Explainer = (some, limit) => {
    if (flags.alone) return some.map((workload) => explainAlone(workload, limit));
    const found = explainAtTurn(
      fleet,
      batch,
      some.map(({ id }) => id),
      { ...options, limit },
    );
    return some.map(({ id }) => found.get(id) as Explanation);
  };

  // A person is told how many nodes gave each reason, so the few that are shown in full are explained again, uncut.
  const limit = flags.json ? (flags.limit ?? (flags.all ? undefined : JSON_LIMIT)) : 0;
  const explanations = explainAll(workloads, limit);
  const inFull = (indexes: readonly number[]): Explanation[] => explainAll(indexes.map((index) => workloads[index]));
  const view = { ...flags, pools: inputs.pools, unplaced: groupBy(unplaced, ({ workload }) => workload) };
  const report = (): Iterable<string> => explainReport(explanations, inFull, view);
  const fits = explanations.every(({ decision }) => decision !== "failure");
  // Programs get what `fleet.explain` gives, except where its verdict or its fixes would mislead.
  const forPrograms = (atTurn: Explanation, index: number): Explanation => {
    const alone = flags.alone ? atTurn : explainAlone(workloads[index], limit);
    return conclusionOf(alone) === conclusionOf(atTurn) ? alone : atTurn;
  };
  return printAnswer(
    { result: { explanations: flags.json ? explanations.map(forPrograms) : [] }, report, fits },
    flags,
  );
}
