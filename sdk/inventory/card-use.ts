// What its tasks leave of a card that is not plain: one that is cordoned, limits its tasks, or is cut by MIG.
// Few tasks run on one card, so its use is worked out anew from all of them whenever one comes or goes.
import { type Card, cardAmount, fractionOf, shareOn } from "../model/card.js";
import { own } from "../model/dictionary.js";
import { ALL_SLICES, type MigLayout, type MigPlace } from "../model/mig.js";
import { WHOLE_CARD } from "../model/quantity.js";
import type { Binding } from "./binding.js";

/** No task uses the card. This is more than any share, and only such a card can be taken whole. */
export const IDLE_CARD = WHOLE_CARD + 1;
/** The card takes no share, not even 0: one task holds it whole, or it is cordoned, full of tasks, or cut by MIG. */
export const CLOSED_CARD = -1;

export interface CardUse {
  readonly tasks: readonly Binding[];
  readonly availability: number;
  /** No task has this many thousandths of the card, whether or not another could get them. */
  readonly unusedShare: number;
  /** The card adds this much to its node's free shares. See `Card.nominalShares`. */
  readonly nominalFree: number;
  /** A request for a whole card would fit. On a shared card, that takes only a slice. */
  readonly takesWhole: boolean;
  /** These MIG slices are in use, as bits. A task that has no instance takes them all. */
  readonly slices: number;
  readonly isOvercommitted: boolean;
}

export function placeOf(layout: MigLayout | undefined, { devices: { mig } }: Binding): MigPlace | undefined {
  return mig && layout?.placeOf(mig.profile, mig.start);
}

/** Returns how many thousandths of the card the task really has. */
export function shareHeld(card: Card, task: Binding): number {
  return placeOf(card.mig, task)?.share ?? shareOn(card, task.demand.cards[0]);
}

function amountHeld(card: Card, task: Binding, resource: string): number {
  return cardAmount(task.demand.cards[0], resource, own(card.sizes, resource) ?? 0, shareHeld(card, task));
}

function nominalFreeOf({ cordoned, nominalShares }: Card, tasks: readonly Binding[]): number {
  let free = cordoned ? 0 : nominalShares;
  for (const { demand } of tasks) free -= demand.cards[0].share;
  return Math.max(0, free);
}

function migUse(card: Card, tasks: readonly Binding[]): CardUse {
  let slices = 0;
  let unusedShare = WHOLE_CARD;
  let isOvercommitted = false;
  for (const task of tasks) {
    const place = placeOf(card.mig, task);
    isOvercommitted ||= !place;
    unusedShare = Math.max(0, unusedShare - (place?.share ?? WHOLE_CARD));
    slices |= place?.slices ?? ALL_SLICES;
  }
  const nominalFree = nominalFreeOf(card, tasks);
  return { tasks, availability: CLOSED_CARD, unusedShare, nominalFree, takesWhole: false, slices, isOvercommitted };
}

export function useOf(card: Card, tasks: readonly Binding[]): CardUse {
  if (card.mig) return migUse(card, tasks);
  const shares = tasks.map((task) => shareHeld(card, task));
  const free = shares.reduce((rest, share) => rest - share, WHOLE_CARD);
  const isHeld = shares.includes(WHOLE_CARD);
  const isOpen = !card.cordoned && !isHeld && tasks.length < card.maxTasks;
  const memory = own(card.sizes, "memory") ?? 0;
  const freeMemory = tasks.reduce((rest, task) => rest - amountHeld(card, task, "memory"), memory);
  const hasSlice = free >= card.slice && freeMemory >= fractionOf(memory, card.slice);
  const openAvailability = tasks.length === 0 ? IDLE_CARD : Math.max(0, free);
  return {
    tasks,
    availability: isOpen ? openAvailability : CLOSED_CARD,
    unusedShare: Math.max(0, free),
    nominalFree: nominalFreeOf(card, tasks),
    takesWhole: isOpen && (tasks.length === 0 || (card.slice < WHOLE_CARD && hasSlice)),
    slices: 0,
    isOvercommitted: free < 0 || tasks.length > (isHeld ? 1 : card.maxTasks),
  };
}
