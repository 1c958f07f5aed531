// This is the twin of `sdk/policies/gpu-clustering.ts`, which explains the grade.
import { IDLE_CARD, Query, Scaled } from "../layout";
import { f64At, i32At } from "../memory";

const SHARING = 0;

// @ts-ignore: decorator
@inline
export function gpuClustering(query: Query, view: Scaled, slot: i32): f64 {
  if (query.cardsWanted == 0) return 0;
  const ownClass = query.minAvailability == IDLE_CARD ? query.cardsWanted : SHARING;
  let hasOwn = 0;
  let hasOther = 0;
  let card = i32At(view.firstCard, slot);
  for (const end = card + i32At(view.cardCount, slot); card < end; card++) {
    const inUse = i32(i32At(view.cardAvailability, card) != IDLE_CARD);
    const isOwn = i32(i32At(view.holderCardCount, card) == ownClass);
    hasOwn |= inUse & isOwn;
    hasOther |= inUse & ~isOwn;
  }
  const base = 50 * hasOwn + 25 * (1 - hasOther);
  return <f64>base + floor((25 * (view.largestShares - f64At(view.shares, slot))) / view.largestShares);
}
