// Ruin and recreate: a local search that empties a few nodes, and packs their items into others and into new ones.
// Invariant: a step is kept only if it leaves the packing no worse.
import { has, type Mask } from "../../inventory/mask.js";
import { sumOf } from "./coarsen.js";
import { Bin, type Item, type NodeType, type Packing } from "./packing.js";

const MAX_RUINED_BINS = 4;
const MIN_RECEIVING_BINS = 5;
const MAX_RECEIVING_BINS = 48;
/** A bin is chosen as the best of up to this many random ones. */
const MAX_TOURNAMENT = 6;
/** A step costs this much of the budget, and more for each item that it packs. */
const STEP_COST = 8;
const CHANCE_TO_RESTORE = 0.15;
/** A search that lowers neither its cost nor its moves by this share has stalled. */
const MIN_PROGRESS = 0.002;

export interface SearchPhase {
  /** The budget is roughly a number of items to repack. */
  readonly budget: number;
  /** The phase ends early if it spends this much of its budget on next to no progress. */
  readonly patience?: number;
  /** Items may also leave the nodes that stay. Those moves may need an order that does not exist. */
  readonly shuffles?: boolean;
  /** Among packings of equal cost, fewer moves win. Otherwise fuller nodes do, which lets the search roam. */
  readonly sparesMoves?: boolean;
  /** Each move counts as this much cost. */
  readonly movePenalty?: number;
}

export class Repacker {
  readonly packing: Packing;
  private readonly random: () => number;
  private readonly worthBuying: readonly NodeType[];
  /** Under `headroom`, a new node may have to be larger than its items need: they fill it only this far. */
  private readonly minFill: number;
  /** These are the bins that the present step has changed, each with its squared utilization from before. */
  private readonly touched = new Map<Bin, number>();
  private readonly offeringsByMask = new Map<Mask, readonly NodeType[]>();

  constructor(packing: Packing, worthBuying: readonly NodeType[], minFill: number, random: () => number) {
    this.packing = packing;
    this.worthBuying = worthBuying;
    this.minFill = minFill;
    this.random = random;
  }

  search(phase: SearchPhase): void {
    const { packing } = this;
    const { budget, patience = budget } = phase;
    for (let spent = 0; spent < budget && packing.bins.length > 0; ) {
      const { cost, moves } = packing;
      for (const end = Math.min(budget, spent + patience); spent < end && packing.bins.length > 0; )
        spent += this.step(phase);
      const hasStalled = packing.cost >= (1 - MIN_PROGRESS) * cost && packing.moves >= (1 - MIN_PROGRESS) * moves;
      if (hasStalled && packing.violation === 0) return;
    }
  }

  /** Puts each item in the fullest bin that takes it, if there is one. */
  fillOpenBins(items: readonly Item[]): void {
    const { bins } = this.packing;
    const smallest = items.reduce(
      (least, { size }) => least.map((amount, at) => Math.min(amount, size[at])),
      items[0]?.size,
    );
    const hasRoom = ({ load, type }: Bin): boolean =>
      smallest.every((amount, at) => load[at] + amount <= type.capacity[at]);
    const open = new Set(items.length > 0 ? bins.filter(hasRoom) : []);
    for (const item of items) {
      const bin = bestFit(open, item);
      this.packing.put(item, bin);
      if (bin && !hasRoom(bin)) open.delete(bin);
    }
  }

  /** Buys the cheapest node that holds the item, and says whether there is one. */
  buyFor(item: Item, fill: number): boolean {
    const type = this.cheapestHolding([item], item.size, fill) ?? this.cheapestHolding([item], item.size, 1);
    if (type) this.packing.put(item, this.packing.open(new Bin(type)));
    return type !== undefined;
  }

  /** Makes a new node the cheapest type that its items fill no further than `fill`. */
  downsize(bin: Bin, fill: number): void {
    if (!bin.type.isOffering) return;
    this.packing.retype(bin, this.cheapestHolding(bin.items, bin.load, fill, bin.type) ?? bin.type);
  }

