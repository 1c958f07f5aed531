// Shows a consolidation to a person: the money, the nodes to remove and to buy, and what stops further savings.
import type { Consolidation, Obstacle } from "../../sdk/model/results.js";
import type { NodeSpec } from "../../sdk/model/types.js";
import type { OutputFlags } from "../flags.js";
import { describeObstacle, monthly, savingVerdict } from "../output/saving-words.js";
import { style, WIDTH } from "../output/streams.js";
import { more, shown, table } from "../output/table.js";
import { safe, wrap } from "../output/text.js";
import { cost, count, firstFew, plural } from "../output/words.js";
import { groupBy, heading } from "./section.js";
import { list, type MoveFlags, movesSection, provisionsSection } from "./steps.js";
import { unplacedSection } from "./unplaced.js";
import { utilizationSection } from "./utilization.js";

function* obstaclesSection(obstacles: readonly Obstacle[], flags: OutputFlags): Generator<string> {
  if (obstacles.length === 0) return;
  yield* heading("What stops further savings");
  const most = shown(10, flags);
  for (const obstacle of obstacles.slice(0, most)) yield* wrap(safe(describeObstacle(obstacle)), WIDTH, "  ");
  yield* more(obstacles.slice(most).length, "  ");
}

function verdictOf(plan: Consolidation): string {
  const text = savingVerdict(plan);
  if (plan.unplaced.length > 0) return style.red(text);
  return plan.summary.fleetCostPerHour.before === 0 ? text : style.green(text);
}

function moneyTable({ summary: { fleetCostPerHour } }: Consolidation): Iterable<string> {
  const { before, after, lowerBound } = fleetCostPerHour;
  const rows = Object.entries({ before, after, "lower bound": lowerBound });
  return table(rows, [
    { title: "COST", cell: ([label]) => label },
    { title: "AN HOUR", cell: ([, perHour]) => cost(perHour), align: "right" },
    { title: "A MONTH", cell: ([, perHour]) => monthly(perHour), align: "right" },
  ]);
}

function removalsSection(
  { removals }: Consolidation,
  nodes: readonly NodeSpec[],
  flags: OutputFlags,
): Iterable<string> {
  const removed = new Set(removals);
  const kinds = groupBy(
    nodes.filter(({ id }) => removed.has(id)),
    ({ instanceType = "" }) => instanceType,
  );
  return list(
    "To remove",
    kinds,
    [
      { title: "NODES", cell: ({ length }) => count(length), align: "right" },
      { title: "TYPE", cell: ([{ instanceType = "" }]) => instanceType },
      {
        title: "NAMES",
        cell: (alike) =>
          firstFew(
            alike.map(({ id }) => id),
            shown(2, flags),
          ),
      },
    ],
    flags,
    plural(removals.length, "node"),
  );
}

export function* consolidationReport(
  plan: Consolidation,
  nodes: readonly NodeSpec[],
  flags: MoveFlags,
): Generator<string> {
  yield style.bold(verdictOf(plan));
  if (plan.summary.fleetCostPerHour.before > 0) yield* ["", ...moneyTable(plan)];
  yield* unplacedSection("Left with no node by a loss", plan.unplaced, flags);
  yield* removalsSection(plan, nodes, flags);
  yield* provisionsSection(plan, flags);
  yield* obstaclesSection(plan.obstacles, flags);
  yield* utilizationSection(plan.summary.utilization, flags);
  yield* movesSection(plan.moves, flags);
}
