// Steers the planner to carry out a packing, as far as the real rules allow.
import { has, isEmpty, setBit } from "../../inventory/mask.js";
import type { Request } from "../decision/request.js";
import type { Guide } from "../evaluation-context.js";
import type { Bin, Item, Packing, PackingProblem } from "./packing.js";

const LEAVE_UNPLACED = -1;

function keyOf({ definition, replica, part }: Item): string {
  return `${replica} ${part.tasks[0]} ${definition.id}`;
}

/** A packing only counts the items of each class in each bin. This deals out the actual items, in order. */
function assignItems({ classes }: PackingProblem, { bins }: Packing): Map<string, Bin> {
  const binsByItem = new Map<string, Bin>();
  const dealt = classes.map(() => 0);
  for (const bin of bins) {
    for (const { index, items } of bin.contents) {
      binsByItem.set(keyOf(items[dealt[index]]), bin);
      dealt[index]++;
    }
  }
  return binsByItem;
}

/** Tells whether the node or offering takes the request under every real rule. */
function accepts(request: Request, slot: number): boolean {
  const { inventory } = request;
  const { tier } = inventory.nodes.shape(slot);
  if (!request.tiers.includes(tier)) return false;
  if (slot < inventory.offerings.length && !request.mayProvision(tier)) return false;
  if (!has(request.allowed, slot)) return false;
  const only = inventory.emptyMask();
  setBit(only, slot);
  return !isEmpty(request.keepFitting(only));
}

/**
 * Sends each item to its bin, or to the cascade if a rule refuses that bin. An item that the packing left out stays
 * unplaced. The result remembers which nodes it provisioned, so it serves one plan only.
 */
export function followPacking(problem: PackingProblem, packing: Packing): Guide {
  const binsByItem = assignItems(problem, packing);
  const provisionedIds = new Map<Bin, string>();
  return (request) => {
    const { inventory } = request;
    const bin = binsByItem.get(keyOf(request));
    if (!bin) return LEAVE_UNPLACED;
    // The first item of a new bin goes to the offering, which provisions a node. The others go to that node.
    const provisionedId = provisionedIds.get(bin);
    const slot = (provisionedId === undefined ? undefined : inventory.nodes.slotOf(provisionedId)) ?? bin.type.slot;
    if (!accepts(request, slot)) return undefined;
    const provisions = slot < inventory.offerings.length;
    if (provisions) provisionedIds.set(bin, inventory.nextNodeId(inventory.nodes.shape(slot).tier));
    return slot;
  };
}

/** Returns a guide that leaves to the cascade what the packing left out. */
export function withoutHoldingBack(guide: Guide): Guide {
  return (request) => {
    const slot = guide(request);
    return slot === LEAVE_UNPLACED ? undefined : slot;
  };
}
