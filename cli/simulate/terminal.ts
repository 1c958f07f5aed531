import type { Simulation } from "../../sdk/simulate/results.js";
import type { SimulationConfig } from "../../sdk/simulate/sweep.js";
import type { OutputFlags } from "../flags.js";
import { style, WIDTH } from "../output/streams.js";
import { shown, table } from "../output/table.js";
import { safe, wrap } from "../output/text.js";
import { heading } from "../views/section.js";
import type { Listing, Verdict } from "./presentation.js";
import { introduction, sectionsOf } from "./sections.js";

const MAX_ROWS = 8;

function rowsOf({ columns, length }: Listing, most?: number): Iterable<string> {
  return table([...Array(length).keys()], columns, { most });
}

function* verdictLines({ text, tone }: Verdict): Generator<string> {
  const paint = tone === "good" ? style.green : tone === "bad" ? style.red : String;
  for (const line of wrap(safe(text), WIDTH, "  ", "    ")) yield paint(line);
}

export function* simulationReport(config: SimulationConfig, result: Simulation, flags: OutputFlags): Generator<string> {
  yield* wrap(safe(introduction(config, result)), WIDTH);
  for (const { verdicts, comparison, listings } of sectionsOf(config, result)) {
    yield* heading(safe(comparison.title));
    for (const verdict of verdicts) yield* verdictLines(verdict);
    yield* rowsOf(comparison);
    for (const each of listings) {
      yield* heading(safe(each.title));
      yield* rowsOf(each, shown(MAX_ROWS, flags));
    }
  }
}
