import type { Rule } from "./rule.js";

export const excluded: Rule = {
  reason: "excluded",
  fields: [],
  narrow({ inventory, excluded: ids }, candidates): void {
    for (const id of ids) inventory.index.byLabel("node").setBits(id, candidates, false);
  },
};
