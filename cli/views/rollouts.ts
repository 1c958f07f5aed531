// Shows each rollout of a plan as one row, in place of the evictions that it is made of.
import type { Eviction, Plan } from "../../sdk/model/results.js";
import type { OutputFlags } from "../flags.js";
import { shown, type TextColumn, table } from "../output/table.js";
import { count } from "../output/words.js";
import { heading } from "./section.js";
import { replicasOf } from "./steps.js";

interface RolloutRow {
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

const figure = (title: string, of: (row: RolloutRow) => number): TextColumn<RolloutRow> => ({
  title,
  cell: (row) => count(of(row)),
  align: "right",
});

/** What a rollout adds or removes for good is scaling, so it counts as neither surge nor unavailability. */
const COLUMNS: TextColumn<RolloutRow>[] = [
  { title: "WORKLOAD", cell: ({ workload }) => workload },
  figure("OLD", ({ stopped }) => stopped),
  figure("NEW", ({ started }) => started),
  figure("SURGE", ({ mostExtra, started, stopped }) => mostExtra - Math.max(0, started - stopped)),
  figure("UNAVAILABLE", ({ mostMissing, started, stopped }) => mostMissing - Math.max(0, stopped - started)),
];

export function* rolloutsSection({ rows }: Rollouts, flags: OutputFlags): Generator<string> {
  if (rows.length === 0) return;
  yield* heading("Rollouts", "each can finish");
  yield* table(rows, COLUMNS, { most: shown(10, flags) });
}
