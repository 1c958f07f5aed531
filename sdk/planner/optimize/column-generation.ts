// Column generation (Gilmore and Gomory) for the linear relaxation of buying nodes.
//
// A pattern is one way to fill one offering. The master problem buys the cheapest fractional mix of patterns that
// covers every item. It has a row for each item class, and one for each tier with a `maxNodes`. The pricing problem is
// a knapsack: it looks for a pattern whose items, at the master's dual prices, are worth more than its node costs.
// Invariant: the mix always covers every item, if need be by leaving it out, so it can be used when the budget ends.
import { solveKnapsack } from "./knapsack.js";
import type { BinType, PackingProblem, SizedClass } from "./packing.js";
import { enteringColumn, type LpColumn, lpColumn, Simplex } from "./simplex.js";

interface MasterColumn extends LpColumn {
  /** Only a pattern has a bin type. The other columns leave an item out, cover it twice, or leave a tier's node unbought. */
  readonly binType?: BinType;
}

export interface Pattern {
  readonly binType: BinType;
  /** A bin holds this many items of each class. */
  readonly counts: readonly number[];
  /** The solution buys this many such bins, which may be a fraction. */
  readonly amount: number;
}

/** A pattern for the offering at this position, and the share of its value that is left once its node is paid for. */
interface PricedPattern {
  readonly position: number;
  readonly counts: readonly number[];
  readonly gain: number;
}

export interface Relaxation {
  /** These are the dual prices: one more item of each class would cost this much. */
  readonly prices: number[];
  /** One more spare unit of each dimension would cost this much. */
  readonly sparePrices: number[];
  readonly patterns: readonly Pattern[];
  /** Solving it took this much of the budget. */
  readonly steps: number;
}

export interface RelaxationOptions {
  /** This many steps may be taken. The default suits a problem with few offerings. */
  readonly budget?: number;
  /** These patterns of a similar problem are tried before any knapsack is solved. */
  readonly known?: readonly Pattern[];
  /** The nodes must also leave this much of each dimension empty, in sum. It must be 0 where a node has no limit. */
  readonly spare?: readonly number[];
}

/** A pivot takes time in the square of the number of classes, so problems with more than this are not relaxed. */
export const MAX_RELAXED_CLASSES = 64;
const STEPS_PER_KNAPSACK = 200;
const STEPS_PER_CLASS = 12_000;
/** In the master problem the most expensive node costs 1. So an item is left out only if no tier can provision. */
const COST_OF_LEAVING_OUT = 8;
/** A new pattern must be worth this many times its cost, which cuts off a long tail of tiny gains. */
const MIN_RETURN = 1 + 1e-4;
const MIN_AMOUNT = 1e-6;
/** Partial pricing: of more offerings than this, only the best are priced again, until those have no pattern left. */
const MAX_FULLY_PRICED = 48;
const SHORTLIST_LENGTH = 12;

class ColumnGeneration {
  private readonly problem: PackingProblem<SizedClass>;
  private readonly costUnit: number;
  /** The rows of the spare amounts follow those of the classes. Each counts in units of about an item's share. */
  private readonly spareUnits: readonly number[];
  /** The rows of these tiers come last. */
  private readonly cappedTiers: readonly number[];
  /** These are the offerings again, limited so that no pattern has more items of a class than are wanted. */
  private readonly knapsacks: readonly BinType[];
  private readonly columns: MasterColumn[];
  private readonly master: Simplex<MasterColumn>;
  /** These are positions in the offerings. */
  private shortlist: number[] = [];
  private steps = 0;

  constructor(
    problem: PackingProblem<SizedClass>,
    wanted: readonly number[],
    { known = [], spare = [] }: RelaxationOptions,
  ) {
    const { offerings, nodeAllowance } = problem;
    this.problem = problem;
    this.costUnit = offerings.at(-1)?.cost || 1;
    const tiers = new Set(offerings.map(({ tier }) => tier));
    this.cappedTiers = [...tiers].filter((tier) => Number.isFinite(nodeAllowance[tier]));
    this.knapsacks = offerings.map((offering) => ({
      ...offering,
      maxItems: offering.maxItems.map((count, index) => Math.min(count, wanted[index])),
    }));
    const itemCount = wanted.reduce((sum, count) => sum + count, 1);
    this.spareUnits = spare.map((amount) => amount / itemCount);
    const demands = [...wanted, ...spare.map((amount) => (amount > 0 ? itemCount : 0))];
    const targets = [...demands, ...this.cappedTiers.map((tier) => Math.max(0, nodeAllowance[tier]))];
    const onlyIn = (row: number, value: number): number[] => targets.map((_, each) => (each === row ? value : 0));
    const slacks = targets.map((_, row) => lpColumn(row < demands.length ? COST_OF_LEAVING_OUT : 0, onlyIn(row, 1)));
    const surpluses = demands.map((_, row) => lpColumn(0, onlyIn(row, -1)));
    this.columns = [...slacks, ...surpluses];
    this.master = new Simplex(slacks, targets);
    for (const { binType, counts } of known) {
      const position = offerings.findIndex(
        ({ slot, tier }) => tier === binType.tier && (slot === binType.slot || !binType.isOffering),
      );
      const limits = this.knapsacks[position]?.maxItems;
      if (limits)
        this.addPattern(
          position,
          counts.map((count, index) => Math.min(count, limits[index])),
        );
    }
  }

