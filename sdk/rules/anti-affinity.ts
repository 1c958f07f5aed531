import { type Mask, subtract, unite } from "../inventory/mask.js";
import type { RelationTerm } from "../model/constraints.js";
import { matching, type Population } from "./population.js";
import type { Bonus, Rule, Subject } from "./rule.js";

function stating(term: RelationTerm): Population {
  return {
    key: `!${term.key}`,
    includes: ({ relations }) => relations?.apart.some(({ key }) => key === term.key) ?? false,
    candidates: (running) => running.byApart.ownersOf(term),
  };
}

/** For each term, the nodes that break it. A term that both sides state is one rule, broken once. */
function breaking({ cache, definition, repelledBy }: Subject, hard: boolean): Mask[][] {
  const masks = new Map<string, Mask[]>();
  const add = (term: RelationTerm, population: Population): void => {
    masks.set(term.key, [...(masks.get(term.key) ?? []), cache.tally(population, term.topology).above(0)]);
  };
  for (const term of definition.relations?.apart ?? []) if (term.hard === hard) add(term, matching(term.workloads));
  for (const term of repelledBy) if (term.hard === hard) add(term, stating(term));
  return [...masks.values()];
}

/** `apart`, its own and that of running workloads against it: never share a domain. */
export const antiAffinity: Rule = {
  reason: "fails-anti-affinity",
  fields: ["apart", "labels"],

  narrow(subject, candidates): void {
    for (const masks of breaking(subject, true)) for (const mask of masks) subtract(candidates, mask);
  },

  preferences(subject): Bonus[] {
    return breaking(subject, false).map((masks) => ({ weight: -1, setBits: (mask) => masks.reduce(unite, mask) }));
  },
};
