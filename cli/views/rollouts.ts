// Shows each rollout of a plan as one row, in place of the evictions that it is made of.
import type { OutputFlags } from "../flags.js";
import type { RolloutRow, Rollouts } from "../output/rollouts.js";
import { shown, type TextColumn, table } from "../output/table.js";
import { count } from "../output/words.js";
import { heading } from "./section.js";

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
