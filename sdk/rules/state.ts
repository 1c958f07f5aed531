import type { Rule } from "./rule.js";
import { STATE } from "./traits.js";

function refusing(state: "unreachable" | "cordoned"): Rule {
  return {
    reason: state,
    fields: [],
    narrow: ({ inventory }, candidates): void => inventory.index.byTrait(STATE).setBits(state, candidates, false),
  };
}

export const unreachable = refusing("unreachable");
export const cordoned = refusing("cordoned");
