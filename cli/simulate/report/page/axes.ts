import type { ScaleOptions } from "chart.js";
import { cost, DAY_MS, longDuration } from "../../../output/words.js";
import type { ChartAxis } from "../figures.js";

const TIME_STEPS_MS = [1, 5, 15, 30, 60, 300, 900, 1800, 3600, 7200, 21_600, 43_200, 86_400].map(
  (seconds) => 1000 * seconds,
);
const MAX_TICKS = 6;

/** Writes `2030-01-31 18:00`. */
const dateOf = (instant: number): string => new Date(instant).toISOString().slice(0, 16).replace("T", " ");

export function format({ unit, origin }: ChartAxis, value: number): string {
  if (unit === "percent") return `${Number((100 * value).toFixed(2))}%`;
  if (unit === "time") return origin === undefined ? longDuration(value) : dateOf(origin + value);
  return unit === "money" ? cost(value) : value.toLocaleString("en", { maximumFractionDigits: 2 });
}

/** Picks the step between the ticks of a time axis. Round times are not round numbers of milliseconds. */
function timeStep(span: number): number {
  return TIME_STEPS_MS.find((step) => span / step <= MAX_TICKS) ?? DAY_MS * Math.ceil(span / DAY_MS / MAX_TICKS);
}

/** Configures a Chart.js scale. `largest` is the largest value on the axis. */
export function scaleOf(axis: ChartAxis, largest: number): ScaleOptions<"linear"> {
  return {
    title: { display: true, text: axis.title },
    grid: { color: "#8884" },
    ticks: {
      maxRotation: 0,
      // A date takes two lines, so that more of them fit.
      callback: (value) => format(axis, Number(value)).split(" "),
      ...(axis.unit === "count" && { precision: 0 }),
      ...(axis.unit === "time" && { stepSize: timeStep(largest) }),
    },
  };
}
