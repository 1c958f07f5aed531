// Sums the terms of a rank for a set of nodes, and keeps the nodes whose sum is highest.
import type { Inventory } from "../../inventory/inventory.js";
import { forEachSlot, isEmpty, type Mask } from "../../inventory/mask.js";
import { nodesIn, type RankTerm } from "../../rules/rule.js";
import type { Rank } from "./ranking.js";

/** Returns each candidate's value in one rank, by slot. */
export function valuesOf(inventory: Inventory, terms: readonly RankTerm[], candidates: Mask): Float64Array {
  const values = new Float64Array(inventory.nodes.length);
  for (const term of terms) {
    forEachSlot(nodesIn(term, candidates), (slot) => {
      values[slot] += term.weight;
    });
  }
  return values;
}

function hasHigher({ index }: Inventory, term: RankTerm, mask: Mask): boolean {
  const higher = index.borrowCopy(mask);
  term.keepHigher(higher);
  const hasAny = !isEmpty(higher);
  index.giveBack(higher);
  return hasAny;
}

/** Narrows the mask to the nodes that the term ranks higher, and returns true. If it has none, it stays as it was. */
function tryToKeepHigher({ index }: Inventory, term: RankTerm, mask: Mask): boolean {
  const before = index.borrowCopy(mask);
  term.keepHigher(mask);
  const hasAny = !isEmpty(mask);
  if (!hasAny) mask.set(before);
  index.giveBack(before);
  return hasAny;
}

/**
 * This is the fast path. Usually some candidates are ideal: no single term ranks any other candidate above them. Mask
 * operations find those without visiting single nodes. Returns their value, or undefined if none is ideal, in which
 * case `candidates` is left as it was.
 */
function keepIdeal(inventory: Inventory, terms: readonly RankTerm[], candidates: Mask): number | undefined {
  const { index } = inventory;
  const all = terms.length > 1 ? index.borrowCopy(candidates) : undefined;
  let value: number | undefined = 0;
  for (const term of terms) {
    if (term.weight === 0) continue;
    const isHigher = tryToKeepHigher(inventory, term, candidates);
    if (!isHigher && all && hasHigher(inventory, term, all)) {
      candidates.set(all);
      value = undefined;
      break;
    }
    const areInTerm = term.weight > 0 ? isHigher : !isHigher;
    if (areInTerm) value += term.weight;
  }
  if (all) index.giveBack(all);
  return value;
}

/** Finds the highest value for 32 slots at a time. Their bits stay together until a term tells them apart. */
function keepHighest({ index }: Inventory, terms: readonly RankTerm[], candidates: Mask): number {
  const higher = terms.map((term) => {
    const mask = index.borrowCopy(candidates);
    term.keepHigher(mask);
    return mask;
  });
  let highest = Number.NEGATIVE_INFINITY;
  let firstWord = 0;
  const addUp = (word: number, slots: number, firstTerm: number, sum: number): void => {
    let bits = slots;
    let value = sum;
    for (let position = firstTerm; position < terms.length; position++) {
      const { weight } = terms[position];
      const inTerm = bits & (weight < 0 ? ~higher[position][word] : higher[position][word]);
      if (inTerm === bits) value += weight;
      else if (inTerm !== 0) {
        addUp(word, inTerm, position + 1, value + weight);
        bits &= ~inTerm;
      }
    }
    if (value === highest) candidates[word] |= bits;
    if (value <= highest) return;
    highest = value;
    firstWord = word;
    candidates[word] = bits;
  };
  for (let word = 0; word < candidates.length; word++) {
    const bits = candidates[word];
    candidates[word] = 0;
    if (bits !== 0) addUp(word, bits, 0, 0);
  }
  candidates.fill(0, 0, firstWord);
  for (const mask of higher) index.giveBack(mask);
  return highest;
}

/** Narrows the candidates to those that rank best, and returns their value in each rank. */
export function keepBestRanked(
  inventory: Inventory,
  ranks: readonly Pick<Rank, "terms">[],
  candidates: Mask,
): number[] {
  return ranks.map(({ terms }) =>
    terms.length === 0 ? 0 : (keepIdeal(inventory, terms, candidates) ?? keepHighest(inventory, terms, candidates)),
  );
}
