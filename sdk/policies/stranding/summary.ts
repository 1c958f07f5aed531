// Summarizes the fleet's hardware and the mix in a bounded size. The tables of `least-stranding` depend on nothing else.
// Invariant: a summary depends only on values, never on which objects hold them or on the order in which they arrived.
import { acceptsModel, namesModel } from "../../model/card-model.js";
import { type Demand, unitsOf } from "../../model/demand.js";
import { compareText, own } from "../../model/dictionary.js";
import { hashData } from "../../model/hash.js";
import { type Mix, taskCount } from "../../model/mix.js";
import type { Shape } from "../../model/shape.js";
import { oncePerObject, type ShapeCounts } from "../policy.js";
import { sumOf } from "./math.js";

export interface NodeType {
  readonly count: number;
  readonly cards: number;
  /** A node's first card stands for all its cards, here and in `cardSize`. */
  readonly modelClass: number;
  /** A node has this much of each of `FleetSummary.resources`. */
  readonly sizes: readonly number[];
  /** A card has this much of `FleetSummary.cardResource`. */
  readonly cardSize: number;
}

export interface TaskType {
  readonly count: number;
  readonly cards: number;
  readonly share: number;
  /** The task accepts cards of these model classes. */
  readonly modelClasses: readonly number[];
  /** The task takes this much of each of `FleetSummary.resources`. */
  readonly amounts: readonly number[];
  /** On each of its cards, it takes this much of `FleetSummary.cardResource`. */
  readonly cardAmount: number;
}

export interface FleetSummary {
  /** A rough summary stays the same through most small changes of the mix, and its tables are built more quickly. */
  readonly rough: boolean;
  /** The tables score these resources. On a node without cards, the first is the one that they try to fill. */
  readonly resources: readonly string[];
  /** This is the per-card resource that most tasks ask for. */
  readonly cardResource: string | undefined;
  /** Tasks can tell these card models apart. Model i has the model class i + 1, and all other models share class 0. */
  readonly models: readonly string[];
  readonly nodes: readonly NodeType[];
  readonly tasks: readonly TaskType[];
}

const MAX_RESOURCES = 3;
const MAX_MODELS = 7;
const MAX_NODE_TYPES = 128;
const MAX_TASK_TYPES = 512;
/** Counts are rounded to this many significant bits, so that a small change leaves the summary as it is. */
const SIGNIFICANT_BITS = { nodes: 6, tasks: 8, rough: 2 };

interface Counted {
  readonly count: number;
}

interface HardwareCount extends Counted {
  readonly shape: Shape;
}

/** Systematic sampling: scales the counts to add up to `size`, so that each stretch of the list keeps its proportion. */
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

/** Samples the items down to `maxItems`, and rounds their counts to this many significant bits. */
function simplify<T extends Counted>(items: readonly T[], maxItems: number, bits: number): T[] {
  return (items.length > maxItems ? sample(items, maxItems) : items).map((item) => {
    const unit = 1 << Math.max(0, 32 - Math.clz32(item.count) - bits);
    return { ...item, count: unit * Math.round(item.count / unit) };
  });
}

/** The key orders the node types, and tuning depends on that order. So it must cover only what the summary reads. */
function hardwareKey({ sizes, cards }: Shape): number {
  const card = cards.length > 0 ? { model: cards[0].model, sizes: cards[0].sizes } : undefined;
  return cards.length * 2 ** 32 + (hashData([sizes, card]) >>> 0);
}

/** Adds up the nodes that have equal hardware, whatever their state or tier, and sorts the sums by that hardware. */
const machinesOf = oncePerObject((hardware: ShapeCounts): HardwareCount[] => {
  const machines = new Map<number, HardwareCount>();
  for (const [shape, count] of hardware) {
    const key = hardwareKey(shape);
    const known = machines.get(key) ?? { shape, count: 0 };
    machines.set(key, { shape: known.shape, count: known.count + count });
  }
  const sorted = [...machines].sort(([a], [b]) => a - b).map(([, machine]) => machine);
  return sorted.length > MAX_NODE_TYPES ? sample(sorted, MAX_NODE_TYPES) : sorted;
});

