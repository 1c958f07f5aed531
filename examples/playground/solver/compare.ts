import { percent } from "../../../cli/output/words.js";
import { sectionsOf } from "../../../cli/simulate/sections.js";
import type { Warning } from "../../../sdk/index.js";
import { POLICY_NAMES } from "../../../sdk/model/types.js";
import { type Comparison, type Run, type SimulateOptions, simulate } from "../../../sdk/simulate/index.js";
import { expand } from "../../../sdk/simulate/sweep.js";
import type { Solved } from "./load.js";
import { sampleByKind } from "./sample.js";

/** This many nodes are enough to tell policies apart, and few enough to answer in seconds. */
const SAMPLE_SIZE = 400;
const SEEDS = [1, 2, 3, 4, 5];

const NO_QUOTAS: Warning = {
  code: "no-quotas",
  message: "the quotas are left out, so that the fleet can be filled",
  unchecked: true,
};

export interface PolicyRanking {
  verdict: string;
  /** The best policy comes first. */
  policies: Comparison<"fill">[];
  /** This is the table of `fleetfit simulate fill`, by column. */
  table: { title: string; cells: string[] }[];
  nodes: number;
  fleetNodes: number;
  seeds: number;
  warnings: Warning[];
}

const usedBy = ({ utilization, measure }: Comparison<"fill">): Comparison<"fill">["placed"] => utilization[measure];

function verdictOf(ranked: readonly Comparison<"fill">[], runs: readonly Run<"fill">[]): string {
  const [best, worst] = [ranked[0], ranked[ranked.length - 1]];
  const unused = (row: Comparison<"fill">): string => percent(1 - usedBy(row).mean);
  const capacity = best.measure === "gpu" ? "the GPUs" : "the cores";
  if (usedBy(best).mean === usedBy(worst).mean)
    return `The policy makes no difference here: each leaves ${unused(best)} of ${capacity} unused.`;
  const names = (rows: readonly Comparison<"fill">[]): string => rows.map(({ policy }) => policy).join(", ");
  const leaders = ranked.filter((row) => usedBy(row).mean === usedBy(best).mean);
  const usedIn = ({ policy }: Comparison<"fill">, seed: number): number =>
    runs.find((run) => run.policy === policy && run.seed === seed)?.summary.utilization[best.measure] ?? 0;
  // Orders differ more than policies do, so only runs of the same order are compared.
  const close = ranked
    .slice(leaders.length)
    .filter((row) => SEEDS.some((seed) => usedIn(row, seed) >= usedIn(best, seed)));
  return (
    `Best: ${names(leaders)}, with ${unused(best)} of ${capacity} unused. Worst: ${worst.policy}, with ${unused(worst)}.` +
    (close.length > 0 ? ` As good in some orders of arrival: ${names(close)}.` : "")
  );
}

/** Fills the emptied fleet past its capacity with its own workloads, under every policy. */
export async function comparePolicies(
  { fleet, workloads, running, warnings: shown }: Solved,
  onProgress: (fraction: number) => void,
): Promise<PolicyRanking> {
  const { nodes: all, pools, quotas = [] } = fleet.toJSON();
  const nodes = sampleByKind(all, SAMPLE_SIZE);
  const arriving = workloads.length > 0 ? workloads : running;
  const options: SimulateOptions<"fill"> = {
    kind: "fill",
    fleet: { nodes, pools },
    // A workload's own policy would outrank the one on trial.
    workloads: arriving.map(({ policy: _, ...workload }) => workload),
    policies: POLICY_NAMES,
    seeds: SEEDS,
  };
  const heard = new Map(quotas.length > 0 ? [[NO_QUOTAS.message, NO_QUOTAS]] : []);
  const result = await simulate({
    ...options,
    onProgress: ({ fraction }) => onProgress(fraction),
    onWarning: (warning) => heard.set(warning.message, warning),
  });
  for (const { message } of shown) heard.delete(message);
  const [{ comparison }] = sectionsOf(expand(options).config, result);
  const policies = result.policies.toSorted((a, b) => usedBy(b).mean - usedBy(a).mean);
  const table = comparison.columns
    .map(({ title = "", cell }) => ({ title, cells: policies.map((row) => cell(result.policies.indexOf(row))) }))
    .filter(({ cells }) => cells.some(Boolean));
  const sizes = { nodes: nodes.length, fleetNodes: all.length, seeds: SEEDS.length };
  return { verdict: verdictOf(policies, result.runs), policies, table, ...sizes, warnings: [...heard.values()] };
}
