// A batch as a variable-sized vector bin packing problem. This model is simpler than the real rules, so a packing is
// only a proposal: the planner checks each of its placements against every rule.
import type { Definition, Part } from "../../model/definition.js";

/** An item is one part of one replica: the tasks that go on one node. */
export interface Item {
  readonly definition: Definition;
  readonly replica: number;
  readonly part: Part;
}

/** This is all that the knapsack and the linear relaxation know of a class of items. */
export interface SizedClass {
  /** This is its position in the problem's classes, and in every array that has one value for each class. */
  readonly index: number;
  /** Each item has this size in each dimension. */
  readonly size: readonly number[];
  /** Its items never share a node with the items of these other classes. */
  readonly conflicts: ReadonlySet<SizedClass>;
}

/** The items of one class can swap places, so a packing only says how many of a class each bin holds. */
export interface ItemClass extends SizedClass {
  readonly items: readonly Item[];
  /** This is the size as one number, by which items are sorted. */
  readonly volume: number;
  readonly priority: number;
  readonly conflicts: Set<ItemClass>;
  /** A locked item stays on the node that it has. */
  readonly locked: boolean;
  /** A required item may not be left out to make room for others. */
  readonly required: boolean;
}

/** A bin type is an existing node, which makes one bin, or an offering, which makes a bin for each node bought. */
export interface BinType {
  readonly slot: number;
  readonly isOffering: boolean;
  /** This is the index of its tier. */
  readonly tier: number;
  readonly cost: number;
  /** An occupied node runs something else, so it is in use even with none of the items. */
  readonly occupied: boolean;
  /** A bin has this much free in each dimension. */
  readonly capacity: readonly number[];
  /** A bin holds at most this many items of each class. It is 0 where a rule keeps the class off the node. */
  readonly maxItems: number[];
}

export interface Bin {
  type: BinType;
  /** A class is listed once for each of its items in the bin. */
  readonly contents: ItemClass[];
  /** The contents add up to this in each dimension. */
  readonly load: number[];
}

export interface Packing {
  readonly bins: Bin[];
  /** A class is listed once for each of its items that has no bin. */
  readonly leftOut: ItemClass[];
}

export interface PackingProblem<Class extends SizedClass = ItemClass> {
  readonly classes: readonly Class[];
  /** These bin types can be bought. The cheapest comes first. */
  readonly offerings: readonly BinType[];
  /** Each tier may provision this many nodes. */
  readonly nodeAllowance: readonly number[];
}

/** Costs are sums of decimal fractions, so a smaller difference is a rounding error. */
export const COST_TOLERANCE = 1e-9;

export function emptyBin(type: BinType): Bin {
  return { type, contents: [], load: type.capacity.map(() => 0) };
}

export function copyBin({ type, contents, load }: Bin): Bin {
  return { type, contents: [...contents], load: [...load] };
}

export function addItem(bin: Bin, item: ItemClass): void {
  bin.contents.push(item);
  for (let dimension = 0; dimension < bin.load.length; dimension++) bin.load[dimension] += item.size[dimension];
}

/** Tells whether the bin can take one more item of the class. */
export function canAdd({ type, contents, load }: Bin, item: ItemClass): boolean {
  for (let dimension = 0; dimension < load.length; dimension++) {
    const size = item.size[dimension];
    if (size > 0 && load[dimension] + size > type.capacity[dimension]) return false;
  }
  let allowed = type.maxItems[item.index];
  if (allowed === 0) return false;
  const hasConflicts = item.conflicts.size > 0;
  if (allowed > contents.length && !hasConflicts) return true;
  for (const other of contents) {
    if (other === item) allowed--;
    else if (hasConflicts && item.conflicts.has(other)) return false;
  }
  return allowed > 0;
}

/** Tells whether a bin of this type could hold all that the given bin holds. */
export function canHold(type: BinType, { contents, load }: Bin): boolean {
  if (load.some((amount, dimension) => amount > type.capacity[dimension])) return false;
  const counts = new Map<ItemClass, number>();
  for (const item of contents) counts.set(item, (counts.get(item) ?? 0) + 1);
  return [...counts].every(([{ index }, count]) => count <= type.maxItems[index]);
}

export function hasLockedItem({ contents }: Bin): boolean {
  return contents.some(({ locked }) => locked);
}

/** Returns how many more nodes each tier may provision, once these bins are bought. */
export function nodeAllowanceAfter({ nodeAllowance }: PackingProblem, bins: readonly Bin[]): number[] {
  const left = [...nodeAllowance];
  for (const { type } of bins) if (type.isOffering) left[type.tier]--;
  return left;
}

/**
 * Returns the offerings that can be bought and can hold some item, cheapest first. Of those that no item tells apart,
 * such as one instance type in several zones, it keeps the first.
 */
export function distinctOfferings(offerings: readonly BinType[], nodeAllowance: readonly number[]): BinType[] {
  const distinct = new Map<string, BinType>();
  for (const offering of offerings) {
    const { tier, cost, capacity, maxItems } = offering;
    const isUseful = nodeAllowance[tier] > 0 && maxItems.some((count) => count > 0);
    const key = `${tier} ${cost} ${capacity} ${maxItems}`;
    if (isUseful && !distinct.has(key)) distinct.set(key, offering);
  }
  const cheapestFirst = [...distinct.values()].sort((a, b) => a.cost - b.cost);
  return cheapestFirst.length > MAX_UNPRUNED ? withoutDominated(cheapestFirst, nodeAllowance) : cheapestFirst;
}

/** A list this short does not use up the searches' steps, so it is left as it is. */
const MAX_UNPRUNED = 256;

/** Drops each offering that one no dearer can always stand in for. One of a tier with a limit stands in only within it. */
function withoutDominated(cheapestFirst: readonly BinType[], nodeAllowance: readonly number[]): BinType[] {
  return undominated(cheapestFirst, ({ tier, capacity, maxItems }) => {
    const limitsUsed = nodeAllowance.map((most, each) => (each === tier && Number.isFinite(most) ? -1 : 0));
    return [...capacity, ...maxItems, ...limitsUsed];
  });
}

/**
 * Drops each of the things, which come cheapest first, for which one that costs no more offers at least as much of every
 * kind. Of 1,000 instance types, that leaves about 100.
 */
export function undominated<T>(things: readonly T[], offersOf: (thing: T) => readonly number[]): T[] {
  const kept: { thing: T; offers: readonly number[] }[] = [];
  for (const thing of things) {
    const offers = offersOf(thing);
    const isDominated = kept.some((other) => offers.every((amount, index) => other.offers[index] >= amount));
    if (!isDominated) kept.push({ thing, offers });
  }
  return kept.map(({ thing }) => thing);
}
