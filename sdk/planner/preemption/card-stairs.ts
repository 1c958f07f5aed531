// A node's free shares may be scattered over its cards. These stairs are for what a preemptor really needs of cards:
// a number of idle ones, or a share of one.
import type { Term } from "../../engine/query.js";
import type { Inventory } from "../../inventory/inventory.js";
import { type Alike, FREE, freedByOne, type Listing, lowerOf, type Stairs, stairsOf } from "./stairs.js";

/** The parts of a card must not sum to less than 1 by rounding. */
const MARGIN = 1e-9;

/** Tells whether the term counts a node's idle cards, or gives the largest share that one of its cards has free. */
export function isCardScreen({ columns: { cards } }: Inventory, { amount, free }: Term): boolean {
  return amount > 0 && (free === cards.idle.counts || free === cards.bestAvailability);
}

export function cardStairsOf(
  inventory: Inventory,
  { replicas, unlisted }: Listing,
  term: Term,
  free: number,
  keepsBudgets: boolean,
): Stairs {
  const { cards } = inventory.columns;
  const holdersByCard = new Map<number, Alike[]>();
  for (const alike of replicas) {
    for (const { devices, slot } of alike.tasks) {
      for (const number of devices.cards) {
        const card = cards.firstOf(slot) + number;
        holdersByCard.set(card, [...(holdersByCard.get(card) ?? []), alike]);
      }
    }
  }
  const climb = <Victim extends Alike>(victims: Victim[], freedOf: (victim: Victim) => number, base = free): Stairs =>
    stairsOf(inventory, { replicas: victims, unlisted }, freedOf, base, keepsBudgets);

  if (term.free === cards.bestAvailability) {
    const sharesOf = (alike: Alike): number => freedByOne(alike, term);
    let stairs = climb([], sharesOf);
    for (const [card, holders] of holdersByCard) {
      // A task may hold more of a card that is not plain than it asks for.
      if (cards.useOf(card)) return [Number.POSITIVE_INFINITY, FREE, 0];
      stairs = lowerOf(stairs, climb(holders, sharesOf, Math.max(0, cards.availabilityOf(card))));
    }
    return stairs;
  }

  // Each task on a card is taken to free an equal part of it, but only at the highest priority among them.
  const parts = new Map<Alike, Alike & { freed: number }>();
  for (const [card, holders] of holdersByCard) {
    if (holders.length < cards.taskCountOf(card)) continue;
    const priority = Math.max(...holders.map((holder) => holder.priority));
    for (const holder of holders) {
      const part = parts.get(holder) ?? { ...holder, priority, freed: 0 };
      const freed = part.freed + 1 / holders.length + MARGIN;
      parts.set(holder, { ...part, priority: Math.min(priority, part.priority), freed });
    }
  }
  return climb([...parts.values()], ({ freed }) => freed);
}
