import type { Scorer } from "../engine/scorer.js";
import type { Inventory } from "../inventory/inventory.js";
import { BoundedCache } from "../model/bounded-cache.js";

/** Evaluations with the same tables get the same scorer, and so find the engine's searches still cached. */
export class ScorerCache {
  private readonly name: string;
  private readonly byInventory = new WeakMap<Inventory, { models: number; scorers: BoundedCache<string, Scorer> }>();
  private made = 0;

  constructor(name: string) {
    this.name = name;
  }

  /** `description` must hold all that the tables depend on. It may be long, so `make` gets a short key in its place. */
  get(inventory: Inventory, description: string, make: (key: string) => Scorer): Scorer {
    const models = inventory.knownNames.models.size;
    let known = this.byInventory.get(inventory);
    if (known?.models !== models) {
      known = { models, scorers: new BoundedCache({ limit: 4 }) };
      this.byInventory.set(inventory, known);
    }
    return known.scorers.getOrCompute(description, () => make(`${this.name} ${this.made++}`));
  }
}

/**
 * A model class is a set of card models that a policy treats alike. This returns the class for each model number of the
 * inventory, whose numbering depends on history. A card with no model has class 0.
 */
export function modelClassesOf({ knownNames }: Inventory, modelClassOf: (model: string) => number): Int32Array {
  return Int32Array.from([0, ...[...knownNames.models.keys()].map(modelClassOf)]);
}
