// Counting arguments that rule out a domain, or the whole fleet, for a group without searching it.
import { selects } from "../../inventory/label-index.js";
import { forEachSlot, intersect, type Mask, setBit, unite } from "../../inventory/mask.js";
import type { Definition, Part } from "../../model/definition.js";
import { sumDemands } from "../../model/demand.js";
import { antiAffinity } from "../../rules/anti-affinity.js";
import { ports } from "../../rules/ports.js";
import { together } from "../../rules/together.js";
import { inTiers } from "../../rules/traits.js";
import { copiesAt } from "../decision/copies.js";
import { Request } from "../decision/request.js";

export function areAlike(a: Part, b: Part): boolean {
  return a.demand.key === b.demand.key && a.equipmentKey === b.equipmentKey;
}

/** Where a part could go now or later in the search: only the rules that placing more cannot relax are applied. */
function reachable(request: Request): Mask {
  const mask = intersect(inTiers(request.inventory, request.tiers), request.suitable);
  for (const rule of [ports, together, antiAffinity]) rule.narrow(request, mask);
  return request.evaluation.solver.engine.filter(request.query(), mask);
}

/** The topologies in each of whose domains there can be only one of the workload's replicas. */
export function exclusiveTopologies(definition: Definition): string[] {
  const { apart = [], ports: claims = [] } = definition.relations ?? {};
  const topologies = apart
    .filter(({ hard, workloads }) => hard && selects(workloads, definition))
    .map(({ topology }) => topology);
  return claims.length > 0 ? [...topologies, "node"] : topologies;
}

/** The nodes and offers whose domain might hold this many more whole replicas. No topology makes one domain of all. */
export function viableNodes(first: Request, replicas: number, topology: string | undefined): Mask {
  const { evaluation, definition, inventory, scope } = first;
  const { nodes, offerings } = inventory;
  const domainOf = (slot: number): string | undefined => (topology === undefined ? "" : nodes.label(slot, topology));
  const times = (slot: number): number => {
    const { tier } = nodes.shape(slot);
    return slot >= offerings.length
      ? 1
      : first.mayProvision(tier)
        ? Math.min(inventory.nodeAllowance(tier), Number.MAX_SAFE_INTEGER)
        : 0;
  };
  const viable = inventory.index.inUse.slice();
  const require = (needed: number, mask: Mask, supply: (slot: number, domain: string | undefined) => number): void => {
    const totals = new Map<string | undefined, number>();
    forEachSlot(mask, (slot) => {
      const domain = domainOf(slot);
      if (times(slot) > 0) totals.set(domain, (totals.get(domain) ?? 0) + times(slot) * supply(slot, domain));
    });
    forEachSlot(viable, (slot) => setBit(viable, slot, (totals.get(domainOf(slot)) ?? 0) >= needed));
  };

  const anyPart = inventory.emptyMask();
  for (const part of definition.parts) {
    const alike = definition.parts.filter((other) => areAlike(part, other));
    if (alike[0] !== part) continue;
    const request = new Request(evaluation, definition, first.replica, part, scope);
    const mask = reachable(request);
    const query = request.query();
    unite(anyPart, mask);
    require(replicas * alike.length, mask, (slot) => copiesAt(query, slot));
    for (const exclusive of exclusiveTopologies(definition)) {
      const seen = new Set<string>();
      require(replicas, mask, (slot, domain) => {
        const value = nodes.label(slot, exclusive);
        if (value === undefined) return replicas;
        const before = seen.size;
        return seen.add(`${domain}\0${value}`).size - before;
      });
    }
  }
  if (definition.parts.length === 1) return viable;
  const required = definition.parts.map(({ demand }) => ({
    ...demand,
    amounts: demand.amounts.filter(({ optional }) => !optional),
  }));
  for (const { resource, units } of sumDemands(required).amounts) {
    const column = inventory.columns.resource(resource);
    require(replicas * units, anyPart, (slot) => Math.max(0, column.freeAt(slot)));
  }
  return viable;
}
