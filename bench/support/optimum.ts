// Proves the cheapest way to buy nodes for a batch: HiGHS solves an integer program over every maximal pattern.
import loadHighs from "highs";
import type { Resources } from "../../sdk/index.js";
import { seededRandom } from "../../sdk/model/hash.js";
import { picker, times } from "./fleets.js";

export interface Purchase {
  readonly shapes: readonly { readonly size: readonly number[]; readonly count: number }[];
  /** There are at most `most` nodes of a type. */
  readonly types: readonly { readonly size: readonly number[]; readonly cost: number; readonly most?: number }[];
}

/** Sizes are cores and GiB. Prices follow size, each off by up to a fifth. */
export function seededPurchase(seed: number): Purchase {
  const random = seededRandom(seed);
  const pick = picker(random);
  const between = (least: number, most: number): number => least + Math.floor(random() * (most - least + 1));
  const types = times(between(3, 20), (index) => {
    const [cores, ratio] = index === 0 ? [32, 4] : [pick([2, 4, 8, 16, 32, 48]), pick([2, 4, 8])];
    return {
      size: [cores, cores * ratio],
      cost: Number((cores * (0.03 + 0.004 * ratio) * (0.8 + 0.4 * random())).toFixed(3)),
    };
  });
  const shapes = times(between(2, 10), () => {
    const cores = between(2, 28) / 2;
    return { size: [cores, Math.ceil(cores * (1 + 6 * random()))], count: 1 };
  });
  for (let left = between(20, 200) - shapes.length; left > 0; left--) pick(shapes).count++;
  return { types, shapes };
}

export const resourcesOf = ([cpu, memory]: readonly number[]): Resources => ({ cpu, memory: `${memory}Gi` });

/**
 * Lists each way to fill a node so that nothing more can be added. The result is undefined if there are over `most`.
 */
function maximalPatterns({ shapes }: Purchase, capacity: readonly number[], most: number): number[][] | undefined {
  const patterns: number[][] = [];
  const copiesIn = (room: readonly number[], shape: number): number =>
    Math.min(shapes[shape].count, ...room.map((amount, axis) => Math.floor(amount / shapes[shape].size[axis])));
  const extend = (counts: number[], room: readonly number[]): void => {
    const shape = counts.length;
    if (shape === shapes.length) {
      if (counts.every((count, each) => count === shapes[each].count || copiesIn(room, each) === 0))
        patterns.push(counts);
      return;
    }
    for (let count = copiesIn(room, shape); count >= 0 && patterns.length <= most; count--) {
      extend(
        [...counts, count],
        room.map((amount, axis) => amount - count * shapes[shape].size[axis]),
      );
      if (shape === shapes.length - 1) break;
    }
  };
  extend([], capacity);
  return patterns.length > most ? undefined : patterns;
}

const MAX_PATTERNS = 5000;
const MAX_SECONDS = 10;
const highs = await (loadHighs as unknown as typeof loadHighs.default)();

/** Returns the lowest cost, or undefined if the model is too large or the optimum is not proven in time. */
export function provenOptimum(purchase: Purchase): number | undefined {
  const columns: { type: number; cost: number; counts: number[] }[] = [];
  for (const [type, { size, cost }] of purchase.types.entries()) {
    const patterns = maximalPatterns(purchase, size, MAX_PATTERNS - columns.length);
    if (!patterns) return undefined;
    for (const counts of patterns) columns.push({ type, cost, counts });
  }
  const sum = (factor: (column: (typeof columns)[number]) => number): string =>
    columns.flatMap((column, index) => (factor(column) > 0 ? `${factor(column)} x${index}` : [])).join("\n + ");
  const rows = purchase.shapes.map(
    ({ count }, shape) => `s${shape}: ${sum(({ counts }) => counts[shape])} >= ${count}`,
  );
  for (const [index, { most }] of purchase.types.entries()) {
    if (most !== undefined) rows.push(`t${index}: ${sum(({ type }) => Number(type === index))} <= ${most}`);
  }
  const names = columns.map((_, index) => `x${index}`).join("\n ");
  const model = `Minimize\n cost: ${sum(({ cost }) => cost)}\nSubject To\n ${rows.join("\n ")}\nGeneral\n ${names}\nEnd`;
  const solution = highs.solve(model, { time_limit: MAX_SECONDS, mip_rel_gap: 1e-6 });
  return solution.Status === "Optimal" ? solution.ObjectiveValue : undefined;
}
