import { roundShare } from "../../../sdk/simulate/experiment.js";
import type { FillDetail, Range } from "../../../sdk/simulate/results.js";
import { rangeOf } from "../../../sdk/simulate/summarize.js";
import { describeReason } from "../../output/reason-words.js";
import { percent } from "../../output/words.js";
import {
  type Contender,
  figureColumn,
  meanCount,
  type Presentation,
  USUAL_RESOURCES,
  utilizationColumns,
} from "../presentation.js";
import { type Figure, heatMap, seriesOver } from "../report/figures.js";
import { compareFleets, valueFigures, valueListing } from "./fill-value.js";

type Contenders = readonly Contender<"fill">[];

/** Policies differ by fractions of a point, so these have one more decimal than is usual. */
const points = (share: number): string => (100 * share).toFixed(2);
const asPercent = (load: number): string => `${Number((100 * load).toPrecision(12))}%`;

function measureOf(contenders: Contenders): string {
  return [...new Set(contenders.map(({ comparison }) => comparison.measure))].join(" or ");
}

/** Finds where the curves start to differ: a round percent of load just before the first of them levels off. */
function partingOf(contenders: Contenders): number {
  const { min } = rangeOf(contenders.flatMap(({ runs }) => runs.map(({ curve }) => curve[curve.length - 1])));
  const last = contenders[0].runs[0].curve.length - 1;
  return 10 * Math.floor(Math.max(0, Math.min(100 * min, last) - 5) / 10);
}

function allocation(contenders: Contenders): Figure {
  const measure = measureOf(contenders);
  const from = partingOf(contenders);
  return {
    title: "Allocation against load",
    caption: "The higher a line levels off, the more of the fleet that policy puts to use. Bands span the seeds.",
    charts: [
      {
        type: "lines",
        x: { title: `${measure} asked for, as a share of the fleet`, unit: "percent" },
        y: { title: `${measure} allocated`, unit: "percent" },
        series: contenders.map(({ label, runs, comparison }) => ({
          note: percent(comparison.utilization[comparison.measure].mean),
          ...seriesOver(
            label,
            runs.map(({ curve }) => curve.slice(from)),
            (index) => (from + index) / 100,
          ),
        })),
      },
    ],
  };
}

function stranding(contenders: Contenders, details: readonly FillDetail[]): Figure {
  const byCause = details.map(({ stranded }) => new Map(stranded.map((cause) => [describeReason(cause), cause.share])));
  const causes = [...new Set(byCause.flatMap((shares) => [...shares.keys()]))];
  const usable = contenders.map(({ runs: [{ summary }] }, index) =>
    Math.max(
      0,
      details[index].stranded.reduce((left, { share }) => left - share, 1 - summary.utilization[summary.measure]),
    ),
  );
  return {
    title: "Where capacity is stranded",
    caption: "What is left at the end of the first seed's run, by what keeps the workloads from it.",
    charts: [
      {
        type: "bars",
        axis: { title: `${measureOf(contenders)} left, as a share of the fleet`, unit: "percent" },
        categories: contenders.map(({ label }) => label),
        stacked: true,
        series: [
          ...causes.map((label) => ({ label, values: byCause.map((shares) => shares.get(label) ?? 0) })),
          { label: "still usable", values: usable.map(roundShare), muted: true },
        ],
      },
    ],
  };
}

function fleetMaps(contenders: Contenders, details: readonly FillDetail[]): Figure {
  return {
    title: "The fleet at the end",
    caption: `A square for each node, in listed order, after the first seed's run. Its colour shows how much of its ${measureOf(contenders)} is left unused.`,
    charts: details.map(({ nodes }, index) =>
      heatMap(
        contenders[index].label,
        { title: "left unused", unit: "percent" },
        1,
        nodes.map(({ id, utilization }) => [id, 1 - utilization]),
      ),
    ),
  };
}

export const fill: Presentation<"fill"> = {
  describe: ({ load }) => `How much is allocated once ${asPercent(load)} of the fleet has been asked for.`,

  verdicts: compareFleets,

  columns({ load }, contenders) {
    const measure = measureOf(contenders);
    const spread = ({ min, max }: Range): string =>
      contenders[0].runs.length > 1 ? `${points(min)}–${points(max)}` : "";
    return [
      figureColumn(`${measure} at 100%`, ({ atFullLoad }) =>
        atFullLoad && load > 1 ? `${points(atFullLoad.mean)}%` : "",
      ),
      figureColumn(`${measure} at ${asPercent(load)}`, (row) => `${points(row.utilization[row.measure].mean)}%`),
      figureColumn("range", (row) => spread(row.utilization[row.measure])),
      ...utilizationColumns(USUAL_RESOURCES.filter((resource) => resource !== measure)),
      figureColumn("placed", ({ placed }) => meanCount(placed)),
      figureColumn("unplaced", ({ unplaced }) => meanCount(unplaced)),
    ];
  },

  listings: (contenders) => [valueListing(contenders)],

  figures(contenders) {
    const details = contenders.flatMap(({ runs }) => runs[0].detail ?? []);
    return [
      ...valueFigures(contenders),
      allocation(contenders),
      stranding(contenders, details),
      fleetMaps(contenders, details),
    ];
  },
};
