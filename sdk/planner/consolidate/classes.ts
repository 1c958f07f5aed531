// States items and nodes in the terms of the linear relaxation, which counts classes of items and not single ones.
import { has, intersect, type Mask, setBit, unite } from "../../inventory/mask.js";
import { groupBy } from "../../model/group-by.js";
import { type BinType, type SizedClass, undominated } from "../optimize/packing.js";
import { coarsen, sumOf } from "./coarsen.js";
import { fitsIn, type Item, type NodeTerm, type NodeType } from "./packing.js";

/** A pivot of the relaxation takes time in the square of this. */
export const MAX_CLASSES = 80;

export interface Cohort extends SizedClass {
  readonly members: Item[];
  readonly nodes: Mask;
  /** A node holds at most this many of them, whatever its size. */
  maxPerNode: number;
}

/** Items that keep apart from their like add only so many to one node, however many there are. */
export function maxPerNode(items: readonly Item[], counts: (term: NodeTerm) => boolean): number {
  const byTerm = groupBy(items, ({ statedTerms, selectingTerms }) =>
    statedTerms.find((term) => counts(term) && selectingTerms.includes(term)),
  );
  return sumOf([...byTerm], ([term, { length }]) => Math.min(length, term ? term.maxOthers + 1 : length));
}

export function extremeSize(members: readonly Item[], pick: (a: number, b: number) => number): number[] {
  return members[0].size.map((first, dimension) =>
    members.reduce((best, { size }) => pick(best, size[dimension]), first),
  );
}

function combined(masks: readonly Mask[], combine: (mask: Mask, other: Mask) => Mask): Mask {
  return [...new Set(masks)].reduce(combine, masks[0].slice());
}

export interface Granularity {
  readonly maxClasses: number;
  /** These are the capacities of the nodes that the items will probably be packed in, cheapest first. */
  readonly yardsticks: readonly (readonly number[])[];
}

/** A difference in size matters on a small node and hardly on a large one, so each item is measured by the first that it fits. */
function clustersOf(
  items: readonly Item[],
  maskOf: (item: Item) => Mask,
  { maxClasses, yardsticks }: Granularity,
): Item[][] {
  const kinds = [...groupBy(items, maskOf).values()].flatMap((ofMask, maskNumber) =>
    [...groupBy(ofMask, ({ size }) => size)].map(([size, alike]) => {
      const position = yardsticks.findIndex((capacity) => fitsIn(size, capacity));
      const yardstick = yardsticks.at(position);
      const key = `${maskNumber} ${position}`;
      return { alike, key, size: yardstick ? size.map((amount, at) => amount / (yardstick[at] || 1)) : size };
    }),
  );
  const clusters = coarsen(kinds, maxClasses, {
    sizeOf: ({ size }) => size,
    keyOf: ({ key }) => key,
    countOf: ({ alike }) => alike.length,
  });
  return clusters.map((members) => members.flatMap(({ alike }) => alike));
}

/** Each class is as small and as undemanding as any of its members, so no real plan costs less than one for these. */
export function optimisticCohorts(items: readonly Item[], granularity: Granularity): Cohort[] {
  return clustersOf(items, ({ suitable }) => suitable, granularity).map((members, index) => {
    const nodes = combined(
      members.map(({ suitable }) => suitable),
      unite,
    );
    // A replica may stay on a node that would not take it today.
    for (const { home } of members) setBit(nodes, home.type.slot);
    const size = extremeSize(members, Math.min);
    return {
      index,
      members,
      nodes,
      size,
      conflicts: new Set(),
      maxPerNode: maxPerNode(members, (term) => term.isCertain),
    };
  });
}

/** Each class is as large and as demanding as any of its members, so a node that takes the class takes any of them. */
export function cautiousCohorts(items: readonly Item[], granularity: Granularity): Cohort[] {
  return clustersOf(items, ({ allowed }) => allowed, granularity).map((members, index) => {
    const nodes = combined(
      members.map(({ allowed }) => allowed),
      intersect,
    );
    const size = extremeSize(members, Math.max);
    return { index, members, nodes, size, conflicts: new Set(), maxPerNode: maxPerNode(members, () => true) };
  });
}

/** `tier` numbers the group of nodes whose count is limited together. */
export function binTypeOf(type: NodeType, cohorts: readonly Cohort[], tier: number, capacity = type.capacity): BinType {
  const maxItems = cohorts.map(({ nodes, size, maxPerNode: most }) => {
    if (!has(nodes, type.slot)) return 0;
    return size.reduce(
      (count, amount, at) => (amount > 0 ? Math.min(count, Math.floor(capacity[at] / amount)) : count),
      most,
    );
  });
  return { slot: type.slot, isOffering: type.isOffering, tier, cost: type.cost, occupied: false, capacity, maxItems };
}

/** Returns the offerings that are worth considering for these classes, all in tier 0. */
export function offeringsFor(types: readonly NodeType[], cohorts: readonly Cohort[], fill = 1): BinType[] {
  const useful = types
    .map((type) =>
      binTypeOf(
        type,
        cohorts,
        0,
        type.capacity.map((amount) => amount * fill),
      ),
    )
    .filter(({ maxItems }) => maxItems.some((count) => count > 0));
  return undominated(useful, ({ capacity, maxItems }) => [...capacity, ...maxItems]);
}
