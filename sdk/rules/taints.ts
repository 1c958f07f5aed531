import type { ShapeTaint } from "../model/shape.js";
import type { Toleration } from "../model/types.js";
import type { Bonus, Rule, Subject } from "./rule.js";
import { TAINTS } from "./traits.js";

function tolerates({ key, operator, value = "", effect }: Toleration, taint: ShapeTaint): boolean {
  if ((effect && effect !== taint.effect) || (key && key !== taint.key)) return false;
  return operator === "Exists" || String(value) === taint.value;
}

/** The taints among these that the tolerations leave standing: the hard ones, or the soft. */
export function untolerated(
  taints: readonly ShapeTaint[],
  tolerations: readonly Toleration[],
  hard: boolean,
): ShapeTaint[] {
  return taints.filter(
    (taint) => (taint.effect !== "PreferNoSchedule") === hard && !tolerations.some((each) => tolerates(each, taint)),
  );
}

/** Each set of taints in the fleet that has untolerated ones, weighted by their number. */
function groups({ inventory, definition }: Subject, hard: boolean): { value: string; count: number }[] {
  const domains = inventory.index.byTrait(TAINTS);
  return [...domains.values()]
    .map((value) => {
      const { taints } = inventory.nodes.shape(domains.first(value));
      return { value, count: untolerated(taints, definition.constraints.tolerations, hard).length };
    })
    .filter(({ count }) => count > 0);
}

export const taints: Rule = {
  reason: "untolerated-taint",
  fields: ["tolerations"],

  narrow(subject, candidates): void {
    for (const { value } of groups(subject, true))
      subject.inventory.index.byTrait(TAINTS).setBits(value, candidates, false);
  },

  preferences(subject): Bonus[] {
    return groups(subject, false).map(({ value, count }) => ({
      weight: -count,
      setBits: (mask) => subject.inventory.index.byTrait(TAINTS).setBits(value, mask),
    }));
  },
};
