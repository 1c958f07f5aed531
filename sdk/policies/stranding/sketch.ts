// The fleet and the mix, cut down to a bounded size. The tables depend on nothing else.
import { type Demand, unitsOf } from "../../model/demand.js";
import { compareText, own } from "../../model/dictionary.js";
import { hashData } from "../../model/hash.js";
import { type Mix, taskCount } from "../../model/mix.js";
import type { Shape } from "../../model/shape.js";
import { type Hardware, memoize } from "../policy.js";
import { sumOf } from "./math.js";

export interface NodeType {
  readonly count: number;
  readonly cards: number;
  /** That of its first card. */
  readonly kind: number;
  /** Of `Sketch.resources`, and of its first card's `Sketch.cardResource`. */
  readonly sizes: readonly number[];
  readonly cardSize: number;
}

export interface TaskType {
  readonly count: number;
  readonly cards: number;
  readonly share: number;
  /** The kinds of card that it accepts. */
  readonly kinds: readonly number[];
  /** Of `Sketch.resources`, and of each card's `Sketch.cardResource`. */
  readonly amounts: readonly number[];
  readonly cardAmount: number;
}

export interface Sketch {
  /** A rough sketch stays the same through most small changes of the mix, and gets a quicker fit. */
  readonly rough: boolean;
  /** Those that the mix presses hardest. The first is what a node without cards is to be filled with. */
  readonly resources: readonly string[];
  /** The per-card resource that most tasks name. */
  readonly cardResource: string | undefined;
  /** The models that tasks can tell apart. Model i is kind i + 1, and all others are kind 0. */
  readonly models: readonly string[];
  readonly nodes: readonly NodeType[];
  readonly tasks: readonly TaskType[];
}

const MAX_RESOURCES = 3;
const MAX_MODELS = 7;
const MAX_NODE_TYPES = 128;
const MAX_TASK_TYPES = 512;

interface Counted {
  readonly count: number;
}

interface Machine extends Counted {
  readonly shape: Shape;
}

/** `size` of the things counted, taken at even steps through the list, so that each part of it keeps its weight. */
export function sample<T extends Counted>(items: readonly T[], size: number): T[] {
  const total = sumOf(items, ({ count }) => count);
  let [passed, taken] = [0, 0];
  return items.flatMap((item) => {
    passed += item.count;
    const count = Math.round((size * passed) / total) - taken;
    taken += count;
    return count > 0 ? { ...item, count } : [];
  });
}

/** At most `most` items, whose counts keep their first `bits` binary digits. */
function simplify<T extends Counted>(items: readonly T[], most: number, bits: number): T[] {
  return (items.length > most ? sample(items, most) : items).map((item) => {
    const unit = 1 << Math.max(0, 32 - Math.clz32(item.count) - bits);
    return { ...item, count: unit * Math.round(item.count / unit) };
  });
}

/** Nodes with the same hardware as one, whatever their order, state or tier. An offer counts as one node. */
const machinesOf = memoize((hardware: Hardware): Machine[] => {
  const machines = new Map<number, Machine>();
  for (const [shape, count] of hardware) {
    const key = shape.cards.length * 2 ** 32 + (hashData([shape.sizes, shape.cards.at(0)]) >>> 0);
    const known = machines.get(key) ?? { shape, count: 0 };
    machines.set(key, { shape: known.shape, count: known.count + count });
  }
  const sorted = [...machines].sort(([a], [b]) => a - b).map(([, machine]) => machine);
  return sorted.length > MAX_NODE_TYPES ? sample(sorted, MAX_NODE_TYPES) : sorted;
});

/** The names with a weight, heaviest first. */
function heaviest(names: readonly string[], weightOf: (name: string) => number, most: number): string[] {
  return [...new Set(names)]
    .map((name) => ({ name, weight: weightOf(name) }))
    .filter(({ weight }) => weight > 0)
    .sort((a, b) => b.weight - a.weight || compareText(a.name, b.name))
    .slice(0, most)
    .map(({ name }) => name);
}

export function cardUnitsOf({ cards }: Demand, resource: string | undefined): number {
  return cards.at(0)?.amounts.find((amount) => amount.resource === resource)?.units ?? 0;
}

