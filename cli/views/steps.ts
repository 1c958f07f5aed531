// Shows each list of a plan as a table.

import type { DrainOptions } from "../../sdk/model/options.js";
import type { Eviction, MigInstance, Move, Placement, Plan, TaskRef } from "../../sdk/model/results.js";
import type { OutputFlags } from "../flags.js";
import { describeCards, describeInstance } from "../output/devices.js";
import { describeDegraded, describeEviction, movesNote } from "../output/plan-words.js";
import { replicasOf } from "../output/rollouts.js";
import { style } from "../output/streams.js";
import { shown, type TextColumn, table } from "../output/table.js";
import { cost, count, duration, plural } from "../output/words.js";
import { groupBy, heading } from "./section.js";

/** A list shows this many rows, unless all are asked for. */
export const ROWS = 10;

type NamedTask = TaskRef & { name?: string };

const TASK: TextColumn<TaskRef>[] = [
  { title: "WORKLOAD", cell: ({ workload }) => workload },
  { title: "REPLICA", cell: ({ replica }) => String(replica), align: "right" },
  { title: "TASK", cell: ({ task }) => (task === "main" ? "" : task) },
];
/** A pod's name says more than its workload and number, so it stands in their place where every row has one. */
function identityOf(rows: readonly NamedTask[]): TextColumn<NamedTask>[] {
  const pod: TextColumn<NamedTask> = { title: "POD", cell: ({ name = "" }) => name };
  return rows.every(({ name }) => name !== undefined) ? [pod, TASK[2]] : [...TASK, pod];
}

const NODE: TextColumn<{ node: string }> = { title: "NODE", cell: ({ node }) => node };
const GPUS: TextColumn<{ gpus: readonly number[] }> = { title: "GPUS", cell: ({ gpus }) => describeCards(gpus) };
const MIG: TextColumn<{ mig?: MigInstance }> = { title: "MIG", cell: ({ mig }) => (mig ? describeInstance(mig) : "") };
const NUMA: TextColumn<{ numa?: number }> = { title: "NUMA", cell: ({ numa }) => String(numa ?? "") };

export function describeTier({ pool, tier }: { pool: string; tier: string }): string {
  return pool === tier || tier === "" ? pool : `${pool}/${tier}`;
}

export function* list<Row>(
  title: string,
  rows: readonly Row[],
  columns: readonly TextColumn<NoInfer<Row>>[],
  flags: OutputFlags,
  remark?: string,
): Generator<string> {
  if (rows.length === 0) return;
  yield* heading(title, remark);
  yield* table(rows, columns, { most: shown(ROWS, flags) });
}

export function provisionsSection({ provisions, summary }: Plan, flags: OutputFlags): Iterable<string> {
  const { costPerHour, costLowerBound, leadMs } = summary;
  const bound = costLowerBound === undefined ? "" : ` (lower bound ${cost(costLowerBound)})`;
  const remark = `${plural(provisions.length, "node")}, ${cost(costPerHour)} an hour${bound}, ready in ${duration(leadMs)}`;
  const kinds = groupBy(provisions, (each) => JSON.stringify([each.pool, each.tier, each.instanceType, each.zone]));
  return list(
    "To provision",
    kinds,
    [
      { title: "NODES", cell: ({ length }) => count(length), align: "right" },
      { title: "TYPE", cell: ([{ instanceType }]) => instanceType },
      { title: "TIER", cell: ([first]) => describeTier(first) },
      { title: "ZONE", cell: ([{ zone = "" }]) => zone },
      { title: "LAUNCH", cell: ([{ launchMode }]) => launchMode },
      { title: "COST/H", cell: (nodes) => cost(nodes.length * nodes[0].costPerHour), align: "right" },
      { title: "LEAD", cell: ([first]) => duration(first.leadMs), align: "right" },
    ],
    flags,
    remark,
  );
}

export function evictionsSection(evictions: readonly Eviction[], flags: OutputFlags): Iterable<string> {
  return list(
    "Evictions",
    evictions,
    [...identityOf(evictions), NODE, { title: "WHY", cell: describeEviction, paint: style.yellow }],
    flags,
  );
}

/** What the moves promise depends on who picks their nodes. */
export type MoveFlags = OutputFlags & DrainOptions;

export function movesSection(moves: readonly Move[], flags: MoveFlags, title = "Moves"): Iterable<string> {
  const ends: TextColumn<Move>[] = [
    { title: "FROM", cell: ({ from }) => from },
    { title: "TO", cell: ({ to }) => to },
  ];
  return list(title, moves, [...identityOf(moves), ...ends, NUMA, GPUS, MIG], flags, movesNote(flags.placedBy));
}

export function degradedSection(placements: readonly Placement[], flags: OutputFlags): Iterable<string> {
  const why: TextColumn<Placement> = {
    title: "WHY",
    cell: (each) => describeDegraded(each.degraded),
    paint: style.yellow,
  };
  return list(
    "Degraded",
    replicasOf(placements.filter(({ degraded }) => degraded)),
    [TASK[0], TASK[1], NODE, why],
    flags,
  );
}

export function placementsSection(placements: readonly Placement[], flags: OutputFlags): Iterable<string> {
  const hasPools = placements.some(({ pool, tier }) => pool !== "default" || tier !== placements[0].tier);
  const tier: TextColumn<Placement> = { title: "TIER", cell: (each) => (hasPools ? describeTier(each) : "") };
  return list("Placements", placements, [...TASK, NODE, NUMA, GPUS, MIG, tier], flags);
}
