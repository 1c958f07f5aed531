// A backtracking search for the cards of several tasks on one node. The policy chooses for one task at a time, and so
// may leave a later task without cards although all of them could fit.

import { alternativeAllocations } from "../../engine/card-allocator.js";
import { cardQueryOf } from "../../engine/card-query.js";
import { type Assignment, inNumaDomain, NO_DEVICES } from "../../inventory/assignment.js";
import { Binding } from "../../inventory/binding.js";
import type { Inventory } from "../../inventory/inventory.js";
import type { Definition, Part } from "../../model/definition.js";
import { type CardDemand, cardKeysOf, demandOn } from "../../model/demand.js";
import { WHOLE_CARD } from "../../model/quantity.js";

/** Tells whether the cards that one copy of the part takes can decide how many more copies fit on its node. */
export function cardChoiceMatters({ knownNames }: Inventory, { demand: { cards, aligned } }: Part): boolean {
  // One NUMA domain may take a card that goes with any, and that another domain needs.
  if (aligned && cards.length > 0) return true;
  const mayShare = ({ share }: CardDemand): boolean => share < WHOLE_CARD || knownNames.hasSharedCards;
  const isChoosy = ({ models, require, together, amounts }: CardDemand): boolean =>
    (models ?? require ?? together) !== undefined || amounts.length > 0;
  if (cards.length === 1) return cards[0].count > 1 && mayShare(cards[0]);
  return cards.some((each) => mayShare(each) || isChoosy(each));
}

const MAX_TRIES = 20_000;

interface CardSearch {
  /** Each solution lists the cards of each of the part's tasks. */
  readonly found: Assignment[][];
  readonly tries: number;
  /** This is true if the search ran out of tries, so that more solutions may exist. */
  readonly gaveUp: boolean;
}

/** Finds up to `maxSolutions` ways to give all of the part's tasks their cards on a node, tightest first. With `domains`, each way stays in one of those NUMA domains. */
export function searchCards(
  inventory: Inventory,
  definition: Definition,
  part: Part,
  slot: number,
  maxSolutions: number,
  domains: readonly (number | undefined)[] = [undefined],
): CardSearch {
  const { columns } = inventory;
  const shape = inventory.nodes.shape(slot);
  // The largest shares go first, since they have the fewest choices.
  const requests = part.tasks
    .flatMap((task) =>
      demandOn(definition.tasks[task].demand, shape).cards.map((demand) => ({
        task,
        wanted: cardQueryOf(columns, demand),
      })),
    )
    .sort((a, b) => b.wanted.share - a.wanted.share);
  const labels = [...new Set(definition.tasks.flatMap(({ demand }) => demand.cards).flatMap(cardKeysOf))];
  const assigned = new Map<number, Assignment>();
  const found: CardSearch["found"] = [];
  let tries = 0;

  /** Assigns cards to the requests from this position on. Returns true once there are enough solutions. */
  const assign = (position: number, numa: number | undefined): boolean => {
    if (position === requests.length) {
      found.push(part.tasks.map((task) => inNumaDomain(assigned.get(task) ?? NO_DEVICES, numa)));
      return found.length >= maxSolutions;
    }
    const { task, wanted } = requests[position];
    for (const devices of alternativeAllocations(columns, { ...wanted, numa }, slot, labels)) {
      tries++;
      if (tries > MAX_TRIES) return false;
      const mark = inventory.mark();
      inventory.bind(new Binding(definition, 0, task, slot, devices, true));
      assigned.set(task, devices);
      const isEnough = assign(position + 1, numa);
      inventory.rollback(mark);
      if (isEnough) return true;
    }
    return false;
  };

  domains.some((numa) => assign(0, numa));
  return { found, tries, gaveUp: tries > MAX_TRIES };
}
