// Which cards each task takes, where the policy's choice may leave another task without any.
import { type CardQuery, cardQueryOf } from "../../engine/query.js";
import { Binding, NO_CARDS } from "../../inventory/binding.js";
import type { Columns } from "../../inventory/columns.js";
import type { Inventory } from "../../inventory/inventory.js";
import type { Definition, Part } from "../../model/definition.js";
import { WHOLE_CARD } from "../../model/quantity.js";
import { cardsByTightness } from "../../policies/tightest-cards.js";

/** Equal for cards that no request can tell apart. */
export function cardSignature({ arena, cards, vocabulary }: Columns, card: number): string {
  const amounts = [...vocabulary.cardResources]
    .map((name) => cards.resource(name))
    .flatMap(({ free, size }) => [arena.f64[(free >>> 3) + card], arena.f64[(size >>> 3) + card]]);
  return `${cards.roomOf(card)} ${arena.i32[(cards.model >>> 2) + card]} ${amounts}`;
}

function* choose(
  numbers: readonly number[],
  signatures: readonly string[],
  from: number,
  count: number,
): Generator<number[]> {
  if (count === 0) {
    yield [];
    return;
  }
  const tried = new Set<string>();
  for (let index = from; index + count <= numbers.length; index++) {
    if (tried.has(signatures[index])) continue;
    tried.add(signatures[index]);
    for (const rest of choose(numbers, signatures, index + 1, count - 1)) yield [numbers[index], ...rest];
  }
}

/** The different ways to give a task its cards on a node, tightest first. */
function* cardChoices(columns: Columns, wanted: CardQuery, slot: number): Generator<number[]> {
  const numbers = cardsByTightness(columns, wanted, slot);
  const signatures = numbers.map((number) => cardSignature(columns, columns.cards.firstOf(slot) + number));
  for (const choice of choose(numbers, signatures, 0, wanted.count)) yield choice.sort((a, b) => a - b);
}

/** Whether the cards that one copy of the part takes can decide how many more copies fit on its node. */
export function cardChoiceMatters({ demand: { cards } }: Part): boolean {
  if (cards.length === 1) return cards[0].count > 1 && cards[0].share < WHOLE_CARD;
  return cards.some(({ share, models, amounts }) => share < WHOLE_CARD || models !== undefined || amounts.length > 0);
}

const MAX_TRIES = 20_000;

interface CardSearch {
  /** Each is the cards of each of the part's tasks. */
  readonly found: (readonly number[])[][];
  readonly tries: number;
  /** Whether it stopped before it had found enough, or all. */
  readonly gaveUp: boolean;
}

/** Up to `most` ways to give all of the part's tasks their cards on a node, tightest first. */
export function searchCards(
  inventory: Inventory,
  definition: Definition,
  part: Part,
  slot: number,
  most: number,
): CardSearch {
  const { columns } = inventory;
  const wanting = part.tasks
    .flatMap((task) =>
      definition.tasks[task].demand.cards.map((demand) => ({ task, wanted: cardQueryOf(columns, demand) })),
    )
    .sort((a, b) => b.wanted.room - a.wanted.room);
  const assigned = new Map<number, number[]>();
  const found: CardSearch["found"] = [];
  let tries = 0;
  const assign = (position: number): boolean => {
    if (position === wanting.length)
      return found.push(part.tasks.map((task) => assigned.get(task) ?? NO_CARDS)) >= most;
    const { task, wanted } = wanting[position];
    for (const cards of cardChoices(columns, wanted, slot)) {
      if (++tries > MAX_TRIES) return false;
      const mark = inventory.mark();
      inventory.bind(new Binding(definition, 0, task, slot, cards, true));
      assigned.set(task, cards);
      const isEnough = assign(position + 1);
      inventory.rollback(mark);
      if (isEnough) return true;
    }
    return false;
  };
  assign(0);
  return { found, tries, gaveUp: tries > MAX_TRIES };
}
