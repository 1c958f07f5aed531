// Labels and legends are ordinary text, which wraps, prints and can be read aloud. Only lines and squares need a canvas.
import type { Bars, Figure, HeatMap, Lines } from "./figures.js";
import { data, text } from "./markup.js";
import { format } from "./page/axes.js";
import { MUTED, seriesColour, seriesDash } from "./page/colours.js";

function barsHtml({ axis, categories, stacked, series }: Bars): string {
  const valuesAt = (row: number): number[] => series.map(({ values }) => values[row] ?? 0);
  const lengthAt = (row: number): number => valuesAt(row).reduce((a, b) => (stacked ? a + b : Math.max(a, b)), 0);
  const longest = categories.reduce((most, _, row) => Math.max(most, lengthAt(row)), 0) || 1;
  const colourOf = (index: number): string => (series[index].muted ? MUTED : seriesColour(index));
  const bar = (index: number, row: number): string =>
    `<i style="width:${Math.floor((1000 * valuesAt(row)[index]) / longest) / 10}%;background:${colourOf(index)}"></i>`;
  const figure = (index: number, row: number): string => {
    const { texts, values } = series[index];
    return text(texts?.[row] ?? (values[row] === null ? "–" : format(axis, values[row])));
  };
  const header = (name: string): string => `<th scope="row">${text(name)}</th>`;
  const line = (name: string, index: number, row: number): string =>
    `<tr>${header(name)}<td class="right">${figure(index, row)}</td><td class="bar">${bar(index, row)}</td></tr>`;
  const stack = (name: string, row: number): string => {
    const parts = [...series.keys()].filter((index) => valuesAt(row)[index] > 0);
    const key = (index: number): string =>
      `<li><b style="background:${colourOf(index)}"></b>${text(series[index].label)}: ${figure(index, row)}</li>`;
    const bars = parts.map((index) => bar(index, row)).join("");
    return `<tr>${header(name)}<td class="bar">${bars}<ul class="legend">${parts.map(key).join("")}</ul></td></tr>`;
  };
  const group = (name: string, row: number): string => {
    const lines = series.map(({ label }, index) => line(label, index, row));
    return `<tbody><tr><th scope="rowgroup" colspan="3">${text(name)}</th></tr>${lines.join("")}</tbody>`;
  };
  const rows = categories.map(stacked ? stack : series.length > 1 ? group : (name, row) => line(name, 0, row));
  return `<div class="bars"><table><caption>${text(axis.title)}</caption>${rows.join("\n")}</table></div>`;
}

function legendHtml({ series }: Lines): string {
  const entries = series.map(({ label, note }, index) => {
    const stroke = `stroke="${seriesColour(index)}" stroke-width="3" stroke-dasharray="${seriesDash(index).join(" ")}"`;
    const sample = `<svg width="24" height="8" aria-hidden="true"><path d="M0 4h24" ${stroke}/></svg>`;
    const name = text(note === undefined ? label : `${label} (${note})`);
    return `<li><label><input type="checkbox" checked>${sample}<span>${name}</span></label></li>`;
  });
  return `<ul class="legend">${entries.join("")}</ul>`;
}

function drawnHtml(chart: Lines | HeatMap): string {
  const about = text(
    chart.type === "heat" ? `${chart.axis.title}, ${chart.title}` : `${chart.y.title} against ${chart.x.title}`,
  );
  const canvas = `<canvas role="img" aria-label="${about}"></canvas>`;
  return [
    `<div class="${chart.type}">`,
    chart.type === "heat" ? `<h4>${text(chart.title)}</h4>` : "",
    `<div class="chart">${canvas}<script type="application/json">${data(chart)}</script></div>`,
    chart.type === "lines" ? legendHtml(chart) : "",
    `<details class="figures"><summary>Figures</summary><div tabindex="0" role="group" aria-label="${about}"></div></details>`,
    "</div>",
  ].join("");
}

export function figureHtml({ title, caption, charts }: Figure): string {
  const map = charts.find((chart) => chart.type === "heat");
  const scale = map ? `<p class="scale">${format(map.axis, 0)} <span></span> ${format(map.axis, map.most)}</p>` : "";
  const drawn = charts.map((chart) => (chart.type === "bars" ? barsHtml(chart) : drawnHtml(chart))).join("\n");
  return `<h3>${text(title)}</h3><p>${text(caption)}</p>${scale}<div class="charts">${drawn}</div>`;
}
