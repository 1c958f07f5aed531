import { style } from "../output/streams.js";

/** Yields an empty line and a title. The remark is not escaped, so it must not hold a user's text. */
export function* heading(title: string, remark?: string): Generator<string> {
  yield "";
  yield style.bold(title) + (remark ? `: ${remark}` : "");
}

/** Groups the items by key, in order of first appearance. */
export function groupBy<T>(items: Iterable<T>, keyOf: (item: T) => string): T[][] {
  const groups = new Map<string, T[]>();
  for (const item of items) {
    const key = keyOf(item);
    const group = groups.get(key);
    if (group) group.push(item);
    else groups.set(key, [item]);
  }
  return [...groups.values()];
}
