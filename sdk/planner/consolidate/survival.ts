// Checks `survive` by trying each outage, as `simulate failures` does, with nothing bought.
import { has, slotsOf } from "../../inventory/mask.js";
import type { Unplaced } from "../../model/results.js";
import { EvaluationContext } from "../evaluation-context.js";
import { failureDomains } from "../failure-domains.js";
import { loseDomains } from "../moves/outage.js";
import { PlanBuilder } from "../plan-builder.js";
import type { SolverState } from "../solver-state.js";

export interface FailedOutage {
  /** This is the key of the domain. */
  readonly domain: string;
  readonly unplaced: Unplaced[];
}

/**
 * Returns the first outage that leaves a replica with no node, and changes nothing. The domain `first` is tried first.
 * A node that lacks the label could be in any domain, so it is lost with each.
 */
export function findFailedOutage(solver: SolverState, label: string, first?: string): FailedOutage | undefined {
  const { inventory } = solver;
  const { index, nodes } = inventory;
  const evaluation = new EvaluationContext(solver, { provisions: false });
  const unlabelled = slotsOf(index.real).filter((slot) => !has(index.byLabel(label).covered, slot));
  const unknown = { name: "", key: "", nodes: unlabelled.map((slot) => nodes.ids[slot]), offerings: [] };
  const known = failureDomains(inventory, label).map((domain) => ({ ...domain, offerings: [] }));
  const domains = known.sort((a, b) => Number(b.key === first) - Number(a.key === first));
  for (const lost of domains.length > 0 ? domains.map((domain) => [domain, unknown]) : [[unknown]]) {
    const mark = inventory.mark();
    const { unplaced } = loseDomains(new PlanBuilder(evaluation), lost).plan;
    inventory.rollback(mark);
    if (unplaced.length > 0) return { domain: lost[0].key, unplaced };
  }
  return undefined;
}
