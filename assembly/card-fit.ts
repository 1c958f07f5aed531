// The one test of whether cards fit. `sdk/engine/card-fit.ts` is its twin.
import { CARD_TERM_BYTES, CardTerm, Query, WHOLE_CARD } from "./layout";
import { f64At, i32At } from "./memory";

// @ts-ignore: decorator
@inline
function hasModel(query: Query, card: i32): bool {
  const model = i32At(query.cardModel, card);
  let found = false;
  for (let at = query.models; at < query.modelsEnd; at += 4) found = found || load<i32>(at) == model;
  return found;
}

// @ts-ignore: decorator
@inline
function goesWithDomain(query: Query, card: i32): bool {
  const numa = i32At(query.cardNuma, card);
  return numa == 0 || numa == query.wantedNuma;
}

export function cardFits(query: Query, card: i32): bool {
  if (i32At(query.cardAvailability, card) < query.minAvailability) return false;
  if (query.wantedNuma && !goesWithDomain(query, card)) return false;
  if (query.models && !hasModel(query, card)) return false;
  for (let at = query.cardTerms; at < query.cardTermsEnd; at += CARD_TERM_BYTES) {
    const term = changetype<CardTerm>(at);
    const units = term.share > 0 ? floor<f64>((f64At(term.size, card) * term.share) / <f64>WHOLE_CARD) : term.units;
    if (units > 0 && f64At(term.free, card) < units) return false;
  }
  return true;
}

export function hasFittingCards(query: Query, slot: i32): bool {
  let missing = query.cardsWanted;
  let card = i32At(query.firstCard, slot);
  for (const end = card + i32At(query.cardCount, slot); card < end; card++) {
    if (!inline.always(cardFits(query, card))) continue;
    missing--;
    if (missing == 0) return true;
  }
  return false;
}
