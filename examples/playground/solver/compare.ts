import { POLICY_NAMES } from "../../../sdk/model/types.js";
import { type Comparison, simulate } from "../../../sdk/simulate/index.js";
import type { Solved } from "./load.js";

/** This many nodes are enough to tell policies apart, and few enough to answer in seconds. */
const MAX_NODES = 400;
const SEEDS = [1, 2, 3, 4, 5];

export interface PolicyRanking {
  /** The best policy comes first. */
  policies: Comparison<"fill">[];
  nodes: number;
  isSample: boolean;
  seeds: number;
}

/** Fills the emptied fleet past its capacity with its own workloads, under every policy. */
export async function comparePolicies(
  { fleet, workloads }: Solved,
  signal: AbortSignal,
  onProgress: (fraction: number) => void,
): Promise<PolicyRanking> {
  const { nodes: all, pools, running } = fleet.toJSON();
  const stride = Math.ceil(all.length / MAX_NODES);
  const nodes = all.filter((_, index) => index % stride === 0);
  const arriving = workloads.length > 0 ? workloads : running.map(({ at: _, ...workload }) => workload);
  const { policies } = await simulate({
    kind: "fill",
    fleet: { nodes, pools },
    // A workload's own policy would outrank the one on trial.
    workloads: arriving.map(({ policy: _, ...workload }) => workload),
    policies: POLICY_NAMES,
    seeds: SEEDS,
    signal,
    onProgress: ({ fraction }) => onProgress(fraction),
  });
  policies.sort((a, b) => b.utilization[b.measure].mean - a.utilization[a.measure].mean);
  return { policies, nodes: nodes.length, isSample: stride > 1, seeds: SEEDS.length };
}
