// Iterative rounding of the linear relaxation: buy its whole patterns, solve it again for the items that remain, and
// repeat. Invariant: every item is in a bin or still counted as wanted, and no tier passes its `maxNodes`.
import { type Pattern, solveRelaxation } from "./column-generation.js";
import {
  addItem,
  type Bin,
  type BinType,
  emptyBin,
  hasLockedItem,
  type ItemClass,
  nodeAllowanceAfter,
  type Packing,
  type PackingProblem,
} from "./packing.js";

/** Each group of equal existing nodes adds a row to the relaxation. With more groups, those nodes keep their items. */
const MAX_NODE_GROUPS = 12;
/** Starting to use an empty existing node counts as this fraction of the cheapest new node's cost. */
const COST_OF_OPENING = 1e-3;
/** An amount that is this close below a whole number counts as that number. */
const ROUNDING_ERROR = 1e-6;

/** Returns the existing nodes among the bins, in groups of equal ones, or no groups if there would be too many. */
function groupExistingNodes(bins: readonly Bin[]): BinType[][] {
  const groups = new Map<string, BinType[]>();
  for (const { type } of bins) {
    if (type.isOffering) continue;
    const key = `${type.occupied} ${type.capacity} ${type.maxItems}`;
    const group = groups.get(key) ?? [];
    groups.set(key, group);
    group.push(type);
  }
  return groups.size > MAX_NODE_GROUPS ? [] : [...groups.values()];
}

class Rounding {
  private readonly classes: readonly ItemClass[];
  private readonly bins: Bin[] = [];
  /** This many items of each class have no bin yet. */
  private readonly wanted: number[];
  /** These existing nodes are still empty. The relaxation sees each group as one more tier, small and nearly free. */
  private readonly nodeGroups: BinType[][];
  private readonly firstGroupTier: number;
  private readonly offerings: readonly BinType[];
  private readonly nodeAllowance: number[];

  /** Empties every bin of the packing that may be packed afresh. */
  constructor(problem: PackingProblem, packing: Packing) {
    this.classes = problem.classes;
    this.nodeGroups = groupExistingNodes(packing.bins.filter((bin) => !hasLockedItem(bin)));
    this.wanted = problem.classes.map(() => 0);
    for (const { index } of packing.leftOut) this.wanted[index]++;
    for (const bin of packing.bins) {
      const isKept = hasLockedItem(bin) || (!bin.type.isOffering && this.nodeGroups.length === 0);
      if (isKept) this.bins.push(bin);
      else for (const { index } of bin.contents) this.wanted[index]++;
    }

    this.firstGroupTier = problem.nodeAllowance.length;
    this.nodeAllowance = [...nodeAllowanceAfter(problem, this.bins), ...this.nodeGroups.map(({ length }) => length)];
    const openingCost = COST_OF_OPENING * (problem.offerings.find(({ cost }) => cost > 0)?.cost ?? 1);
    const groupOfferings = this.nodeGroups.map(([type], index) => ({
      ...type,
      tier: this.firstGroupTier + index,
      cost: type.occupied ? 0 : openingCost,
    }));
    this.offerings = [...groupOfferings, ...problem.offerings].sort((a, b) => a.cost - b.cost);
  }

  run(budget: number): Packing {
    const { classes, offerings, nodeAllowance, wanted, bins } = this;
    let stepsLeft = budget;
    while (stepsLeft > 0 && wanted.some((count) => count > 0)) {
      const { patterns, steps } = solveRelaxation({ classes, offerings, nodeAllowance }, wanted);
      stepsLeft -= steps;
      const binsBefore = bins.length;
      for (const [position, pattern] of patterns.toSorted((a, b) => b.amount - a.amount).entries()) {
        // The last round rounds everything up. Before that, one pattern is rounded up if none is whole.
        const roundsUp = stepsLeft <= 0 || (position === 0 && pattern.amount < 1);
        const copies = roundsUp ? Math.ceil(pattern.amount) : Math.floor(pattern.amount + ROUNDING_ERROR);
        for (let copy = 0; copy < copies; copy++) this.addBin(pattern);
      }
      if (bins.length === binsBefore) break;
    }
    const leftOut = classes.flatMap((itemClass): ItemClass[] => Array(wanted[itemClass.index]).fill(itemClass));
    return { bins: [...bins, ...this.nodeGroups.flat().map(emptyBin)], leftOut };
  }

  /** Adds a bin with those of the pattern's items that are still wanted, unless there are none or its tier is full. */
  private addBin({ binType, counts }: Pattern): void {
    const { wanted, nodeAllowance } = this;
    if (nodeAllowance[binType.tier] <= 0 || !counts.some((count, index) => count > 0 && wanted[index] > 0)) return;
    nodeAllowance[binType.tier]--;
    const existingNode = this.nodeGroups[binType.tier - this.firstGroupTier]?.shift();
    const bin = emptyBin(existingNode ?? binType);
    for (const itemClass of this.classes) {
      const count = Math.min(counts[itemClass.index], wanted[itemClass.index]);
      for (let added = 0; added < count; added++) addItem(bin, itemClass);
      wanted[itemClass.index] -= count;
    }
    this.bins.push(bin);
  }
}

/** Packs afresh all that is not locked, within a budget of steps. An item with no place is left out, even if required. */
export function roundRelaxation(problem: PackingProblem, packing: Packing, budget: number): Packing {
  return new Rounding(problem, packing).run(budget);
}
