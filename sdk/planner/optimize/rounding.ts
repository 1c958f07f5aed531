// Turns the linear relaxation into a packing: take its whole patterns, solve again for what is left, and so on.
import {
  addTo,
  type Bin,
  emptyBin,
  type Kind,
  nodeAllowanceBeside,
  type Packing,
  type Problem,
  type Vessel,
} from "./packing.js";
import { relax } from "./patterns.js";

/** With more kinds of existing node than this, those keep what they have. */
const MAX_STOCKS = 12;
/** What using an empty node that exists counts for, against the cheapest new one. */
const COST_OF_OPENING = 1e-3;

/** The existing nodes that may be packed afresh, in groups of alike ones. */
function stocksOf(bins: readonly Bin[]): Vessel[][] {
  const stocks = new Map<string, Vessel[]>();
  for (const { vessel } of bins.filter(({ vessel }) => !vessel.isOffering)) {
    const key = `${vessel.occupied} ${vessel.capacity} ${vessel.most}`;
    const stock = stocks.get(key) ?? [];
    stocks.set(key, stock);
    stock.push(vessel);
  }
  return stocks.size > MAX_STOCKS ? [] : [...stocks.values()];
}

/** Packs afresh all that it can. What then has no place is left out, even if it is required. `budget` is in steps. */
export function roundRelaxation(problem: Problem, packing: Packing, budget: number): Packing {
  const { kinds } = problem;
  const unlocked = new Set(packing.bins.filter((bin) => !bin.kinds.some(({ locked }) => locked)));
  const stocks = stocksOf([...unlocked]);
  const isFreed = (bin: Bin): boolean => unlocked.has(bin) && (bin.vessel.isOffering || stocks.length > 0);
  const bins = packing.bins.filter((bin) => !isFreed(bin));
  const wanted = kinds.map(() => 0);
  for (const { index } of [...packing.bins.filter(isFreed).flatMap((bin) => bin.kinds), ...packing.leftOut])
    wanted[index]++;

  // To the relaxation, a stock is one more tier, whose nodes cost next to nothing and are few.
  const firstStock = problem.nodeAllowance.length;
  const nodeAllowance = [...nodeAllowanceBeside(problem, bins), ...stocks.map(({ length }) => length)];
  const opening = COST_OF_OPENING * (problem.offerings.find(({ cost }) => cost > 0)?.cost ?? 1);
  const stocked = stocks.map(([vessel], index) => ({
    ...vessel,
    tier: firstStock + index,
    cost: vessel.occupied ? 0 : opening,
  }));
  const offerings = [...stocked, ...problem.offerings].sort((a, b) => a.cost - b.cost);
  const take = (vessel: Vessel, counts: readonly number[]): void => {
    if (nodeAllowance[vessel.tier] <= 0 || !counts.some((count, kind) => count > 0 && wanted[kind] > 0)) return;
    nodeAllowance[vessel.tier]--;
    const bin = emptyBin(stocks[vessel.tier - firstStock]?.shift() ?? vessel);
    for (const kind of kinds) {
      for (let count = Math.min(counts[kind.index], wanted[kind.index]); count > 0; count--, wanted[kind.index]--)
        addTo(bin, kind);
    }
    bins.push(bin);
  };

  for (let left = budget, before = -1; left > 0 && bins.length > before && wanted.some((count) => count > 0); ) {
    before = bins.length;
    const { patterns, steps } = relax({ kinds, offerings, nodeAllowance }, wanted);
    left -= steps;
    patterns
      .toSorted((a, b) => b.amount - a.amount)
      .forEach(({ vessel, counts, amount }, position) => {
        const roundsUp = left <= 0 || (position === 0 && amount < 1);
        for (let copies = roundsUp ? Math.ceil(amount) : Math.floor(amount + 1e-6); copies > 0; copies--)
          take(vessel, counts);
      });
  }
  const leftOut = kinds.flatMap((kind): Kind[] => Array(wanted[kind.index]).fill(kind));
  return { bins: [...bins, ...stocks.flat().map(emptyBin)], leftOut };
}
