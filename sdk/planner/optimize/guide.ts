import { has, isEmpty, setBit } from "../../inventory/mask.js";
import type { Definition, Part } from "../../model/definition.js";
import type { Request } from "../decision/request.js";
import type { Guide } from "../evaluation-context.js";
import type { Bin, Packing, Problem } from "./packing.js";

function keyOf(definition: Definition, replica: number, part: Part): string {
  return `${replica} ${part.tasks[0]} ${definition.id}`;
}

function accepts(request: Request, slot: number): boolean {
  if (!has(request.allowed, slot)) return false;
  const only = request.inventory.emptyMask();
  setBit(only, slot);
  return !isEmpty(request.keepFitting(only));
}

/** Sends each item to its bin where the real rules allow it, and otherwise leaves it to the cascade. */
export function guideTo({ kinds }: Problem, { bins }: Packing): Guide {
  const destinations = new Map<string, Bin>();
  const dealt = kinds.map(() => 0);
  for (const bin of bins) {
    for (const { index, items } of bin.kinds) {
      const { definition, replica, part } = items[dealt[index]++];
      destinations.set(keyOf(definition, replica, part), bin);
    }
  }
  const provisioned = new Map<Bin, string>();
  return (request) => {
    const { inventory, definition, replica, part } = request;
    const bin = destinations.get(keyOf(definition, replica, part));
    if (!bin) return -1;
    const { slot: planned, isOffering } = bin.vessel;
    const slot = (isOffering ? inventory.nodes.slotOf(provisioned.get(bin) ?? "") : undefined) ?? planned;
    const { tier } = inventory.nodes.shape(slot);
    const provisions = slot < inventory.offerings.length;
    if (!request.tiers.includes(tier) || (provisions && !request.mayProvision(tier)) || !accepts(request, slot))
      return undefined;
    if (provisions) provisioned.set(bin, inventory.nextNodeId(tier));
    return slot;
  };
}
