/** Spreads every input bit over the result. */
export function scramble(value: number): number {
  let mixed = Math.imul(value ^ (value >>> 16), 0x7feb352d);
  mixed = Math.imul(mixed ^ (mixed >>> 15), 0x846ca68b);
  return mixed ^ (mixed >>> 16);
}

/** Order matters: `combine(a, b)` differs from `combine(b, a)`. */
export function combine(first: number, second: number): number {
  return scramble((Math.imul(first, 0x9e3779b1) + second) | 0);
}

export function hashText(text: string, seed = 0): number {
  let hash = text.length ^ seed;
  for (let index = 0; index < text.length; index++) {
    hash = Math.imul(hash ^ text.charCodeAt(index), 0x5bd1e995);
    hash ^= hash >>> 15;
  }
  return scramble(hash);
}

/** Hashes JSON-like data. The order of an object's keys does not matter. */
export function hashData(data: unknown): number {
  if (typeof data !== "object" || data === null) return hashText(String(data));
  if (Array.isArray(data)) return data.reduce((hash: number, item) => combine(hash, hashData(item)), 1);
  let hash = 2;
  for (const key of Object.keys(data)) {
    const value = (data as Record<string, unknown>)[key];
    if (value !== undefined) hash = (hash + combine(hashText(key), hashData(value))) | 0;
  }
  return hash;
}

/** Hashes any safe integer, including its bits above the 32nd. */
export function hashSeed(seed: number): number {
  return combine(seed | 0, Math.floor(seed / 2 ** 32));
}

/** Returns a seeded generator of numbers in [0, 1), which is the same in every runtime. */
export function seededRandom(seed: number): () => number {
  let state = hashSeed(seed);
  return () => {
    state = (state + 0x9e3779b9) | 0;
    return (scramble(state) >>> 0) / 2 ** 32;
  };
}

/** Shuffles the list in place (Fisher-Yates) and returns it. */
export function shuffle<List extends { length: number; [index: number]: unknown }>(
  list: List,
  random: () => number,
): List {
  for (let last = list.length - 1; last > 0; last--) {
    const other = Math.floor(random() * (last + 1));
    const value = list[last];
    list[last] = list[other];
    list[other] = value;
  }
  return list;
}
