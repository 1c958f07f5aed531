// What placing a draft's replicas must cost at least. Give each a price: no node can hold more than a certain worth,
// so the nodes bought must cost in proportion to the worth that the existing ones cannot take. That holds for any
// prices; those of the linear relaxation make it tight.
import { intersect, slotsOf } from "../../inventory/mask.js";
import { inTiers } from "../../rules/traits.js";
import { copiesAt } from "../decision/copies.js";
import { Request } from "../decision/request.js";
import { exclusiveTopologies } from "../groups/bounds.js";
import type { PlanBuilder } from "../plan-builder.js";
import { axesOf } from "./axes.js";
import { bestFilling } from "./knapsack.js";
import type { Kind, Problem, Vessel } from "./packing.js";
import { MAX_PRICED_KINDS, relax } from "./patterns.js";
import { firstNewSlot, liftPlacements, nodeAllowanceBefore, type PlacedItem } from "./placed.js";
import { distinctOfferings } from "./problem.js";
import { dot } from "./simplex.js";

const STEPS_FOR_AN_OFFER = 5000;
const STEPS_FOR_ALL_NODES = 100_000;

interface Group {
  readonly request: Request;
  readonly items: PlacedItem[];
  readonly onePerNode: boolean;
}

function groupsOf(builder: PlanBuilder): Group[] {
  const groups = new Map<string, Group>();
  for (const item of liftPlacements(builder)) {
    const { definition, replica, part } = item;
    const request = new Request(builder.evaluation, definition, replica, part);
    const onePerNode =
      definition.parts.length === 1 && exclusiveTopologies(definition).some((key) => key === "node" || key === "host");
    const key = onePerNode ? `=${definition.id}` : `:${request.key}`;
    const group = groups.get(key) ?? { request, items: [], onePerNode };
    groups.set(key, group);
    group.items.push(item);
  }
  return [...groups.values()];
}

/** The bound for one set of prices. Where a tier is capped, a node that is worth more than it costs counts only so often. */
function boundAt(
  prices: readonly number[],
  { kinds, offerings, nodeAllowance }: Problem,
  existing: readonly Vessel[],
): number {
  let [worth, steps] = [
    dot(
      prices,
      kinds.map(({ items }) => items.length),
    ),
    STEPS_FOR_ALL_NODES,
  ];
  for (const vessel of existing) {
    const filling = bestFilling(vessel, kinds, prices, 0, Math.min(steps, STEPS_FOR_AN_OFFER));
    steps -= filling.steps;
    worth -= filling.ceiling;
    if (worth <= 0) return 0;
  }
  const ceilings = offerings.map((offering) => bestFilling(offering, kinds, prices, 0, STEPS_FOR_AN_OFFER).ceiling);
  const scaledBy = (scale: number): number => {
    const bargains = nodeAllowance.map(() => 0);
    offerings.forEach(({ tier, cost }, position) => {
      bargains[tier] = Math.max(bargains[tier], scale * ceilings[position] - cost * (1 + 1e-12));
    });
    return bargains.reduce(
      (bound, bargain, tier) => (bargain > 0 ? bound - bargain * nodeAllowance[tier] : bound),
      scale * worth,
    );
  };
  return offerings.reduce(
    (best, { cost }, at) => (ceilings[at] > 0 ? Math.max(best, scaledBy(cost / ceilings[at])) : best),
    0,
  );
}

/** It changes the inventory; the caller rolls that back. */
export function costLowerBound(builder: PlanBuilder): number {
  const { inventory } = builder;
  const { nodes, offerings } = inventory;
  const firstNew = firstNewSlot(builder);
  const nodeAllowance = nodeAllowanceBefore(builder);
  const all = groupsOf(builder);
  const axes = axesOf(
    inventory,
    all.map(({ request }) => request.part.demand),
  );
  const sizeOf = ({ request }: Group): number[] => axes.map((axis) => axis.size(request.part.demand));
  const bought = ({ items }: Group): number => items.filter(({ slot }) => slot >= firstNew).length;
  const vesselAt = (slot: number, most: number[]): Vessel => {
    const { tier, costPerHour: cost } = nodes.shape(slot);
    return {
      slot,
      isOffering: slot < offerings.length,
      tier: tier.index,
      cost,
      occupied: false,
      capacity: axes.map((axis) => axis.capacity(slot)),
      most,
    };
  };

  // Leaving replicas out keeps a bound true, so only the kinds that most of the new nodes were bought for are priced.
  const priced = all
    .filter(bought)
    .sort((a, b) => bought(b) - bought(a))
    .slice(0, MAX_PRICED_KINDS);
  const mosts = new Map<number, number[]>();
  const kinds = priced.map((group, index): Kind => {
    const { request, items, onePerNode } = group;
    const fitting = request.keepFitting(intersect(inTiers(inventory, request.tiers), request.suitable));
    const query = request.query();
    for (const slot of slotsOf(fitting).filter((each) => each < firstNew)) {
      const most = mosts.get(slot) ?? priced.map(() => 0);
      mosts.set(slot, most);
      most[index] = Math.min(copiesAt(query, slot), onePerNode ? 1 : items.length);
    }
    return {
      index,
      items,
      size: sizeOf(group),
      bulk: 0,
      priority: 0,
      conflicts: new Set(),
      locked: false,
      required: true,
    };
  });
  const vessels = [...mosts].sort(([a], [b]) => a - b).map(([slot, most]) => vesselAt(slot, most));
  const problem = {
    kinds,
    offerings: distinctOfferings(
      vessels.filter(({ isOffering }) => isOffering),
      nodeAllowance,
    ),
    nodeAllowance,
  };
  const byPatterns = boundAt(
    relax(problem, priced.map(bought)).prices,
    problem,
    vessels.filter(({ isOffering }) => !isOffering),
  );

  // With more kinds than that, each single resource gives a bound over all of them.
  const byAxis = axes.map((axis) => {
    let missing = all.reduce((sum, { request, items }) => sum + items.length * axis.size(request.part.demand), 0);
    inventory.forEachNode((slot) => {
      if (slot < firstNew) missing -= axis.capacity(slot);
    });
    const rates = offerings.map(({ shape }, slot) =>
      axis.capacity(slot) > 0 ? shape.costPerHour / axis.capacity(slot) : Number.POSITIVE_INFINITY,
    );
    return missing > 0 ? missing * rates.reduce((a, b) => Math.min(a, b)) : 0;
  });
  return Math.max(byPatterns, ...byAxis);
}
