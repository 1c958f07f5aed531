// `gpu-clustering` keeps each class of request on nodes of its own. Requests that share cards are one class, and each
// number of whole cards is another.
import { WHOLE_CARD } from "../model/quantity.js";
import { graded } from "./graded.js";

const SHARING = 0;

export const gpuClustering = graded("gpu-clustering", ({ columns, cards: wanted }, slot, largest) => {
  if (!wanted) return 0;
  const { cards } = columns;
  const ownClass = wanted.share === WHOLE_CARD ? wanted.count : SHARING;
  let hasOwn = false;
  let hasOther = false;
  for (let card = cards.firstOf(slot), end = card + cards.countOf(slot); card < end; card++) {
    if (cards.isIdle(card)) continue;
    if (cards.holderCardCountOf(card) === ownClass) hasOwn = true;
    else hasOther = true;
  }
  // The bands, best first, are: only its own class, its own and others, an idle node, only others. Fuller is better.
  const base = (hasOwn ? 50 : 0) + (hasOther ? 0 : 25);
  return base + Math.floor((25 * (largest.shares - cards.shares.freeAt(slot))) / largest.shares);
});