  solve(budget: number): Relaxation {
    const { master } = this;
    const classCount = this.problem.classes.length;
    const stepsPerPivot = 4 + master.basis.length;
    for (; this.steps < budget; this.steps += stepsPerPivot) {
      const duals = master.duals();
      const entering = enteringColumn(this.columns, duals) ?? enteringColumn(this.generatePatterns(duals), duals);
      if (!entering) break;
      master.pivot(entering);
    }
    const prices = master.duals().map((dual) => Math.max(0, dual * this.costUnit));
    const patterns = master.basis.flatMap(({ binType, coefficients }, row): Pattern[] => {
      const amount = master.amounts[row];
      return binType && amount > MIN_AMOUNT ? [{ binType, counts: coefficients.slice(0, classCount), amount }] : [];
    });
    return {
      prices: prices.slice(0, classCount),
      sparePrices: this.spareValuesAt(prices),
      patterns,
      steps: this.steps,
    };
  }

  /** Adds patterns that would pay to the columns, and returns them. It returns none only if no offering has one. */
  private generatePatterns(duals: readonly number[]): MasterColumn[] {
    const all = [...this.problem.offerings.keys()];
    let found = this.price(this.shortlist, duals);
    if (found.length === 0) {
      found = this.price(all, duals);
      if (all.length > MAX_FULLY_PRICED) {
        found = found.sort((a, b) => b.gain - a.gain).slice(0, SHORTLIST_LENGTH);
        this.shortlist = found.map(({ position }) => position);
      }
    }
    return found.map(({ position, counts }) => this.addPattern(position, counts));
  }

  /** Solves the pricing problem for the offerings at these positions. */
  private price(positions: readonly number[], duals: readonly number[]): PricedPattern[] {
    const { classes, offerings } = this.problem;
    const spareValues = this.spareValuesAt(duals);
    return positions.flatMap((position) => {
      const { cost, tier } = offerings[position];
      const cap = this.cappedTiers.indexOf(tier);
      // The dual price of a tier's cap is negative or 0, so a scarce node must earn more than its cost.
      const breakEven = cost / this.costUnit - (cap < 0 ? 0 : duals[classes.length + spareValues.length + cap]);
      const { counts, value, steps } = solveKnapsack(this.knapsacks[position], classes, {
        values: duals,
        spareValues,
        minValue: breakEven * MIN_RETURN,
        maxSteps: STEPS_PER_KNAPSACK,
      });
      const stepsToSetUp = 2 * classes.length;
      this.steps += stepsToSetUp + steps;
      return value > 0 ? { position, counts, gain: 1 - breakEven / value } : [];
    });
  }

  private spareValuesAt(duals: readonly number[]): number[] {
    const firstRow = this.problem.classes.length;
    return this.spareUnits.map((unit, dimension) => (unit > 0 ? Math.max(0, duals[firstRow + dimension]) / unit : 0));
  }

  private addPattern(position: number, counts: readonly number[]): MasterColumn {
    const binType = this.problem.offerings[position];
    const spare = this.spareUnits.map((unit, dimension) => {
      const taken = this.problem.classes.reduce((sum, { index, size }) => sum + counts[index] * size[dimension], 0);
      return unit > 0 ? Math.max(0, binType.capacity[dimension] - taken) / unit : 0;
    });
    const usesCap = this.cappedTiers.map((tier) => Number(tier === binType.tier));
    const pattern = { ...lpColumn(binType.cost / this.costUnit, [...counts, ...spare, ...usesCap]), binType };
    this.columns.push(pattern);
    return pattern;
  }
}

/** Solves the relaxation for `wanted[i]` items of each class i, as far as a budget of steps allows. */
export function solveRelaxation(
  problem: PackingProblem<SizedClass>,
  wanted: readonly number[],
  options: RelaxationOptions = {},
): Relaxation {
  const { budget = STEPS_PER_CLASS * (4 + Math.min(problem.classes.length, 24)) } = options;
  return new ColumnGeneration(problem, wanted, options).solve(budget);
}
