import type { Simulation } from "../../sdk/simulate/results.js";
import type { SimulationConfig } from "../../sdk/simulate/sweep.js";
import type { OutputFlags } from "../flags.js";
import { WIDTH } from "../output/streams.js";
import { shown, table } from "../output/table.js";
import { safe, wrap } from "../output/text.js";
import { heading } from "../views/section.js";
import type { Listing } from "./presentation.js";
import { introduction, sectionsOf } from "./sections.js";

function* listingLines({ title, columns, length }: Listing, most?: number): Generator<string> {
  yield* heading(safe(title));
  yield* table([...Array(length).keys()], columns, { most });
}

export function* simulationReport(config: SimulationConfig, result: Simulation, flags: OutputFlags): Generator<string> {
  yield* wrap(safe(introduction(config, result)), WIDTH);
  for (const { comparison, listings } of sectionsOf(config, result)) {
    yield* listingLines(comparison);
    for (const each of listings) yield* listingLines(each, shown(5, flags));
  }
}
