import type { Inventory } from "../inventory/inventory.js";
import { blockedOutside, nameNodes, type Remedy } from "./remedy.js";
import { type NodeRule, nodesPassing } from "./rule.js";

function stopExcluding(inventory: Inventory): Remedy {
  return {
    topic: "exclude",
    cost: 0.5,
    text: (slots) => `do not exclude ${nameNodes(inventory, slots)}`,
    apply(whatIf, slots) {
      const ids = new Set(slots.map((slot) => inventory.nodes.ids[slot]));
      const exclude = whatIf.options.exclude?.filter((id) => !ids.has(id));
      return { ...whatIf, options: { ...whatIf.options, exclude } };
    },
  };
}

/** The call's `exclude` option names nodes that take nothing. */
export const excluded: NodeRule = {
  scope: "node",
  reason: "excluded",
  wording: "excluded",
  fields: [],

  narrow({ inventory, excluded: ids }, candidates) {
    for (const id of ids) inventory.index.byLabel("node").clearBits(id, candidates);
  },

  obstacles(context) {
    if (context.excluded.length === 0) return [];
    return [blockedOutside(nodesPassing(excluded, context), "call-option", stopExcluding(context.inventory))];
  },
};
