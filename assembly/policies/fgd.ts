// The tables are described in `sdk/policies/fgd-tables.ts`. Every sum is of whole numbers, and so exact in any order.
import { cardFits } from "../card-fit";
import { Fgd, GRADE_BUCKET_WIDTH, GRADE_BUCKETS, Query, WHOLE_CARD } from "../layout";
import { f64At, i32At } from "../memory";
import { freeShare } from "./free-share";
import { takeTightest } from "./tightest-cards";

/** The grade buckets cover the drops from minus this to this. */
const BUCKET_REACH: f64 = <f64>(GRADE_BUCKET_WIDTH * GRADE_BUCKETS) / 2;

/** Counts how many of the ascending levels are at most `value`. No branch depends on the value. */
// @ts-ignore: decorator
@inline
function rankAmong(levels: usize, count: i32, value: f64): i32 {
  let rank = 0;
  for (let rest = count; rest > 0; rest >>= 1) {
    rank += ((rest + 1) >> 1) & -i32(f64At(levels, rank + (rest >> 1)) <= value);
  }
  return rank;
}

// @ts-ignore: decorator
@inline
function modelClassOf(view: Fgd, card: i32): i32 {
  return i32At(view.modelClassOf, i32At(view.cardModel, card));
}

/** Returns what one-card tasks could use of a card with this much free. */
// @ts-ignore: decorator
@inline
function usableAlone(view: Fgd, row: i32, modelClass: i32, free: i32): f64 {
  return <f64>free * f64At(view.oneCardWeights, (row * view.modelClassCount + modelClass) * view.columns + i32At(view.columnOf, free));
}

/** Returns what tasks of several cards could use of the shares in `view.free`. */
function usableTogether(view: Fgd, row: i32, first: i32, count: i32): f64 {
  let sum: f64 = 0;
  for (let index = 0; index < view.multiCardCount; index++) {
    const request = view.multiCardRequests + ((<usize>(index * (2 + view.modelClassCount))) << 2);
    const weight = f64At(view.multiCardWeights, row * view.multiCardCount + index);
    if (weight == 0 || count < i32At(request, 0)) continue;
    let found = 0;
    let shares = 0;
    for (let number = 0; number < count; number++) {
      const free = i32At(view.free, number);
      const suits = i32(free >= i32At(request, 1)) & i32At(request, 2 + modelClassOf(view, first + number));
      found += suits;
      shares += suits * free;
    }
    if (found >= i32At(request, 0)) sum += <f64>shares * weight;
  }
  return sum;
}

/** `drop` is how much less fragmentation the node would have, in thousandths of a card. */
// @ts-ignore: decorator
@inline
function gradeOf(view: Fgd, drop: f64): i32 {
  const bucket = <i32>((drop + BUCKET_REACH) * (1 / <f64>GRADE_BUCKET_WIDTH));
  const grade = i32At(view.leastGrades, max(0, min(GRADE_BUCKETS - 1, bucket)));
  return grade + i32(drop >= f64At(view.thresholds, grade));
}

/** Returns the loss of usable shares in one pass, in the usual case: no request or typical task wants several cards. */
// @ts-ignore: decorator
@inline
function lostAlone(query: Query, view: Fgd, first: i32, end: i32, rowBefore: i32, row: i32): f64 {
  const share = min(query.minAvailability, WHOLE_CARD);
  let lost: f64 = 0;
  let least: f64 = Infinity;
  for (let card = first; card < end; card++) {
    const suffices = query.cardsWanted > 0 && i32At(query.cardAvailability, card) >= query.minAvailability;
    if (!suffices && row == rowBefore) continue;
    const free = freeShare(view.cardAvailability, card);
    const modelClass = modelClassOf(view, card);
    const usable = usableAlone(view, row, modelClass, free);
    lost += usableAlone(view, rowBefore, modelClass, free) - usable;
    // A request for a whole card takes the first that fits.
    if (!suffices || (share == WHOLE_CARD && least < Infinity) || !inline.always(cardFits(query, card))) continue;
    const taken = usable - usableAlone(view, row, modelClass, max(0, free - share));
    least = taken < least ? taken : least;
  }
  return query.cardsWanted > 0 ? lost + least : lost;
}

/** Returns the loss of usable shares for any request, by taking its shares from a copy of the node's cards. */
function lostInGeneral(query: Query, view: Fgd, first: i32, count: i32, rowBefore: i32, row: i32): f64 {
  const share = query.minAvailability;
  const choosesCard = query.cardsWanted == 1 && share < WHOLE_CARD;
  let lost: f64 = 0;
  for (let number = 0; number < count; number++) {
    const free = freeShare(view.cardAvailability, first + number);
    store<i32>(view.free + ((<usize>number) << 2), free);
    lost += usableAlone(view, rowBefore, modelClassOf(view, first + number), free);
  }
  lost += usableTogether(view, rowBefore, first, count);
  if (!choosesCard) takeTightest(query, first, count, view.free);
  for (let number = 0; number < count; number++) {
    lost -= usableAlone(view, row, modelClassOf(view, first + number), i32At(view.free, number));
  }
  if (!choosesCard) return lost - usableTogether(view, row, first, count);

  let bestKept: f64 = -Infinity;
  for (let number = 0, lastFree = -1, lastModelClass = 0; number < count; number++) {
    const at = view.free + ((<usize>number) << 2);
    const free = load<i32>(at);
    const modelClass = modelClassOf(view, first + number);
    if ((free == lastFree && modelClass == lastModelClass) || !inline.always(cardFits(query, first + number))) continue;
    lastFree = free;
    lastModelClass = modelClass;
    store<i32>(at, max(0, free - share));
    const kept = usableAlone(view, row, modelClass, max(0, free - share)) - usableAlone(view, row, modelClass, free) + usableTogether(view, row, first, count);
    store<i32>(at, free);
    bestKept = kept > bestKept ? kept : bestKept;
  }
  return lost - bestKept;
}

/** Returns the node's grade. The drop in fragmentation is the share taken, less the usable share that is lost. */
export function fgd(query: Query, view: Fgd, slot: i32): f64 {
  const first = i32At(view.firstCard, slot);
  const count = i32At(view.cardCount, slot);
  const cpu = f64At(view.cpu, slot);
  const rowBefore = rankAmong(view.cpuLevels, view.cpuLevelCount, cpu);
  const row = rankAmong(view.cpuLevels, view.cpuLevelCount, cpu - view.cpuWanted);
  const lost =
    view.multiCardCount == 0 && query.cardsWanted <= 1
      ? lostAlone(query, view, first, first + count, rowBefore, row)
      : lostInGeneral(query, view, first, count, rowBefore, row);
  return gradeOf(view, <f64>(query.cardsWanted * min(query.minAvailability, WHOLE_CARD)) - lost / view.totalWeight);
}