  /** Makes one step, and returns how much of the budget it cost. */
  private step({ shuffles = false, sparesMoves = false, movePenalty = 0 }: SearchPhase): number {
    const { packing, touched } = this;
    const { violation, cost, moves } = packing;
    touched.clear();
    if (this.random() < CHANCE_TO_RESTORE) this.restoreOne();
    const loose = this.ruin(shuffles);
    const isPacked = this.recreate(loose);

    const addedMoves = packing.moves - moves;
    const difference =
      packing.violation - violation ||
      packing.cost - cost + movePenalty * addedMoves ||
      (sparesMoves ? addedMoves : 0) ||
      -this.gainInConcentration();
    if (isPacked && difference <= 0) packing.commit();
    else packing.rollback();
    return STEP_COST + loose.length;
  }

  /** A full bin and a nearly empty one are closer to saving a node than two half-full ones. */
  private gainInConcentration(): number {
    let gain = 0;
    for (const [bin, before] of this.touched) gain += concentrationOf(bin) - before;
    return gain;
  }

  private touch(bin: Bin): Bin {
    if (!this.touched.has(bin)) this.touched.set(bin, concentrationOf(bin));
    return bin;
  }

  /** Keeps a removed node after all, which takes its items back from wherever they went. */
  private restoreOne(): void {
    const bin = this.pick(this.packing.problem.existing);
    if (bin.isOpen) return;
    for (const item of bin.residents) this.touch(item.bin as Bin);
    this.packing.restore(this.touch(bin));
  }

  /** Empties a few bins, wholly or in part, and returns the items. It favours those that give least for their cost. */
  private ruin(shuffles: boolean): Item[] {
    const { packing } = this;
    const loose: Item[] = [];
    const weakened = [...this.touched.keys()];
    for (let count = 1 + this.randomBelow(MAX_RUINED_BINS); count > 0 && packing.bins.length > 0; count--) {
      const candidates = weakened.length > 0 && this.random() < 0.5 ? weakened : packing.bins;
      const bin = this.touch(this.tournament(candidates, loose.at(0), valueForMoney));
      if (!bin.isOpen) continue;
      const keepChance = this.random() < 0.5 ? 0 : this.random();
      const closes = bin.isRemovable && keepChance === 0 && (bin.type.isOffering || this.random() < 0.8);
      const mayLeave = (item: Item): boolean => item.isMovable && (shuffles || item.home !== bin);
      const leaving = closes
        ? packing.close(bin)
        : bin.items.filter((item) => mayLeave(item) && this.random() >= keepChance);
      for (const item of leaving) {
        packing.put(item, undefined);
        loose.push(item);
      }
    }
    return loose;
  }

  /** Best-fit decreasing, with noise in the order. Each new node then becomes the cheapest type that holds its items. */
  private recreate(loose: readonly Item[]): boolean {
    const { packing, touched } = this;
    const receiving = Math.min(MAX_RECEIVING_BINS, MIN_RECEIVING_BINS + this.randomBelow(loose.length));
    for (let count = 0; count < receiving && packing.bins.length > 0; count++) {
      this.touch(this.tournament(packing.bins, this.pick(loose), concentrationOf));
    }
    const bins = [...touched.keys()].filter(({ isOpen }) => isOpen);
    const fill = this.random() < 0.5 ? 1 : this.minFill ** (2 * this.random());
    for (const item of this.inNoisyOrder(loose)) {
      const goesHome = item.home.isOpen && touched.has(item.home) && this.random() < 0.5 && item.home.accepts(item);
      const bin = goesHome ? item.home : (bestFit(bins, item) ?? this.buyAnyFor(item, bins));
      if (!bin) return false;
      packing.put(item, bin);
    }
    for (const bin of bins) {
      const hasChanged = touched.get(bin) !== concentrationOf(bin);
      if (bin.type.isOffering && bin.items.length === 0) packing.close(bin);
      else if (hasChanged) this.downsize(bin, fill);
    }
    return true;
  }

