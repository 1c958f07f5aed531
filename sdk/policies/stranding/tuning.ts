// No one weighing of the worths suits every fleet, so several are rehearsed, with `fgd` as the yardstick.
import type { EngineName } from "../../model/options.js";
import { fgdScorer } from "../fgd.js";
import { sumOf } from "./math.js";
import { Rehearsal } from "./rehearsal.js";
import { StrandingScorer } from "./scorer.js";
import type { Sketch } from "./sketch.js";
import { Fit, type Tables, type Temper } from "./tables.js";

const USUAL: Temper = { resources: 0.01, policyContext: "balanced", intact: 0.002, evenness: 0 };

const MILD: readonly Temper[] = [
  { resources: 0.02, policyContext: "natural", intact: 0.002, evenness: 0 },
  { resources: 0.02, policyContext: "balanced", intact: 0.02, evenness: 0 },
  { resources: 0.02, policyContext: "balanced", intact: 0.002, evenness: 0.001 },
];

/** For fleets where something else runs out before they are full. */
const FORCEFUL: readonly Temper[] = [
  { resources: 0.05, policyContext: "balanced", intact: 0, evenness: 0.02 },
  { resources: 0.05, policyContext: "natural", intact: 0, evenness: 0.02 },
  { resources: 0.2, policyContext: "balanced", intact: 0, evenness: 0.02 },
];

// These are shares of the fleet.
/** A rehearsal is noisy, so a temper gives way only to one that is this much better. */
const MARGIN = 0.001;
/** The tables give way to `fgd` only where they are this much worse. */
const TOLERANCE = 0.002;
/** With a smaller lead than this at either load, the search goes on. */
const CLEAR_LEAD = 0.005;
const NEARLY_FULL = 0.95;
/** Falling behind at one load counts this many times as much as getting ahead at the other. */
const LOSS_AVERSION = 4;

function neighboursOf(temper: Temper): Temper[] {
  return [
    { ...temper, policyContext: temper.policyContext === "natural" ? "balanced" : "natural" },
    { ...temper, intact: 5 * temper.intact + 0.02 },
    { ...temper, evenness: 2 * temper.evenness + 0.0005 },
    { ...temper, resources: 4 * temper.resources },
    { ...temper, resources: temper.resources / 4 },
  ];
}

/** The tables that fill most, or "fgd" where that does better than any. */
export function tunedTables(sketch: Sketch, engine: EngineName): Tables | "fgd" {
  const fit = new Fit(sketch);
  const rehearsal = sketch.rough ? undefined : Rehearsal.of(sketch, fit, engine);
  if (!rehearsal) return fit.tables(USUAL);
  const yardstick = rehearsal.run(fgdScorer("fgd", rehearsal.mix, rehearsal.inventory));
  const attempt = (temper: Temper): { temper: Temper; tables: Tables; least: number; merit: number } => {
    const tables = fit.tables(temper);
    const filled = rehearsal.run(new StrandingScorer(JSON.stringify(temper), tables, rehearsal.inventory));
    const leads = filled.map((share, load) => share - yardstick[load]);
    const merit = sumOf(leads, (lead) => (lead < 0 ? LOSS_AVERSION * lead : lead)) / leads.length;
    return { temper, tables, least: Math.min(...leads), merit };
  };
  let best = attempt(USUAL);
  const consider = (tempers: readonly Temper[]): void => {
    const top = tempers.map(attempt).reduce((a, b) => (b.merit > a.merit ? b : a));
    if (top.merit > best.merit + MARGIN) best = top;
  };
  consider(MILD);
  if (best.least < CLEAR_LEAD || yardstick[0] + best.least < NEARLY_FULL) consider(FORCEFUL);
  if (best.least < CLEAR_LEAD) consider(neighboursOf(best.temper));
  return best.merit < -TOLERANCE ? "fgd" : best.tables;
}
