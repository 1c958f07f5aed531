// Iterative rounding of the linear relaxation: it fills the nodes of the relaxation's whole patterns, solves it again for
// the items that remain, and repeats. Items that it cannot place stay loose.
import { groupBy } from "../../model/group-by.js";
import { type Pattern, solveRelaxation } from "../optimize/column-generation.js";
import type { BinType } from "../optimize/packing.js";
import { binTypeOf, type Cohort, extremeSize, maxPerNode, offeringsFor } from "./classes.js";
import { sumOf } from "./coarsen.js";
import { Bin, fitsIn, type Item, type NodeType, type Packing } from "./packing.js";

const STEPS = { inAll: 2_000_000, forEachRound: 60_000 };
/** An amount that is this close below a whole number counts as that number. */
const ROUNDING_ERROR = 1e-6;
/** For the last few items, a node that is poor value may be just the right size. Among very many, they hardly matter. */
const LAST_ITEMS = { count: 60, ofAtMost: 2000 };
/** A trade looks at this many of the loose items of each class. */
const TRADE_CANDIDATES = 12;

export interface RoundingOptions {
  /** No new node is filled further than this. */
  readonly fill: number;
  /** This multiplies the budget. */
  readonly scale: number;
  /** While many items are loose, only these offerings are bought. A price list has hundreds that could never pay. */
  readonly shortlist?: readonly NodeType[];
  /** These existing nodes may be filled too. They hold nothing that can move, and each list has equal nodes. */
  readonly stock?: Bin[][];
}

/** Describes an existing node by the room that it has now. One that is open is paid for already. */
export function stockTypeOf(bin: Bin, cohorts: readonly Cohort[], tier = 0): BinType {
  const room = bin.type.capacity.map((amount, dimension) => Math.max(0, amount - bin.load[dimension]));
  return { ...binTypeOf(bin.type, cohorts, tier, room), cost: bin.isOpen ? 0 : bin.type.cost };
}

/**
 * Puts the replicas of each workload far apart in the list, so that neighbours seldom repel each other. Otherwise the
 * least valuable items go last, and so are taken first, which leaves the most room for trades.
 */
function interleave(members: Item[]): void {
  members.sort((a, b) => b.value - a.value);
  const groups = [...groupBy(members, ({ statedTerms }) => statedTerms.at(0)).values()];
  const positions = new Map(
    groups.flatMap((group) => group.map((item, index) => [item, (index + 0.5) / group.length])),
  );
  members.sort((a, b) => (positions.get(a) as number) - (positions.get(b) as number));
}

/** A class, with the extremes of its members, by which a search can pass over all of them. */
interface BoundedCohort extends Cohort {
  readonly leastSize: readonly number[];
  readonly mostValue: number;
}

class Rounding {
  private readonly packing: Packing;
  private readonly cohorts: readonly BoundedCohort[];
  private readonly options: RoundingOptions;
  private readonly stock: Bin[][];
  private readonly offeringsBySlot: Map<number, NodeType>;
  private readonly cohortOf: Map<Item, Cohort>;

  constructor(packing: Packing, cohorts: readonly Cohort[], options: RoundingOptions) {
    this.packing = packing;
    this.cohorts = cohorts.map((cohort) => ({
      ...cohort,
      leastSize: extremeSize(cohort.members, Math.min),
      mostValue: cohort.members.reduce((most, { value }) => Math.max(most, value), 0),
    }));
    this.options = options;
    this.stock = options.stock ?? [];
    this.offeringsBySlot = new Map(packing.problem.offerings.map((type) => [type.slot, type]));
    this.cohortOf = new Map(cohorts.flatMap((cohort) => cohort.members.map((item) => [item, cohort])));
    for (const { members } of cohorts) interleave(members);
  }

  run(): void {
    const { packing, cohorts, options } = this;
    let known: readonly Pattern[] = [];
    let stepsLeft = options.scale * STEPS.inAll;
    const { offerings } = packing.problem;
    let forSale = options.shortlist ?? offerings;
    const countLoose = (): number => sumOf(cohorts, ({ members }) => members.length);
    const lastItems = countLoose() <= LAST_ITEMS.ofAtMost ? LAST_ITEMS.count : 0;
    while (countLoose() > 0) {
      if (countLoose() <= lastItems || !forSale.every((type) => packing.mayBuy(type))) forSale = offerings;
      const { patterns, steps } = this.relax(
        forSale,
        Math.max(stepsLeft / 2, options.scale * STEPS.forEachRound),
        known,
      );
      known = [...patterns, ...known].slice(0, 3 * cohorts.length);
      stepsLeft -= steps;
      let hasFilled = false;
      for (const [position, pattern] of patterns.toSorted((a, b) => b.amount - a.amount).entries()) {
        // Once the budget is spent, amounts are rounded to the nearest. Before that, one is rounded up if none is whole.
        const copies = Math.floor(pattern.amount + (stepsLeft <= 0 ? 0.5 : ROUNDING_ERROR)) || Number(position === 0);
        for (let copy = 0; copy < copies && this.fillNode(pattern); copy++) hasFilled = true;
      }
      if (hasFilled) continue;
      if (forSale === offerings) return;
      forSale = offerings;
    }
  }

