// Tries a workload with some remedies applied, to see whether it then fits.
import { fits } from "../../../engine/fit.js";
import { countSlots, forEachSlot, has, intersect } from "../../../inventory/mask.js";
import { Definition } from "../../../model/definition.js";
import { needsPartner } from "../../../rules/index.js";
import type { WhatIf } from "../../../rules/remedy.js";
import { existingInTiers } from "../../../rules/traits.js";
import type { Request } from "../../decision/request.js";
import { declare } from "../../declare/declare.js";
import { EvaluationContext } from "../../evaluation-context.js";
import { updateNode } from "../../node-changes.js";
import { PlanBuilder } from "../../plan-builder.js";
import { isEvictable } from "../../preemption/cost.js";
import { cheapestVictims } from "../../preemption/victims.js";
import type { SolverState } from "../../solver-state.js";
import { adopt, requestToShow, tryNextReplica } from "../next-replica.js";
import type { Success } from "./wording.js";

/** Returns what `ask` answers in the fleet as the what-if describes it, and then restores the fleet. */
export function underWhatIf<T>(
  solver: SolverState,
  whatIf: WhatIf,
  ask: (evaluation: EvaluationContext, definition: Definition) => T,
): T {
  const { inventory } = solver;
  const { spec, options, uncordoned = [], edits = [], raised, raisedQuotas = [] } = whatIf;
  const mark = inventory.mark();
  const definition = new Definition(spec);
  const evaluation = new EvaluationContext(solver, { options, batch: [definition], provisions: !definition.perNode });
  for (const slot of uncordoned) updateNode(inventory, slot, { state: "ready" });
  for (const edit of edits) edit(inventory);
  for (const { allowance, by } of raisedQuotas) allowance.max += by;
  const run = (): T => ask(evaluation, definition);
  const answer = raised ? inventory.withRaisedMaxNodes(raised.tier, raised.by, run) : run();
  for (const { allowance, by } of raisedQuotas) allowance.max -= by;
  inventory.rollback(mark);
  return answer;
}

/** Victims are selected on at most this many nodes, since with relations each takes a pass over the fleet. */
const MAX_DRY_RUNS = 1000;

/** Counts the nodes on which the request would fit after evictions. */
function countByPreempting(request: Request): number {
  const { inventory, definition, sharesCards } = request;
  let count = 0;
  let dryRuns = 0;
  forEachSlot(intersect(existingInTiers(inventory, request.tiers), request.suitable), (slot) => {
    const victims = inventory.nodes.bindings(slot).filter((binding) => isEvictable(binding, request));
    if (victims.length === 0) return;
    const query = request.query();
    for (const victim of victims) inventory.columns.charge(victim, -1);
    const hasRoom = fits(query, slot);
    for (const victim of victims) inventory.columns.charge(victim, 1);
    if (!hasRoom) return;
    const roomIsEnough =
      !sharesCards &&
      !victims.some((victim) => needsPartner(definition, victim.definition)) &&
      has(request.allowed, slot);
    if (roomIsEnough) count++;
    else if (dryRuns < MAX_DRY_RUNS) {
      dryRuns++;
      if (cheapestVictims(request, slot)) count++;
    }
  });
  return count;
}

/** Returns undefined if any replica of the workload still does not fit. */
export function tryWhole(solver: SolverState, whatIf: WhatIf): Success | undefined {
  return underWhatIf(solver, whatIf, (evaluation, definition) => {
    const builder = new PlanBuilder(evaluation, true);
    declare(builder, definition);
    if (builder.unplaced.length > 0) return undefined;
    const slots = solver.inventory.running
      .get(definition.id)
      ?.bindings()
      .map(({ slot }) => slot);
    return { nodes: new Set(slots).size, isWhole: true, added: builder.provisions.length };
  });
}

/** Returns undefined if the workload's next replica still does not fit. */
export function tryWhatIf(solver: SolverState, whatIf: WhatIf): Success | undefined {
  return underWhatIf(solver, whatIf, (evaluation, definition) => {
    if (adopt(evaluation, definition)) return undefined;
    const next = tryNextReplica(evaluation, definition, { quick: !whatIf.options.preempt });
    if (!next.placement) return undefined;
    const request = requestToShow(evaluation, definition, next);
    const { inventory, tiers, allowed } = request;
    const free = countSlots(request.keepFitting(intersect(existingInTiers(inventory, tiers), allowed)));
    const nodes = free || (next.evicts ? countByPreempting(request) : 0);
    return { nodes: nodes || Math.max(1, next.provisions), isWhole: false, added: nodes ? 0 : next.provisions };
  });
}