/** Returns up to `limit` of the names that have a positive weight, heaviest first. */
function heaviest(names: readonly string[], weightOf: (name: string) => number, limit: number): string[] {
  return [...new Set(names)]
    .map((name) => ({ name, weight: weightOf(name) }))
    .filter(({ weight }) => weight > 0)
    .sort((a, b) => b.weight - a.weight || compareText(a.name, b.name))
    .slice(0, limit)
    .map(({ name }) => name);
}

export function cardUnitsOf({ cards }: Demand, resource: string | undefined): number {
  return cards.at(0)?.amounts.find((amount) => amount.resource === resource)?.units ?? 0;
}

function sizeOf({ sizes }: Pick<Shape, "sizes">, resource: string): number {
  return own(sizes, resource) ?? 0;
}

function simplifyMix(mix: Mix, { rough }: Pick<FleetSummary, "rough">): Mix {
  // A rough summary drops the task types below about 1/500 of the mix. The limit is a power of 2, so it seldom changes.
  const rare = rough ? 2 ** 23 / 2 ** Math.clz32(taskCount(mix)) : 0;
  const common = mix.filter(({ count }) => count > rare);
  // Tasks that want the same of cards are put next to each other, so that a sample keeps their proportion.
  const keyed = (common.length > 0 ? common : mix).map((entry) => {
    const wanted = entry.demand.cards.at(0);
    return { entry, key: wanted ? `${wanted.models ?? ""} ${wanted.count} ${wanted.share}` : "" };
  });
  const sorted = keyed.sort((a, b) => compareText(a.key, b.key)).map(({ entry }) => entry);
  return simplify(sorted, MAX_TASK_TYPES, rough ? SIGNIFICANT_BITS.rough : SIGNIFICANT_BITS.tasks);
}

/** Chooses `cpu`, and then the resources of which the mix asks most, relative to what the fleet has. */
function resourcesOf(machines: readonly HardwareCount[], mix: Mix): string[] {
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

export function summarizeFleet(hardware: ShapeCounts, mix: Mix, { rough }: Pick<FleetSummary, "rough">): FleetSummary {
  const machines = simplify(
    machinesOf(hardware),
    MAX_NODE_TYPES,
    rough ? SIGNIFICANT_BITS.rough : SIGNIFICANT_BITS.nodes,
  );
  const entries = simplifyMix(mix, { rough });
  const resources = resourcesOf(machines, entries);
  const cardResource = cardResourceOf(entries);

  // A model matters if a task names it. If tasks ask for a per-card resource, every model does, since their sizes differ.
  const present = [...new Set(machines.flatMap(({ shape }) => shape.cards.at(0)?.model ?? []))];
  const modelsNamed = (name: string): string[] => {
    const matching = present.filter((model) => namesModel(name, model));
    return matching.length > 0 ? matching : [name];
  };
  const distinct = cardResource
    ? present
    : entries.flatMap(({ demand }) => demand.cards.at(0)?.models ?? []).flatMap(modelsNamed);
  const cardsOf = (model: string): number =>
    sumOf(machines, ({ shape: { cards }, count }) => (cards.at(0)?.model === model ? count * cards.length : 0));
  const models = heaviest(distinct, cardsOf, MAX_MODELS);
  const modelClassOf = (model: string | undefined): number => (model === undefined ? 0 : models.indexOf(model) + 1);

  const nodes = machines.map(({ shape, count }): NodeType => {
    const card = shape.cards.at(0);
    const cardSize = card && cardResource !== undefined ? sizeOf(card, cardResource) : 0;
    const sizes = resources.map((resource) => sizeOf(shape, resource));
    return { count, cards: shape.cards.length, modelClass: modelClassOf(card?.model), sizes, cardSize };
  });
  const tasks = entries.map(({ demand, count }): TaskType => {
    const { count: cards = 0, share = 0, models: named } = demand.cards.at(0) ?? {};
    const accepted = named ? present.filter((model) => acceptsModel(named, model)) : [undefined, ...models];
    const amounts = resources.map((resource) => unitsOf(demand, resource));
    const cardAmount = cardUnitsOf(demand, cardResource);
    const modelClasses = [...new Set(accepted.map(modelClassOf))];
    return { count, cards: share + cardAmount > 0 ? cards : 0, share, modelClasses, amounts, cardAmount };
  });
  return { rough, resources, cardResource, models, nodes, tasks };
}
