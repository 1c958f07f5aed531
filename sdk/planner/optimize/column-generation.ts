// Column generation (Gilmore and Gomory) for the linear relaxation of buying nodes.
//
// A pattern is one way to fill one offering. The master problem buys the cheapest fractional mix of patterns that
// covers every item. It has a row for each item class, and one for each tier with a `maxNodes`. The pricing problem is
// a knapsack: it looks for a pattern whose items, at the master's dual prices, are worth more than its node costs.
// Invariant: the mix always covers every item, if need be by leaving it out, so it can be used when the budget ends.
import { solveKnapsack } from "./knapsack.js";
import type { BinType, PackingProblem } from "./packing.js";
import { enteringColumn, type LpColumn, Simplex } from "./simplex.js";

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

export interface Relaxation {
  /** These are the dual prices: one more item of each class would cost this much. */
  readonly prices: number[];
  readonly patterns: readonly Pattern[];
  /** Solving it took this much of the budget. */
  readonly steps: number;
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

class ColumnGeneration {
  private readonly problem: PackingProblem;
  private readonly costUnit: number;
  /** The rows of these tiers follow those of the classes. */
  private readonly cappedTiers: readonly number[];
  /** These are the offerings again, limited so that no pattern has more items of a class than are wanted. */
  private readonly knapsacks: readonly BinType[];
  private readonly columns: MasterColumn[];
  private readonly master: Simplex<MasterColumn>;
  private steps = 0;

  constructor(problem: PackingProblem, wanted: readonly number[]) {
    const { classes, offerings, nodeAllowance } = problem;
    this.problem = problem;
    this.costUnit = offerings.at(-1)?.cost || 1;
    const tiers = new Set(offerings.map(({ tier }) => tier));
    this.cappedTiers = [...tiers].filter((tier) => Number.isFinite(nodeAllowance[tier]));
    this.knapsacks = offerings.map((offering) => ({
      ...offering,
      maxItems: offering.maxItems.map((count, index) => Math.min(count, wanted[index])),
    }));
    const targets = [...wanted, ...this.cappedTiers.map((tier) => Math.max(0, nodeAllowance[tier]))];
    const onlyIn = (row: number, value: number): number[] => targets.map((_, each) => (each === row ? value : 0));
    const slacks = targets.map((_, row) => ({
      cost: row < classes.length ? COST_OF_LEAVING_OUT : 0,
      coefficients: onlyIn(row, 1),
    }));
    const surpluses = classes.map(({ index }) => ({ cost: 0, coefficients: onlyIn(index, -1) }));
    this.columns = [...slacks, ...surpluses];
    this.master = new Simplex(slacks, targets);
  }

  solve(): Relaxation {
    const { master } = this;
    const classCount = this.problem.classes.length;
    const budget = STEPS_PER_CLASS * (4 + Math.min(classCount, 24));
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
    return { prices: prices.slice(0, classCount), patterns, steps: this.steps };
  }

  /** Solves the pricing problem for each offering. It adds the patterns that would pay to the columns, and returns them. */
  private generatePatterns(duals: readonly number[]): MasterColumn[] {
    const { classes, offerings } = this.problem;
    const patterns: MasterColumn[] = [];
    for (const [position, binType] of offerings.entries()) {
      const cost = binType.cost / this.costUnit;
      const cap = this.cappedTiers.indexOf(binType.tier);
      // The dual price of a tier's cap is negative or 0, so a scarce node must earn more than its cost.
      const breakEven = cost - (cap < 0 ? 0 : duals[classes.length + cap]);
      const { counts, value, steps } = solveKnapsack(this.knapsacks[position], classes, {
        values: duals,
        minValue: breakEven * MIN_RETURN,
        maxSteps: STEPS_PER_KNAPSACK,
      });
      const stepsToSetUp = 8 * classes.length;
      this.steps += stepsToSetUp + steps;
      if (value <= 0) continue;
      const usesCap = this.cappedTiers.map((tier) => Number(tier === binType.tier));
      const pattern = { binType, cost, coefficients: [...counts, ...usesCap] };
      patterns.push(pattern);
      this.columns.push(pattern);
    }
    return patterns;
  }
}

/** Solves the relaxation for `wanted[i]` items of each class i, as far as a fixed budget of steps allows. */
export function solveRelaxation(problem: PackingProblem, wanted: readonly number[]): Relaxation {
  return new ColumnGeneration(problem, wanted).solve();
}
