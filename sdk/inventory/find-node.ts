import { FleetfitError, type Segments, show } from "../model/errors.js";
import { nearest } from "../model/suggest.js";
import type { Inventory } from "./inventory.js";

/** A suggestion for a misspelt id looks at no more nodes than this. */
const MAX_COMPARED = 100_000;

/** Returns the slot of a node that the user names, or throws an error that suggests a similar id. */
export function slotOfNode({ nodes }: Inventory, id: string, at: Segments): number {
  const slot = typeof id === "string" ? nodes.slotOf(id) : undefined;
  if (slot !== undefined) return slot;
  const close = nearest(
    String(id),
    nodes.ids.slice(nodes.offeringCount, MAX_COMPARED).filter((each) => nodes.slotOf(each) !== undefined),
  );
  const fix = close === undefined ? "list it under nodes" : `did you mean ${show(close)}?`;
  throw new FleetfitError("unknown-node", `there is no node ${show(id)}; ${fix}`, { segments: at });
}
