// A tuning run fills a small model of the fleet with tasks drawn from the mix. Every scorer gets the same arrivals.
import { allocateCards } from "../../engine/card-allocator.js";
import { createKernel } from "../../engine/choose-kernel.js";
import { Engine } from "../../engine/engine.js";
import type { Scorer } from "../../engine/scorer.js";
import { Binding } from "../../inventory/binding.js";
import { Inventory } from "../../inventory/inventory.js";
import { isEmpty, subtract } from "../../inventory/mask.js";
import { Catalog } from "../../model/catalog.js";
import { Definition } from "../../model/definition.js";
import { seededRandom, shuffle } from "../../model/hash.js";
import type { Mix } from "../../model/mix.js";
import type { EngineName } from "../../model/options.js";
import { toQuantity, WHOLE_CARD } from "../../model/quantity.js";
import { type Shape, shapeOf } from "../../model/shape.js";
import type { Resources } from "../../model/types.js";
import { HAS_CARDS } from "../../rules/traits.js";
import { meanOf, sumOf } from "./math.js";
import { type FleetSummary, sample } from "./summary.js";
import type { FittedValues } from "./tables.js";

/** The model is made small enough that at most about this many tasks fill it. */
const ARRIVALS = 3000;
/** Each task type scores every node that changes, so the number of types decides how long a run takes. */
const MAX_TASK_TYPES = 160;
const OVERLOAD = 1.3;
const MIN_NODES = 16;
const MAX_NODES = 512;
const MAX_CARDS = 4096;

/** Tasks fill these fractions of the model: once as much as it holds has arrived, and once `OVERLOAD` times that has. */
export interface FillLevels {
  readonly atFullLoad: number;
  readonly atOverload: number;
}

function quantities(names: readonly (string | undefined)[], units: readonly number[]): Resources {
  return Object.fromEntries(
    names.flatMap((name, index) => (name === undefined ? [] : [[name, toQuantity(units[index], name)]])),
  );
}

/** Names a card model for the class. Class 0 gets a name that is longer than any other, and so equals none. */
function modelOf({ models }: FleetSummary, modelClass: number): string {
  return modelClass > 0 ? models[modelClass - 1] : `${models.join("")}+`;
}

function inventoryOf(summary: FleetSummary, size: number): Inventory {
  const catalog = new Catalog([]);
  const inventory = new Inventory(catalog, []);
  const shapes = sample(summary.nodes, size).flatMap(({ count, cards, modelClass, sizes, cardSize }) => {
    const card = {
      model: modelOf(summary, modelClass),
      count: cards,
      resources: quantities([summary.cardResource], [cardSize]),
    };
    const spec = { resources: quantities(summary.resources, sizes), gpus: cards > 0 ? [card] : [] };
    return Array<Shape>(count).fill(shapeOf(spec, catalog, []));
  });
  for (const [index, shape] of shuffle(shapes, seededRandom(0)).entries()) {
    inventory.addNode({ id: `${index}`, shape, labels: {} });
  }
  return inventory;
}

function definitionsOf(summary: FleetSummary): Definition[] {
  return summary.tasks.map(({ cards, share, modelClasses, amounts, cardAmount }) => {
    const resources = cardAmount > 0 ? quantities([summary.cardResource], [cardAmount]) : undefined;
    const models =
      modelClasses.length > summary.models.length
        ? undefined
        : modelClasses.map((modelClass) => modelOf(summary, modelClass));
    const gpu = { count: cards, share: share / WHOLE_CARD, models, resources };
    return new Definition({ id: "", resources: quantities(summary.resources, amounts), gpu });
  });
}

/** Returns task types in the mix's proportions and a random order: enough to fill the model, and then the overload. */
function arrivalsOf({ tasks }: FleetSummary, loads: readonly number[]): number[] {
  const all = tasks.map(({ count }, task) => ({ count, task }));
  const types = all.length > MAX_TASK_TYPES ? sample(all, MAX_TASK_TYPES) : all;
  const meanLoad = meanOf(types, ({ task }) => loads[task]);
  const random = seededRandom(1);
  return [1, OVERLOAD - 1].flatMap((load) => {
    const drawn = sample(types, Math.round(load * Math.min(2 * ARRIVALS, 1 / meanLoad)));
    const arrivals = drawn.flatMap(({ count, task }) => Array<number>(count).fill(task));
    return shuffle(arrivals, random);
  });
}

