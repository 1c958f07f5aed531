// The report's script. The build bundles it, with what it uses of Chart.js, into the text that each report holds.
import { Chart, Filler, LinearScale, LineController, LineElement, PointElement, Tooltip } from "chart.js";
import { MatrixController, MatrixElement } from "chartjs-chart-matrix";
import type { HeatMap, Lines } from "../figures.js";
import { DATASETS_PER_SERIES, heat, lines } from "./charts.js";
import { figuresTable } from "./figures-table.js";

Chart.register(
  LineController,
  LineElement,
  PointElement,
  MatrixController,
  MatrixElement,
  LinearScale,
  Filler,
  Tooltip,
);
Chart.defaults.animation = false;
Chart.defaults.maintainAspectRatio = false;
Chart.defaults.font.family = "system-ui, sans-serif";

const DARK = matchMedia("screen and (prefers-color-scheme: dark)");
const INK = { light: "#3e4c59", dark: "#b8c2cc" };

/** A drawn chart, with its legend and its table. */
class Plot {
  readonly #frame: HTMLElement;
  readonly #data: Lines | HeatMap;
  readonly #switches: HTMLInputElement[];
  #chart: Chart | undefined;

  constructor(element: Element) {
    this.#frame = element.querySelector(".chart") as HTMLElement;
    this.#data = JSON.parse(this.#frame.children[1].textContent);
    this.#switches = [...element.querySelectorAll("input")];
    this.#frame.style.height = `${this.#drawing().height}px`;
    element.addEventListener("change", () => this.#showChosen());
    const details = element.querySelector("details") as HTMLElement;
    details.addEventListener("toggle", () => details.lastElementChild?.append(figuresTable(this.#data)), {
      once: true,
    });
  }

  get isDrawn(): boolean {
    return this.#chart !== undefined;
  }

  draw(ink = DARK.matches ? INK.dark : INK.light): void {
    Chart.defaults.color = ink;
    this.#chart?.destroy();
    this.#chart = new Chart(this.#frame.children[0] as HTMLCanvasElement, this.#drawing().configuration) as Chart;
    if (this.#switches.some(({ checked }) => !checked)) this.#showChosen();
  }

  #drawing(): ReturnType<typeof lines> {
    return this.#data.type === "lines" ? lines(this.#data) : heat(this.#data, this.#frame.clientWidth);
  }

  #showChosen(): void {
    for (const index of this.#chart?.data.datasets.keys() ?? [])
      this.#chart?.setDatasetVisibility(index, this.#switches[Math.floor(index / DATASETS_PER_SERIES)].checked);
    this.#chart?.update();
  }
}

const plots = new Map([...document.querySelectorAll(".lines, .heat")].map((element) => [element, new Plot(element)]));

// A large sweep has hundreds of charts, so each is drawn when it comes near the screen, or before printing.
const observer = new IntersectionObserver(
  (entries) => {
    for (const { target, isIntersecting } of entries) {
      const plot = plots.get(target);
      if (isIntersecting && !plot?.isDrawn) plot?.draw();
    }
  },
  { rootMargin: "200%" },
);
for (const element of plots.keys()) observer.observe(element);

function redraw(): void {
  for (const plot of plots.values()) if (plot.isDrawn) plot.draw();
}

DARK.addEventListener("change", redraw);
addEventListener("afterprint", redraw);
addEventListener("beforeprint", () => {
  for (const plot of plots.values()) plot.draw(INK.light);
  // Paper cannot be opened.
  for (const rest of document.querySelectorAll<HTMLDetailsElement>("details.rest")) rest.open = true;
});
