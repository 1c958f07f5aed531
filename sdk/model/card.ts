// A card is one GPU of a node. This record says what it is; `inventory/card-columns.ts` holds what is free on it.
import { show } from "./errors.js";
import { combine, hashData } from "./hash.js";
import { type Sizes, sizesOf } from "./sizes.js";
import type { NodeChange } from "./types.js";

export interface Card {
  /** Cards are numbered from 0 in the order of the node's `gpus`. Bindings and plans name a card by its number. */
  readonly number: number;
  readonly model: string | undefined;
  readonly sizes: Sizes;
  /** A card without a NUMA domain goes with any. */
  readonly numa: number | undefined;
  /** This covers all but the number. It is part of a fleet's `basis`, so a new field may count only where it is set. */
  readonly hash: number;
}

const NO_CARDS: readonly Card[] = [];

/** Expands a node's `gpus` into one record for each card. */
export function cardsOf(gpus: NodeChange["gpus"]): readonly Card[] {
  if (!gpus) return NO_CARDS;
  const cards: Card[] = [];
  for (const { model, count = 1, resources, numa } of gpus) {
    const sizes = sizesOf(resources);
    const hash = hashData({ model, sizes, ...(numa !== undefined && { numa }) });
    for (let copy = 0; copy < count; copy++) cards.push({ number: cards.length, model, sizes, numa, hash });
  }
  return cards;
}

export function hashCards(cards: readonly Card[]): number {
  return cards.reduce((hash, card) => combine(hash, card.hash), 0);
}

/** Tells whether two records, from before and after a change to their node, describe the same card. */
export function isSameCard(a: Card, b: Card): boolean {
  const names = Object.keys(a.sizes);
  const hasSameSizes =
    names.length === Object.keys(b.sizes).length && names.every((name) => a.sizes[name] === b.sizes[name]);
  return a.number === b.number && a.model === b.model && hasSameSizes;
}

/** Names cards for a message, such as `cards 0 ("T4"), 1 ("T4")`. */
export function describeCards(cards: readonly Card[]): string {
  if (cards.length === 0) return "no card";
  const names = cards.map(({ number, model }) => (model === undefined ? `${number}` : `${number} (${show(model)})`));
  return `${cards.length === 1 ? "card" : "cards"} ${names.join(", ")}`;
}
