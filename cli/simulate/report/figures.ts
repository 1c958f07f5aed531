// Charts as plain data. The command works them out, and writes bars as tables. The script in `page/` draws the others.
import { rangeOf } from "../../../sdk/simulate/summarize.js";

export interface ChartAxis {
  title: string;
  /** A `percent` is given as a share of 1, and a `time` in milliseconds. */
  unit: "percent" | "count" | "time" | "money";
  /** If time 0 is a date, this is that date in milliseconds since 1970. */
  origin?: number;
}

export interface Series {
  label: string;
  /** The note follows the label in the legend. */
  note?: string;
  points: [x: number, mean: number, min: number, max: number][];
}

export interface Lines {
  type: "lines";
  x: ChartAxis;
  y: ChartAxis;
  series: Series[];
}

export interface Bars {
  type: "bars";
  axis: ChartAxis;
  categories: string[];
  stacked: boolean;
  /** `texts` stand in place of the values' usual wording. */
  series: { label: string; values: (number | null)[]; texts?: string[]; muted?: boolean }[];
}

export interface HeatMap {
  type: "heat";
  title: string;
  axis: ChartAxis;
  /** This value gets the strongest colour. */
  most: number;
  cells: [name: string, value: number][];
}

export type ChartData = Lines | Bars | HeatMap;

export interface Figure {
  title: string;
  caption: string;
  charts: ChartData[];
}

const MAX_CELLS = 2000;

/** Four decimals are more than a screen shows, and keep the file small. */
const short = (value: number): number => Number(value.toFixed(4));

/** Makes one series, with a mean and a range, from the curves of several seeds. The curves must be equally long. */
export function seriesOver(label: string, curves: readonly number[][], xAt: (index: number) => number): Series {
  const points = curves[0].map((_, index): Series["points"][number] => {
    const { mean, min, max } = rangeOf(curves.map((curve) => curve[index]));
    return [xAt(index), short(mean), short(min), short(max)];
  });
  return { label, points };
}

/** Where there are too many cells to tell apart, neighbours share one, which has their mean. */
export function heatMap(title: string, axis: ChartAxis, most: number, entries: HeatMap["cells"]): HeatMap {
  const size = Math.ceil(entries.length / MAX_CELLS);
  const cells: HeatMap["cells"] = [];
  for (let first = 0; first < entries.length; first += size) {
    const group = entries.slice(first, first + size);
    const name = group.length > 1 ? `${group[0][0]} and the next ${group.length - 1}` : group[0][0];
    cells.push([name, short(rangeOf(group.map(([, value]) => value)).mean)]);
  }
  return { type: "heat", title, axis, most, cells };
}
