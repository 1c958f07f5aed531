// No one set of weights suits every fleet, so a small search tries several in tuning runs, with `fgd` as the baseline.
// Invariant: the best weights so far give way only to ones that are clearly better, so noise does not move the choice.
import type { EngineName } from "../../model/options.js";
import { fgdScorer } from "../fgd.js";
import { sumOf } from "./math.js";
import { StrandingScorer } from "./scorer.js";
import type { FleetSummary } from "./summary.js";
import { FittedValues, type StrandingTables, type ValueWeights } from "./tables.js";
import { TuningRun } from "./tuning-run.js";

const DEFAULT_WEIGHTS: ValueWeights = { resources: 0.01, taskWeighting: "balanced", intact: 0.002, evenness: 0 };

/** These alternatives are always tried. */
const MILD_WEIGHTS: readonly ValueWeights[] = [
  { resources: 0.02, taskWeighting: "natural", intact: 0.002, evenness: 0 },
  { resources: 0.02, taskWeighting: "balanced", intact: 0.02, evenness: 0 },
  { resources: 0.02, taskWeighting: "balanced", intact: 0.002, evenness: 0.001 },
];

/** These weigh resources heavily, for fleets on which one of them runs out before the cards do. */
const STRONG_WEIGHTS: readonly ValueWeights[] = [
  { resources: 0.05, taskWeighting: "balanced", intact: 0, evenness: 0.02 },
  { resources: 0.05, taskWeighting: "natural", intact: 0, evenness: 0.02 },
  { resources: 0.2, taskWeighting: "balanced", intact: 0, evenness: 0.02 },
];

// The next four are fractions of the fleet's capacity.
/** A tuning run is noisy, so other weights must be this much better to win. */
const MARGIN = 0.001;
/** The policy falls back to `fgd` only if the best weights are this much worse. */
const TOLERANCE = 0.002;
/** The search goes on while the lead over `fgd` is smaller than this at either load. */
const CLEAR_LEAD = 0.005;
const NEARLY_FULL = 0.95;
/** Falling behind at one load counts this many times as much as getting ahead at the other. */
const LOSS_AVERSION = 4;

interface TuningResult {
  readonly weights: ValueWeights;
  readonly tables: StrandingTables;
  /** This is the smaller of the leads over `fgd` at the two loads. It is negative if `fgd` filled more. */
  readonly minLead: number;
  /** This is the mean of those leads, in which a loss counts more. The highest wins. */
  readonly merit: number;
}

function neighboursOf(weights: ValueWeights): ValueWeights[] {
  return [
    { ...weights, taskWeighting: weights.taskWeighting === "natural" ? "balanced" : "natural" },
    { ...weights, intact: 5 * weights.intact + 0.02 },
    { ...weights, evenness: 2 * weights.evenness + 0.0005 },
    { ...weights, resources: 4 * weights.resources },
    { ...weights, resources: weights.resources / 4 },
  ];
}

/** Returns the tables that fill the fleet best, or "fgd" if that policy does better than any of them. */
export function tunedTables(summary: FleetSummary, engine: EngineName): StrandingTables | "fgd" {
  const fitted = new FittedValues(summary);
  const run = summary.rough ? undefined : TuningRun.of(summary, fitted, engine);
  if (!run) return fitted.tables(DEFAULT_WEIGHTS);

  const baseline = run.fill(fgdScorer("fgd", run.mix, run.inventory));
  const evaluate = (weights: ValueWeights): TuningResult => {
    const tables = fitted.tables(weights);
    const filled = run.fill(new StrandingScorer(JSON.stringify(weights), tables, run.inventory));
    const leads = [filled.atFullLoad - baseline.atFullLoad, filled.atOverload - baseline.atOverload];
    const merit = sumOf(leads, (lead) => (lead < 0 ? LOSS_AVERSION * lead : lead)) / leads.length;
    return { weights, tables, minLead: Math.min(...leads), merit };
  };
  const bestOf = (incumbent: TuningResult, alternatives: readonly ValueWeights[]): TuningResult => {
    const challenger = alternatives.map(evaluate).reduce((a, b) => (b.merit > a.merit ? b : a));
    return challenger.merit > incumbent.merit + MARGIN ? challenger : incumbent;
  };

  let best = bestOf(evaluate(DEFAULT_WEIGHTS), MILD_WEIGHTS);
  if (best.minLead < CLEAR_LEAD || baseline.atFullLoad + best.minLead < NEARLY_FULL)
    best = bestOf(best, STRONG_WEIGHTS);
  if (best.minLead < CLEAR_LEAD) best = bestOf(best, neighboursOf(best.weights));
  return best.merit < -TOLERANCE ? "fgd" : best.tables;
}
