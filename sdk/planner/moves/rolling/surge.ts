// A surge node stands in for one that is out of service, so it is sized after that node and not after one replica.
import type { Binding } from "../../../inventory/binding.js";
import { slotsOf } from "../../../inventory/mask.js";
import { own } from "../../../model/dictionary.js";
import type { Shape } from "../../../model/shape.js";
import { fittingOfferings } from "../../decision/cascade.js";
import { copiesAt } from "../../decision/copies.js";
import { Request } from "../../decision/request.js";
import type { EvaluationContext } from "../../evaluation-context.js";
import { tasksOf, whileDetached } from "../detach.js";

/** A resource that an instance type does not list, such as huge pages, is not held against it. */
function canStandIn(offering: Shape, node: Shape): boolean {
  if (node.spec.instanceType !== undefined && offering.spec.instanceType === node.spec.instanceType) return true;
  const isLargeEnough = Object.entries(offering.sizes).every(([name, size]) => size >= (own(node.sizes, name) ?? 0));
  return isLargeEnough && offering.cards.length >= node.cards.length;
}

/**
 * Returns the slot of the offering to provision for a task that found no place, or undefined if none would take it. In
 * the first tier that has any, it is the cheapest that can stand in for the node in `source`, or else the roomiest.
 */
export function surgeOffering(evaluation: EvaluationContext, stranded: Binding, source: number): number | undefined {
  const { inventory } = evaluation.solver;
  const { definition, replica, task } = stranded;
  const { nodes } = inventory;
  const part = definition.parts[definition.parts.length > 1 ? task : 0];
  return whileDetached(inventory, tasksOf(inventory, stranded), () => {
    const request = new Request(evaluation, definition, replica, part);
    for (const tier of request.tiers.filter((each) => inventory.nodeAllowance(each) > 0)) {
      const fitting = slotsOf(fittingOfferings(request, tier));
      if (fitting.length === 0) continue;
      const query = request.query(tier);
      const cheapestFirst = fitting.sort((a, b) => nodes.shape(a).costPerHour - nodes.shape(b).costPerHour);
      return (
        cheapestFirst.find((slot) => canStandIn(nodes.shape(slot), nodes.shape(source))) ??
        cheapestFirst.reduce((best, slot) => (copiesAt(query, slot) > copiesAt(query, best) ? slot : best))
      );
    }
    return undefined;
  });
}
