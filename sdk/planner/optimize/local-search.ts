// Ruin and recreate: a local search that empties a few random bins and packs their items again.
// Invariant: a step is kept only if the bins that it touched are no worse than before, so the packing never gets worse.
import {
  addItem,
  type Bin,
  COST_TOLERANCE,
  canAdd,
  canHold,
  copyBin,
  emptyBin,
  hasLockedItem,
  type ItemClass,
  nodeAllowanceAfter,
  type Packing,
  type PackingProblem,
} from "./packing.js";

const MAX_RUINED_BINS = 4;
/** In each step, this many more bins keep their items but may take others. */
const RECEIVING_BINS = 6;
/** In each step, up to this many left-out items get another chance. */
const MAX_RETRIED_ITEMS = 3;
/** A step costs this much of the budget, and one more for each item that it packs. */
const STEP_COST = 8;

/** Returns how full the bin is, or would be with one more item, from 0 to 1: the mean over the dimensions that it has. */
function utilization({ type: { capacity }, load }: Bin, extra?: ItemClass): number {
  let sum = 0;
  let dimensions = 0;
  for (let dimension = 0; dimension < load.length; dimension++) {
    if (capacity[dimension] === 0) continue;
    sum += (load[dimension] + (extra?.size[dimension] ?? 0)) / capacity[dimension];
    dimensions++;
  }
  return dimensions === 0 ? 0 : sum / dimensions;
}

/** The result is negative if the first leaves out less: first of the required items, then from the highest priority down. */
function compareLeftOut(a: readonly ItemClass[], b: readonly ItemClass[]): number {
  if (a.length + b.length === 0) return 0;
  const importance = ({ required, priority }: ItemClass): number => (required ? Number.MAX_VALUE : priority);
  const [first, second] = [a, b].map((items) => items.map(importance).sort((x, y) => y - x));
  const differs = first.findIndex((value, index) => value !== second[index]);
  if (differs < 0) return first.length - second.length;
  return differs >= second.length || first[differs] > second[differs] ? 1 : -1;
}

/**
 * The result is negative if the first packing is better: by what is left out, then by cost, then by nodes opened. The
 * higher sum of squared utilizations breaks ties, since a full bin and a nearly empty one are closer to saving a node
 * than two half-full ones. While items are left out, opening fewer nodes is no gain.
 */
export function comparePackings(a: Packing, b: Packing): number {
  const leftOut = compareLeftOut(a.leftOut, b.leftOut);
  if (leftOut !== 0) return leftOut;
  const difference = (measure: (bin: Bin) => number): number =>
    a.bins.reduce((sum, bin) => sum + measure(bin), 0) - b.bins.reduce((sum, bin) => sum + measure(bin), 0);
  const cost = difference(({ type }) => type.cost);
  if (Math.abs(cost) > COST_TOLERANCE) return cost;
  const tieBreak = -difference((bin) => utilization(bin) * utilization(bin));
  if (a.leftOut.length > 0) return tieBreak;
  const nodesOpened = difference(({ type, contents }) => Number(!type.occupied && contents.length > 0));
  return nodesOpened || tieBreak;
}

/** A node that is yet to be bought can change its type or be dropped, unless an item is locked to it. */
function isReplaceable(bin: Bin): boolean {
  return bin.type.isOffering && !hasLockedItem(bin);
}

/** A step works on copies of a few bins, so that it can be thrown away. */
interface Neighborhood {
  readonly bins: Bin[];
  /** These items need a bin. */
  readonly loose: ItemClass[];
  readonly nodeAllowance: number[];
}

class RuinAndRecreate implements Packing {
  readonly bins: Bin[];
  readonly leftOut: ItemClass[];
  private readonly problem: PackingProblem;
  private readonly random: () => number;
  private nodeAllowance: number[];

  constructor(problem: PackingProblem, { bins, leftOut }: Packing, random: () => number) {
    this.problem = problem;
    this.random = random;
    this.bins = [...bins];
    this.leftOut = [...leftOut];
    this.nodeAllowance = nodeAllowanceAfter(problem, bins);
  }

