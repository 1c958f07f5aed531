// A daemon needs every node that its node rules admit. It may preempt, and a node that it misses is reported.
import { intersect, type Mask, setBit, slotsOf, subtract } from "../../inventory/mask.js";
import { Definition } from "../../model/definition.js";
import type { ReasonCount } from "../../model/results.js";
import { existingInTiers } from "../../rules/traits.js";
import { findPlace } from "../decision/cascade.js";
import { countReasonsAmong } from "../decision/refusals.js";
import { Request, type Scope } from "../decision/request.js";
import type { EvaluationContext } from "../evaluation-context.js";
import type { PlanBuilder } from "../plan-builder.js";
import { preempt } from "../preemption/preempt.js";
import { coverageOf } from "./coverage.js";

/** Returns the existing nodes that pass the workload's node rules, whatever runs on them. Volumes excuse no node. */
export function admittedNodes(evaluation: EvaluationContext, definition: Definition): Mask {
  const { volumes, ...rest } = definition.spec;
  const judged = volumes ? new Definition(rest, definition.id) : definition;
  const request = new Request(evaluation, judged, 0, judged.parts[0]);
  return intersect(existingInTiers(request.inventory, request.tiers), request.suitable);
}

/** Places one replica on the given node, preempting if the call allows that. Returns nothing on success, else why not. */
export function placeOnNode(
  builder: PlanBuilder,
  definition: Definition,
  replica: number,
  slot: number,
): ReasonCount[] | undefined {
  const node = builder.inventory.emptyMask();
  setBit(node, slot, true);
  const scope: Scope = { provision: false, restrict: (candidates) => intersect(candidates, node) };
  const request = new Request(builder.evaluation, definition, replica, definition.parts[0], scope);
  const fits = findPlace(request) >= 0 || (builder.evaluation.options.preempt && preempt(builder, request) >= 0);
  if (!fits) return countReasonsAmong(request, node);
  builder.start(builder.prepare(request.renewed(), slot));
  return undefined;
}

/** Tries each admitted node that still has no replica, apart from those in `skipped`, and lists the misses as unplaced. */
export function coverRemainingNodes(
  builder: PlanBuilder,
  definition: Definition,
  skipped: Iterable<number>,
  coverage = coverageOf(builder.inventory, definition.id),
  within?: Mask,
): void {
  const { inventory, evaluation } = builder;
  const uncovered = subtract(admittedNodes(evaluation, definition), coverage.nodes);
  if (within) intersect(uncovered, within);
  for (const slot of skipped) setBit(uncovered, slot, false);
  const slots = slotsOf(uncovered);
  const numbers = coverage.freeNumbers(slots.length);
  for (const [index, slot] of slots.entries()) {
    const reasons = placeOnNode(builder, definition, numbers[index], slot);
    if (reasons) builder.refuse(definition, [numbers[index]], reasons, inventory.nodes.ids[slot]);
  }
}
