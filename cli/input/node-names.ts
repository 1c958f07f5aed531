import type { Fleet } from "../../sdk/index.js";
import { show } from "../../sdk/model/errors.js";
import { nearest } from "../../sdk/model/suggest.js";

/** Yields a message for each id that was typed, but is no node of the fleet. */
export function* unknownNodes(fleet: Fleet, ids: readonly string[]): Generator<string> {
  if (ids.length === 0) return;
  const found = new Set(fleet.nodes({ node: ids }).map(({ id }) => id));
  let known: string[] | undefined;
  for (const id of ids.filter((each) => !found.has(each))) {
    known ??= fleet.nodes().map((node) => node.id);
    const close = nearest(id, known);
    yield `there is no node ${show(id)}${close === undefined ? "" : `; did you mean ${show(close)}?`}`;
  }
}
