// The report: one file that needs no network. Users' names reach it only through `text` and `data`.
import script from "../../../build/report.js";
import type { Simulation } from "../../../sdk/simulate/results.js";
import type { SimulationConfig } from "../../../sdk/simulate/sweep.js";
import { count } from "../../output/words.js";
import type { Listing } from "../presentation.js";
import { introduction, type ReportSection, sectionsOf } from "../sections.js";
import type { ChartData, Figure } from "./figures.js";
import { STYLE } from "./style.js";

const MAX_ROWS = 20;
const POLICY = "default-src 'none'; script-src 'unsafe-inline'; style-src 'unsafe-inline'";

function text(value: string): string {
  return value.replace(/[&<>"']/g, (mark) => `&#${mark.charCodeAt(0)};`);
}

/** Writes JSON that cannot close the script element that holds it. */
function data(value: unknown): string {
  return JSON.stringify(value).replaceAll("<", "\\u003c");
}

function tableHtml({ columns, length }: Listing, most = length): string {
  const rows = [...Array(Math.min(length, most)).keys()];
  const used = columns.filter(({ cell }) => rows.some((row) => cell(row) !== ""));
  const line = (tag: string, cellOf: (column: Listing["columns"][number]) => string): string =>
    `<tr>${used.map((column) => `<${tag} class="${column.align ?? "left"}">${text(cellOf(column))}</${tag}>`).join("")}</tr>`;
  const body = rows.map((row) => line("td", ({ cell }) => cell(row))).join("\n");
  const rest = length > most ? `<p>… and ${count(length - most)} more</p>` : "";
  return `<div class="table"><table><thead>${line("th", ({ title = "" }) => title)}</thead><tbody>${body}</tbody></table></div>${rest}`;
}

function chartHtml(chart: ChartData, about: string): string {
  const title = chart.type === "heat" ? `<h4>${text(chart.title)}</h4>` : "";
  const canvas = `<canvas role="img" aria-label="${text(about)}"></canvas>`;
  return `<div class="${chart.type}">${title}<div class="chart">${canvas}<script type="application/json">${data(chart)}</script></div></div>`;
}

function figureHtml({ title, caption, charts }: Figure): string {
  const scale = charts.some(({ type }) => type === "heat") ? '<p class="scale">0% <span></span> 100%</p>' : "";
  const drawn = charts.map((chart) => chartHtml(chart, title)).join("\n");
  return `<figure><h3>${text(title)}</h3><figcaption>${text(caption)}</figcaption>${scale}<div class="charts">${drawn}</div></figure>`;
}

function sectionHtml({ comparison, listings, figures }: ReportSection, index: number): string {
  return [
    `<section id="set-${index}"><h2>${text(comparison.title)}</h2>`,
    tableHtml(comparison),
    ...figures().map(figureHtml),
    ...listings.map((each) => `<h3>${text(each.title)}</h3>${tableHtml(each, MAX_ROWS)}`),
    "</section>",
  ].join("\n");
}

export function reportHtml(config: SimulationConfig, result: Simulation): string {
  const title = `fleetfit simulate ${config.kind}`;
  const sections = sectionsOf(config, result);
  const links = sections.map(({ comparison }, index) => `<a href="#set-${index}">${text(comparison.title)}</a>`);
  return `<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="${POLICY}">
<title>${title}</title>
<style>${STYLE}</style>
</head>
<body>
<h1>${title}</h1>
<p>${text(introduction(config, result))}</p>
${links.length > 1 ? `<nav>${links.join("\n")}</nav>` : ""}
${sections.map(sectionHtml).join("\n")}
<script>${script}</script>
</body>
</html>
`;
}
