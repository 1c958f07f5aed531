import type { FailureCase } from "../../../sdk/simulate/results.js";
import { mainReason } from "../../output/reason-words.js";
import { cost, count, duration, firstFew, plural } from "../../output/words.js";
import {
  type Contender,
  figureColumn,
  ifAny,
  listing,
  meanCount,
  type Presentation,
  USUAL_RESOURCES,
  utilizationColumns,
} from "../presentation.js";
import { type Figure, heatMap } from "../report/figures.js";

type Contenders = readonly Contender<"failures">[];

const MAX_BARS = 12;

const nameOf = ({ lost }: FailureCase): string => firstFew(lost, 3);

function casualties({ workloads }: FailureCase): string {
  const ranked = workloads.toSorted((a, b) => b.unplaced - a.unplaced);
  const names = firstFew(
    ranked.map(({ workload }) => workload),
    2,
  );
  const reasons = ranked.at(0)?.reasons;
  return reasons ? `${names} (${mainReason(reasons)})` : names;
}

function worstCases(contenders: Contenders): Figure {
  const byCase = contenders.map(({ runs }) => new Map(runs[0].cases.map((each) => [JSON.stringify(each.lost), each])));
  const worst = contenders
    .flatMap(({ runs }) => runs[0].cases.slice(0, MAX_BARS))
    .sort((a, b) => b.unplaced - a.unplaced);
  const shown = [...new Map(worst.map((each) => [JSON.stringify(each.lost), nameOf(each)]))].slice(0, MAX_BARS);
  const chart = (title: string, value: (each: FailureCase) => number): Figure["charts"][number] => ({
    type: "bars",
    axis: { title, unit: "count" },
    categories: shown.map(([, name]) => name),
    stacked: false,
    series: contenders.map(({ label }, index) => ({
      label,
      values: shown.map(([key]) => {
        const found = byCase[index].get(key);
        return found ? value(found) : null;
      }),
    })),
  });
  return {
    title: "The worst losses",
    caption: "What each loss stops, and how much of that finds no other place. From the first seed's run.",
    charts: [
      chart("replicas not placed again", ({ unplaced }) => unplaced),
      chart("replicas displaced", ({ displaced }) => displaced),
    ],
  };
}

function everyCase(contenders: Contenders): Figure {
  const worst = contenders.reduce((most, { runs }) => Math.max(most, runs[0].summary.worstUnplaced), 1);
  return {
    title: "Every loss",
    caption: "A square for each case, worst first. The darker it is, the nearer to the worst of all.",
    charts: contenders.map(({ label, runs }) =>
      heatMap(
        label,
        runs[0].cases.map((each) => [nameOf(each), each.unplaced / worst]),
      ),
    ),
  };
}

export const failures: Presentation<"failures"> = {
  describe({ by, lose, samples }) {
    const lost =
      by === "spot"
        ? "all spot capacity"
        : samples === undefined
          ? `each ${by} in turn`
          : `${plural(lose, by)} at random`;
    return `What cannot be placed again after losing ${lost}.`;
  },

  columns: (_, contenders) => [
    figureColumn("survived", ({ survived, cases }) => `${meanCount(survived)} of ${meanCount(cases)}`),
    figureColumn("most unplaced", ({ worstUnplaced }) => meanCount(worstUnplaced)),
    figureColumn("mean", ({ meanUnplaced }) => meanCount(meanUnplaced)),
    ...ifAny(
      contenders.map(({ comparison }) => comparison),
      ({ unplacedBefore }) => unplacedBefore.max,
      figureColumn("unplaced before", ({ unplacedBefore }) => meanCount(unplacedBefore)),
    ),
    ...utilizationColumns(USUAL_RESOURCES),
  ],

  listings({ label, runs }) {
    const run = runs.reduce((a, b) => (b.summary.worstUnplaced > a.summary.worstUnplaced ? b : a));
    const cases = run.cases.filter(({ unplaced, preempted, provisioned }) => unplaced + preempted + provisioned > 0);
    if (cases.length === 0) return [];
    const added = ({ provisioned, costPerHour, leadMs }: FailureCase): string =>
      provisioned > 0 ? `${count(provisioned)} in ${duration(leadMs)}, ${cost(costPerHour)} an hour` : "";
    return [
      listing(`Worst cases for ${label}${runs.length > 1 ? `, seed ${run.seed}` : ""}`, cases, [
        { title: "lost", cell: nameOf },
        figureColumn("nodes", ({ nodes }) => count(nodes)),
        figureColumn("displaced", ({ displaced }) => count(displaced)),
        figureColumn("unplaced", ({ unplaced }) => count(unplaced)),
        figureColumn("preempted", ({ preempted }) => (preempted > 0 ? count(preempted) : "")),
        { title: "new nodes", cell: added },
        { title: "left out", cell: casualties },
      ]),
    ];
  },

  figures: (contenders) => [worstCases(contenders), everyCase(contenders)],
};
