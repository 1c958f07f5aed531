// The report: one file that needs no network.
import script from "../../../build/report.js";
import type { Warning } from "../../../sdk/model/errors.js";
import type { Simulation } from "../../../sdk/simulate/results.js";
import type { SimulationConfig } from "../../../sdk/simulate/sweep.js";
import { plural } from "../../output/words.js";
import type { Listing } from "../presentation.js";
import { introduction, type ReportSection, sectionsOf } from "../sections.js";
import { figureHtml } from "./chart-html.js";
import { text } from "./markup.js";
import type { Setting } from "./settings.js";
import { STYLE } from "./style.js";

const MAX_ROWS = 20;
const POLICY = "default-src 'none'; script-src 'unsafe-inline'; style-src 'unsafe-inline'";

/** Each cell carries its column's title, since a narrow screen shows a row as a card. */
function tableHtml(columns: Listing["columns"], rows: readonly number[]): string {
  const used = columns.filter(({ cell }) => rows.some((row) => cell(row) !== ""));
  const titles = used.map(({ align = "left", title = "" }) => `<th class="${align}">${text(title)}</th>`);
  const cells = (row: number): string[] =>
    used.map(
      ({ align = "left", title = "", cell }) =>
        `<td class="${align}" data-title="${text(title)}">${text(cell(row))}</td>`,
    );
  const body = rows.map((row) => `<tr>${cells(row).join("")}</tr>`).join("\n");
  return `<table class="listing"><thead><tr>${titles.join("")}</tr></thead><tbody>${body}</tbody></table>`;
}

function listingHtml({ title, columns, length }: Listing): string {
  const rows = [...Array(length).keys()];
  const rest = rows.splice(MAX_ROWS);
  const more = `<details class="rest"><summary>${plural(rest.length, "more row")}</summary>${tableHtml(columns, rest)}</details>`;
  return `<h3>${text(title)}</h3>${tableHtml(columns, rows)}${rest.length > 0 ? more : ""}`;
}

function sectionHtml({ verdicts, comparison, listings, figures }: ReportSection, index: number): string {
  return [
    `<section id="set-${index}"><h2>${text(comparison.title)}</h2>`,
    ...verdicts.map(({ text: sentence, tone = "" }) => `<p class="verdict ${tone}">${text(sentence)}</p>`),
    tableHtml(comparison.columns, [...Array(comparison.length).keys()]),
    ...listings.map(listingHtml),
    ...figures().map(figureHtml),
    "</section>",
  ].join("\n");
}

function warningsHtml(kind: string, title: string, warnings: readonly Warning[]): string {
  if (warnings.length === 0) return "";
  const items = warnings.map(({ message }) => `<li>${text(message)}</li>`);
  return `<div class="warnings ${kind}">${title}:<ul>${items.join("")}</ul></div>`;
}

export interface ReportContext {
  settings: readonly Setting[];
  warnings: readonly Warning[];
}

export function reportHtml(
  config: SimulationConfig,
  result: Simulation,
  { settings, warnings }: ReportContext,
): string {
  const title = `fleetfit simulate ${config.kind}`;
  const sections = sectionsOf(config, result);
  const unchecked = warnings.filter((warning) => warning.unchecked);
  const others = warnings.filter((warning) => !warning.unchecked);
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
<main>
<h1>${title}</h1>
<p>${text(introduction(config, result))}</p>
${warningsHtml("unchecked", "Not checked, though it could change this answer", unchecked)}
${warningsHtml("other", "Warnings", others)}
${links.length > 1 ? `<nav>${links.join("\n")}</nav>` : ""}
${sections.map(sectionHtml).join("\n")}
<h2>Inputs and settings</h2>
<dl>${settings.map(([name, value]) => `<dt>${name}</dt><dd>${text(value)}</dd>`).join("")}</dl>
</main>
<script>${script}</script>
</body>
</html>
`;
}
