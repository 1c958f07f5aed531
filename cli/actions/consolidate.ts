import type { ConsolidateOptions } from "../../sdk/model/options.js";
import type { FleetFlags, KubectlFlags, OutputFlags, SaveFlags } from "../flags.js";
import { Inputs } from "../input/inputs.js";
import { defaultPlacedBy } from "../input/kubernetes.js";
import { checkWhere, selectorOf } from "../input/where.js";
import { withSearchProgress } from "../output/progress.js";
import { consolidationReport } from "../views/consolidation.js";
import { printPlan } from "./print-plan.js";

interface Flags extends FleetFlags, OutputFlags, SaveFlags, KubectlFlags, Omit<ConsolidateOptions, "where"> {
  where?: string[];
}

export async function consolidate(flags: Flags): Promise<number> {
  const { maxMoves, headroom, survive, seed, searchBudget } = flags;
  const inputs = new Inputs(flags, { buysMore: true });
  const fleet = await inputs.fleet(flags);
  const where = flags.where && selectorOf(flags.where);
  if (flags.where) checkWhere(fleet, flags.where);
  const before = fleet.fork();
  const { nodes, running } = fleet.toJSON();
  const placedBy = flags.placedBy ?? defaultPlacedBy({ running });
  const options = { where, maxMoves, headroom, survive, placedBy, seed, searchBudget };
  const plan = await withSearchProgress((onProgress) => fleet.consolidate({ ...options, onProgress }));
  if (flags.save !== undefined) fleet.apply(plan);
  return printPlan(plan, consolidationReport(plan, nodes, { ...flags, placedBy }), { fleet, before, inputs }, flags);
}
