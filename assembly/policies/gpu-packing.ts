// This is the twin of `sdk/policies/gpu-packing.ts`, which explains the grade.
import { cardFits } from "../card-fit";
import { IDLE_CARD, Query, Scaled, WHOLE_CARD } from "../layout";
import { f64At, i32At } from "../memory";
import { freeShare } from "./free-share";

// @ts-ignore: decorator
@inline
export function gpuPacking(query: Query, view: Scaled, slot: i32): f64 {
  let opened = query.cardsWanted;
  if (opened == 0) return 0;
  const count = i32At(view.cardCount, slot);
  if (f64At(view.shares, slot) == count * WHOLE_CARD) return 33 - count;
  if (query.minAvailability == IDLE_CARD) return 50 - opened;
  let tightest = WHOLE_CARD;
  let card = i32At(view.firstCard, slot);
  for (const end = card + count; card < end; card++) {
    const free = freeShare(view.cardAvailability, card);
    if (free == WHOLE_CARD || !inline.always(cardFits(query, card))) continue;
    opened--;
    tightest = min(tightest, free);
  }
  return opened > 0 ? 50 - opened : 100 - tightest / 100;
}
