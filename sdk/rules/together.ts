import type { Binding } from "../inventory/binding.js";
import type { Inventory } from "../inventory/inventory.js";
import { intersect } from "../inventory/mask.js";
import type { Definition } from "../model/definition.js";
import { blockedOutside } from "./remedy.js";
import { type Confinement, nodesPassing, type RelationRule } from "./rule.js";

/** Returns a running task whose domain the rest of the gang must join. It skips nodes that have lost the label. */
export function gangAnchor({ running, nodes }: Inventory, { id, gangTopology }: Definition): Binding | undefined {
  if (gangTopology === undefined) return undefined;
  return running.get(id)?.find(({ slot }) => nodes.label(slot, gangTopology) !== undefined);
}

/** Confines a gang to the domain that it runs in or, if it does not run, to the nodes that have its topology's label. */
export function gangConfinements(inventory: Inventory, definition: Definition): Confinement[] {
  const topology = definition.gangTopology;
  if (topology === undefined) return [];
  const anchor = gangAnchor(inventory, definition);
  return [{ topology, value: anchor && inventory.nodes.label(anchor.slot, topology) }];
}

/** A replica's tasks, or a gang's replicas, stay in the one domain that the search has confined them to. */
export const together: RelationRule<"gang"> = {
  scope: "relation",
  reason: "fails-together",
  wording: "its tasks cannot stay together",
  fields: ["gang"],

  narrow({ inventory, confinements }, candidates) {
    for (const { topology, value } of confinements) {
      const domains = inventory.index.byLabel(topology);
      const allowed = value === undefined ? domains.covered : inventory.emptyMask();
      if (value !== undefined) domains.setBits(value, allowed);
      intersect(candidates, allowed);
    }
  },

  curedByPlacing: "none",
  affectsOwnReplicas: () => false,
  topologies: ({ confinements }) => confinements.map(({ topology }) => topology),
  tellsApart: ({ confinements }) => confinements.length > 0,
  // What lifts a confinement concerns the whole group, so no single node proposes it.
  obstacles: (context) => (context.confinements.length > 0 ? [blockedOutside(nodesPassing(together, context))] : []),
};
