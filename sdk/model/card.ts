// A card is one GPU of a node. This record says what it is; `inventory/card-columns.ts` holds what is free on it.
import type { CardDemand } from "./demand.js";
import { mapValues, own } from "./dictionary.js";
import { type Segments, show } from "./errors.js";
import { combine, hashData } from "./hash.js";
import { type MigLayout, migLayoutOf } from "./mig.js";
import { WHOLE_CARD } from "./quantity.js";
import { resourceOfKey } from "./selector.js";
import { type Sizes, sizesOf } from "./sizes.js";
import type { GpuGroup, GpuLink } from "./types.js";

export interface Card {
  /** Cards are numbered from 0 in the order of the node's `gpus`. Bindings and plans name a card by its number. */
  readonly number: number;
  readonly id: string | undefined;
  readonly model: string | undefined;
  readonly sizes: Sizes;
  /** A card without a NUMA domain goes with any. */
  readonly numa: number | undefined;
  readonly labels: Readonly<Record<string, string>>;
  readonly cordoned: boolean;
  readonly maxTasks: number;
  /** A request for a whole card takes this many thousandths, which are fewer than all only on a shared card. */
  readonly slice: number;
  readonly mig: MigLayout | undefined;
  /**
   * The shares that the card's tasks ask for never add up to more than this. A shared card counts once for each task.
   * Sums of these shares only screen and score nodes; whether a task fits is decided card by card.
   */
  readonly nominalShares: number;
  /** A plain card is not cordoned, and has neither `maxTasks` nor `mig`. The sum of its shares is all of its state. */
  readonly isPlain: boolean;
  /** This covers all but the number. It is part of a fleet's `basis`, so a new field may count only where it is set. */
  readonly hash: number;
}

const NO_CARDS: readonly Card[] = [];
const NO_LABELS: Card["labels"] = {};

function cardOf(group: GpuGroup, at: Segments): Omit<Card, "number"> {
  const { id, model, numa, maxTasks } = group;
  const sizes = sizesOf(group.resources);
  const labels = group.labels && mapValues(group.labels, String);
  const cordoned = group.state === "cordoned";
  const sharers = group.shared ? maxTasks : undefined;
  const mig = migLayoutOf(group, own(sizes, "memory"), at);
  return {
    id,
    model,
    sizes,
    numa,
    labels: labels ?? NO_LABELS,
    cordoned,
    maxTasks: maxTasks ?? Number.POSITIVE_INFINITY,
    slice: Math.floor(WHOLE_CARD / (sharers ?? 1)),
    mig,
    nominalShares: Math.max(WHOLE_CARD * (sharers ?? 1), mig?.nominalShares ?? 0),
    isPlain: !cordoned && maxTasks === undefined && !mig,
    hash: hashData({
      model,
      sizes,
      numa,
      id,
      labels,
      cordoned: cordoned || undefined,
      maxTasks,
      sharers,
      mig: mig?.hash,
    }),
  };
}

/** Expands a node's `gpus` into one record for each card. `at` is the place of the node. */
export function cardsOf(gpus: readonly GpuGroup[] | undefined, at: Segments): readonly Card[] {
  if (!gpus) return NO_CARDS;
  const cards: Card[] = [];
  gpus.forEach((group, index) => {
    const card = cardOf(group, [...at, "gpus", index]);
    for (let copy = 0; copy < (group.count ?? 1); copy++) cards.push({ number: cards.length, ...card });
  });
  return cards;
}

export function nominalSharesOf(cards: readonly Card[]): number {
  return cards.reduce((sum, card) => sum + card.nominalShares, 0);
}

/** Returns what `gpu.require` and `gpu.together` read under a key. A label of the card's own comes first. */
export function cardLabel({ labels, id, model, sizes }: Card, key: string): string | undefined {
  const resource = resourceOfKey(key);
  if (resource !== undefined) return own(sizes, resource)?.toString();
  return own(labels, key) ?? own({ id, model }, key);
}

/** Returns how many thousandths of this card a request takes that asks for no profile. */
export function shareOn({ slice }: Card, { share }: Pick<CardDemand, "share">): number {
  return share === WHOLE_CARD ? slice : share;
}

/** The result is rounded down, so that shares that fit on a card together fit in its memory too. */
export function fractionOf(size: number, share: number): number {
  return Math.floor((size * share) / WHOLE_CARD);
}

/** A share takes that fraction of the card's memory, unless the request names the memory itself. */
export function takesMemoryByShare({ share, amounts }: CardDemand): boolean {
  return share > 0 && !amounts.some(({ resource }) => resource === "memory");
}

/** Returns how much of a per-card resource the demand takes, with `share` of a card that has `size` of it. */
export function cardAmount(demand: CardDemand, resource: string, size: number, share = demand.share): number {
  if (resource === "memory" && takesMemoryByShare(demand)) return fractionOf(size, share);
  return demand.amounts.find((amount) => amount.resource === resource)?.units ?? 0;
}

export function hashCards(cards: readonly Card[], links: readonly GpuLink[] | undefined): number {
  return cards.reduce((hash, card) => combine(hash, card.hash), links?.length ? hashData(links) : 0);
}

/** Returns the number that a card has after a change to its node, if it is still there. An id outweighs a number. */
export function successorOf({ id, number }: Card, before: readonly Card[], after: readonly Card[]): number | undefined {
  const same = id === undefined ? undefined : after.find((card) => card.id === id);
  if (same || number >= after.length) return same?.number;
  const newcomer = after[number].id;
  return newcomer !== undefined && before.some((card) => card.id === newcomer) ? undefined : number;
}

/** Tells whether two records, from before and after a change to their node, describe the same card. */
export function isSameCard(a: Card, b: Card): boolean {
  const names = Object.keys(a.sizes);
  const hasSameSizes =
    names.length === Object.keys(b.sizes).length && names.every((name) => a.sizes[name] === b.sizes[name]);
  const hasSameId = a.id === undefined || b.id === undefined || a.id === b.id;
  return a.number === b.number && hasSameId && a.model === b.model && a.slice === b.slice && hasSameSizes;
}

/** Names cards for a message, such as `cards 0 ("T4"), 1 ("T4")`. */
export function describeCards(cards: readonly Card[]): string {
  if (cards.length === 0) return "no card";
  const names = cards.map(({ number, id, model }) => {
    const details = [model, id].filter((detail) => detail !== undefined).map(show);
    return details.length === 0 ? `${number}` : `${number} (${details.join(", ")})`;
  });
  return `${cards.length === 1 ? "card" : "cards"} ${names.join(", ")}`;
}
