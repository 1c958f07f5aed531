import { own } from "../../../sdk/model/dictionary.js";
import type { Comparison, Range, ReplayPoint } from "../../../sdk/simulate/results.js";
import type { TextColumn } from "../../output/table.js";
import { cost, duration, longDuration } from "../../output/words.js";
import {
  type Contender,
  figureColumn,
  ifAny,
  meanCount,
  type Presentation,
  USUAL_RESOURCES,
  utilizationColumns,
} from "../presentation.js";
import { type ChartAxis, type Figure, type Lines, seriesOver } from "../report/figures.js";

type Contenders = readonly Contender<"replay">[];
type Row = Comparison<"replay">;

const time = ({ mean }: Range): string => longDuration(mean);

/** Charts a value over time. Seeds may end at different times, so only the first seed is drawn. */
function overTime(contenders: Contenders, y: ChartAxis, value: (point: ReplayPoint) => number | undefined): Lines[] {
  if (!contenders.some(({ runs }) => runs[0].curve.some(value))) return [];
  const series = contenders.map(({ label, runs: [{ curve }] }) =>
    seriesOver(label, [curve.map((point) => value(point) ?? 0)], (index) => curve[index].timeMs),
  );
  return [{ type: "lines", x: { title: "time", unit: "time" }, y, series }];
}

function waits(contenders: Contenders): Figure {
  const percentiles = ["median", "p99", "max"] as const;
  return {
    title: "Waiting",
    caption: "How long replicas waited, for room or for a new node, and how many were waiting at each time.",
    charts: [
      {
        type: "bars",
        axis: { title: "wait", unit: "time" },
        categories: [...percentiles],
        stacked: false,
        series: contenders.map(({ label, comparison }) => ({
          label,
          values: percentiles.map((percentile) => comparison.waitMs[percentile].mean),
        })),
      },
      ...overTime(contenders, { title: "replicas waiting", unit: "count" }, ({ waiting }) => waiting),
    ],
  };
}

function utilization(contenders: Contenders): Figure {
  return {
    title: "Utilization over time",
    caption: "The share that is allocated, of the nodes that the fleet has at that time.",
    charts: USUAL_RESOURCES.flatMap((title) =>
      overTime(contenders, { title, unit: "percent" }, (point) => own(point.utilization, title)),
    ),
  };
}

function spending(contenders: Contenders): Figure {
  return {
    title: "Nodes and their cost",
    caption: "A new node is paid for from when it is asked for until it is given back.",
    charts: [
      ...overTime(contenders, { title: "nodes", unit: "count" }, ({ nodes }) => nodes),
      ...overTime(contenders, { title: "cost an hour", unit: "money" }, ({ costPerHour }) => costPerHour),
    ],
  };
}

export const replay: Presentation<"replay"> = {
  describe: () => "How long replicas wait and how full the fleet is, as workloads come and go.",

  columns(_, contenders) {
    const rows = contenders.map(({ comparison }) => comparison);
    const optional = (title: string, range: (row: Row) => Range, word = meanCount): TextColumn<Row>[] =>
      ifAny(
        rows,
        (row) => range(row).max,
        figureColumn(title, (row) => word(range(row))),
      );
    return [
      figureColumn("median wait", ({ waitMs }) => time(waitMs.median)),
      figureColumn("p99", ({ waitMs }) => time(waitMs.p99)),
      ...utilizationColumns(USUAL_RESOURCES),
      ...optional("unplaced", ({ unplaced }) => unplaced),
      ...optional("preempted", ({ preempted }) => preempted),
      ...optional("new nodes", ({ provisioned }) => provisioned),
      ...optional(
        "lead",
        ({ leadMs }) => leadMs,
        ({ mean }) => (mean > 0 ? duration(mean) : ""),
      ),
      ...optional("scaled in", ({ scaledIn }) => scaledIn),
      ...optional(
        "spent",
        (row) => row.cost,
        ({ mean }) => cost(Number(mean.toFixed(2))),
      ),
      figureColumn("ends after", ({ durationMs }) => time(durationMs)),
    ];
  },

  figures(contenders) {
    const isElastic = contenders.some(({ comparison }) => comparison.provisioned.max + comparison.scaledIn.max > 0);
    const figures = [waits(contenders), utilization(contenders), ...(isElastic ? [spending(contenders)] : [])];
    return figures.filter(({ charts }) => charts.length > 0);
  },
};
