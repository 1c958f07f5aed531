// What a node could hold if it were empty. These tests decide nothing, and only choose among a node's reasons.
import type { Inventory } from "../inventory/inventory.js";
import { type Mask, subtract } from "../inventory/mask.js";
import type { Trait } from "../inventory/node-index.js";
import { type Card, cardLabel } from "../model/card.js";
import { acceptsModel } from "../model/card-model.js";
import type { Amount, CardDemand } from "../model/demand.js";
import { own } from "../model/dictionary.js";
import { groupBy } from "../model/group-by.js";
import { matches } from "../model/selector.js";
import { sizeTrait } from "./traits.js";

/** Returns the nodes and offerings for which a numeric trait is `least` or more, as a new mask. */
function withAtLeast(inventory: Inventory, trait: Trait, least: number): Mask {
  const mask = inventory.emptyMask();
  inventory.index.byTrait(trait).setBetween(least - 1, Number.POSITIVE_INFINITY, mask);
  return mask;
}

function hasModel({ model }: Card, models: CardDemand["models"]): boolean {
  return !models || (model !== undefined && acceptsModel(models, model));
}

/** Returns the nodes that have a card of one of these models. */
export function withModel(inventory: Inventory, models: readonly string[]): Mask {
  const trait: Trait = {
    name: `cards of ${JSON.stringify(models)}`,
    read: ({ cards }) => String(cards.filter((card) => hasModel(card, models)).length),
  };
  return withAtLeast(inventory, trait, 1);
}

function suitsWhenIdle(card: Card, { models, amounts, require, profile }: CardDemand): boolean {
  return (
    !card.cordoned &&
    hasModel(card, models) &&
    (profile === undefined ? !card.mig : card.mig?.profiles.includes(profile) === true) &&
    amounts.every(({ resource, units }) => units <= (own(card.sizes, resource) ?? 0)) &&
    (!require || matches(require, (key) => cardLabel(card, key)))
  );
}

/** Returns the nodes whose cards would take the demand if nothing ran on them. */
export function withSuitableCards(inventory: Inventory, wanted: CardDemand): Mask {
  const { count, models, amounts, require, together, profile } = wanted;
  const trait: Trait = {
    name: `cards for ${JSON.stringify([models, amounts, require?.key, together, profile])}`,
    read({ cards }) {
      const suitable = cards.filter((card) => suitsWhenIdle(card, wanted));
      if (together === undefined) return String(suitable.length);
      const groups = groupBy(suitable, (card) => cardLabel(card, together));
      groups.delete(undefined);
      return String(Math.max(0, ...[...groups.values()].map(({ length }) => length)));
    },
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
