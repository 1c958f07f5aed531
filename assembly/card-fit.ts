// The one test of whether cards fit. `sdk/engine/card-fit.ts` is its twin.
import { CARD_TERM_BYTES, CARD_TEST_BYTES, CardTerm, CardTest, Query, WHOLE_CARD } from "./layout";
import { f64At, i32At } from "./memory";

// @ts-ignore: decorator
@inline
function isListed(value: i32, list: usize, end: usize): bool {
  let found = false;
  for (let at = list; at < end; at += 4) found = found || load<i32>(at) == value;
  return found;
}

// @ts-ignore: decorator
@inline
function goesWithDomain(query: Query, card: i32): bool {
  const numa = i32At(query.cardNuma, card);
  return numa == 0 || numa == query.wantedNuma;
}

/** Tells whether the card passes every test of one of the selector's alternatives. */
function passesTests(query: Query, card: i32): bool {
  let passes = true;
  for (let at = query.cardTests; at < query.cardTestsEnd; at = changetype<CardTest>(at).end) {
    const test = changetype<CardTest>(at);
    const isException = isListed(i32At(test.column, card), at + CARD_TEST_BYTES, test.end);
    passes = passes && isException != (test.passesByDefault != 0);
    if (!test.endsAlternative) continue;
    if (passes) return true;
    passes = true;
  }
  return false;
}

export function cardFits(query: Query, card: i32): bool {
  if (i32At(query.cardAvailability, card) < query.minAvailability) return false;
  if (query.wantedNuma && !goesWithDomain(query, card)) return false;
  if (query.models && !isListed(i32At(query.cardModel, card), query.models, query.modelsEnd)) return false;
  if (query.together && i32At(query.together, card) == 0) return false;
  if (query.cardTests && !passesTests(query, card)) return false;
  for (let at = query.cardTerms; at < query.cardTermsEnd; at += CARD_TERM_BYTES) {
    const term = changetype<CardTerm>(at);
    const units = term.share > 0 ? floor<f64>((f64At(term.size, card) * term.share) / <f64>WHOLE_CARD) : term.units;
    if (units > 0 && f64At(term.free, card) < units) return false;
  }
  return true;
}

/** Tries each fitting card as the first of a group whose cards share its value of the label. */
function hasFittingGroup(query: Query, slot: i32): bool {
  let first = i32At(query.firstCard, slot);
  for (const end = first + i32At(query.cardCount, slot); first + query.cardsWanted <= end; first++) {
    if (!inline.always(cardFits(query, first))) continue;
    const value = i32At(query.together, first);
    let missing = query.cardsWanted - 1;
    for (let card = first + 1; card < end && missing > 0; card++) {
      if (i32At(query.together, card) == value && cardFits(query, card)) missing--;
    }
    if (missing == 0) return true;
  }
  return false;
}

export function hasFittingCards(query: Query, slot: i32): bool {
  if (query.together) return hasFittingGroup(query, slot);
  let missing = query.cardsWanted;
  let card = i32At(query.firstCard, slot);
  for (const end = card + i32At(query.cardCount, slot); card < end; card++) {
    if (!inline.always(cardFits(query, card))) continue;
    missing--;
    if (missing == 0) return true;
  }
  return false;
}
