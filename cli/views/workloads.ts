// Shows a row for each workload, and what would make an incomplete one fit.
import type { Explanation, Fix } from "../../sdk/model/results.js";
import type { OutputFlags } from "../flags.js";
import { style, WIDTH } from "../output/streams.js";
import { more, type TextColumn } from "../output/table.js";
import { safe, wrap } from "../output/text.js";
import { count, firstFew } from "../output/words.js";
import type { WorkloadRow } from "../output/workload-rows.js";
import { heading } from "./section.js";
import { list } from "./steps.js";

const COLUMNS: TextColumn<WorkloadRow>[] = [
  { title: "WORKLOAD", cell: ({ workload }) => workload },
  {
    title: "REPLICAS",
    cell: ({ running, wanted }) => `${count(running)} of ${count(wanted)}`,
    align: "right",
    paint: (text, { running, wanted }) => (running < wanted ? style.red(text) : text),
  },
  { title: "CHANGE", cell: ({ change }) => change },
  { title: "ON", cell: ({ nodes }) => firstFew(nodes, 2) },
];

export function* workloadsSection(
  rows: readonly WorkloadRow[],
  declared: number,
  flags: OutputFlags,
): Generator<string> {
  yield* list("Workloads", rows, COLUMNS, flags);
  yield* more(declared - rows.length, "  ");
}

export function* fixLines(fixes: readonly Fix[]): Generator<string> {
  for (const { change, advice = change } of fixes) yield* wrap(safe(advice), WIDTH, "    ", "      ");
}

/** `others` counts the incomplete workloads that were not explained. */
export function* fixesSection(explanations: readonly Explanation[], others: number): Generator<string> {
  if (explanations.length === 0) return;
  yield* heading("What would fit", "each change was tried on the whole workload");
  for (const { workload, fixes } of explanations) {
    yield `  ${safe(workload)}`;
    if (fixes.length === 0) yield "    no small change to it is enough";
    yield* fixLines(fixes);
  }
  yield* more(others, "  ");
}
