// What a plan does to each workload that was declared. Nothing here needs Node.
import { groupBy } from "../../sdk/model/group-by.js";
import type { Plan, ReplicaRef } from "../../sdk/model/results.js";
import { count } from "./words.js";

export interface WorkloadRow {
  readonly workload: string;
  /** This many of the `wanted` replicas run as declared after the plan. */
  readonly running: number;
  readonly wanted: number;
  /** This says what happens, such as `new`, `2 added` or `rollout of 72`. */
  readonly change: string;
  /** These nodes get its new replicas. */
  readonly nodes: string[];
}

const countReplicas = (refs: readonly ReplicaRef[]): number => new Set(refs.map(({ replica }) => replica)).size;

function byWorkload<Step extends ReplicaRef>(steps: readonly Step[]): (id: string) => Step[] {
  const groups = groupBy(steps, ({ workload }) => workload);
  return (id) => groups.get(id) ?? [];
}

/** `runningAfter` counts a workload's replicas once the plan is applied. Incomplete workloads come first, then changed ones. */
export function workloadRows(plan: Plan, ids: readonly string[], runningAfter: (id: string) => number): WorkloadRow[] {
  const [placementsOf, evictionsOf, unplacedOf] = [
    byWorkload(plan.placements),
    byWorkload(plan.evictions),
    byWorkload(plan.unplaced),
  ];
  const { stepOrder = [] } = plan;
  const rolledOut = new Set(stepOrder.flatMap((run) => ("startRollout" in run ? run.startRollout : [])));
  const rows = ids.map((workload): WorkloadRow => {
    const [placements, evictions, unplaced] = [placementsOf(workload), evictionsOf(workload), unplacedOf(workload)];
    const [started, stopped, after] = [countReplicas(placements), countReplicas(evictions), runningAfter(workload)];
    const nodes = [...new Set(placements.map(({ node }) => node))];
    // The replicas that such a reason holds back still run, as they were declared before.
    const heldBack = unplaced.filter(({ reasons }) =>
      reasons.some(({ reason }) => reason === "rollout-stalled" || reason === "pinned"),
    );
    const running = Math.max(0, after - heldBack.length);
    const replaced = Math.min(started, stopped);
    const changes = [
      replaced > 0 && (rolledOut.has(workload) ? `rollout of ${count(replaced)}` : `${count(replaced)} replaced`),
      started > stopped && (started - stopped === after ? "new" : `${count(started - stopped)} added`),
      stopped > started && `${count(stopped - started)} stopped`,
    ];
    const otherwise = unplaced.length > 0 ? "none" : "stays";
    return {
      workload,
      running,
      wanted: running + unplaced.length,
      change: changes.filter(Boolean).join(", ") || otherwise,
      nodes,
    };
  });
  const rank = ({ running, wanted, change }: WorkloadRow): number =>
    running < wanted ? 0 : change === "stays" ? 2 : 1;
  return rows.sort((a, b) => rank(a) - rank(b));
}