export class TuningRun {
  readonly inventory: Inventory;
  readonly mix: Mix;
  private readonly engine: Engine;
  private readonly definitions: Definition[];
  /** A task of each type fills this fraction of the model. */
  private readonly loads: readonly number[];
  /** Tasks of these types arrive, in this order. */
  private readonly arrivals: number[];

  private constructor(summary: FleetSummary, nodes: number, loads: readonly number[], engine: EngineName) {
    this.inventory = inventoryOf(summary, nodes);
    // The fleet may hold the last Wasm memory that can be had, and both kernels give the same result.
    this.engine = new Engine(this.inventory, createKernel(engine === "js" ? "js" : "auto", this.inventory.arena));
    this.definitions = definitionsOf(summary);
    this.mix = this.definitions.map(({ tasks }, task) => ({
      demand: tasks[0].demand,
      count: summary.tasks[task].count,
    }));
    this.loads = loads;
    this.arrivals = arrivalsOf(summary, loads);
  }

  /** Returns undefined if the fleet is too small, or the tasks are too small, for a run to show a difference. */
  static of(summary: FleetSummary, { fillsCards, cardLoads }: FittedValues, engine: EngineName): TuningRun | undefined {
    const { nodes, tasks } = summary;
    // Load and capacity are measured in cards or, if no task uses those, in the first resource.
    const loads = fillsCards ? cardLoads : tasks.map(({ amounts }) => amounts.at(0) ?? 0);
    const cardsPerNode = meanOf(nodes, ({ cards }) => cards);
    const capacityPerNode = fillsCards ? cardsPerNode : meanOf(nodes, ({ sizes }) => sizes.at(0) ?? 0);
    const tasksPerNode = capacityPerNode / meanOf(tasks, (_, task) => loads[task]);
    const modelSize = Math.floor(Math.min(MAX_NODES, MAX_CARDS / cardsPerNode, ARRIVALS / tasksPerNode));
    const fleetSize = sumOf(nodes, ({ count }) => count);
    const isLargeEnough = capacityPerNode > 0 && Math.min(modelSize, fleetSize) >= MIN_NODES;
    if (!isLargeEnough) return undefined;
    const fractions = loads.map((load) => load / (modelSize * capacityPerNode));
    return new TuningRun(summary, modelSize, fractions, engine);
  }

  /** Places the arrivals under the scorer, and empties the model again. */
  fill(scorer: Scorer): FillLevels {
    const { inventory, engine, definitions, loads } = this;
    const { real } = inventory.index;
    const last = scorer.prefersCardless ? inventory.index.byTrait(HAS_CARDS).covered : real;
    const strata = [
      { key: "first", mask: subtract(real.slice(), last) },
      { key: "last", mask: last },
    ].filter(({ mask }) => !isEmpty(mask));
    // Nothing leaves, so a type that has failed once will always fail.
    const shutOut = new Uint8Array(definitions.length);
    let arrived = 0;
    let filled = 0;
    let atFullLoad = 0;
    inventory.begin();
    for (const task of this.arrivals) {
      arrived += loads[task];
      if (shutOut[task]) continue;
      const query = engine.query(definitions[task].tasks[0].demand, scorer);
      let slot = -1;
      for (let next = 0; slot < 0 && next < strata.length; next++) slot = engine.best(query, strata[next]);
      if (slot < 0) {
        shutOut[task] = 1;
        continue;
      }
      inventory.bind(new Binding(definitions[task], 0, 0, slot, allocateCards(query, slot), true));
      filled += loads[task];
      if (arrived <= 1) atFullLoad = filled;
    }
    inventory.rollback(0);
    return { atFullLoad, atOverload: filled };
  }
}
