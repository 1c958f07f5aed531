// Bounds for the backtracking search: counting arguments that rule out a domain, or the whole fleet, without a search.
// Invariant: every count overestimates what a domain can hold, so a domain that could hold the group is never ruled out.
import type { Inventory } from "../../inventory/inventory.js";
import { intersect, type Mask, setBit, unite } from "../../inventory/mask.js";
import type { Part } from "../../model/definition.js";
import { sumDemands } from "../../model/demand.js";
import { own } from "../../model/dictionary.js";
import { exclusiveTopologies, MONOTONE_RULES } from "../../rules/index.js";
import { inTiers } from "../../rules/traits.js";
import { copiesAt } from "../decision/copies.js";
import { Request } from "../decision/request.js";
import type { EvictableLoad } from "../preemption/evictable.js";
import { MAX_SUPPLY, Supplies } from "./supplies.js";

/** Two parts are alike if they need the same of a node, and so can swap places. */
export function areAlike(a: Part, b: Part): boolean {
  return a.demand.key === b.demand.key && a.equipmentKey === b.equipmentKey;
}

/** The largest part comes first, since it has the fewest places to go. */
export function largestFirst({ totals }: Inventory, parts: readonly Part[]): Part[] {
  return parts.toSorted((a, b) => totals.bulkOf(b.demand) - totals.bulkOf(a.demand));
}

/** An existing node counts once, and an offering as often as its tier could provision it. */
export function nodesAt(request: Request, slot: number): number {
  const { inventory } = request;
  if (slot >= inventory.offerings.length) return 1;
  const { tier } = inventory.nodes.shape(slot);
  return request.mayProvision(tier) ? Math.min(inventory.offeringAllowance(slot), Number.MAX_SAFE_INTEGER) : 0;
}

/** Clears from the mask the offerings that cannot be provisioned, and returns it. */
export function withoutSpentOfferings(request: Request, mask: Mask): Mask {
  for (const slot of request.inventory.offerings.keys()) if (nodesAt(request, slot) === 0) setBit(mask, slot, false);
  return mask;
}

/** Returns where a part could go, now or later in the search. It applies only the rules that placing more cannot relax. */
export function reachable(request: Request): Mask {
  const mask = intersect(inTiers(request.inventory, request.tiers), request.suitable);
  for (const rule of MONOTONE_RULES) rule.narrow(request, mask);
  return request.evaluation.solver.engine.filter(request.query(), mask);
}

/** Starts with every node and offering, and drops those in the domains that cannot supply some need. */
class DomainFilter {
  readonly viable: Mask;
  private readonly request: Request;
  private readonly topology: string | undefined;

  constructor(request: Request, topology: string | undefined) {
    this.request = request;
    this.topology = topology;
    this.viable = request.inventory.index.inUse.slice();
  }

  /** Keeps the domains in which the nodes of the mask together supply at least `needed`. `Measure` explains the key. */
  require(needed: number, mask: Mask, supplyOf: (slot: number) => number, key?: string): void {
    if (needed === 0) return;
    const { request, topology } = this;
    withoutSpentOfferings(request, mask);
    const most = key === undefined ? needed : MAX_SUPPLY;
    const supplyAt = (slot: number): number => Math.min(nodesAt(request, slot) * supplyOf(slot), most);
    const supplies = Supplies.of(request, topology === undefined ? [] : [topology], mask, { key, supplyAt });
    if (topology !== undefined) intersect(this.viable, supplies.sufficient(needed));
    else if (supplies.root.supply < needed) this.viable.fill(0);
  }

  /** Keeps the domains in which the nodes of the mask have `needed` different values of the label, such as racks. */
  requireDistinct(needed: number, mask: Mask, label: string): void {
    const seen = new Set<string>();
    this.require(needed, mask, (slot) => {
      const value = this.request.inventory.nodes.label(slot, label);
      // A node without the label passes `apart`, so it may hold all the replicas.
      if (value === undefined) return needed;
      const key = `${this.domainOf(slot)}\0${value}`;
      if (seen.has(key)) return 0;
      seen.add(key);
      return 1;
    });
  }

  private domainOf(slot: number): string | undefined {
    return this.topology === undefined ? "" : this.request.inventory.nodes.label(slot, this.topology);
  }
}

/**
 * Returns the nodes and offerings whose domain might hold this many more whole replicas of the request's workload.
 * With no topology, the fleet is one domain.
 */
export function viableNodes(first: Request, replicas: number, topology: string | undefined): Mask {
  const { evaluation, definition, inventory, scope } = first;
  const domains = new DomainFilter(first, topology);
  // If each replica has its own constraints, the nodes that suit the first say nothing about the others.
  if (definition.constraints.variesByReplica) return domains.viable;

  // Each kind of part must fit often enough, and on enough different nodes, racks or zones.
  const reachableByAnyPart = inventory.emptyMask();
  for (const part of definition.parts) {
    const alike = definition.parts.filter((other) => areAlike(part, other));
    if (alike[0] !== part) continue;
    const request = new Request(evaluation, definition, first.replica, part, scope);
    const mask = reachable(request);
    const query = request.query();
    unite(reachableByAnyPart, mask);
    domains.require(replicas * alike.length, mask, (slot) => copiesAt(query, slot), request.part.demand.key);
    for (const exclusive of exclusiveTopologies(definition)) domains.requireDistinct(replicas, mask, exclusive);
  }
  if (definition.parts.length === 1) return domains.viable;

  // Different parts compete for the same resources, so their sum must fit too.
  const required = definition.parts.map(({ demand }) => ({
    ...demand,
    amounts: demand.amounts.filter(({ optional }) => !optional),
  }));
  for (const { resource, units } of sumDemands(required).amounts) {
    const column = inventory.columns.resource(resource);
    domains.require(replicas * units, reachableByAnyPart, (slot) => Math.max(0, column.freeAt(slot)));
  }
  return domains.viable;
}

/** Returns an upper bound on the copies of the request that a node could hold if nothing else ran there. */
function copiesIfEmpty({ inventory, part }: Request, slot: number): number {
  const { sizes } = inventory.nodes.shape(slot);
  let copies = Number.POSITIVE_INFINITY;
  for (const { resource, units, optional } of part.demand.amounts) {
    if (units > 0 && !optional) copies = Math.min(copies, Math.floor((own(sizes, resource) ?? 0) / units));
  }
  return copies;
}

/**
 * Does the same for a search that may evict. Other workloads may then give way, so only node rules, amounts and what
 * keeps its own replicas apart count.
 * With no `load` it takes every node to be empty, which is quicker and rules out fewer.
 */
export function viableWithEvictions(request: Request, replicas: number, topology: string, load?: EvictableLoad): Mask {
  const { inventory, definition } = request;
  const domains = new DomainFilter(request, topology);
  if (definition.constraints.variesByReplica) return domains.viable;
  const query = request.query();
  const suitable = intersect(inTiers(inventory, request.tiers), request.suitable);
  // An offering's daemons are only tentative, but on a new node they could be evicted too.
  const copies = (slot: number): number =>
    load && slot >= inventory.offerings.length ? load.copiesBound(request, query, slot) : copiesIfEmpty(request, slot);
  const evicted = load ? `load ${load.id} below ${definition.priority}` : "empty";
  domains.require(replicas, suitable, copies, `${evicted} ${request.part.demand.key}`);
  for (const exclusive of exclusiveTopologies(definition)) domains.requireDistinct(replicas, suitable, exclusive);
  return domains.viable;
}