  /** Buys a node of a random type, mostly of those that the relaxation buys. If it stays too empty, it is downsized. */
  private buyAnyFor(item: Item, bins: Bin[]): Bin | undefined {
    const { packing } = this;
    let type: NodeType | undefined;
    for (let tries = 0; tries < 12 && !type; tries++) {
      const candidate = this.pick(this.random() < 0.7 ? this.worthBuying : packing.problem.offerings);
      if (candidate && fitsOn(candidate, [item], item.size, 1) && packing.mayBuy(candidate)) type = candidate;
    }
    type ??= this.cheapestHolding([item], item.size, 1);
    if (!type) return undefined;
    const bin = this.touch(packing.open(new Bin(type)));
    bins.push(bin);
    return bin;
  }

  /** Of equally cheap types, it takes the one whose failure domain costs least so far. */
  cheapestHolding(
    items: readonly Item[],
    load: readonly number[],
    fill: number,
    present?: NodeType,
  ): NodeType | undefined {
    const { packing } = this;
    const costBeside = ({ domain }: NodeType): number =>
      (packing.domainCosts[domain] ?? 0) - (domain === present?.domain ? present.cost : 0);
    let best: NodeType | undefined;
    for (const type of this.offeringsFor(items.at(0))) {
      if (best && type.cost > best.cost) break;
      if (best && costBeside(type) >= costBeside(best)) continue;
      if (fitsOn(type, items, load, fill) && packing.mayBuy(type, present)) best = type;
    }
    return best;
  }

  private offeringsFor(item: Item | undefined): readonly NodeType[] {
    const { offerings } = this.packing.problem;
    if (!item) return offerings;
    const allowed = this.offeringsByMask.get(item.allowed) ?? offerings.filter(({ slot }) => has(item.allowed, slot));
    this.offeringsByMask.set(item.allowed, allowed);
    return allowed;
  }

  private inNoisyOrder(items: readonly Item[]): Item[] {
    const noise = this.random();
    const [bin] = this.touched.keys();
    const byValue = this.random() < 0.5;
    const sizeOf = (item: Item): number => (byValue ? item.value : bin.utilization(item) - bin.utilization());
    return items
      .map((item) => ({ item, weight: sizeOf(item) * (1 - noise * this.random()) }))
      .sort((a, b) => b.weight - a.weight)
      .map(({ item }) => item);
  }

  /** Returns the lowest of a few random bins. One that the item may not use loses to any that it may. */
  private tournament(bins: readonly Bin[], item: Item | undefined, measure: (bin: Bin) => number): Bin {
    let [best, lowest] = [this.pick(bins), Number.POSITIVE_INFINITY];
    for (let rounds = 1 + this.randomBelow(MAX_TOURNAMENT); rounds > 0; rounds--) {
      const bin = this.pick(bins);
      const score = item && !has(item.allowed, bin.type.slot) ? Number.POSITIVE_INFINITY : measure(bin);
      if (score < lowest) [best, lowest] = [bin, score];
    }
    return best;
  }

  private randomBelow(count: number): number {
    return Math.floor(this.random() * count);
  }

  private pick<T>(list: readonly T[]): T {
    return list[this.randomBelow(list.length)];
  }
}

function concentrationOf(bin: Bin): number {
  const utilization = bin.utilization();
  return utilization * utilization;
}

export function valueForMoney({ items, type, isRemovable }: Bin): number {
  return isRemovable ? sumOf(items, ({ value }) => value) / type.cost : 1;
}

function fitsOn({ capacity, slot }: NodeType, items: readonly Item[], load: readonly number[], fill: number): boolean {
  for (let dimension = 0; dimension < load.length; dimension++)
    if (load[dimension] > fill * capacity[dimension]) return false;
  return items.every(({ allowed }) => has(allowed, slot));
}

/** Returns the bin that would be fullest with the item, or undefined if none takes it. */
function bestFit(bins: Iterable<Bin>, item: Item): Bin | undefined {
  let [best, highest]: [Bin | undefined, number] = [undefined, -1];
  for (const bin of bins) {
    if (!bin.hasRoomFor(item)) continue;
    const after = bin.utilization(item);
    if (after > highest && bin.admits(item)) [best, highest] = [bin, after];
  }
  return best;
}
