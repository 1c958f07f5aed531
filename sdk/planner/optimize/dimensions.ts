// The dimensions in which items and bins are measured. Invariant: in every placement that the real rules allow, a
// node's items add up to at most its capacity in each dimension. So a cost bound that is built on them is true.
import type { Inventory } from "../../inventory/inventory.js";
import type { Demand } from "../../model/demand.js";
import { WHOLE_CARD } from "../../model/quantity.js";
import type { BinType } from "./packing.js";

export interface Dimension {
  size(demand: Demand): number;
  capacity(slot: number): number;
}

/** A card holds at most one share above a half, and at most two of a third or more. */
const LARGE_SHARES = [WHOLE_CARD / 2 + 1, Math.ceil(WHOLE_CARD / 3)];

/** An optional resource has no limit on a node that does not list it, so it needs a dimension of its own. */
function resourceDimension({ columns }: Inventory, name: string, { optional }: { optional: boolean }): Dimension {
  const column = columns.resource(name, optional);
  const isUnlimited = optional && !columns.knownNames.resources.has(name);
  return {
    size: ({ amounts }) =>
      amounts.find((amount) => amount.resource === name && (optional || !amount.optional))?.units ?? 0,
    capacity: (slot) => (isUnlimited ? Number.POSITIVE_INFINITY : Math.max(0, column.freeAt(slot))),
  };
}

/**
 * Measures shares of cards by a dual feasible function: the weights of the shares that fit on a card never add up to
 * more than the weight of its free share. The plain sum misses that three shares of 0.6 do not fit on two cards.
 */
function cardDimension({ columns: { cards } }: Inventory, weigh: (share: number) => number): Dimension {
  return {
    size: (demand) => demand.cards.reduce((sum, { count, share }) => sum + count * weigh(share), 0),
    capacity(slot): number {
      let total = 0;
      for (let number = 0; number < cards.countOf(slot); number++) {
        total += weigh(cards.nominalFreeOf(cards.firstOf(slot) + number));
      }
      return total;
    },
  };
}

/** Returns a dimension for each resource that the demands use, and up to three for their cards. */
export function dimensionsOf(inventory: Inventory, demands: readonly Demand[]): Dimension[] {
  const amounts = demands.flatMap((demand) => demand.amounts).filter(({ units }) => units > 0);
  const dimensions = [false, true].flatMap((optional) => {
    const names = new Set(amounts.filter((amount) => amount.optional === optional).map(({ resource }) => resource));
    return [...names].map((name) => resourceDimension(inventory, name, { optional }));
  });
  const shares = demands.flatMap(({ cards }) => cards.map(({ share }) => share));
  if (shares.length > 0) dimensions.push(cardDimension(inventory, (share) => share));
  for (const large of LARGE_SHARES) {
    if (shares.some((share) => share >= large && share < WHOLE_CARD)) {
      dimensions.push(cardDimension(inventory, (share) => Math.floor(share / large)));
    }
  }
  return dimensions;
}

/** Measures the node or offering in the slot. An existing node is paid for already, so it costs nothing. */
export function binTypeAt(
  { nodes, offerings }: Inventory,
  slot: number,
  dimensions: readonly Dimension[],
  maxItems: number[],
): BinType {
  const { tier, costPerHour } = nodes.shape(slot);
  const isOffering = slot < offerings.length;
  return {
    slot,
    isOffering,
    tier: tier.index,
    cost: isOffering ? costPerHour : 0,
    occupied: !isOffering && nodes.firstBinding(slot) !== undefined,
    capacity: dimensions.map((dimension) => dimension.capacity(slot)),
    maxItems,
  };
}

/** Returns a function that makes a size into one number: the sum of its fractions of the largest bin in each dimension. */
export function volumeMeasure(binTypes: readonly BinType[]): (size: readonly number[]) => number {
  const largest: number[] = [];
  for (const { capacity } of binTypes) {
    capacity.forEach((amount, dimension) => {
      if (Number.isFinite(amount)) largest[dimension] = Math.max(largest[dimension] ?? 0, amount);
    });
  }
  return (size) =>
    size.reduce((sum, amount, dimension) => sum + (largest[dimension] ? amount / largest[dimension] : 0), 0);
}
