import { WHOLE_CARD } from "../layout";
import { i32At } from "../memory";

/** Returns the free share of a card, from 0 to `WHOLE_CARD`. */
// @ts-ignore: decorator
@inline
export function freeShare(cardAvailability: usize, card: i32): i32 {
  return max(0, min(WHOLE_CARD, i32At(cardAvailability, card)));
}
