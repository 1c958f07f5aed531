// A small likeness of the fleet, to be filled with tasks drawn from the mix.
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
import { type Sketch, sample } from "./sketch.js";
import type { Fit } from "./tables.js";

/** The most tasks that arrive up to full load. */
const ARRIVALS = 3000;
/** Each type scores every node that changes, so they decide how long a run takes. */
const MAX_TASK_TYPES = 160;
const OVERLOAD = 1.3;
const [MIN_NODES, MAX_NODES, MAX_CARDS] = [16, 512, 4096];

/** Shares of the likeness: when as much as it holds has arrived, and after the overload. */
export type Filled = readonly [atFullLoad: number, atEnd: number];

function quantities(names: readonly (string | undefined)[], units: readonly number[]): Resources {
  return Object.fromEntries(
    names.flatMap((name, index) => (name === undefined ? [] : [[name, toQuantity(units[index], name)]])),
  );
}

/** Kind 0 needs a name that no other has. */
function modelOf({ models }: Sketch, kind: number): string {
  return kind > 0 ? models[kind - 1] : `${models.join("")}+`;
}

function inventoryOf(sketch: Sketch, size: number): Inventory {
  const catalog = new Catalog([]);
  const inventory = new Inventory(catalog, []);
  const shapes = sample(sketch.nodes, size).flatMap(({ count, cards, kind, sizes, cardSize }) => {
    const card = {
      model: modelOf(sketch, kind),
      count: cards,
      resources: quantities([sketch.cardResource], [cardSize]),
    };
    const spec = { resources: quantities(sketch.resources, sizes), gpus: cards > 0 ? [card] : [] };
    return Array<Shape>(count).fill(shapeOf(spec, catalog, []));
  });
  for (const [index, shape] of shuffle(shapes, seededRandom(0)).entries()) {
    inventory.addNode({ id: `${index}`, shape, labels: {} });
  }
  return inventory;
}

function definitionsOf(sketch: Sketch): Definition[] {
  return sketch.tasks.map(({ cards, share, kinds, amounts, cardAmount }) => {
    const resources = cardAmount > 0 ? quantities([sketch.cardResource], [cardAmount]) : undefined;
    const models = kinds.length > sketch.models.length ? undefined : kinds.map((kind) => modelOf(sketch, kind));
    const gpu = { count: cards, share: share / WHOLE_CARD, models, resources };
    return new Definition({ id: "", resources: quantities(sketch.resources, amounts), gpu });
  });
}

export class Rehearsal {
  readonly inventory: Inventory;
  readonly mix: Mix;
  private readonly engine: Engine;
  private readonly definitions: Definition[];
  /** By task type, as shares of the likeness. */
  private readonly loads: readonly number[];
  private readonly arrivals: number[];

  private constructor(sketch: Sketch, nodes: number, loads: readonly number[], engine: EngineName) {
    this.inventory = inventoryOf(sketch, nodes);
    // The fleet may hold the last Wasm memory that can be had, and both kernels give the same result.
    this.engine = new Engine(this.inventory, createKernel(engine === "js" ? "js" : "auto", this.inventory.arena));
    this.definitions = definitionsOf(sketch);
    this.mix = this.definitions.map(({ tasks }, task) => ({
      demand: tasks[0].demand,
      count: sketch.tasks[task].count,
    }));
    this.loads = loads;
    const all = sketch.tasks.map(({ count }, task) => ({ count, task }));
    const types = all.length > MAX_TASK_TYPES ? sample(all, MAX_TASK_TYPES) : all;
    const meanLoad = meanOf(types, ({ task }) => loads[task]);
    const random = seededRandom(1);
    this.arrivals = [1, OVERLOAD - 1].flatMap((load) => {
      const drawn = sample(types, Math.round(load * Math.min(2 * ARRIVALS, 1 / meanLoad)));
      return shuffle(
        drawn.flatMap(({ count, task }) => Array<number>(count).fill(task)),
        random,
      );
    });
  }

  /** Undefined where the fleet is too small, or the tasks are too fine, to show a difference. */
  static of(sketch: Sketch, { fillsCards, cardLoads }: Fit, engine: EngineName): Rehearsal | undefined {
    const { nodes, tasks } = sketch;
    const loads = fillsCards ? cardLoads : tasks.map(({ amounts }) => amounts.at(0) ?? 0);
    const cardsEach = meanOf(nodes, ({ cards }) => cards);
    const roomEach = fillsCards ? cardsEach : meanOf(nodes, ({ sizes }) => sizes.at(0) ?? 0);
    const tasksEach = roomEach / meanOf(tasks, (_, task) => loads[task]);
    const size = Math.floor(Math.min(MAX_NODES, MAX_CARDS / cardsEach, ARRIVALS / tasksEach));
    const isTelling =
      roomEach > 0 &&
      Math.min(
        size,
        sumOf(nodes, ({ count }) => count),
      ) >= MIN_NODES;
    return isTelling
      ? new Rehearsal(
          sketch,
          size,
          loads.map((load) => load / (size * roomEach)),
          engine,
        )
      : undefined;
  }

  run(scorer: Scorer): Filled {
    const { inventory, engine, definitions, loads } = this;
    const { real } = inventory.index;
    const last = scorer.prefersCardless ? inventory.index.byTrait(HAS_CARDS).covered : real;
    const strata = [
      { key: "first", mask: subtract(real.slice(), last) },
      { key: "last", mask: last },
    ].filter(({ mask }) => !isEmpty(mask));
    const shutOut = new Uint8Array(definitions.length);
    let [arrived, filled, atFullLoad] = [0, 0, 0];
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
    return [atFullLoad, filled];
  }
}
