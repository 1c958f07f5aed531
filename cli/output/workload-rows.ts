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

function byWorkload<Step extends ReplicaRef>(steps: readonly Step[], ids: ReadonlySet<string>): (id: string) => Step[] {
  const groups = groupBy(
    steps.filter(({ workload }) => ids.has(workload)),
    ({ workload }) => workload,
  );
  return (id) => groups.get(id) ?? [];
}

const workloadsOf = (steps: readonly ReplicaRef[]): Set<string> => new Set(steps.map(({ workload }) => workload));

/** Incomplete workloads come first, then changed ones. */
function firstToShow({ placements, evictions, unplaced }: Plan, ids: readonly string[], most: number): string[] {
  const incomplete = workloadsOf(unplaced);
  const first = ids.filter((id) => incomplete.has(id));
  if (first.length >= most) return first.slice(0, most);
  const changed = workloadsOf([...placements, ...evictions]);
  const complete = ids.filter((id) => !incomplete.has(id));
  return [...first, ...complete.filter((id) => changed.has(id)), ...complete.filter((id) => !changed.has(id))].slice(
    0,
    most,
  );
}

/** Returns at most `most` rows. `runningAfter` counts a workload's replicas once the plan is applied. */
export function workloadRows(
  plan: Plan,
  ids: readonly string[],
  runningAfter: (id: string) => number,
  most = ids.length,
): WorkloadRow[] {
  const shown = new Set(firstToShow(plan, ids, most));
  const [placementsOf, evictionsOf, unplacedOf] = [
    byWorkload(plan.placements, shown),
    byWorkload(plan.evictions, shown),
    byWorkload(plan.unplaced, shown),
  ];
  const { stepOrder = [] } = plan;
  const rolledOut = new Set(stepOrder.flatMap((run) => ("startRollout" in run ? run.startRollout : [])));
  return [...shown].map((workload): WorkloadRow => {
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
}
