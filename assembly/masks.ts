// Passes over whole masks, which take ten times as long in JS. A mask's length is a multiple of four words.
import { i32At } from "./memory";

export function subtract(mask: usize, other: usize, words: i32): void {
  for (let at: usize = 0, end = (<usize>words) << 2; at < end; at += 16) {
    v128.store(mask + at, v128.andnot(v128.load(mask + at), v128.load(other + at)));
  }
}

export function nextDifference(mask: usize, other: usize, from: i32, words: i32): i32 {
  let word = from;
  for (; word + 4 <= words; word += 4) {
    const at = (<usize>word) << 2;
    if (v128.any_true(v128.xor(v128.load(mask + at), v128.load(other + at)))) break;
  }
  while (word < words && i32At(mask, word) == i32At(other, word)) word++;
  return word;
}
