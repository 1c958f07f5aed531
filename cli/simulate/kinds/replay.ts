import { own } from "../../../sdk/model/dictionary.js";
import type { Comparison, Range, ReplayGauges } from "../../../sdk/simulate/results.js";
import type { TextColumn } from "../../output/table.js";
import { cost, duration, longDuration } from "../../output/words.js";
import {
  about,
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

const PERCENTILES = { median: 0.5, p99: 0.99, max: 1 };
type Percentile = keyof typeof PERCENTILES;

/** A replica that never ran waits for ever, so enough of them leave a percentile with no value. */
function isNever({ placed, unplaced }: Row, percentile: Percentile): boolean {
  return unplaced.mean > 0 && placed.mean < PERCENTILES[percentile] * (placed.mean + unplaced.mean);
}

/** The percentiles leave out the replicas that never ran, so with any of those they are only lower bounds. */
function describeWait(row: Row, percentile: Percentile): string {
  if (isNever(row, percentile)) return "never";
  return (row.unplaced.mean > 0 ? "≥" : "") + time(row.waitMs[percentile]);
}

/** Charts the peaks of a value. Seeds may end at different times, so only the first seed is drawn. */
function overTime(contenders: Contenders, y: ChartAxis, value: (peak: ReplayGauges) => number | undefined): Lines[] {
  if (!contenders.some(({ runs }) => runs[0].curve.some(({ peak }) => value(peak)))) return [];
  const series = contenders.map(({ label, runs: [{ curve, summary }] }) => {
    const peaks = curve.map(({ peak }) => value(peak) ?? 0);
    // One more point ends the last step.
    return seriesOver(
      label,
      [[...peaks, ...peaks.slice(-1)]],
      (index) => curve.at(index)?.timeMs ?? summary.durationMs,
    );
  });
  const { beginsAt } = contenders[0].comparison;
  const x: ChartAxis = beginsAt
    ? { title: "date (UTC)", unit: "time", origin: Date.parse(beginsAt) }
    : { title: "time", unit: "time" };
  return [{ type: "lines", x, y, series }];
}

function waits(contenders: Contenders): Figure {
  const percentiles = Object.keys(PERCENTILES) as Percentile[];
  return {
    title: "Waiting",
    caption:
      "The most replicas that were waiting in each interval, and how long replicas waited for room or for a new node.",
    charts: [
      ...overTime(contenders, { title: "replicas waiting", unit: "count" }, ({ waiting }) => waiting),
      {
        type: "bars",
        axis: { title: "wait", unit: "time" },
        categories: percentiles,
        stacked: false,
        series: contenders.map(({ label, comparison: row }) => ({
          label,
          values: percentiles.map((each) => (isNever(row, each) ? null : row.waitMs[each].mean)),
          texts: percentiles.map((each) => describeWait(row, each)),
        })),
      },
    ],
  };
}

function utilization(contenders: Contenders): Figure {
  return {
    title: "Utilization over time",
    caption: "The highest share that was allocated in each interval, of the nodes that the fleet had then.",
    charts: USUAL_RESOURCES.flatMap((title) =>
      overTime(contenders, { title, unit: "percent" }, (point) => own(point.utilization, title)),
    ),
  };
}

function spending(contenders: Contenders): Figure {
  return {
    title: "Nodes and their cost",
    caption: "Every node is paid for, busy or not: a new one from when it is asked for until it is given back.",
    charts: [
      ...overTime(contenders, { title: "nodes", unit: "count" }, ({ nodes }) => nodes),
      ...overTime(contenders, { title: "cost an hour", unit: "money" }, ({ costPerHour }) => costPerHour),
    ],
  };
}

export const replay: Presentation<"replay"> = {
  describe: () => "How long replicas wait and how full the fleet is, as workloads come and go.",

  verdicts: (contenders) =>
    contenders.flatMap((contender) => {
      const { placed, unplaced } = contender.comparison;
      if (unplaced.max === 0) return [];
      const all = meanCount({ mean: placed.mean + unplaced.mean });
      return {
        text: `${about(contender, contenders)}${meanCount(unplaced)} of ${all} replicas never ran.`,
        tone: "bad",
      };
    }),

  columns(_, contenders) {
    const rows = contenders.map(({ comparison }) => comparison);
    const optional = (title: string, range: (row: Row) => Range, word = meanCount): TextColumn<Row>[] =>
      ifAny(
        rows,
        (row) => range(row).max,
        figureColumn(title, (row) => word(range(row))),
      );
    return [
      figureColumn("median wait", (row) => describeWait(row, "median")),
      figureColumn("p99", (row) => describeWait(row, "p99")),
      ...optional("most waiting", ({ peakWaiting }) => peakWaiting),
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
    const hasSpending = contenders.some(
      ({ comparison: { provisioned, scaledIn, cost: spent } }) => provisioned.max + scaledIn.max + spent.max > 0,
    );
    const figures = [waits(contenders), utilization(contenders), ...(hasSpending ? [spending(contenders)] : [])];
    return figures.filter(({ charts }) => charts.length > 0);
  },
};
