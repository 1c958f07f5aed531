// The figures behind a drawn chart. A large report has too many to write out, so a table is built when it is opened.
import type { HeatMap, Lines } from "../figures.js";
import { format } from "./axes.js";

function rowsOfLines({ x, y, series }: Lines): string[][] {
  const describe = ([, mean, min, max]: Lines["series"][number]["points"][number]): string =>
    format(y, mean) + (min < max ? ` (${format(y, min)}–${format(y, max)})` : "");
  const columns = series.map(({ points }) => new Map(points.map((point) => [point[0], describe(point)])));
  const places = [...new Set(columns.flatMap((column) => [...column.keys()]))].sort((a, b) => a - b);
  return [
    [x.title, ...series.map(({ label }) => label)],
    ...places.map((at) => [format(x, at), ...columns.map((column) => column.get(at) ?? "")]),
  ];
}

function rowsOfHeat({ axis, cells }: HeatMap): string[][] {
  return [["name", axis.title], ...cells.map(([name, value]) => [name, format(axis, value)])];
}

export function figuresTable(chart: Lines | HeatMap): HTMLTableElement {
  const [titles, ...rows] = chart.type === "lines" ? rowsOfLines(chart) : rowsOfHeat(chart);
  const table = document.createElement("table");
  const fill = (section: HTMLTableSectionElement, tag: "th" | "td", cells: readonly string[]): void => {
    const elements = cells.map((textContent, index) =>
      Object.assign(document.createElement(tag), { textContent, className: index > 0 ? "right" : "left" }),
    );
    section.insertRow().append(...elements);
  };
  fill(table.createTHead(), "th", titles);
  const body = table.createTBody();
  for (const row of rows) fill(body, "td", row);
  return table;
}
