// Passes over whole masks, which take ten times as long in JS. A mask's length is a multiple of eight words.
import { i32At } from "./memory";

export function subtract(mask: usize, other: usize, words: i32): void {
  for (const end = mask + ((<usize>words) << 2); mask < end; mask += 32, other += 32) {
    v128.store(mask, v128.andnot(v128.load(mask), v128.load(other)));
    v128.store(mask, v128.andnot(v128.load(mask, 16), v128.load(other, 16)), 16);
  }
}

export function isSubset(mask: usize, other: usize, words: i32): bool {
  for (const end = mask + ((<usize>words) << 2); mask < end; mask += 32, other += 32) {
    const outside = v128.or(v128.andnot(v128.load(mask), v128.load(other)), v128.andnot(v128.load(mask, 16), v128.load(other, 16)));
    if (v128.any_true(outside)) return false;
  }
  return true;
}

export function nextDifference(mask: usize, other: usize, from: i32, words: i32): i32 {
  let word = from;
  for (; word + 16 <= words; word += 16) {
    const left = mask + ((<usize>word) << 2);
    const right = other + ((<usize>word) << 2);
    const firstHalf = v128.or(v128.xor(v128.load(left), v128.load(right)), v128.xor(v128.load(left, 16), v128.load(right, 16)));
    const secondHalf = v128.or(v128.xor(v128.load(left, 32), v128.load(right, 32)), v128.xor(v128.load(left, 48), v128.load(right, 48)));
    if (v128.any_true(v128.or(firstHalf, secondHalf))) break;
  }
  while (word < words && i32At(mask, word) == i32At(other, word)) word++;
  return word;
}
