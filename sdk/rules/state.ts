import { blockedOutside, nameNodes, type Remedy } from "./remedy.js";
import { type NodeRule, nodesPassing } from "./rule.js";
import { STATE } from "./traits.js";

export const unreachable: NodeRule = {
  scope: "node",
  reason: "unreachable",
  wording: "unreachable",
  fields: [],
  narrow: ({ inventory }, candidates) => inventory.index.byTrait(STATE).clearBits("unreachable", candidates),
  obstacles: (context) => [blockedOutside(nodesPassing(unreachable, context))],
};

export const cordoned: NodeRule = {
  scope: "node",
  reason: "cordoned",
  wording: "cordoned",
  fields: [],
  narrow: ({ inventory }, candidates) => inventory.index.byTrait(STATE).clearBits("cordoned", candidates),

  obstacles(context) {
    const uncordon: Remedy = {
      topic: "cordon",
      cost: 0.7,
      text: (slots) => `uncordon ${nameNodes(context.inventory, slots)}`,
      apply: (whatIf, slots) => ({ ...whatIf, uncordoned: [...(whatIf.uncordoned ?? []), ...slots] }),
    };
    return [blockedOutside(nodesPassing(cordoned, context), "node-property", uncordon)];
  },
};
