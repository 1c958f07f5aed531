import type { Binding } from "../inventory/binding.js";
import type { Inventory } from "../inventory/inventory.js";
import { intersect } from "../inventory/mask.js";
import type { Definition } from "../model/definition.js";
import type { Rule } from "./rule.js";

/** The running task whose domain the rest of a gang must join. A node may have lost its label since it was chosen. */
export function gangAnchor({ running, nodes }: Inventory, { id, gangTopology }: Definition): Binding | undefined {
  if (gangTopology === undefined) return undefined;
  return running.get(id)?.find(({ slot }) => nodes.label(slot, gangTopology) !== undefined);
}

/** Keeps a replica's tasks, or a gang's replicas, in one domain. */
export const together: Rule = {
  reason: "fails-together",
  fields: ["gang"],
  narrow({ inventory, confinements }, candidates): void {
    for (const { topology, value } of confinements) {
      const domains = inventory.index.byLabel(topology);
      const allowed = value === undefined ? domains.covered : inventory.emptyMask();
      if (value !== undefined) domains.setBits(value, allowed);
      intersect(candidates, allowed);
    }
  },
};
