/** A mask is a bitset of slots. Every mask of an inventory has as many bits as the inventory's capacity. */
export type Mask = Int32Array;

export function emptyMask(capacity: number): Mask {
  return new Int32Array(capacity >>> 5);
}

export function has(mask: Mask, slot: number): boolean {
  return (mask[slot >>> 5] & (1 << slot)) !== 0;
}

export function setBit(mask: Mask, slot: number, on = true): void {
  if (on) mask[slot >>> 5] |= 1 << slot;
  else mask[slot >>> 5] &= ~(1 << slot);
}

// A mask's length is a multiple of four words. The busiest loops take four in a step, which halves the runtime's checks.

// These three change their first mask, and return it.

export function intersect(mask: Mask, other: Mask): Mask {
  for (let word = 0, words = mask.length; word < words; word += 4) {
    mask[word] &= other[word];
    mask[word + 1] &= other[word + 1];
    mask[word + 2] &= other[word + 2];
    mask[word + 3] &= other[word + 3];
  }
  return mask;
}

export function subtract(mask: Mask, other: Mask): Mask {
  for (let word = 0, words = mask.length; word < words; word += 4) {
    const first = other[word];
    const second = other[word + 1];
    const third = other[word + 2];
    const fourth = other[word + 3];
    if ((first | second | third | fourth) === 0) continue;
    mask[word] &= ~first;
    mask[word + 1] &= ~second;
    mask[word + 2] &= ~third;
    mask[word + 3] &= ~fourth;
  }
  return mask;
}

export function unite(mask: Mask, other: Mask): Mask {
  for (let word = 0, words = mask.length; word < words; word += 4) {
    mask[word] |= other[word];
    mask[word + 1] |= other[word + 1];
    mask[word + 2] |= other[word + 2];
    mask[word + 3] |= other[word + 3];
  }
  return mask;
}

export function overlaps(mask: Mask, other: Mask): boolean {
  for (let word = 0; word < mask.length; word++) if ((mask[word] & other[word]) !== 0) return true;
  return false;
}

export function isSubset(mask: Mask, other: Mask): boolean {
  for (let word = 0, words = mask.length; word < words; word += 4) {
    const firstHalf = (mask[word] & ~other[word]) | (mask[word + 1] & ~other[word + 1]);
    if ((firstHalf | (mask[word + 2] & ~other[word + 2]) | (mask[word + 3] & ~other[word + 3])) !== 0) return false;
  }
  return true;
}

export function lowestBit(bits: number): number {
  return 31 - Math.clz32(bits & -bits);
}

/** Returns the lowest slot from `start` on, or -1. */
export function firstSlot(mask: Mask, start = 0): number {
  for (let word = start >>> 5, wanted = -1 << start; word < mask.length; word++, wanted = -1)
    if ((mask[word] & wanted) !== 0) return word * 32 + lowestBit(mask[word] & wanted);
  return -1;
}

export function isEmpty(mask: Mask): boolean {
  return firstSlot(mask) < 0;
}

export function countBits(bits: number): number {
  const pairs = bits - ((bits >>> 1) & 0x55555555);
  const nibbles = (pairs & 0x33333333) + ((pairs >>> 2) & 0x33333333);
  return Math.imul((nibbles + (nibbles >>> 4)) & 0x0f0f0f0f, 0x01010101) >>> 24;
}

export function countSlots(mask: Mask): number {
  let count = 0;
  for (let word = 0; word < mask.length; word++) count += countBits(mask[word]);
  return count;
}

/** Visits the slots in ascending order. `visit` may clear the slot that it is given. */
export function forEachSlot(mask: Mask, visit: (slot: number) => void): void {
  for (let word = 0; word < mask.length; word++) {
    for (let bits = mask[word]; bits !== 0; bits &= bits - 1) visit(word * 32 + lowestBit(bits));
  }
}

export function slotsOf(mask: Mask): number[] {
  const slots: number[] = [];
  forEachSlot(mask, (slot) => slots.push(slot));
  return slots;
}