  private relax(
    offerings: readonly NodeType[],
    budget: number,
    known: readonly Pattern[],
  ): ReturnType<typeof solveRelaxation> {
    const { packing, cohorts, stock } = this;
    for (const cohort of cohorts) cohort.maxPerNode = maxPerNode(cohort.members, () => true);
    const forSale = offerings.filter((type) => packing.mayBuy(type));
    const inStock = stock.flatMap((bins, index) => (bins.length > 0 ? stockTypeOf(bins[0], cohorts, 1 + index) : []));
    const problem = {
      classes: cohorts,
      offerings: [...offeringsFor(forSale, cohorts, this.options.fill), ...inStock].sort((a, b) => a.cost - b.cost),
      nodeAllowance: [Number.POSITIVE_INFINITY, ...stock.map(({ length }) => length)],
    };
    const wanted = cohorts.map(({ members }) => members.length);
    return solveRelaxation(problem, wanted, { budget, known });
  }

  /** Fills one node by the pattern, and says whether it could. */
  private fillNode(pattern: Pattern): boolean {
    const { packing, cohorts } = this;
    const { counts } = pattern;
    const isAvailable = cohorts.every(({ index, members }) => members.length >= counts[index]);
    const bin = isAvailable ? this.nodeFor(pattern) : undefined;
    if (!bin) return false;
    if (!bin.isOpen) packing.open(bin);
    const itemsBefore = bin.items.length;
    for (const { index, members } of cohorts) {
      let wanted = counts[index];
      if (wanted > 0 && !bin.type.isOffering) members.sort((a, b) => Number(a.home === bin) - Number(b.home === bin));
      for (let position = members.length - 1; position >= 0 && wanted > 0; position--) {
        if (!bin.accepts(members[position])) continue;
        packing.put(members.splice(position, 1)[0], bin);
        wanted--;
      }
    }
    const hasTakenAny = bin.items.length > itemsBefore;
    if (hasTakenAny) {
      this.topUp(bin);
      // On an existing node, a trade would send away an item that need not move.
      if (bin.type.isOffering) for (const item of [...bin.items]) this.tradeUp(item, bin);
    } else if (bin.isRemovable) packing.close(bin);
    return hasTakenAny;
  }

  /** Of equal existing nodes, it takes the one on which most of the pattern runs already. */
  private nodeFor({ binType, counts }: Pattern): Bin | undefined {
    const type = this.offeringsBySlot.get(binType.slot);
    if (type) return this.packing.mayBuy(type) ? new Bin(type) : undefined;
    const overlapOf = ({ residents }: Bin): number => {
      const loose = groupBy(
        residents.filter(({ bin }) => !bin),
        (item) => this.cohortOf.get(item) as Cohort,
      );
      return sumOf([...loose], ([{ index }, { length }]) => Math.min(counts[index], length));
    };
    const bins = this.stock[binType.tier - 1];
    const overlaps = bins.map(overlapOf);
    return bins.splice(overlaps.indexOf(Math.max(...overlaps)), 1).at(0);
  }

  /** A class is as large as its largest member, so a pattern leaves room. This fills it with the most valuable items. */
  private topUp(bin: Bin): void {
    for (;;) {
      const room = this.roomIn(bin);
      let best: Item[] | undefined;
      for (const { members } of this.cohorts) {
        const next = members.at(-1);
        if (next && next.value > (best?.at(-1)?.value ?? -1) && fitsIn(next.size, room) && bin.accepts(next))
          best = members;
      }
      if (!best) return;
      this.packing.put(best.pop() as Item, bin);
    }
  }

  /** Uses room that is too little for another item: it swaps this one for the most valuable loose item that fits. */
  private tradeUp(item: Item, bin: Bin): void {
    const { packing } = this;
    const room = this.roomIn(bin).map((amount, dimension) => amount + item.size[dimension]);
    let best = item;
    packing.put(item, undefined);
    for (const { members, leastSize, mostValue } of this.cohorts) {
      if (mostValue <= best.value || !fitsIn(leastSize, room)) continue;
      for (let position = Math.max(0, members.length - TRADE_CANDIDATES); position < members.length; position++) {
        const other = members[position];
        if (other.value > best.value && fitsIn(other.size, room) && bin.accepts(other)) best = other;
      }
    }
    packing.put(best, bin);
    if (best === item) return;
    const { members } = this.cohortOf.get(best) as Cohort;
    members.splice(members.lastIndexOf(best), 1);
    this.cohortOf.get(item)?.members.push(item);
  }

  private roomIn({ type, load }: Bin): number[] {
    return type.capacity.map((amount, dimension) => this.options.fill * amount - load[dimension]);
  }
}

export function packByRounding(packing: Packing, cohorts: readonly Cohort[], options: RoundingOptions): void {
  new Rounding(packing, cohorts, options).run();
}
