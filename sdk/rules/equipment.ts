// What a node could hold if it were empty. These tests decide nothing, and only choose among a node's reasons.
import type { Inventory } from "../inventory/inventory.js";
import { type Mask, subtract } from "../inventory/mask.js";
import type { Trait } from "../inventory/node-index.js";
import { acceptsModel } from "../model/card-model.js";
import type { Amount } from "../model/demand.js";
import { sizeTrait } from "./traits.js";

/** Returns the nodes and offerings for which a numeric trait is `least` or more, as a new mask. */
function withAtLeast(inventory: Inventory, trait: Trait, least: number): Mask {
  const partition = inventory.index.byTrait(trait);
  const mask = inventory.emptyMask();
  for (const value of partition.values()) if (Number(value) >= least) partition.setBits(value, mask);
  return mask;
}

/** Returns the nodes that have this many cards of those models, whatever runs on them. */
export function withCards(inventory: Inventory, count: number, models: readonly string[] | undefined): Mask {
  const trait: Trait = {
    name: `cards of ${JSON.stringify(models)}`,
    read: ({ cards }) =>
      String(cards.filter(({ model }) => !models || (model !== undefined && acceptsModel(models, model))).length),
  };
  return withAtLeast(inventory, trait, count);
}

/** Returns the nodes that have less than this amount in all. */
export function tooSmallFor(inventory: Inventory, { resource, units, optional }: Amount): Mask {
  if (units === 0) return inventory.emptyMask();
  const trait = sizeTrait(resource);
  const bound = optional ? inventory.index.byTrait(trait).covered : inventory.index.inUse;
  return subtract(bound.slice(), withAtLeast(inventory, trait, units));
}