  /** Makes one step, and returns how much of the budget it cost. */
  step(): number {
    const ruined = this.removeRandom(this.bins, 1 + this.randomBelow(MAX_RUINED_BINS));
    const receiving = this.removeRandom(this.bins, RECEIVING_BINS);
    const retried = this.removeRandom(this.leftOut, 1 + this.randomBelow(MAX_RETRIED_ITEMS));
    const before = { bins: [...ruined, ...receiving], leftOut: retried };

    const neighborhood = { bins: receiving.map(copyBin), loose: [...retried], nodeAllowance: [...this.nodeAllowance] };
    for (const bin of ruined) this.ruin(bin, neighborhood);
    const after = this.recreate(neighborhood);

    const isAccepted = comparePackings(after, before) <= 0;
    const { bins, leftOut } = isAccepted ? after : before;
    for (const bin of bins) this.bins.push(bin);
    for (const item of leftOut) this.leftOut.push(item);
    if (isAccepted) this.nodeAllowance = neighborhood.nodeAllowance;
    return STEP_COST + neighborhood.loose.length;
  }

  /** Half the time it empties the bin, which makes a large change. Otherwise it keeps a random part of the contents. */
  private ruin({ type, contents }: Bin, { bins, loose, nodeAllowance }: Neighborhood): void {
    const remainder = emptyBin(type);
    const keepChance = this.random() < 0.5 ? 0 : this.random();
    for (const item of contents) {
      const stays = item.locked || this.random() < keepChance;
      if (stays) addItem(remainder, item);
      else loose.push(item);
    }
    if (type.isOffering && remainder.contents.length === 0) nodeAllowance[type.tier]++;
    else bins.push(remainder);
  }

  /** Best-fit decreasing, with noise in the order. Each new node then becomes the cheapest type that holds its items. */
  private recreate(neighborhood: Neighborhood): Packing {
    const { bins, loose, nodeAllowance } = neighborhood;
    const leftOut: ItemClass[] = [];
    for (const item of this.inNoisyOrder(loose)) {
      const bin = bestFit(bins, item) ?? this.openBin(item, neighborhood);
      if (bin) addItem(bin, item);
      else leftOut.push(item);
    }
    for (const bin of bins) if (isReplaceable(bin)) this.downsize(bin, nodeAllowance);
    return { bins, leftOut };
  }

  /** Sorts by priority, and then roughly by falling volume. How roughly differs from step to step. */
  private inNoisyOrder(items: readonly ItemClass[]): ItemClass[] {
    const noise = this.random();
    return items
      .map((item) => ({ item, weight: item.volume * (1 - noise * this.random()) }))
      .sort((a, b) => b.item.priority - a.item.priority || b.weight - a.weight)
      .map(({ item }) => item);
  }

  /** Buys a node of a random type that can hold the item. If it stays too empty, `downsize` corrects the type. */
  private openBin(item: ItemClass, { bins, nodeAllowance }: Neighborhood): Bin | undefined {
    const offerings = this.problem.offerings.filter(
      ({ tier, maxItems }) => nodeAllowance[tier] > 0 && maxItems[item.index] > 0,
    );
    if (offerings.length === 0) return undefined;
    const bin = emptyBin(offerings[this.randomBelow(offerings.length)]);
    nodeAllowance[bin.type.tier]--;
    bins.push(bin);
    return bin;
  }

  private downsize(bin: Bin, nodeAllowance: number[]): void {
    nodeAllowance[bin.type.tier]++;
    for (const offering of this.problem.offerings) {
      if (offering.cost >= bin.type.cost) break;
      if (nodeAllowance[offering.tier] > 0 && canHold(offering, bin)) bin.type = offering;
    }
    nodeAllowance[bin.type.tier]--;
  }

  private randomBelow(count: number): number {
    return Math.floor(this.random() * count);
  }

  /** Removes up to `count` random elements from the list, and returns them. */
  private removeRandom<T>(list: T[], count: number): T[] {
    const removed: T[] = [];
    while (removed.length < count && list.length > 0) {
      const index = this.randomBelow(list.length);
      removed.push(list[index]);
      list[index] = list[list.length - 1];
      list.pop();
    }
    return removed;
  }
}

/** Returns the bin that would be fullest with the item, or undefined if none can take it. */
function bestFit(bins: readonly Bin[], item: ItemClass): Bin | undefined {
  let best: Bin | undefined;
  let bestUtilization = -1;
  for (const bin of bins) {
    if (!canAdd(bin, item)) continue;
    const after = utilization(bin, item);
    if (after > bestUtilization) {
      best = bin;
      bestUtilization = after;
    }
  }
  return best;
}

/** Returns a packing that is no worse than the given one. The budget is roughly a number of items to repack. */
export function improvePacking(
  problem: PackingProblem,
  packing: Packing,
  { random, budget }: { random: () => number; budget: number },
): Packing {
  const search = new RuinAndRecreate(problem, packing, random);
  let spent = 0;
  while (spent < budget) spent += search.step();
  return { bins: search.bins, leftOut: search.leftOut };
}
