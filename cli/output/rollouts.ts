// Tells a plan's rollouts from its other evictions. Nothing here needs Node.
import { groupBy } from "../../sdk/model/group-by.js";
import type { Eviction, Plan, TaskRef } from "../../sdk/model/results.js";

/** Keeps one task of each replica. */
export function replicasOf<T extends TaskRef>(tasks: readonly T[]): T[] {
  return [...groupBy(tasks, ({ workload, replica }) => `${replica} ${workload}`).values()].map(([first]) => first);
}

export interface RolloutRow {
  readonly workload: string;
  started: number;
  stopped: number;
  /** These are the extremes of `started - stopped`. */
  mostExtra: number;
  mostMissing: number;
}

export interface Rollouts {
  readonly rows: readonly RolloutRow[];
  /** These evictions are no step of a rollout. Its preemptions are among them. */
  readonly otherEvictions: readonly Eviction[];
}

export function rolloutsOf({ stepOrder = [], placements, evictions }: Plan): Rollouts {
  const rows: RolloutRow[] = [];
  const inRollout = new Set<Eviction>();
  let [placed, evicted] = [0, 0];
  let row: RolloutRow | undefined;
  for (const run of stepOrder) {
    if ("startRollout" in run) {
      row = { workload: run.startRollout, started: 0, stopped: 0, mostExtra: 0, mostMissing: 0 };
      rows.push(row);
    } else if ("endRollout" in run) row = undefined;
    else if ("placements" in run) {
      if (row) row.started += replicasOf(placements.slice(placed, placed + run.placements)).length;
      placed += run.placements;
    } else if ("evictions" in run) {
      const steps = row ? evictions.slice(evicted, evicted + run.evictions) : [];
      const own = steps.filter(({ reason }) => reason !== "preempted");
      for (const eviction of own) inRollout.add(eviction);
      if (row) row.stopped += replicasOf(own).length;
      evicted += run.evictions;
    }
    if (!row) continue;
    row.mostExtra = Math.max(row.mostExtra, row.started - row.stopped);
    row.mostMissing = Math.max(row.mostMissing, row.stopped - row.started);
  }
  return {
    rows: rows.filter(({ started, stopped }) => started + stopped > 0),
    otherEvictions: evictions.filter((eviction) => !inRollout.has(eviction)),
  };
}
