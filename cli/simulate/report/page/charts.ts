// Each kind of chart, as a height and a configuration for Chart.js.
import type { ChartConfiguration, ChartDataset, Point } from "chart.js";
import type { MatrixDataPoint } from "chartjs-chart-matrix";
import type { HeatMap, Lines } from "../figures.js";
import { format, scaleOf } from "./axes.js";
import { heatColour, seriesColour, seriesDash } from "./colours.js";

export interface Drawing {
  height: number;
  configuration: ChartConfiguration<"line" | "matrix">;
}

/** Each series has three datasets: its mean, and the two edges of its band, which have no label. */
export const DATASETS_PER_SERIES = 3;

const largestOf = (values: readonly number[]): number => values.reduce((a, b) => Math.max(a, b), 0);

export function lines({ x, y, series }: Lines): Drawing {
  const datasets = series.flatMap(({ label, points }, index): ChartDataset<"line", Point[]>[] => {
    const colour = seriesColour(index);
    const column = (position: number): Point[] => points.map((point) => ({ x: point[0], y: point[position] }));
    const edge = { borderWidth: 0, pointHoverRadius: 0, order: 1 };
    return [
      {
        label,
        data: column(1),
        borderColor: colour,
        backgroundColor: colour,
        borderWidth: 2,
        // Over time, a value holds for the interval that begins at its point.
        stepped: x.unit === "time" && "before",
        borderDash: seriesDash(index),
      },
      { ...edge, data: column(2) },
      { ...edge, data: column(3), fill: "-1", backgroundColor: `${colour}26` },
    ];
  });
  const all = series.flatMap(({ points }) => points);
  const configuration: ChartConfiguration<"line", Point[]> = {
    type: "line",
    data: { datasets },
    options: {
      elements: { point: { radius: 0 } },
      interaction: { mode: "nearest", axis: "x", intersect: false },
      scales: {
        x: {
          ...scaleOf(x, largestOf(all.map(([at]) => at))),
          type: "linear",
          bounds: x.unit === "time" ? "ticks" : "data",
        },
        y: { ...scaleOf(y, largestOf(all.map(([, , , max]) => max))), type: "linear", beginAtZero: x.unit === "time" },
      },
      plugins: {
        tooltip: {
          filter: ({ dataset }) => dataset.label !== undefined,
          itemSort: (a, b) => Number(b.parsed.y) - Number(a.parsed.y),
          callbacks: {
            title: (items) => items.slice(0, 1).map(({ parsed }) => format(x, Number(parsed.x))),
            label: ({ datasetIndex, parsed }) =>
              `${series[datasetIndex / DATASETS_PER_SERIES].label}: ${format(y, Number(parsed.y))}`,
          },
        },
      },
    },
  };
  return { height: x.unit === "time" ? 260 : 380, configuration } as Drawing;
}

export function heat({ axis, most, cells }: HeatMap, width: number): Drawing {
  const across = Math.max(10, Math.ceil(Math.sqrt(1.6 * cells.length)));
  const down = Math.ceil(cells.length / across);
  const data = cells.map((_, index) => ({ x: index % across, y: Math.floor(index / across) }));
  const hidden = { type: "linear", display: false, offset: false, min: -0.5 } as const;
  const configuration: ChartConfiguration<"matrix", MatrixDataPoint[]> = {
    type: "matrix",
    data: {
      datasets: [
        {
          data,
          backgroundColor: cells.map(([, value]) => heatColour(value / most)),
          width: ({ chart }) => chart.width / across - 1,
          height: ({ chart }) => chart.height / down - 1,
        },
      ],
    },
    options: {
      layout: { autoPadding: false },
      scales: { x: { ...hidden, max: across - 0.5 }, y: { ...hidden, max: down - 0.5, reverse: true } },
      plugins: {
        tooltip: {
          displayColors: false,
          callbacks: {
            title: () => "",
            label: ({ dataIndex }) => `${cells[dataIndex][0]}: ${format(axis, cells[dataIndex][1])}`,
          },
        },
      },
    },
  };
  return { height: (width * down) / across, configuration } as Drawing;
}
