import type { ScaleOptions } from "chart.js";
import { DAY_MS, longDuration } from "../../../output/words.js";
import type { ChartAxis } from "../figures.js";

const TIME_STEPS_MS = [1, 5, 15, 30, 60, 300, 900, 1800, 3600, 7200, 21_600, 43_200, 86_400].map(
  (seconds) => 1000 * seconds,
);
const MAX_TICKS = 6;

export function format({ unit }: ChartAxis, value: number): string {
  if (unit === "percent") return `${Number((100 * value).toFixed(2))}%`;
  if (unit === "time") return longDuration(value);
  return value.toLocaleString("en", { maximumFractionDigits: 2 });
}

/** Picks the step between the ticks of a time axis. Round times are not round numbers of milliseconds. */
function timeStep(span: number): number {
  return TIME_STEPS_MS.find((step) => span / step <= MAX_TICKS) ?? DAY_MS * Math.ceil(span / DAY_MS / MAX_TICKS);
}

/** Configures a Chart.js scale. `largest` is the largest value on the axis. */
export function scaleOf(axis: ChartAxis, largest: number): ScaleOptions<"linear"> {
  return {
    title: { display: true, text: axis.title },
    grid: { color: "#eceff2" },
    ticks: {
      maxRotation: 0,
      callback: (value) => format(axis, Number(value)),
      ...(axis.unit === "count" && { precision: 0 }),
      ...(axis.unit === "time" && { stepSize: timeStep(largest) }),
    },
  };
}
