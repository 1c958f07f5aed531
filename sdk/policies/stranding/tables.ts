// Combines the values of cards and of node resources, under given weights, into the flat tables that a scorer reads.
import { CARD_LEVELS, SURFACE } from "../../engine/layout.js";
import { WHOLE_CARD } from "../../model/quantity.js";
import { type CardValue, fitCards } from "./card-value.js";
import { sumOf } from "./math.js";
import { fitCardlessSurface, fitSurfacesWithCards, type Surface } from "./node-value.js";
import type { FleetSummary } from "./summary.js";

/** These say how much each value counts beside that of the cards. All weights are measured in cards. */
export interface ValueWeights {
  /** This weighs the value of a node's resources, such as CPU and memory. */
  readonly resources: number;
  /** `balanced` counts on each node getting the tasks that suit it. `natural` takes the tasks as they come. */
  readonly taskWeighting: "balanced" | "natural";
  /** A node whose cards are all idle has this much more value. */
  readonly intact: number;
  /** This rewards using up the scarcest resource evenly, which shuts out the tasks that take much of it and fill little. */
  readonly evenness: number;
}

export interface StrandingTables {
  /** These three are those of the summary. */
  readonly resources: readonly string[];
  readonly cardResource: string | undefined;
  readonly models: readonly string[];
  /** Each model class and free share has two entries: the card's value, and the fraction of it that is left to fill. */
  readonly cards: Float32Array;
  /**
   * This is true if the mix has tasks that use the fleet's cards. A node with cards then has the surfaces of its model
   * class. All other nodes have the cardless surfaces, which follow those of the last class.
   */
  readonly fillsCards: boolean;
  /** This holds a `SURFACE` record for each model class and resource. Each points to its values in `cells`. */
  readonly surfaces: Float32Array;
  readonly cells: Float32Array;
  readonly intact: number;
}

/** A surface takes this many entries of `Tables.surfaces`. */
export const SURFACE_LENGTH = SURFACE.bytes / Float32Array.BYTES_PER_ELEMENT;
/** This small weight breaks ties between cards in favour of the tightest. */
const TIGHTNESS = 1e-4;

interface Bottleneck {
  /** This is the index of the resource of which the mix asks most, relative to what the fleet has. */
  readonly scarcest: number;
  /** The mix asks this much of it for each card that it fills or, without cards, for each task. */
  readonly portion: number;
}

/** A model class, or the nodes without cards, have one surface for each resource. */
interface SurfaceSet extends Bottleneck {
  readonly surfaces: readonly Surface[];
}

function bottleneckOf({ nodes, tasks, resources }: FleetSummary, portions: number): Bottleneck {
  const asked = resources.map((_, index) => sumOf(tasks, ({ count, amounts }) => count * amounts[index]));
  const pressures = asked.map((units, index) => units / (sumOf(nodes, (node) => node.count * node.sizes[index]) || 1));
  const scarcest = pressures.indexOf(Math.max(...pressures));
  return { scarcest, portion: asked[scarcest] / portions || Number.POSITIVE_INFINITY };
}

/** Computing the values is the expensive part, so it is done once, and the tables for any weights are made from them. */
export class FittedValues {
  /** A task of each type fills this many cards, in the model class where that is most. */
  readonly cardLoads: readonly number[];
  readonly fillsCards: boolean;
  private readonly summary: FleetSummary;
  private readonly cards: readonly CardValue[];
  private readonly withCards: readonly SurfaceSet[];
  private readonly cardless: SurfaceSet;

  constructor(summary: FleetSummary) {
    const { nodes, tasks, resources } = summary;
    this.summary = summary;
    this.cards = fitCards(summary);
    this.cardLoads = tasks.map(
      ({ cards }, task) => (cards * Math.max(...this.cards.map(({ shares }) => shares[task]))) / WHOLE_CARD,
    );
    const cardLoad = sumOf(tasks, ({ count }, task) => count * this.cardLoads[task]);
    this.fillsCards = cardLoad > 0;
    const byResource = resources.map((_, resource) =>
      fitSurfacesWithCards(summary, this.cards, this.cardLoads, resource),
    );
    const bottleneck = bottleneckOf(summary, cardLoad);
    this.withCards = this.cards.map((_, modelClass) => ({
      ...bottleneck,
      surfaces: byResource.map((all) => all[modelClass]),
    }));

    const cardless = {
      ...summary,
      nodes: nodes.filter(({ cards }) => cards === 0 || !this.fillsCards),
      tasks: tasks.filter(({ cards }) => cards === 0),
    };
    const taskCount = sumOf(cardless.tasks, ({ count }) => count);
    const surfaces = resources.map((_, resource) => fitCardlessSurface(cardless, resource));
    this.cardless = { ...bottleneckOf(cardless, taskCount), surfaces };
  }

  tables(weights: ValueWeights): StrandingTables {
    const { fillsCards } = this;
    const { resources, cardResource, models } = this.summary;
    const intact = fillsCards ? weights.intact : 0;
    return {
      resources,
      cardResource,
      models,
      cards: this.packCards(),
      fillsCards,
      intact,
      ...this.packSurfaces(weights),
    };
  }

  private packCards(): Float32Array {
    const entries = new Float32Array(2 * CARD_LEVELS * this.cards.length);
    this.cards.forEach(({ values, filled }, modelClass) => {
      for (let free = 0, at = 2 * CARD_LEVELS * modelClass; free < CARD_LEVELS; free++, at += 2) {
        entries[at] = values[free] + TIGHTNESS * (free / WHOLE_CARD) * (free / WHOLE_CARD);
        entries[at + 1] = filled[free] / (filled[WHOLE_CARD] || 1);
      }
    });
    return entries;
  }

  private packSurfaces(weights: ValueWeights): Pick<StrandingTables, "surfaces" | "cells"> {
    const records: number[] = [];
    const cells: number[] = [];
    for (const layer of [...this.withCards, this.cardless]) {
      layer.surfaces.forEach((surface, resource) => {
        records.push(...surfaceRecord(surface, cells.length));
        const evenness = resource === layer.scarcest ? weights.evenness : 0;
        // Without cards, the first resource is on the rows of every other surface. Its own counts only if it is alone.
        const isRedundant = layer === this.cardless && resource === 0 && layer.surfaces.length > 1;
        surface[weights.taskWeighting].forEach((value, cell) => {
          const freePortions = (cell % surface.columns) / surface.columnScale / layer.portion;
          cells.push((isRedundant ? 0 : weights.resources * value) - evenness * freePortions * freePortions);
        });
      });
    }
    return { surfaces: Float32Array.from(records), cells: Float32Array.from(cells) };
  }
}

function surfaceRecord({ rows, columns, rowScale, columnScale }: Surface, firstCell: number): Float32Array {
  const record = new Float32Array(SURFACE_LENGTH);
  record[SURFACE.f32.firstCell] = firstCell;
  record[SURFACE.f32.width] = columns;
  record[SURFACE.f32.rowScale] = rowScale;
  record[SURFACE.f32.columnScale] = columnScale;
  record[SURFACE.f32.lastRow] = rows - 1;
  record[SURFACE.f32.lastColumn] = columns - 1;
  return record;
}
