// Solves the linear relaxation of the whole fleet. Its dual prices give the lower bound, and guide the search.
import { groupBy } from "../../model/group-by.js";
import { type Relaxation, solveRelaxation } from "../optimize/column-generation.js";
import { solveKnapsack } from "../optimize/knapsack.js";
import { costOfHolding } from "../optimize/lower-bound.js";
import type { BinType } from "../optimize/packing.js";
import { dot } from "../optimize/simplex.js";
import { binTypeOf, type Cohort, MAX_CLASSES, offeringsFor, optimisticCohorts } from "./classes.js";
import { coarsen, sumOf } from "./coarsen.js";
import type { Bin, NodeType, Problem } from "./packing.js";

/** Each group of similar existing nodes adds a row to the relaxation. */
const MAX_NODE_GROUPS = 32;
const STEPS = 1_500_000;
const ROUGH_CLASSES = 20;
/** An offering is on the shortlist if it might hold this share of its price in value. */
const NEARLY_PAYS = 0.95;
const PRICE_CUTS = { most: 200, stepsEach: 2000, tolerance: 1.001 };
/** This makes the relaxation use an existing node only where it is really better than buying one. */
const PREMIUM_ON_EXISTING = 1.001;

export interface Valuation {
  /** No plan that keeps the nodes which cannot be removed costs less than this. */
  lowerBound(): number;
  /** The relaxation would keep these removable nodes. */
  readonly worthKeeping: ReadonlySet<Bin>;
  /** The relaxation buys these offerings. */
  readonly worthBuying: readonly NodeType[];
  /** It buys a node, or a part of one, from each of these slots. A slot is listed once for each node. */
  readonly slotsBought: readonly number[];
  /** These offerings are nearly as good value as those. */
  readonly shortlist: readonly NodeType[];
}

/** Measures an existing node without what cannot move. A node that must stay is paid for already, and so is free. */
function existingType(bin: Bin, cohorts: readonly Cohort[], tier: number): BinType {
  const fixed = bin.residents.filter(({ isMovable }) => !isMovable);
  const capacity = bin.type.capacity.map((amount, dimension) => {
    const residentLoad = sumOf(bin.residents, ({ size }) => size[dimension]);
    return Math.max(amount, residentLoad) - sumOf(fixed, ({ size }) => size[dimension]);
  });
  return { ...binTypeOf(bin.type, cohorts, tier, capacity), cost: bin.isRemovable ? bin.type.cost : 0 };
}

/**
 * The relaxation's quick search can miss a filling that is worth more than its node costs, and the bound would then scale
 * every price down by that much. It loses far less to cut the price of one class in the filling.
 */
function cutPrices(
  { prices, sparePrices }: Relaxation,
  cohorts: readonly Cohort[],
  offerings: readonly BinType[],
): number[] {
  const values = [...prices];
  let cutsLeft = PRICE_CUTS.most;
  for (const offering of offerings) {
    const minValue = offering.cost * PRICE_CUTS.tolerance;
    for (; cutsLeft > 0; cutsLeft--) {
      const options = { values, spareValues: sparePrices, minValue, maxSteps: PRICE_CUTS.stepsEach };
      const { counts, value, upperBound } = solveKnapsack(offering, cohorts, options);
      // A node with too many fillings to search has others that are just as good, so a cut would be lost.
      if (value === 0 || upperBound > value) break;
      const lossOf = ({ index, members }: Cohort): number => members.length / counts[index];
      const cheapest = cohorts
        .filter(({ index }) => counts[index] > 0)
        .sort((a, b) => lossOf(a) - lossOf(b))
        .at(0);
      if (!cheapest) break;
      const { index } = cheapest;
      values[index] = Math.max(0, values[index] - (value - offering.cost) / counts[index]);
    }
  }
  return values;
}

/** The bound holds for any prices, since it measures each node as it is and not by its group. */
function boundAt(
  relaxation: Relaxation,
  spare: readonly number[],
  cohorts: readonly Cohort[],
  offerings: BinType[],
  bins: readonly Bin[],
): number {
  const { sparePrices } = relaxation;
  const prices = cutPrices(relaxation, cohorts, offerings);
  const types = bins.map((bin) => existingType(bin, cohorts, 0));
  const alike = [...groupBy(types, ({ cost, capacity, maxItems }) => `${cost} ${capacity} ${maxItems}`).values()];
  const value =
    dot(sparePrices, spare) +
    sumOf(cohorts, ({ index, members }) => prices[index] * members.filter((item) => !item.isBundle).length);
  const problem = {
    classes: cohorts,
    offerings: [...offerings, ...alike.map(([type], index) => ({ ...type, tier: 1 + index }))],
    nodeAllowance: [Number.POSITIVE_INFINITY, ...alike.map(({ length }) => length)],
  };
  return (
    costOfHolding(value, problem, { values: prices, spareValues: sparePrices }) +
    sumOf(bins, ({ type, isRemovable }) => (isRemovable ? 0 : type.cost))
  );
}

