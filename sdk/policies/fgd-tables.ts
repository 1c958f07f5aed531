// The typical tasks of a mix, as tables that say how many of them could use a card.
import { unitsOf } from "../model/demand.js";
import { compareText } from "../model/dictionary.js";
import type { Mix } from "../model/mix.js";
import { WHOLE_CARD } from "../model/quantity.js";
import { levelsOf, rankAmong } from "./levels.js";

/** Tasks that ask alike for CPU and cards. Those without cards have a `count` of 0. */
export interface Typical {
  readonly cpu: number;
  readonly share: number;
  readonly count: number;
  readonly models: readonly string[] | undefined;
  weight: number;
}

/** Weights are numbers of tasks, so every sum is exact and none depends on its order. */
export interface FgdTables {
  readonly totalWeight: number;
  /** A node's row is the number of these that its free CPU reaches. */
  readonly cpuLevels: Float64Array;
  /** By free share: a card's column. */
  readonly columnOf: Int32Array;
  readonly columns: number;
  /** The models that typical tasks name. Model i is kind i + 1, and all others are kind 0. */
  readonly models: readonly string[];
  /** By row, kind and column: the weight of the one-card tasks that could use such a card. */
  readonly singles: Float64Array;
  /** For each way of wanting several cards: the count, the share, and for each kind 1 if it will do. */
  readonly groups: Int32Array;
  /** By row and group: the weight of its tasks that have their CPU. */
  readonly groupWeights: Float64Array;
  readonly groupCount: number;
}

const COVERED_PERCENT = 95;
const MAX_CELLS = 2 ** 17;
const MAX_GROUPS = 256;

/** The most common shapes, as many as cover 95% of the mix. */
export function typicalOf(mix: Mix): Typical[] {
  const shapes = new Map<string, Typical>();
  let total = 0;
  for (const { demand, count: weight } of mix) {
    const cpu = unitsOf(demand, "cpu");
    const { share = 0, count = 0, models } = demand.cards.at(0) ?? {};
    const key = `${cpu} ${share} ${count} ${models ? JSON.stringify(models) : ""}`;
    const shape = shapes.get(key);
    if (shape) shape.weight += weight;
    else shapes.set(key, { cpu, share, count, models, weight });
    total += weight;
  }
  const sorted = [...shapes.values()].sort(
    (a, b) =>
      b.weight - a.weight ||
      b.cpu - a.cpu ||
      b.share - a.share ||
      b.count - a.count ||
      compareText(b.models?.join("|") ?? "", a.models?.join("|") ?? ""),
  );
  let kept = 0;
  for (let covered = 0; 100 * covered < COVERED_PERCENT * total; kept++) covered += sorted[kept].weight;
  return sorted.slice(0, kept);
}

function groupKey({ count, share, models }: Typical): string {
  return JSON.stringify([count, share, models]);
}

/** Adds to each cell the one that is `stride` before it, within each run of `span` cells. */
function accumulate(cells: Float64Array, stride: number, span: number): void {
  for (let cell = 0; cell < cells.length; cell++) if (cell % span >= stride) cells[cell] += cells[cell - stride];
}

/** A mix so varied that its tables would be huge is cut to its most common shapes. */
export function tabulate(typical: readonly Typical[]): FgdTables {
  const wanting = typical.filter(({ count }) => count > 0);
  const cpuLevels = levelsOf(wanting.map(({ cpu }) => cpu));
  const shareLevels = levelsOf(wanting.map(({ share }) => share));
  const models = [...new Set(wanting.flatMap((shape) => shape.models ?? []))];
  const several = new Map(wanting.filter(({ count }) => count > 1).map((shape) => [groupKey(shape), shape]));
  const [rows, kinds, columns] = [cpuLevels.length + 1, models.length + 1, shareLevels.length + 1];
  if (rows * kinds * columns + several.size * (rows + kinds) > MAX_CELLS || several.size > MAX_GROUPS) {
    return tabulate(typical.slice(0, Math.floor(0.75 * typical.length)));
  }

  const kindsOf = (shape: Typical): number[] => {
    const named = new Set(shape.models ?? models);
    return [+!shape.models, ...models.map((model) => +named.has(model))];
  };
  const groupKeys = [...several.keys()];
  const singles = new Float64Array(rows * kinds * columns);
  const groupWeights = new Float64Array(rows * several.size);
  for (const shape of wanting) {
    const row = rankAmong(cpuLevels, shape.cpu);
    if (shape.count > 1) {
      groupWeights[row * several.size + groupKeys.indexOf(groupKey(shape))] += shape.weight;
      continue;
    }
    kindsOf(shape).forEach((accepted, kind) => {
      singles[(row * kinds + kind) * columns + rankAmong(shareLevels, shape.share)] += accepted * shape.weight;
    });
  }
  accumulate(singles, 1, columns);
  accumulate(singles, kinds * columns, singles.length);
  accumulate(groupWeights, several.size, groupWeights.length);
  return {
    totalWeight: typical.reduce((sum, { weight }) => sum + weight, 0) || 1,
    cpuLevels,
    columnOf: new Int32Array(WHOLE_CARD + 1).map((_, free) => rankAmong(shareLevels, free)),
    columns,
    models,
    singles,
    groups: Int32Array.from([...several.values()].flatMap((shape) => [shape.count, shape.share, ...kindsOf(shape)])),
    groupWeights,
    groupCount: several.size,
  };
}
