// Shows a consolidation to a person: the money, the nodes to remove and to buy, and what stops further savings.
import type { Consolidation, Obstacle } from "../../sdk/model/results.js";
import type { NodeSpec } from "../../sdk/model/types.js";
import type { OutputFlags } from "../flags.js";
import { style, WIDTH } from "../output/streams.js";
import { more, shown, table } from "../output/table.js";
import { safe, wrap } from "../output/text.js";
import { cost, count, firstFew, percent, plural } from "../output/words.js";
import { groupBy, heading } from "./section.js";
import { list, movesSection, provisionsSection } from "./steps.js";
import { unplacedSection } from "./unplaced.js";
import { utilizationSection } from "./utilization.js";

/** Clouds bill a twelfth of a year as a month. */
const HOURS_A_MONTH = 730;

const monthly = (perHour: number): string => cost(Math.round(perHour * HOURS_A_MONTH * 100) / 100);

/** Each of these is the subject of "keeps 2 nodes" or, for an option, of "costs". */
const SUBJECTS: Record<Obstacle["reason"], (name: string) => string> = {
  "disruption-budget": (name) => `budget ${name}`,
  "overlapping-budgets": (name) => `a pod under several budgets, such as ${name},`,
  pinned: (name) => `${name}, which is pinned,`,
  "do-not-disrupt": (name) => (name ? `${name}, which is marked do-not-disrupt,` : "the do-not-disrupt mark"),
  "no-controller": (name) => `${name}, which nothing would start again,`,
  "unknown-controller": (name) => `${name}, whose controller is of an unknown kind,`,
  "local-storage": (name) => `${name}, which has data on its node,`,
  "no-other-node": (name) => `${name}, which no other node suits,`,
  "no-price": () => "the lack of a price",
  unreachable: () => "being unreachable",
  reserved: () => "being reserved, and so paid for anyway,",
  "hot-spare": () => "being a hot spare",
  "pool-policy": (name) => `the disruption policy of the pool ${name}`,
  where: () => "--where",
  "max-moves": () => "--max-moves",
  headroom: () => "--headroom",
  survive: () => "--survive",
  "placed-by": () => "letting the cluster's scheduler pick the nodes, instead of --placed-by plan,",
};

function describeObstacle({ reason, name = "", nodes, costPerHour }: Obstacle): string {
  const subject = SUBJECTS[reason](name);
  if (nodes.length === 0) return `${subject} costs ${cost(costPerHour)} an hour`;
  const price = reason === "no-price" ? firstFew(nodes, 3) : `${cost(costPerHour)} an hour`;
  return `${subject} keeps ${plural(nodes.length, "node")}: ${price}`;
}

function* obstaclesSection(obstacles: readonly Obstacle[], flags: OutputFlags): Generator<string> {
  if (obstacles.length === 0) return;
  yield* heading("What stops further savings");
  const most = shown(10, flags);
  for (const obstacle of obstacles.slice(0, most)) yield* wrap(safe(describeObstacle(obstacle)), WIDTH, "  ");
  yield* more(obstacles.slice(most).length, "  ");
}

function verdictOf({ summary, removals, provisions, moves, unplaced }: Consolidation): string {
  const { before, after } = summary.fleetCostPerHour;
  if (unplaced.length > 0)
    return style.red("The fleet does not survive every loss today, and no cheaper one was found that does.");
  if (before === 0)
    return "No node has a price, so no saving can be told. Give --prices FILE, or a costPerHour to each node.";
  if (after === before) return style.green("No saving was found.");
  const saving = before - after;
  const steps = `remove ${plural(removals.length, "node")}, buy ${count(provisions.length)}, make ${plural(moves.length, "move")}`;
  return style.green(
    `Save ${cost(saving)} an hour, ${monthly(saving)} a month (${percent(saving / before)}): ${steps}.`,
  );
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
  flags: OutputFlags,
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
