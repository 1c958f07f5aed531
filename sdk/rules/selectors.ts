import { intersect, subtract } from "../inventory/mask.js";
import type { Bonus, Rule } from "./rule.js";
import { selectNodes } from "./select-nodes.js";

export const selectors: Rule = {
  reason: "selector-mismatch",
  fields: ["require", "avoid", "intent"],

  narrow({ inventory, definition }, candidates): void {
    const { require, avoid } = definition.constraints;
    if (require) intersect(candidates, selectNodes(inventory, require));
    if (avoid) subtract(candidates, selectNodes(inventory, avoid));
  },

  preferences({ inventory, definition }): Bonus[] {
    return definition.constraints.prefer.map(({ where, weight }) => ({
      weight,
      setBits: (mask) => mask.set(selectNodes(inventory, where)),
    }));
  },
};
