import type { FailureCase, FailuresSummary, Run } from "../../../sdk/simulate/results.js";
import { mainReason } from "../../output/reason-words.js";
import { cost, count, duration, plural } from "../../output/words.js";
import {
  about,
  type Contender,
  figureColumn,
  ifAny,
  type Listing,
  listing,
  meanCount,
  type Presentation,
  USUAL_RESOURCES,
  utilizationColumns,
} from "../presentation.js";
import { type Figure, heatMap } from "../report/figures.js";

type Contenders = readonly Contender<"failures">[];

const MAX_BARS = 12;

const nameOf = ({ lost }: FailureCase): string => lost.join(", ");

/** A fleet passes only if it ran everything to begin with, and if every node was lost in some case. */
export function survivesAll({ survived, cases, unplacedBefore, unlabelled }: FailuresSummary): boolean {
  return survived === cases && unplacedBefore === 0 && unlabelled === 0;
}

/** Returns the run of the seed that went worst. */
function worstRun({ runs }: Contenders[number]): Run<"failures"> {
  const harm = ({ summary }: Run<"failures">): number =>
    summary.worstUnplaced + summary.unplacedBefore + summary.unlabelled;
  return runs.reduce((a, b) => (harm(b) > harm(a) ? b : a));
}

function describeSurvival({ survived, cases, worstUnplaced, unplacedBefore, unlabelled }: FailuresSummary): string {
  const sentences = [
    survived === cases
      ? `Survived ${count(cases)} of ${plural(cases, "case")}.`
      : `Did not survive ${count(cases - survived)} of ${plural(cases, "case")}; the worst leaves ${plural(worstUnplaced, "replica")} with no node.`,
    unplacedBefore > 0 && `${plural(unplacedBefore, "replica")} did not fit even before any loss.`,
    unlabelled > 0 && `No case loses the ${plural(unlabelled, "node")} without the label.`,
  ];
  return sentences.filter(Boolean).join(" ");
}

function casesListing(title: string, cases: readonly FailureCase[]): Listing {
  const added = ({ provisioned, costPerHour, leadMs }: FailureCase): string =>
    provisioned > 0 ? `${count(provisioned)} in ${duration(leadMs)}, ${cost(costPerHour)} an hour` : "";
  return listing(title, cases, [
    { title: "lost", cell: nameOf },
    figureColumn("nodes", ({ nodes }) => count(nodes)),
    figureColumn("displaced", ({ displaced }) => count(displaced)),
    figureColumn("preempted", ({ preempted }) => (preempted > 0 ? count(preempted) : "")),
    figureColumn("unplaced", ({ unplaced }) => count(unplaced)),
    { title: "new nodes", cell: added },
  ]);
}

function leftOutListing(title: string, cases: readonly FailureCase[]): Listing {
  const rows = cases.flatMap((each) =>
    each.workloads.toSorted((a, b) => b.unplaced - a.unplaced).map((entry) => ({ lost: nameOf(each), ...entry })),
  );
  return listing(title, rows, [
    { title: "lost", cell: ({ lost }) => lost },
    { title: "workload", cell: ({ workload }) => workload },
    figureColumn("unplaced", ({ unplaced }) => count(unplaced)),
    { title: "why", cell: ({ reasons }) => (reasons ? mainReason(reasons) : "(worked out only for worse cases)") },
  ]);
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
    caption: "A square for each case, worst first. Its colour shows how many replicas are not placed again.",
    charts: contenders.map(({ label, runs }) =>
      heatMap(
        label,
        { title: "replicas not placed again", unit: "count" },
        worst,
        runs[0].cases.map((each) => [nameOf(each), each.unplaced]),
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

  verdicts: (contenders) =>
    contenders.map((contender) => {
      const { summary } = worstRun(contender);
      return {
        text: about(contender, contenders) + describeSurvival(summary),
        tone: survivesAll(summary) ? "good" : "bad",
      };
    }),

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

  listings: (contenders) =>
    contenders.flatMap((contender) => {
      const run = worstRun(contender);
      const name = contender.label + (contender.runs.length > 1 ? `, seed ${run.seed}` : "");
      const cases = run.cases.filter(({ unplaced, preempted, provisioned }) => unplaced + preempted + provisioned > 0);
      const listings = [
        casesListing(`Worst cases for ${name}`, cases),
        leftOutListing(`Left out under ${name}`, cases),
      ];
      return listings.filter(({ length }) => length > 0);
    }),

  figures: (contenders) => [worstCases(contenders), everyCase(contenders)],
};
