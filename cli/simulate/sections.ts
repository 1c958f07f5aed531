import { groupBy } from "../../sdk/model/group-by.js";
import type { SimulationKind } from "../../sdk/simulate/options.js";
import type { Comparison, Simulation } from "../../sdk/simulate/results.js";
import { groupRuns } from "../../sdk/simulate/summarize.js";
import type { SimulationConfig } from "../../sdk/simulate/sweep.js";
import { plural } from "../output/words.js";
import { failures } from "./kinds/failures.js";
import { fill } from "./kinds/fill.js";
import { replay } from "./kinds/replay.js";
import { type Listing, labelOf, listing, type Presentation, type Verdict } from "./presentation.js";
import type { Figure } from "./report/figures.js";

const PRESENTATIONS: { [Kind in SimulationKind]: Presentation<Kind> } = { fill, replay, failures };

/** A section holds all that is shown of one workload set. */
export interface ReportSection {
  verdicts: Verdict[];
  comparison: Listing;
  listings: Listing[];
  figures(): Figure[];
}

export function introduction<Kind extends SimulationKind>(
  config: SimulationConfig<Kind>,
  { runs, policies }: Simulation<Kind>,
): string {
  const seeds = runs.length / policies.length;
  const averaged = seeds > 1 ? ` Figures are means over ${plural(seeds, "seed")}.` : "";
  return PRESENTATIONS[config.kind].describe(config) + averaged;
}

export function sectionsOf<Kind extends SimulationKind>(
  config: SimulationConfig<Kind>,
  result: Simulation<Kind>,
): ReportSection[] {
  const presentation: Presentation<Kind> = PRESENTATIONS[config.kind];
  const all = groupRuns(result.runs).map((runs, index) => {
    const comparison = result.policies[index];
    return { label: labelOf(comparison), comparison, runs };
  });
  return [...groupBy(all, ({ comparison }) => comparison.workloads).values()].map((contenders) => {
    const rows: Comparison<Kind>[] = contenders.map(({ comparison }) => comparison);
    return {
      verdicts: presentation.verdicts(contenders),
      comparison: listing(rows[0].workloads, rows, [
        { title: "fleet", cell: ({ fleet }) => fleet ?? "" },
        { title: "policy", cell: ({ policy }) => policy },
        ...presentation.columns(config, contenders),
      ]),
      listings: presentation.listings?.(contenders) ?? [],
      figures: () => presentation.figures(contenders),
    };
  });
}
