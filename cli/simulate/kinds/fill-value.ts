// What a filled fleet holds and costs. A share alone would favour a small, expensive fleet over a large, cheap one.
import type { Comparison } from "../../../sdk/simulate/results.js";
import { cost, firstFew } from "../../output/words.js";
import { type Contender, figureColumn, type Listing, listing, meanCount, type Verdict } from "../presentation.js";
import type { Bars, ChartAxis, Figure } from "../report/figures.js";

type Contenders = readonly Contender<"fill">[];

interface Value {
  label: string;
  comparison: Comparison<"fill">;
  /** This is in cards or in cores. */
  allocated: number;
  /** This is the hourly cost of each allocated card or core, if the fleet has a price. */
  unitCost: number | undefined;
}

function valuesOf(contenders: Contenders): Value[] {
  return contenders.map(({ label, comparison }) => {
    const { capacity, utilization, measure, costPerHour } = comparison;
    const allocated = capacity.mean * utilization[measure].mean;
    return {
      label,
      comparison,
      allocated,
      unitCost: costPerHour && allocated > 0 ? costPerHour.mean / allocated : undefined,
    };
  });
}

function unitOf(contenders: Contenders): string {
  return [...new Set(contenders.map(({ comparison }) => (comparison.measure === "gpu" ? "GPU" : "core")))].join(" or ");
}

/** Names those that have the lowest score, or nobody if all have it or some have none. */
function leaders(values: readonly Value[], score: (value: Value) => number | undefined): Value[] {
  const scores = values.map(score);
  if (!scores.every((each) => each !== undefined)) return [];
  const best = scores.reduce((a, b) => Math.min(a, b));
  const leading = values.filter((_, index) => scores[index] === best);
  return leading.length < values.length ? leading : [];
}

export function compareFleets(contenders: Contenders): Verdict[] {
  if (new Set(contenders.map(({ comparison }) => comparison.measure)).size > 1) return [];
  const [values, unit] = [valuesOf(contenders), unitOf(contenders)];
  const fullest = leaders(values, ({ allocated }) => -allocated);
  const cheapest = leaders(values, ({ unitCost }) => unitCost);
  const names = (some: readonly Value[]): string =>
    firstFew(
      some.map(({ label }) => label),
      2,
    );
  const sentences = [
    fullest.length > 0 &&
      `Runs most: ${names(fullest)}, with ${meanCount({ mean: fullest[0].allocated })} ${unit}s in use.`,
    cheapest.length > 0 &&
      `Costs least: ${names(cheapest)}, at ${cost(cheapest[0].unitCost as number)} an hour for each ${unit} in use.`,
  ];
  return sentences.flatMap((text) => (text ? { text } : []));
}

export function valueListing(contenders: Contenders): Listing {
  const unit = unitOf(contenders);
  const values = valuesOf(contenders);
  const unknown = values.some(({ comparison }) => comparison.costPerHour) ? "no price" : "";
  return listing("Size and cost", values, [
    { title: "fleet", cell: ({ comparison }) => comparison.fleet ?? "" },
    { title: "policy", cell: ({ comparison }) => comparison.policy },
    figureColumn("nodes", ({ comparison }) => meanCount(comparison.nodes)),
    figureColumn(`${unit}s`, ({ comparison }) => meanCount(comparison.capacity)),
    figureColumn("in use", ({ allocated }) => meanCount({ mean: allocated })),
    figureColumn("cost/h", ({ comparison: { costPerHour } }) => (costPerHour ? cost(costPerHour.mean) : unknown)),
    figureColumn(`per ${unit} in use`, ({ unitCost }) => (unitCost === undefined ? "" : cost(unitCost))),
  ]);
}

export function valueFigures(contenders: Contenders): Figure[] {
  if (contenders.length < 2) return [];
  const [values, unit] = [valuesOf(contenders), unitOf(contenders)];
  const chart = (axis: ChartAxis, figureOf: (value: Value) => number | undefined): Bars => ({
    type: "bars",
    axis,
    categories: values.map(({ label }) => label),
    stacked: false,
    series: [{ label: axis.title, values: values.map((value) => figureOf(value) ?? null) }],
  });
  const charts = [
    chart({ title: `${unit}s in use`, unit: "count" }, ({ allocated }) => allocated),
    chart({ title: `cost an hour for each ${unit} in use`, unit: "money" }, ({ unitCost }) => unitCost),
  ];
  return [
    {
      title: "Work done, and its cost",
      caption: "What runs once the fleet is full, and the whole fleet's cost divided by that.",
      charts: charts.filter(({ series }) => series[0].values.some((value) => value !== null)),
    },
  ];
}
