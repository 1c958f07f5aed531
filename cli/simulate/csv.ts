import { writeRows } from "../../sdk/formats/table/grid.js";
import { isDictionary } from "../../sdk/model/dictionary.js";
import type { Run } from "../../sdk/simulate/results.js";

function* cellsOf(values: object, prefix = ""): Generator<[title: string, cell: string]> {
  for (const [key, value] of Object.entries(values)) {
    if (isDictionary(value)) yield* cellsOf(value, `${prefix}${key}.`);
    else if (value !== undefined) yield [prefix + key, String(value)];
  }
}

/**
 * Writes a row for each run, with a column for each value of its summary. A name that looks like a formula stays text.
 */
export function runsCsv(runs: readonly Run[]): string {
  const rows = runs.map(
    ({ workloads, fleet, policy, seed, summary }) => new Map(cellsOf({ workloads, fleet, policy, seed, ...summary })),
  );
  const titles = [...new Set(rows.flatMap((row) => [...row.keys()]))];
  return writeRows([titles, ...rows.map((row) => titles.map((title) => row.get(title) ?? ""))]);
}
