// A lower bound, by weak duality (Farley's bound), on the cost of any plan that places the same replicas.
//
// Give each item a price. A knapsack bounds the value that one node can hold. The value that the existing nodes cannot
// hold must go on new nodes, so it costs at least what the offering with the best value for money asks for it.
// Invariant: that is true for any prices that are not negative. Those of the linear relaxation make it tight.
import type { Inventory } from "../../inventory/inventory.js";
import { intersect, slotsOf } from "../../inventory/mask.js";
import { exclusiveTopologies } from "../../rules/index.js";
import { inTiers } from "../../rules/traits.js";
import { copiesAt } from "../decision/copies.js";
import { Request } from "../decision/request.js";
import type { PlanBuilder } from "../plan-builder.js";
import { MAX_RELAXED_CLASSES, solveRelaxation } from "./column-generation.js";
import { binTypeAt, type Dimension, dimensionsOf } from "./dimensions.js";
import { type KnapsackValues, solveKnapsack } from "./knapsack.js";
import { type BinType, distinctOfferings, type ItemClass, type PackingProblem, type SizedClass } from "./packing.js";
import { detachPlacements, firstNewSlot, nodeAllowanceBefore, type PlacedItem } from "./placed.js";
import { dot } from "./simplex.js";

const STEPS_PER_KNAPSACK = 5000;
const STEPS_FOR_EXISTING_NODES = 100_000;
/** This keeps a rounding error from making a node seem worth more than it costs. */
const COST_MARGIN = 1 + 1e-12;

/** These items make the same request. The only relation that the bound knows is "one replica on each node". */
interface EqualItems {
  readonly request: Request;
  readonly items: PlacedItem[];
  readonly onePerNode: boolean;
  /** The plan put this many of them on new nodes. */
  onNewNodes: number;
}

/** Returns the bound for a finished plan. It changes the inventory; the caller must roll that back. */
export function costLowerBound(builder: PlanBuilder): number {
  const all = detachEqualItems(builder);
  const demands = all.map(({ request }) => request.part.demand);
  const dimensions = dimensionsOf(builder.inventory, demands);
  // The relaxation prices only some of the items. Each dimension alone gives a weaker bound that covers them all.
  const byDimension = dimensions.map((dimension) => boundByDimension(builder, all, dimension));
  return Math.max(boundByRelaxation(builder, all, dimensions), ...byDimension);
}

/** Rounds a bound down to the digits that the arithmetic can vouch for. One that close to the cost is the cost. */
export function roundBound(bound: number, cost: number): number {
  const rounded = Number((bound * (1 - 1e-6)).toPrecision(7));
  return rounded > cost * (1 - 1e-5) ? cost : rounded;
}

function detachEqualItems(builder: PlanBuilder): EqualItems[] {
  const firstNew = firstNewSlot(builder);
  const byKey = new Map<string, EqualItems>();
  for (const item of detachPlacements(builder)) {
    const { definition, replica, part } = item;
    const request = new Request(builder.evaluation, definition, replica, part);
    const onePerNode =
      definition.parts.length === 1 && exclusiveTopologies(definition).some((key) => key === "node" || key === "host");
    const key = onePerNode ? `=${definition.id}` : `:${request.key}`;
    const equal = byKey.get(key) ?? { request, items: [], onePerNode, onNewNodes: 0 };
    byKey.set(key, equal);
    equal.items.push(item);
    if (item.slot >= firstNew) equal.onNewNodes++;
  }
  return [...byKey.values()];
}

/** What the existing nodes lack of the dimension must be bought, at best at the lowest price for a unit of it. */
function boundByDimension(builder: PlanBuilder, all: readonly EqualItems[], dimension: Dimension): number {
  const { inventory } = builder;
  const firstNew = firstNewSlot(builder);
  let missing = all.reduce((sum, { request, items }) => sum + items.length * dimension.size(request.part.demand), 0);
  inventory.forEachNode((slot) => {
    if (slot < firstNew) missing -= dimension.capacity(slot);
  });
  return missing > 0 ? missing * lowestUnitPrice(inventory, dimension) : 0;
}

function lowestUnitPrice({ offerings }: Inventory, dimension: Dimension): number {
  let lowest = Number.POSITIVE_INFINITY;
  for (const [slot, { shape }] of offerings.entries()) {
    const capacity = dimension.capacity(slot);
    if (capacity > 0) lowest = Math.min(lowest, shape.costPerHour / capacity);
  }
  return lowest;
}

