// Invented fleets, each with a mix to fill it. They differ in what runs out first.
import { seededRandom } from "../../sdk/model/hash.js";

export interface Invented {
  readonly name: string;
  readonly nodes: { id: string; count: number; resources: Sizes; gpus?: { model: string; count: number }[] }[];
  readonly workloads: Task[];
}

type Sizes = { cpu: number; memory: number };

interface Task {
  id: string;
  replicas: number;
  resources: Sizes;
  gpu?: { count: number; share: number; models?: string[] };
}

interface Recipe {
  /** At a load of 100%, the mix would ask for these fractions of the fleet's CPU and memory. */
  readonly cpu: number;
  readonly memory: number;
  /** These fractions of the shapes share a card, want several, want none, and name a model. */
  readonly sharing?: number;
  readonly several?: number;
  readonly cardless?: number;
  readonly picky?: number;
  /** This fraction of the node types has no cards. */
  readonly plainNodes?: number;
}

const RECIPES: Record<string, Recipe> = {
  roomy: { cpu: 0.55, memory: 0.5 },
  tight: { cpu: 0.9, memory: 0.85 },
  "short of cpu": { cpu: 1.2, memory: 0.6 },
  "short of memory": { cpu: 0.6, memory: 1.2 },
  "short of a model": { cpu: 0.7, memory: 0.6, picky: 0.4 },
  inference: { cpu: 0.75, memory: 0.6, sharing: 0.85, several: 0 },
  training: { cpu: 0.8, memory: 0.7, sharing: 0.1, several: 0.45 },
  "with cpu nodes": { cpu: 0.85, memory: 0.7, cardless: 0.4, plainNodes: 0.4 },
  "cpu only": { cpu: 1, memory: 0.7, cardless: 1, plainNodes: 1 },
  "cpu only, short of memory": { cpu: 1, memory: 1.05, cardless: 1, plainNodes: 1 },
};

const GIB = 2 ** 30;

class Dice {
  readonly next: () => number;

  constructor(seed: number) {
    this.next = seededRandom(seed);
  }

  pick<T>(...choices: T[]): T {
    return choices[Math.floor(this.next() * choices.length)];
  }

  between(low: number, high: number): number {
    return low + this.next() * (high - low);
  }
}

function inventNodes(dice: Dice, { plainNodes = 0 }: Recipe): Invented["nodes"] {
  const types = dice.pick(plainNodes > 0 ? 2 : 1, 2, 3, 4, 6);
  return Array.from({ length: types }, (_, type) => {
    const cards = type === 0 ? 8 : dice.pick(1, 2, 4, 4, 8);
    const isPlain = types - type <= Math.ceil(plainNodes * types);
    const cpu = isPlain ? dice.pick(32, 48, 64, 96, 128) : cards * dice.pick(8, 12, 16, 24, 32);
    return {
      id: `type${type}`,
      count: Math.round(dice.between(200, 800) / types),
      resources: { cpu, memory: cpu * dice.pick(2, 4, 4, 8) * GIB },
      ...(!isPlain && { gpus: [{ model: `model${type}`, count: cards }] }),
    };
  });
}

/** Sizes are relative, until `invent` scales them to the fleet. */
function inventTasks(dice: Dice, recipe: Recipe, models: readonly string[]): Task[] {
  const { sharing = 0.45, several = 0.12, cardless = 0.15, picky = 0 } = recipe;
  const hasRoundShares = dice.next() < 0.4;
  const followsCards = dice.next();
  return Array.from({ length: dice.pick(6, 12, 25, 50, 100) }, (_, rank) => {
    const kind = dice.next();
    const count = kind > 1 - several ? dice.pick(2, 2, 4, 8) : 1;
    const fraction = hasRoundShares
      ? dice.pick(100, 200, 250, 300, 500, 500, 750)
      : 10 * Math.round(dice.between(5, 90));
    const share = kind < sharing ? fraction / 1000 : 1;
    const wantsCards = cardless < 1 && (rank === 0 || dice.next() >= cardless);
    const scale = wantsCards ? count * (followsCards * share + 1 - followsCards) : dice.pick(0.25, 1, 2, 3);
    const cpu = scale * dice.pick(0.3, 0.6, 1, 1, 1.5, 2) * dice.between(0.8, 1.2);
    const named =
      dice.next() < picky ? { models: [...new Set([models.at(-1), dice.pick(...models)])] as string[] } : {};
    return {
      id: `task${rank}`,
      replicas: Math.ceil(dice.between(300, 900) / (rank + 2) / count),
      resources: { cpu, memory: cpu * dice.pick(0.4, 0.7, 1, 1, 1.5, 2.5) },
      ...(wantsCards && { gpu: { count, share, ...named } }),
    };
  });
}

function sum<T>(items: readonly T[], value: (item: T) => number): number {
  return items.reduce((total, item) => total + value(item), 0);
}

function invent(name: string, recipe: Recipe, seed: number): Invented {
  const dice = new Dice(seed);
  const nodes = inventNodes(dice, recipe);
  const models = nodes.flatMap(({ gpus }) => gpus?.[0].model ?? []);
  const workloads = inventTasks(dice, recipe, models);
  const cards = sum(nodes, ({ count, gpus }) => count * (gpus?.[0].count ?? 0));
  const wanted = sum(workloads, ({ replicas, gpu }) => (gpu ? replicas * gpu.count * gpu.share : 0));
  const copies =
    cards > 0 ? cards / wanted : (8 * sum(nodes, ({ count }) => count)) / sum(workloads, (w) => w.replicas);
  const units = { cpu: dice.pick(0.125, 1), memory: GIB };
  for (const resource of ["cpu", "memory"] as const) {
    const asked = copies * sum(workloads, ({ replicas, resources }) => replicas * resources[resource]);
    const factor = (recipe[resource] * sum(nodes, ({ count, resources }) => count * resources[resource])) / asked;
    for (const { resources } of workloads) {
      resources[resource] = units[resource] * Math.max(1, Math.round((factor * resources[resource]) / units[resource]));
    }
  }
  return { name: `${name} ${seed}`, nodes, workloads };
}

/** Invents `variants` fleets from each recipe. Another `first` gives other fleets. */
export function inventedFleets(variants: number, first = 0): Invented[] {
  return Object.entries(RECIPES).flatMap(([name, recipe], index) =>
    Array.from({ length: variants }, (_, variant) => invent(name, recipe, 100 * index + first + variant)),
  );
}
