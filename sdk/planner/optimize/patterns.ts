// The linear relaxation of buying nodes: a mix of patterns, each a way to fill one offer, found by column generation.
import { bestFilling } from "./knapsack.js";
import type { Problem, Vessel } from "./packing.js";
import { type Column, Simplex } from "./simplex.js";

interface Pattern extends Column {
  /** None for the columns that leave an item out, cover one twice, or leave headroom unused. */
  readonly vessel?: Vessel;
}

export interface Relaxation {
  /** By kind: what one more item would cost. */
  readonly prices: number[];
  /** What it took to solve. */
  readonly steps: number;
  readonly patterns: readonly {
    readonly vessel: Vessel;
    readonly counts: readonly number[];
    readonly amount: number;
  }[];
}

/** The dense algebra is quadratic in this. */
export const MAX_PRICED_KINDS = 64;
const STEPS_FOR_A_FILLING = 200;
const STEPS_FOR_A_KIND = 12_000;

/** `wanted` is by kind. */
export function relax({ kinds, offerings, nodeAllowance }: Problem, wanted: readonly number[]): Relaxation {
  const dearest = offerings.at(-1)?.cost || 1;
  const capped = [...new Set(offerings.map(({ tier }) => tier))].filter((tier) => Number.isFinite(nodeAllowance[tier]));
  const targets = [...wanted, ...capped.map((tier) => Math.max(0, nodeAllowance[tier]))];
  const unit = (row: number, entry: number, cost: number): Pattern => ({
    cost,
    entries: targets.map((_, at) => (at === row ? entry : 0)),
  });
  // Leaving an item out costs more than the dearest node, so it happens only where headroom runs out.
  const units = targets.map((_, row) => unit(row, 1, row < kinds.length ? 8 : 0));
  const known = [...units, ...kinds.map(({ index }) => unit(index, -1, 0))];
  const simplex = new Simplex(units, targets);
  const bounded = offerings.map((offering) => ({
    ...offering,
    most: offering.most.map((most, kind) => Math.min(most, wanted[kind])),
  }));

  const allowed = STEPS_FOR_A_KIND * (4 + Math.min(kinds.length, 24));
  let budget = allowed;
  for (; budget > 0; budget -= 4 + targets.length) {
    const prices = simplex.prices();
    let entering = Simplex.mostSaving(known, prices);
    if (!entering) {
      const found = bounded.flatMap((offering, position): Pattern[] => {
        const cap = capped.indexOf(offering.tier);
        const cost = offering.cost / dearest;
        const floor = cost - (cap < 0 ? 0 : prices[kinds.length + cap]);
        const { counts, value, steps } = bestFilling(offering, kinds, prices, floor * (1 + 1e-4), STEPS_FOR_A_FILLING);
        budget -= steps + 8 * kinds.length;
        return value > 0
          ? [{ vessel: offerings[position], cost, entries: [...counts, ...capped.map((_, at) => Number(at === cap))] }]
          : [];
      });
      for (const pattern of found) known.push(pattern);
      entering = Simplex.mostSaving(found, prices);
    }
    if (!entering) break;
    simplex.enter(entering);
  }
  return {
    steps: allowed - budget,
    prices: simplex
      .prices()
      .slice(0, kinds.length)
      .map((price) => Math.max(0, price * dearest)),
    patterns: simplex.basis.flatMap(({ vessel, entries }, row) =>
      vessel && simplex.amounts[row] > 1e-6
        ? [{ vessel, counts: entries.slice(0, kinds.length), amount: simplex.amounts[row] }]
        : [],
    ),
  };
}
