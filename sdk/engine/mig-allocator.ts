// Chooses the card and the start of a MIG instance. The best closes the fewest places that are still open.
import type { Assignment } from "../inventory/assignment.js";
import type { Columns } from "../inventory/columns.js";
import type { MigChoice } from "../model/mig.js";

const NO_CHOICES: readonly MigChoice[] = [];

/** Returns the open places for a profile on one card, best first, even if the card is cordoned. */
export function choicesOn(
  { cards, nodes }: Columns,
  profile: string,
  slot: number,
  number: number,
): readonly MigChoice[] {
  const slices = cards.useOf(cards.firstOf(slot) + number)?.slices ?? 0;
  return nodes.shape(slot).cards[number].mig?.choicesFor(profile, slices) ?? NO_CHOICES;
}

function assign(number: number, { place: { profile, start } }: MigChoice): Assignment {
  return { cards: [number], mig: { profile, start } };
}

/** Returns the best instance on one of these cards, if there is any. Ties go to the first card. */
export function bestInstance(
  columns: Columns,
  profile: string,
  slot: number,
  numbers: readonly number[],
): Assignment | undefined {
  let best: MigChoice | undefined;
  let bestNumber = 0;
  for (const number of numbers) {
    const choice = choicesOn(columns, profile, slot, number).at(0);
    if (!choice || (best && best.closes <= choice.closes)) continue;
    best = choice;
    bestNumber = number;
  }
  return best && assign(bestNumber, best);
}

/** Returns every instance that these cards could hold, best first. */
export function everyInstance(
  columns: Columns,
  profile: string,
  slot: number,
  numbers: readonly number[],
): Assignment[] {
  return numbers
    .flatMap((number) => choicesOn(columns, profile, slot, number).map((choice) => ({ number, choice })))
    .sort((a, b) => a.choice.closes - b.choice.closes)
    .map(({ number, choice }) => assign(number, choice));
}
