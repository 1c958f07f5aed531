import { cardQueryOf } from "../engine/query.js";
import { NO_CARDS } from "../inventory/binding.js";
import type { Inventory } from "../inventory/inventory.js";
import type { Demand } from "../model/demand.js";
import { cardsByTightness } from "../policies/tightest-cards.js";

/**
 * Cards for a task that runs on a node whether or not it fits: those that it has, then the tightest that fit, then
 * the emptiest. It gets fewer than it wants only if the node has fewer.
 */
export function cardsToHold(
  inventory: Inventory,
  demand: Demand,
  slot: number,
  held: readonly number[] = NO_CARDS,
): readonly number[] {
  if (demand.cards.length === 0) return NO_CARDS;
  const { columns } = inventory;
  const wanted = cardQueryOf(columns, demand.cards[0]);
  const first = columns.cards.firstOf(slot);
  const emptiest = [...inventory.nodes.shape(slot).cards.keys()].sort(
    (a, b) => columns.cards.roomOf(first + b) - columns.cards.roomOf(first + a),
  );
  const cards = new Set([...held, ...cardsByTightness(columns, wanted, slot), ...emptiest]);
  return [...cards].slice(0, wanted.count).sort((a, b) => a - b);
}
