// Turns the typical tasks of a mix into prefix sums, so that one look-up says how many of them could use a card.
import { unitsOf } from "../model/demand.js";
import { compareText } from "../model/dictionary.js";
import { type Mix, taskCount } from "../model/mix.js";
import { WHOLE_CARD } from "../model/quantity.js";
import { levelsOf, rankAmong } from "./levels.js";

/** This stands for all the tasks that ask the same of CPU and cards. Those without cards have a `count` of 0. */
export interface TypicalTask {
  readonly cpu: number;
  readonly share: number;
  readonly count: number;
  readonly models: readonly string[] | undefined;
  /** The mix has this many such tasks. */
  weight: number;
}

/** Weights are numbers of tasks, so every sum is exact and none depends on its order. */
export interface FgdTables {
  readonly totalWeight: number;
  /** These are the distinct amounts of CPU that tasks want. A node's row is how many of them its free CPU reaches. */
  readonly cpuLevels: Float64Array;
  /** A card's column is likewise how many of the wanted shares its free share reaches. This has it for each free share. */
  readonly columnOf: Int32Array;
  readonly columns: number;
  /** Typical tasks name these models. Model i has the model class i + 1, and all other models share class 0. */
  readonly models: readonly string[];
  /** For each row, model class and column, this is the weight of the one-card tasks that could use such a card. */
  readonly oneCardWeights: Float64Array;
  /** Each distinct request for several cards has its count, its share, and a 1 or 0 for each model class: accepted or not. */
  readonly multiCardRequests: Int32Array;
  /** For each row and such request, this is the weight of the tasks that make it and would have enough CPU. */
  readonly multiCardWeights: Float64Array;
  readonly multiCardCount: number;
}

const COVERED_PERCENT = 95;
const MAX_CELLS = 2 ** 17;
const MAX_MULTI_CARD_REQUESTS = 256;

/** Returns the most common task types, as many as it takes to cover 95% of the mix. */
export function typicalTasksOf(mix: Mix): TypicalTask[] {
  const types = new Map<string, TypicalTask>();
  for (const { demand, count: weight } of mix) {
    const cpu = unitsOf(demand, "cpu");
    const { share = 0, count = 0, models } = demand.cards.at(0) ?? {};
    const key = `${cpu} ${share} ${count} ${models ? JSON.stringify(models) : ""}`;
    const type = types.get(key);
    if (type) type.weight += weight;
    else types.set(key, { cpu, share, count, models, weight });
  }
  const sorted = [...types.values()].sort(
    (a, b) =>
      b.weight - a.weight ||
      b.cpu - a.cpu ||
      b.share - a.share ||
      b.count - a.count ||
      compareText(b.models?.join("|") ?? "", a.models?.join("|") ?? ""),
  );
  const total = taskCount(mix);
  let kept = 0;
  for (let covered = 0; 100 * covered < COVERED_PERCENT * total; kept++) covered += sorted[kept].weight;
  return sorted.slice(0, kept);
}

function cardRequestKey({ count, share, models }: TypicalTask): string {
  return JSON.stringify([count, share, models]);
}

/** Returns 1 for each model class that the task accepts, and 0 for the others. */
function acceptedClasses(task: TypicalTask, models: readonly string[]): number[] {
  const accepted = new Set(task.models ?? models);
  return [Number(!task.models), ...models.map((model) => Number(accepted.has(model)))];
}

/** Makes prefix sums along one axis: adds to each cell the one that is `stride` before it, within each run of `span`. */
function accumulate(cells: Float64Array, stride: number, span: number): void {
  for (let cell = 0; cell < cells.length; cell++) if (cell % span >= stride) cells[cell] += cells[cell - stride];
}

/** If the tables would be too large, the rarest quarter of the task types is dropped until they are not. */
export function tabulate(typical: readonly TypicalTask[]): FgdTables {
  const withCards = typical.filter(({ count }) => count > 0);
  const cpuLevels = levelsOf(withCards.map(({ cpu }) => cpu));
  const shareLevels = levelsOf(withCards.map(({ share }) => share));
  const models = [...new Set(withCards.flatMap((task) => task.models ?? []))];
  const multiCard = new Map(withCards.filter(({ count }) => count > 1).map((task) => [cardRequestKey(task), task]));
  const rows = cpuLevels.length + 1;
  const modelClassCount = models.length + 1;
  const columns = shareLevels.length + 1;
  const cellCount = rows * modelClassCount * columns + multiCard.size * (rows + modelClassCount);
  if (cellCount > MAX_CELLS || multiCard.size > MAX_MULTI_CARD_REQUESTS) {
    return tabulate(typical.slice(0, Math.floor(0.75 * typical.length)));
  }

  // Each task is entered at the least CPU and share that it needs. The prefix sums carry it to all larger ones.
  const multiCardKeys = [...multiCard.keys()];
  const oneCardWeights = new Float64Array(rows * modelClassCount * columns);
  const multiCardWeights = new Float64Array(rows * multiCard.size);
  for (const task of withCards) {
    const row = rankAmong(cpuLevels, task.cpu);
    if (task.count > 1) {
      multiCardWeights[row * multiCard.size + multiCardKeys.indexOf(cardRequestKey(task))] += task.weight;
      continue;
    }
    acceptedClasses(task, models).forEach((accepted, modelClass) => {
      oneCardWeights[(row * modelClassCount + modelClass) * columns + rankAmong(shareLevels, task.share)] +=
        accepted * task.weight;
    });
  }
  accumulate(oneCardWeights, 1, columns);
  accumulate(oneCardWeights, modelClassCount * columns, oneCardWeights.length);
  accumulate(multiCardWeights, multiCard.size, multiCardWeights.length);
  const requests = [...multiCard.values()].flatMap((task) => [
    task.count,
    task.share,
    ...acceptedClasses(task, models),
  ]);
  return {
    totalWeight: typical.reduce((sum, { weight }) => sum + weight, 0) || 1,
    cpuLevels,
    columnOf: new Int32Array(WHOLE_CARD + 1).map((_, free) => rankAmong(shareLevels, free)),
    columns,
    models,
    oneCardWeights,
    multiCardRequests: Int32Array.from(requests),
    multiCardWeights,
    multiCardCount: multiCard.size,
  };
}
