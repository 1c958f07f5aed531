// A node's cost is the value that its free capacity would lose. The twin and the tables are in `sdk/policies/stranding/`.
import { cardFits } from "../card-fit";
import {
  CARD_LEVELS,
  IDLE_CARD,
  Query,
  Stranding,
  STRANDING_BYTES,
  STRANDING_RESOURCE_BYTES,
  StrandingResource,
  Surface,
  SURFACE_BYTES,
  WHOLE_CARD,
} from "../layout";
import { f32At, f64At, i32At } from "../memory";

// @ts-ignore: decorator
@inline
function resourceAt(view: Stranding, index: i32): StrandingResource {
  return changetype<StrandingResource>(changetype<usize>(view) + STRANDING_BYTES + <usize>index * STRANDING_RESOURCE_BYTES);
}

// @ts-ignore: decorator
@inline
function modelClassAt(view: Stranding, card: i32): i32 {
  return i32At(view.modelClassOf, i32At(view.cardModel, card));
}

// @ts-ignore: decorator
@inline
function clamp(value: f64, high: f64): f64 {
  return value > high ? high : value > 0 ? value : 0;
}

/** Returns the card's position in `view.cards`, with the request on it (1) or without (0). */
// @ts-ignore: decorator
@inline
function entryOf(view: Stranding, card: i32, taken: i32): i32 {
  const availability = i32At(view.cardAvailability, card);
  let level = min(availability, WHOLE_CARD) - taken * view.share;
  if (view.cardSize && f64At(view.cardSize, card) > 0) {
    const free = f64At(view.cardFree, card) - taken * view.cardUnits;
    level = <i32>clamp(ceil((WHOLE_CARD * free) / f64At(view.cardSize, card)) - taken * view.cardShare, level);
  }
  const maxLevel = WHOLE_CARD - i32(availability != IDLE_CARD || taken != 0);
  return 2 * (modelClassAt(view, card) * CARD_LEVELS + max(0, min(maxLevel, level)));
}

/** Reads a surface by bilinear interpolation. Beyond its edge, the value is that of the edge. */
// @ts-ignore: decorator
@inline
function lookUp(view: Stranding, surface: Surface, toFill: f64, free: f64): f64 {
  const width = <i32>surface.width;
  const y = clamp(toFill * surface.rowScale, surface.lastRow);
  const x = clamp(free * surface.columnScale, surface.lastColumn);
  const row = min(<i32>y, <i32>surface.lastRow - 1);
  const column = min(<i32>x, <i32>surface.lastColumn - 1);
  const cell = <i32>surface.firstCell + row * width + column;
  const upperLeft = <f64>f32At(view.cells, cell);
  const lowerLeft = <f64>f32At(view.cells, cell + width);
  const upper = upperLeft + (x - column) * (<f64>f32At(view.cells, cell + 1) - upperLeft);
  const lower = lowerLeft + (x - column) * (<f64>f32At(view.cells, cell + width + 1) - lowerLeft);
  return upper + (y - row) * (lower - upper);
}

/** Returns the value of the node's free resources, with the request on it (1) or without (0). */
function resourceValue(view: Stranding, slot: i32, surfaces: usize, toFill: f64, taken: f64): f64 {
  let sum: f64 = 0;
  for (let index = 0; index < view.resourceCount; index++) {
    const resource = resourceAt(view, index);
    const surface = changetype<Surface>(surfaces + <usize>index * SURFACE_BYTES);
    sum += lookUp(view, surface, toFill, f64At(resource.free, slot) - taken * resource.units);
  }
  return sum;
}

export function strandingCost(query: Query, view: Stranding, slot: i32): f64 {
  const first = i32At(view.firstCard, slot);
  const end = first + i32At(view.cardCount, slot);
  const wanted = query.cardsWanted;
  const usesCardSurfaces = view.fillsCards != 0 && end > first;
  let idleCards = 0;
  let toFillBefore: f64 = 0;
  for (let card = first; card < end; card++) {
    toFillBefore += f32At(view.cards, entryOf(view, card, 0) + 1);
    idleCards += i32(i32At(view.cardAvailability, card) == IDLE_CARD);
  }
  let toFillAfter = toFillBefore;
  if (!usesCardSurfaces && view.resourceCount > 0) {
    toFillBefore = f64At(resourceAt(view, 0).free, slot);
    toFillAfter = toFillBefore - resourceAt(view, 0).units;
  }
  const modelClass = usesCardSurfaces ? modelClassAt(view, first) : view.cardlessClass;
  const surfaces = view.surfaces + <usize>(modelClass * view.resourceCount) * SURFACE_BYTES;
  const intactLost = wanted > 0 && idleCards == end - first ? view.intact : 0;

  let cardsLost: f64 = 0;
  let valueAfter: f64 = 0;
  // Selection without sorting: each round takes the next card in the order of rising loss, and then of number.
  let lastLoss: f64 = -Infinity;
  for (let taken = 0, last = -1; taken < wanted; taken++) {
    let minLoss: f64 = Infinity;
    let chosen = -1;
    let cardLost: f64 = 0;
    let rowsLost: f64 = 0;
    for (let card = first, triedFrom = -1, triedTo = -1; card < end; card++) {
      if (!inline.always(cardFits(query, card))) continue;
      const from = entryOf(view, card, 0);
      const to = entryOf(view, card, 1);
      // A card in the same state as the one before has the same loss, and loses the tie.
      if (wanted == 1 && from == triedFrom && to == triedTo) continue;
      triedFrom = from;
      triedTo = to;
      const own = <f64>f32At(view.cards, from) - f32At(view.cards, to);
      const rows = usesCardSurfaces ? <f64>f32At(view.cards, from + 1) - f32At(view.cards, to + 1) : 0;
      const left = wanted > 1 ? 0 : resourceValue(view, slot, surfaces, toFillAfter - rows, 1);
      const loss = own - left;
      if (loss < lastLoss || (loss == lastLoss && card <= last) || loss >= minLoss) continue;
      minLoss = loss;
      chosen = card;
      cardLost = own;
      rowsLost = rows;
      valueAfter = left;
    }
    lastLoss = minLoss;
    last = chosen;
    cardsLost += cardLost;
    toFillAfter -= rowsLost;
  }
  if (wanted != 1) valueAfter = resourceValue(view, slot, surfaces, toFillAfter, 1);
  return cardsLost + intactLost + (resourceValue(view, slot, surfaces, toFillBefore, 0) - valueAfter);
}
