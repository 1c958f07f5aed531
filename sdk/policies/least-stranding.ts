// `least-stranding` puts each task where the value of the free capacity drops least. `docs/policies.md` defines that value.
// The fleet and the mix are summarized, tables are built and tuned for the summary, and a scorer reads the tables.
import { BoundedCache } from "../model/bounded-cache.js";
import type { Mix } from "../model/mix.js";
import { fgd } from "./fgd.js";
import { oncePerObject, type Policy, type PolicyContext, type ShapeCounts } from "./policy.js";
import { ScorerCache } from "./scorer-cache.js";
import { StrandingScorer } from "./stranding/scorer.js";
import { type FleetSummary, summarizeFleet } from "./stranding/summary.js";
import type { StrandingTables } from "./stranding/tables.js";
import { tunedTables } from "./stranding/tuning.js";

/** Fleets with the same summary share their tables, as the runs of a simulation do, or a fleet and its forks. */
const fitted = new BoundedCache<string, StrandingTables | "fgd">({ limit: 16 });
const scorers = new ScorerCache("least-stranding");

function describe(
  hardware: ShapeCounts,
  mix: Mix,
  options: Pick<FleetSummary, "rough">,
): { summary: FleetSummary; text: string } {
  const summary = summarizeFleet(hardware, mix, options);
  return { summary, text: JSON.stringify(summary) };
}

const describeFully = oncePerObject((hardware: ShapeCounts) =>
  oncePerObject((mix: Mix) => describe(hardware, mix, { rough: false })),
);

export function leastStranding(context: PolicyContext): Policy {
  const { inventory, engine } = context;
  // A mix that changes with every call gets rough tables, which are quicker to build and serve for longer.
  const rough = context.mixDrifts();
  const hardware = context.hardware();
  const mix = context.mix();
  const { summary, text } = rough ? describe(hardware, mix, { rough }) : describeFully(hardware)(mix);
  const tables = fitted.getOrCompute(text, () => tunedTables(summary, engine));
  if (tables === "fgd") return fgd(context);
  const scorer = scorers.get(inventory, text, (key) => new StrandingScorer(key, tables, inventory));
  return () => scorer;
}
