import { BarController, BarElement, CategoryScale, Chart, LinearScale, Tooltip } from "chart.js";
import { percent } from "../../../cli/output/words.js";
import { readPalette } from "../map/palette.js";
import type { PolicyRanking } from "../solver/compare.js";

Chart.register(BarController, BarElement, CategoryScale, LinearScale, Tooltip);

/** Charts what each policy leaves unused, since bars of what it uses would all look full. */
export function drawPolicyChart(canvas: HTMLCanvasElement, { policies }: PolicyRanking): Chart {
  const { accent, muted, text, line, font } = readPalette();
  const unused = policies.map(({ utilization, measure }) => 1 - utilization[measure].mean);
  Chart.defaults.font.family = font;
  return new Chart(canvas, {
    type: "bar",
    data: {
      labels: policies.map(({ policy }) => policy),
      datasets: [
        {
          data: unused,
          backgroundColor: unused.map((share) => (share === unused[0] ? accent : `${muted}80`)),
          borderRadius: 3,
          maxBarThickness: 24,
        },
      ],
    },
    options: {
      indexAxis: "y",
      animation: false,
      maintainAspectRatio: false,
      plugins: {
        tooltip: { displayColors: false, callbacks: { label: ({ raw }) => `${percent(raw as number)} unused` } },
      },
      scales: {
        x: {
          beginAtZero: true,
          suggestedMax: 0.01,
          title: { display: true, color: muted, text: `${policies[0].measure} left unused (shorter is better)` },
          ticks: {
            color: muted,
            maxTicksLimit: 7,
            format: { style: "percent", minimumFractionDigits: 0, maximumFractionDigits: 1 },
          },
          grid: { color: line },
          border: { display: false },
        },
        y: { ticks: { color: text }, grid: { display: false }, border: { color: line } },
      },
    },
  });
}
