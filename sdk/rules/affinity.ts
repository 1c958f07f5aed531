import { selects } from "../inventory/label-index.js";
import { intersect, type Mask, subtract, unite } from "../inventory/mask.js";
import type { RelationTerm } from "../model/constraints.js";
import { matching } from "./population.js";
import type { Bonus, Rule, Subject } from "./rule.js";

function termsOf({ definition }: Subject, hard: boolean): RelationTerm[] {
  return definition.relations?.with.filter((term) => term.hard === hard) ?? [];
}

function satisfying(subject: Subject, { workloads, topology, hard }: RelationTerm): Mask {
  const { inventory, cache, definition } = subject;
  const partners = matching(workloads);
  // The first of a group that keeps together has nobody to follow. Terms about one group agree on who is first.
  const isFirst =
    selects(workloads, definition) &&
    termsOf(subject, hard).every(
      (term) => term.workloads.key !== workloads.key || cache.tally(partners, term.topology).occupied === 0,
    );
  return isFirst ? inventory.index.byLabel(topology).covered : cache.tally(partners, topology).above(0);
}

/** `with`: share a domain with a matching replica. */
export const affinity: Rule = {
  reason: "fails-affinity",
  fields: ["with", "labels"],

  narrow(subject, candidates): void {
    for (const term of termsOf(subject, true)) intersect(candidates, satisfying(subject, term));
  },

  preferences(subject): Bonus[] {
    return termsOf(subject, false).map((term) => ({
      weight: -1,
      setBits: (mask) => subtract(unite(mask, subject.inventory.index.inUse), satisfying(subject, term)),
    }));
  },
};