function sizeOf({ sizes }: Pick<Shape, "sizes">, resource: string): number {
  return own(sizes, resource) ?? 0;
}

/** Those that want the same of cards are next to each other, so that any even sample keeps their proportions. */
function entriesOf(mix: Mix, rough: boolean): Mix {
  // A power of two, near 1/500 of the mix.
  const rare = rough ? 2 ** 23 / 2 ** Math.clz32(taskCount(mix)) : 0;
  const common = mix.filter(({ count }) => count > rare);
  const keyed = (common.length > 0 ? common : mix).map((entry) => {
    const wish = entry.demand.cards.at(0);
    return { entry, key: wish ? `${wish.models ?? ""} ${wish.count} ${wish.share}` : "" };
  });
  const sorted = keyed.sort((a, b) => compareText(a.key, b.key)).map(({ entry }) => entry);
  return simplify(sorted, MAX_TASK_TYPES, rough ? 2 : 8);
}

function resourcesOf(machines: readonly Machine[], mix: Mix): string[] {
  const pressure = (resource: string): number => {
    const size = sumOf(machines, ({ shape, count }) => count * sizeOf(shape, resource));
    const asked = sumOf(mix, ({ demand, count }) => count * unitsOf(demand, resource));
    if (size === 0 || asked === 0) return 0;
    return resource === "cpu" ? Number.MAX_VALUE : asked / size;
  };
  const required = mix.flatMap(({ demand }) => demand.amounts.filter(({ optional }) => !optional));
  return heaviest(
    required.map(({ resource }) => resource),
    pressure,
    MAX_RESOURCES,
  );
}

function cardResourceOf(mix: Mix): string | undefined {
  const named = mix.flatMap(({ demand }) => demand.cards.at(0)?.amounts.map(({ resource }) => resource) ?? []);
  const tasksNaming = (resource: string): number =>
    sumOf(mix, ({ demand, count }) => (cardUnitsOf(demand, resource) > 0 ? count : 0));
  return heaviest(named, tasksNaming, 1).at(0);
}

export function sketchOf(hardware: Hardware, mix: Mix, rough: boolean): Sketch {
  const machines = simplify(machinesOf(hardware), MAX_NODE_TYPES, rough ? 2 : 6);
  const entries = entriesOf(mix, rough);
  const resources = resourcesOf(machines, entries);
  const cardResource = cardResourceOf(entries);

  // Models differ to a task that names some, and to one that asks for a per-card resource.
  const present = [...new Set(machines.flatMap(({ shape }) => shape.cards.at(0)?.model ?? []))];
  const distinct = cardResource ? present : entries.flatMap(({ demand }) => demand.cards.at(0)?.models ?? []);
  const cardsOf = (model: string): number =>
    sumOf(machines, ({ shape: { cards }, count }) => (cards.at(0)?.model === model ? count * cards.length : 0));
  const models = heaviest(distinct, cardsOf, MAX_MODELS);
  const kindOf = (model: string | undefined): number => (model === undefined ? 0 : models.indexOf(model) + 1);

  const nodes = machines.map(({ shape, count }): NodeType => {
    const card = shape.cards.at(0);
    const cardSize = card && cardResource !== undefined ? sizeOf(card, cardResource) : 0;
    const sizes = resources.map((resource) => sizeOf(shape, resource));
    return { count, cards: shape.cards.length, kind: kindOf(card?.model), sizes, cardSize };
  });
  const tasks = entries.map(({ demand, count }): TaskType => {
    const { count: cards = 0, share = 0, models: named } = demand.cards.at(0) ?? {};
    const accepted = named ? present.filter((model) => named.includes(model)) : [undefined, ...models];
    const amounts = resources.map((resource) => unitsOf(demand, resource));
    const cardAmount = cardUnitsOf(demand, cardResource);
    const kinds = [...new Set(accepted.map(kindOf))];
    return { count, cards: share + cardAmount > 0 ? cards : 0, share, kinds, amounts, cardAmount };
  });
  return { rough, resources, cardResource, models, nodes, tasks };
}
