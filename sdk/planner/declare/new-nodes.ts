// A replica gets a new node only if no existing one takes it. So the alike replicas after it need no search of the
// fleet: they fill that node, and then get another like it.
import { fits } from "../../engine/fit.js";
import type { Definition } from "../../model/definition.js";
import { mayReadNames } from "../../rules/node-names.js";
import { Request, type Scope } from "../decision/request.js";
import type { PlanBuilder } from "../plan-builder.js";

/**
 * Goes on from position `from`, after the replica before it has started on a node that was provisioned for it. It places
 * replicas where the cascade would, for as long as that is certain, and returns the position of the first that it left.
 */
export function fillNewNodes(
  builder: PlanBuilder,
  definition: Definition,
  { replicas, from }: { readonly replicas: readonly number[]; readonly from: number },
  scope: Scope,
): number {
  const { evaluation, inventory } = builder;
  const { parts, gangLabels } = definition;
  const isSingle = parts.length === 1 && gangLabels.length === 0;
  if (!isSingle || evaluation.guide || mayReadNames(new Request(evaluation, definition, replicas[from], parts[0])))
    return from;
  const { shape, labels } = inventory.nodes.record(inventory.nodes.length - 1);
  const offering = inventory.offerings.findIndex((each) => each.shape === shape && each.labels === labels);
  for (let next = from; next < replicas.length; next++) {
    const request = new Request(evaluation, definition, replicas[next], parts[0], scope);
    if (!request.isPlain) return next;
    const newest = inventory.nodes.length - 1;
    const hasRoom = fits(request.query(shape.tier), newest);
    if (!hasRoom && inventory.offeringAllowance(offering) === 0) return next;
    builder.start(builder.prepare(request, hasRoom ? newest : offering));
  }
  return replicas.length;
}
