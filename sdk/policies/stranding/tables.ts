// The fitted worths, mixed into the tables that a scorer reads.
import { CARD_LEVELS, SURFACE } from "../../engine/layout.js";
import { WHOLE_CARD } from "../../model/quantity.js";
import { type CardWorth, fitCards } from "./card-worth.js";
import { sumOf } from "./math.js";
import { fitCarded, fitPlain, type Surface } from "./node-worth.js";
import type { Sketch } from "./sketch.js";

/** How the worths are weighed against each other. All weights are in cards. */
export interface Temper {
  /** Of a node's resources, beside its cards. */
  readonly resources: number;
  /** Whether it counts on getting the tasks that suit each node, or takes them as they come. */
  readonly policyContext: "balanced" | "natural";
  /** Of keeping a node's cards all untouched. */
  readonly intact: number;
  /** Of using up the scarcest resource evenly. That shuts out the tasks that take much of it and fill little. */
  readonly evenness: number;
}

export interface Tables {
  readonly resources: readonly string[];
  readonly cardResource: string | undefined;
  readonly models: readonly string[];
  /** By kind and free share, two numbers: the card's worth, and how much of it is left to fill, in cards. */
  readonly cards: Float32Array;
  /** Whether nodes with cards have surfaces by kind. All other nodes have those of the kind after the last. */
  readonly fillsCards: boolean;
  /** This holds a `SURFACE` record for each kind and resource. */
  readonly surfaces: Float32Array;
  readonly cells: Float32Array;
  readonly intact: number;
}

/** A surface takes this many entries of `Tables.surfaces`. */
export const SURFACE_LENGTH = SURFACE.bytes / Float32Array.BYTES_PER_ELEMENT;
/** Among cards that the mix finds equal, this much favours the tightest. */
const TIGHTNESS = 1e-4;

/** The surfaces of one kind, by resource. */
interface Layer {
  readonly surfaces: readonly Surface[];
  /** The resource that the mix presses hardest, and how much of it goes with a card, or without cards with a task. */
  readonly scarcest: number;
  readonly portion: number;
}

function scarcestOf({ nodes, tasks, resources }: Sketch, portions: number): Omit<Layer, "surfaces"> {
  const asked = resources.map((_, index) => sumOf(tasks, ({ count, amounts }) => count * amounts[index]));
  const pressures = asked.map((units, index) => units / (sumOf(nodes, (node) => node.count * node.sizes[index]) || 1));
  const scarcest = pressures.indexOf(Math.max(...pressures));
  return { scarcest, portion: asked[scarcest] / portions || Number.POSITIVE_INFINITY };
}

/** The dear part of the work, which all tempers share. */
export class Fit {
  private readonly sketch: Sketch;
  private readonly cards: readonly CardWorth[];
  private readonly layers: Layer[];
  readonly fillsCards: boolean;
  /** By task type: how many cards it fills, on the kind where that is most. */
  readonly cardLoads: readonly number[];

  constructor(sketch: Sketch) {
    const { nodes, tasks, resources } = sketch;
    this.sketch = sketch;
    this.cards = fitCards(sketch);
    this.cardLoads = tasks.map(
      ({ cards }, task) => (cards * Math.max(...this.cards.map(({ shares }) => shares[task]))) / WHOLE_CARD,
    );
    const cardLoad = sumOf(tasks, ({ count }, task) => count * this.cardLoads[task]);
    this.fillsCards = cardLoad > 0;
    const carded = resources.map((_, resource) => fitCarded(sketch, this.cards, this.cardLoads, resource));
    const scarce = scarcestOf(sketch, cardLoad);
    this.layers = this.cards.map((_, kind) => ({ ...scarce, surfaces: carded.map((byKind) => byKind[kind]) }));

    const plain = {
      ...sketch,
      nodes: nodes.filter(({ cards }) => cards === 0 || !this.fillsCards),
      tasks: tasks.filter(({ cards }) => cards === 0),
    };
    const surfaces = resources.map((_, resource) => fitPlain(plain, resource));
    this.layers.push({
      ...scarcestOf(
        plain,
        sumOf(plain.tasks, ({ count }) => count),
      ),
      surfaces,
    });
  }

  tables(temper: Temper): Tables {
    const { resources, cardResource, models } = this.sketch;
    const cards = new Float32Array(2 * CARD_LEVELS * this.cards.length);
    this.cards.forEach(({ worth, filled }, kind) => {
      for (let free = 0, at = 2 * CARD_LEVELS * kind; free < CARD_LEVELS; free++, at += 2) {
        cards[at] = worth[free] + TIGHTNESS * (free / WHOLE_CARD) * (free / WHOLE_CARD);
        cards[at + 1] = filled[free] / (filled[WHOLE_CARD] || 1);
      }
    });
    const surfaces: number[] = [];
    const cells: number[] = [];
    for (const layer of this.layers) {
      layer.surfaces.forEach((surface, resource) => {
        const { rows, columns, rowScale, columnScale } = surface;
        const at = surfaces.length;
        surfaces.length += SURFACE_LENGTH;
        surfaces[at + SURFACE.f32.firstCell] = cells.length;
        surfaces[at + SURFACE.f32.width] = columns;
        surfaces[at + SURFACE.f32.rowScale] = rowScale;
        surfaces[at + SURFACE.f32.columnScale] = columnScale;
        surfaces[at + SURFACE.f32.lastRow] = rows - 1;
        surfaces[at + SURFACE.f32.lastColumn] = columns - 1;
        const evenness = resource === layer.scarcest ? temper.evenness : 0;
        // Without cards, the first resource is on the rows of the others' surfaces. Its own serves only if it is alone.
        const isSpare = layer === this.layers.at(-1) && resource === 0 && resources.length > 1;
        surface[temper.policyContext].forEach((worth, cell) => {
          const portions = (cell % columns) / columnScale / layer.portion;
          cells.push((isSpare ? 0 : temper.resources * worth) - evenness * portions * portions);
        });
      });
    }
    const { fillsCards } = this;
    const intact = fillsCards ? temper.intact : 0;
    const packed = { surfaces: Float32Array.from(surfaces), cells: Float32Array.from(cells) };
    return { resources, cardResource, models, cards, fillsCards, intact, ...packed };
  }
}
