import { cardFits } from "../card-fit";
import { IDLE_CARD, Query, WHOLE_CARD } from "../layout";
import { freeShare } from "./free-share";

/**
 * Subtracts the request's share from the tightest cards that fit, in `free`, which holds an i32 for each of the node's
 * cards. `predictedCards` in `sdk/engine/card-allocator.ts` is the twin.
 */
export function takeTightest(query: Query, first: i32, count: i32, free: usize): void {
  if (query.minAvailability == IDLE_CARD) {
    for (let number = 0, missing = query.cardsWanted; missing > 0; number++) {
      if (!inline.always(cardFits(query, first + number))) continue;
      store<i32>(free + ((<usize>number) << 2), 0);
      missing--;
    }
    return;
  }
  // A card's sort key is its free share, followed by its number.
  for (let missing = query.cardsWanted, last = -1; missing > 0; missing--) {
    let next = (WHOLE_CARD + 1) << 16;
    for (let number = 0; number < count; number++) {
      const key = (freeShare(query.cardAvailability, first + number) << 16) | number;
      if (key > last && key < next && cardFits(query, first + number)) next = key;
    }
    store<i32>(free + ((<usize>(next & 0xffff)) << 2), (next >> 16) - query.minAvailability);
    last = next;
  }
}
