// Records how a plan's lists interleave. Placements are by far the most common step, so they are not recorded: every
// other step notes how many placements came before it.
import type { StepRun } from "../model/results.js";

/** These entries of `stepOrder` stand for no entry of a list. */
export type Milestone = Extract<StepRun, { update: string } | { startRollout: string } | { endRollout: string }>;

export interface RecordedStep {
  readonly placementsBefore: number;
  readonly step: { readonly list: "evictions" | "moves"; readonly count: number } | Milestone;
}

/** Returns the plan's `stepOrder`, in which neighbouring steps of one list form a single run. */
export function stepOrderOf(recorded: readonly RecordedStep[], placementCount: number): StepRun[] {
  const runs: StepRun[] = [];
  let placementsListed = 0;
  const listPlacementsUpTo = (count: number): void => {
    if (count > placementsListed) runs.push({ placements: count - placementsListed });
    placementsListed = count;
  };
  for (const { placementsBefore, step } of recorded) {
    listPlacementsUpTo(placementsBefore);
    const last = runs.at(-1);
    if (!("list" in step)) runs.push({ ...step });
    else if (step.list === "evictions" && last && "evictions" in last) last.evictions += step.count;
    else if (step.list === "moves" && last && "moves" in last) last.moves += step.count;
    else runs.push(step.list === "evictions" ? { evictions: step.count } : { moves: step.count });
  }
  listPlacementsUpTo(placementCount);
  return runs;
}
