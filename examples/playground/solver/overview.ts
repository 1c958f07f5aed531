import type { EngineName, PlanSummary, Unplaced } from "../../../sdk/index.js";
import type { Solved } from "./load.js";
import type { Picture } from "./picture.js";

export interface WorkloadRow {
  id: string;
  /** These are the numbers of the replicas that were placed. */
  placed: number[];
  unplaced: number;
}

export interface Overview {
  picture: Picture;
  summary: PlanSummary;
  provisions: number;
  engine: EngineName;
  planMs: number;
  /** Workloads with unplaced replicas come first. */
  workloads: WorkloadRow[];
}

/** Returns, for each workload, how many replicas were not placed, and why the last one was not. */
export function countUnplaced(unplaced: readonly Unplaced[]): Map<string, Unplaced & { count: number }> {
  const counts = new Map<string, Unplaced & { count: number }>();
  for (const entry of unplaced)
    counts.set(entry.workload, { ...entry, count: 1 + (counts.get(entry.workload)?.count ?? 0) });
  return counts;
}

export function overviewOf({ fleet, plan, planMs, workloads, document }: Solved, picture: Picture): Overview {
  const unplaced = countUnplaced(plan.unplaced);
  const ids = new Set([...workloads, ...(document.running ?? [])].map(({ id }) => id));
  const rows = [...ids].map((id): WorkloadRow => {
    const replicas = fleet.running(id)?.at.map(({ replica }, position) => replica ?? position);
    return { id, placed: [...new Set(replicas)], unplaced: unplaced.get(id)?.count ?? 0 };
  });
  rows.sort((a, b) => Math.sign(b.unplaced) - Math.sign(a.unplaced));
  const { summary, provisions } = plan;
  return { picture, summary, provisions: provisions.length, engine: fleet.engine, planMs, workloads: rows };
}
