// Why nodes do not take a request. The rules and the fit test that decide also give the reasons.
import { countSlots, intersect, isEmpty, type Mask, setBit, subtract } from "../../inventory/mask.js";
import { Definition } from "../../model/definition.js";
import { type Amount, alignDemand, makeDemand } from "../../model/demand.js";
import type { NodeReason, ReasonCount } from "../../model/results.js";
import { binpack } from "../../policies/packing.js";
import { admissionRefusal } from "../../rules/admission.js";
import { NODE_RULES, RELATION_RULES } from "../../rules/index.js";
import type { Rule } from "../../rules/rule.js";
import { inTiers } from "../../rules/traits.js";
import { Request } from "./request.js";

export interface Refused {
  readonly reason: NodeReason;
  readonly resource?: string;
  readonly nodes: Mask;
}

/** Returns the same request, but free to span NUMA domains. */
function spanningDomains(request: Request): Request {
  const { evaluation, definition, replica, part, scope } = request;
  if (!part.demand.aligned) return request;
  const spanning = new Definition({ ...definition.spec, numa: undefined }, definition.id);
  return new Request(
    evaluation,
    spanning,
    replica,
    spanning.parts[spanning.parts.length > 1 ? part.tasks[0] : 0],
    scope,
  );
}

/** Narrows the candidates to those that take the request, and returns the others, each under its first reason. */
export function filterWithReasons(request: Request, candidates: Mask): Refused[] {
  const removedBy = (narrow: () => void): Mask => {
    const before = candidates.slice();
    narrow();
    return subtract(before, candidates);
  };
  const apply = (rule: Rule): Refused => ({
    reason: rule.reason,
    nodes: removedBy(() => rule.narrow(request, candidates)),
  });
  const unadmitted = admissionRefusal(request)?.reason as NodeReason | undefined;
  if (unadmitted) return [{ reason: unadmitted, nodes: removedBy(() => candidates.fill(0)) }];
  const { engine } = request.evaluation.solver;
  const lacking = (amount: Amount, numa?: "single"): Refused => ({
    reason: numa ? "no-fitting-numa-domain" : "insufficient-resource",
    resource: amount.resource,
    nodes: removedBy(() =>
      engine.filter(engine.query(alignDemand(makeDemand([amount], []), numa), binpack), candidates),
    ),
  });
  const { amounts, aligned } = request.part.demand;
  const withoutDomain = (): Refused[] => [
    ...(aligned ?? []).map((amount) => lacking(amount, "single")),
    { reason: "no-fitting-numa-domain", nodes: removedBy(() => request.keepFitting(candidates)) },
  ];
  const refused: Refused[] = [
    { reason: "wrong-pool", nodes: removedBy(() => intersect(candidates, inTiers(request.inventory, request.tiers))) },
    ...NODE_RULES.map(apply),
    ...amounts.map((amount) => lacking(amount)),
    { reason: "no-fitting-gpu", nodes: removedBy(() => spanningDomains(request).keepFitting(candidates)) },
    ...(aligned ? withoutDomain() : []),
    ...RELATION_RULES.map(apply),
  ];
  return refused.filter(({ nodes }) => !isEmpty(nodes));
}

/** Counts each existing node before slot `end` under its first reason. The commonest reason comes first. */
export function countReasons(request: Request, end = request.inventory.nodes.length): ReasonCount[] {
  const counted = request.inventory.index.real.slice();
  for (let slot = end; slot < request.inventory.nodes.length; slot++) setBit(counted, slot, false);
  return countReasonsAmong(request, counted);
}

/** Does the same for the nodes of a mask, which it leaves as it is. */
export function countReasonsAmong(request: Request, counted: Mask): ReasonCount[] {
  const unadmitted = admissionRefusal(request);
  if (unadmitted) return [{ ...unadmitted, nodes: countSlots(counted) }];
  const counts: ReasonCount[] = [];
  for (const { reason, resource, nodes } of filterWithReasons(request, counted.slice())) {
    const same = counts.find((count) => count.reason === reason && count.resource === resource);
    if (same) same.nodes += countSlots(nodes);
    else counts.push({ reason, ...(resource !== undefined && { resource }), nodes: countSlots(nodes) });
  }
  counts.sort((a, b) => b.nodes - a.nodes);
  return request.gaveUp ? [{ reason: "search-limit", nodes: 0 }, ...counts] : counts;
}