function boundByRelaxation(builder: PlanBuilder, all: readonly EqualItems[], dimensions: readonly Dimension[]): number {
  // Ignoring items keeps a lower bound true, so only the classes with most items on new nodes are priced.
  const priced = all
    .filter(({ onNewNodes }) => onNewNodes > 0)
    .sort((a, b) => b.onNewNodes - a.onNewNodes)
    .slice(0, MAX_RELAXED_CLASSES);
  const classes = priced.map(({ request, items }, index): ItemClass => {
    const size = dimensions.map((dimension) => dimension.size(request.part.demand));
    return { index, items, size, volume: 0, priority: 0, conflicts: new Set(), locked: false, required: true };
  });
  const binTypes = binTypesFor(builder, priced, dimensions);
  const existing = binTypes.filter(({ isOffering }) => !isOffering);
  const forSale = binTypes.filter(({ isOffering }) => isOffering);
  const nodeAllowance = nodeAllowanceBefore(builder);
  const problem = { classes, offerings: distinctOfferings(forSale, nodeAllowance), nodeAllowance };
  const wanted = priced.map(({ onNewNodes }) => onNewNodes);
  const { prices } = solveRelaxation(problem, wanted);
  const value = valueLeftOver(classes, prices, existing);
  return value > 0 ? costOfHolding(value, problem, { values: prices }) : 0;
}

/** Returns the existing nodes and the offerings that can hold any of the items, in slot order. */
function binTypesFor(builder: PlanBuilder, priced: readonly EqualItems[], dimensions: readonly Dimension[]): BinType[] {
  const { inventory } = builder;
  const firstNew = firstNewSlot(builder);
  const maxItemsBySlot = new Map<number, number[]>();
  for (const [index, { request, items, onePerNode }] of priced.entries()) {
    const fitting = request.keepFitting(intersect(inTiers(inventory, request.tiers), request.suitable));
    const query = request.query();
    for (const slot of slotsOf(fitting).filter((each) => each < firstNew)) {
      const maxItems = maxItemsBySlot.get(slot) ?? priced.map(() => 0);
      maxItemsBySlot.set(slot, maxItems);
      maxItems[index] = Math.min(copiesAt(query, slot), onePerNode ? 1 : items.length);
    }
  }
  return [...maxItemsBySlot]
    .sort(([a], [b]) => a - b)
    .map(([slot, maxItems]) => binTypeAt(inventory, slot, dimensions, maxItems));
}

/** Returns the value of all the items, less the most that the existing nodes could hold. */
function valueLeftOver(classes: readonly ItemClass[], values: readonly number[], existing: readonly BinType[]): number {
  const counts = classes.map(({ items }) => items.length);
  let value = dot(values, counts);
  let stepsLeft = STEPS_FOR_EXISTING_NODES;
  for (const binType of existing) {
    const maxSteps = Math.min(stepsLeft, STEPS_PER_KNAPSACK);
    const { upperBound, steps } = solveKnapsack(binType, classes, { values, minValue: 0, maxSteps });
    stepsLeft -= steps;
    value -= upperBound;
    if (value <= 0) break;
  }
  return value;
}

/**
 * Returns the least that new nodes which hold this much value can cost. The prices are scaled so that some offering
 * just pays for itself. An offering that then holds more than it costs lowers the bound by that surplus, once for each
 * node that its tier may provision. Each offering gives one such scale, and the best bound wins.
 */
export function costOfHolding(value: number, problem: PackingProblem<SizedClass>, values: KnapsackValues): number {
  const { classes, offerings, nodeAllowance } = problem;
  const maxValues = offerings.map(
    (offering) => solveKnapsack(offering, classes, { ...values, minValue: 0, maxSteps: STEPS_PER_KNAPSACK }).upperBound,
  );
  const boundAt = (scale: number): number => {
    const surpluses = nodeAllowance.map(() => 0);
    offerings.forEach(({ tier, cost }, position) => {
      surpluses[tier] = Math.max(surpluses[tier], scale * maxValues[position] - cost * COST_MARGIN);
    });
    let bound = scale * value;
    for (const [tier, surplus] of surpluses.entries()) if (surplus > 0) bound -= surplus * nodeAllowance[tier];
    return bound;
  };
  let best = 0;
  for (const [position, { cost }] of offerings.entries()) {
    if (maxValues[position] > 0) best = Math.max(best, boundAt(cost / maxValues[position]));
  }
  return best;
}
