// `gpu-packing` has three bands of grades. Cards in use get up to 100, the tighter the better. Idle cards of a busy node
// get under 50, the fewer the better. An idle node gets under 33, the smaller the better.
import { cardFits } from "../engine/card-fit.js";
import { WHOLE_CARD } from "../model/quantity.js";
import { graded } from "./graded.js";

export const gpuPacking = graded("gpu-packing", ({ columns, cards: wanted }, slot) => {
  if (!wanted) return 0;
  const { cards } = columns;
  const count = cards.countOf(slot);
  if (cards.shares.freeAt(slot) === count * WHOLE_CARD) return 33 - count;
  let opened = wanted.count;
  let tightest = WHOLE_CARD;
  for (let card = cards.firstOf(slot), end = card + count; card < end; card++) {
    const free = cards.freeShareOf(card);
    if (free === WHOLE_CARD || !cardFits(columns, wanted, card)) continue;
    opened--;
    tightest = Math.min(tightest, free);
  }
  return opened > 0 ? 50 - opened : 100 - Math.floor(tightest / 100);
});
