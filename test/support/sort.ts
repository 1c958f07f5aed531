/** Sorts by the first key, then by the second, and so on, lowest first. The sort is stable. */
export function sortByKeys(items, keysOf) {
  const keyed = items.map((item) => ({ item, keys: keysOf(item) }));
  keyed.sort((a, b) => a.keys.map((key, index) => key - b.keys[index]).find((difference) => difference !== 0) ?? 0);
  return keyed.map(({ item }) => item);
}