/** A class is as small as its smallest member. What the others need beyond that must be left empty on some nodes. */
function excessOf(cohorts: readonly Cohort[], types: readonly NodeType[]): number[] {
  return (types.at(0)?.capacity ?? []).map((_, dimension) => {
    if (types.some(({ capacity }) => !Number.isFinite(capacity[dimension]))) return 0;
    return sumOf(cohorts, ({ members, size }) =>
      sumOf(members, (item) => (item.isBundle ? 0 : item.size[dimension] - size[dimension])),
    );
  });
}

function residentValue({ residents, type }: Bin): number {
  return sumOf(residents, ({ value }) => value) / type.cost;
}

/** Returns the different capacities of these types, in their order. */
export function yardsticksOf(types: readonly NodeType[]): (readonly number[])[] {
  return [...new Map(types.map(({ capacity }) => [`${capacity}`, capacity])).values()];
}

/** Also sets the `value` of each item that can move. `scale` multiplies the budget. */
export function valuate(problem: Problem, scale: number): Valuation {
  const movable = problem.items.filter(({ isMovable }) => isMovable);
  const fine = optimisticCohorts(movable, { maxClasses: MAX_CLASSES, yardsticks: [] });
  if (fine.length < MAX_CLASSES) return valuateCohorts(problem, fine, scale);
  // There are too many sizes. A rough solution shows which nodes matter, and so which sizes must be told apart.
  const rough = optimisticCohorts(movable, { maxClasses: ROUGH_CLASSES, yardsticks: [] });
  const yardsticks = yardsticksOf(valuateCohorts(problem, rough, scale / 4).worthBuying);
  return valuateCohorts(problem, optimisticCohorts(movable, { maxClasses: MAX_CLASSES, yardsticks }), scale);
}

function valuateCohorts(problem: Problem, cohorts: readonly Cohort[], scale: number): Valuation {
  const offerings = offeringsFor(problem.offerings, cohorts);
  const measured = problem.existing.map((bin) => ({ bin, type: existingType(bin, cohorts, 0) }));
  const groups = coarsen(measured, MAX_NODE_GROUPS, {
    sizeOf: ({ type }) => [...type.capacity, type.cost],
    keyOf: ({ bin, type }) => `${bin.isRemovable} ${type.maxItems.map((count) => Math.sign(count))}`,
  });
  const groupTypes = groups.map((members, index): BinType => {
    const { type } = members[members.length >>> 1];
    return { ...type, tier: 1 + index, cost: type.cost * PREMIUM_ON_EXISTING };
  });
  const relaxed = {
    classes: cohorts,
    offerings: [...offerings, ...groupTypes].sort((a, b) => a.cost - b.cost),
    nodeAllowance: [Number.POSITIVE_INFINITY, ...groups.map(({ length }) => length)],
  };
  const wanted = cohorts.map(({ members }) => members.length);
  const spare = excessOf(cohorts, [...problem.offerings, ...problem.existing.map(({ type }) => type)]);
  const relaxation = solveRelaxation(relaxed, wanted, { budget: scale * STEPS, spare });
  const { prices, sparePrices, patterns } = relaxation;
  for (const { index, members, size } of cohorts) {
    for (const item of members) item.value = prices[index] + dot(sparePrices, item.size) - dot(sparePrices, size);
  }

  const worthKeeping = groups.flatMap((members, index) => {
    const used = sumOf(patterns, ({ binType, amount }) => (binType.tier === 1 + index ? amount : 0));
    const removable = members.map(({ bin }) => bin).filter(({ isRemovable }) => isRemovable);
    const count = Math.max(0, Math.round(used) - (members.length - removable.length));
    return removable.sort((a, b) => residentValue(b) - residentValue(a)).slice(0, count);
  });
  const bought = patterns.map(({ binType }) => binType).filter(({ isOffering }) => isOffering);
  // The relaxation names one zone of each type, and the search needs them all.
  const inEveryZone = (types: readonly BinType[]): NodeType[] => {
    const keyOf = ({ cost, capacity }: BinType | NodeType): string => `${cost} ${capacity}`;
    const keys = new Set(types.map(keyOf));
    return problem.offerings.filter((type) => keys.has(keyOf(type)));
  };
  const nearlyPays = (type: BinType): boolean => {
    const minValue = NEARLY_PAYS * type.cost;
    const options = { values: prices, spareValues: sparePrices, minValue, maxSteps: PRICE_CUTS.stepsEach };
    return solveKnapsack(type, cohorts, options).upperBound > minValue;
  };
  return {
    lowerBound: () => boundAt(relaxation, spare, cohorts, offerings, problem.existing),
    worthKeeping: new Set(worthKeeping),
    worthBuying: inEveryZone(bought),
    slotsBought: patterns.flatMap(({ binType, amount }) =>
      binType.isOffering ? Array<number>(Math.ceil(amount)).fill(binType.slot) : [],
    ),
    shortlist: inEveryZone(offerings.filter(nearlyPays)),
  };
}
