import { selects } from "../inventory/label-index.js";
import { type Mask, subtract, unite } from "../inventory/mask.js";
import type { RelationTerm } from "../model/constraints.js";
import type { Definition } from "../model/definition.js";
import { matching, type Population } from "./population.js";
import { blockedOutside, softenEntries, statingOnly } from "./remedy.js";
import { nodesPassing, type RelationRule, type RuleContext } from "./rule.js";

function termsOf({ relations }: Definition): readonly RelationTerm[] {
  return relations?.apart ?? [];
}

function workloadsStating(term: RelationTerm): Population {
  return {
    key: `!${term.key}`,
    includes: (definition) => termsOf(definition).some(({ key }) => key === term.key),
    candidates: (running) => running.byApart.ownersOf(term),
  };
}

/** Returns, for each hard or each soft term, the masks of the nodes that break it. A term that both sides state counts once. */
function violations({ cache, definition, repelledBy }: RuleContext, { hard }: { hard: boolean }): Mask[][] {
  const byTerm = new Map<string, Mask[]>();
  const add = (term: RelationTerm, population: Population): void => {
    const occupied = cache.domainCounts(population, term.topology).above(0);
    byTerm.set(term.key, [...(byTerm.get(term.key) ?? []), occupied]);
  };
  for (const term of termsOf(definition)) if (term.hard === hard) add(term, matching(term.workloads));
  for (const term of repelledBy) if (term.hard === hard) add(term, workloadsStating(term));
  return [...byTerm.values()];
}

function exclusiveTopologies(definition: Definition): string[] {
  return termsOf(definition)
    .filter(({ hard, workloads }) => hard && selects(workloads, definition))
    .map(({ topology }) => topology);
}

/** `apart`: a replica never shares a domain with one that it selects, nor with one whose `apart` selects it. */
export const antiAffinity: RelationRule<"apart" | "labels"> = {
  scope: "relation",
  reason: "fails-anti-affinity",
  wording: "must stay apart",
  fields: ["apart", "labels"],

  narrow(context, candidates) {
    for (const masks of violations(context, { hard: true })) for (const mask of masks) subtract(candidates, mask);
  },

  preferences: (context) =>
    violations(context, { hard: false }).map((masks) => ({ weight: -1, setBits: (mask) => masks.reduce(unite, mask) })),

  curedByPlacing: "none",
  curedByEvicting: ({ definition, repelledBy }, other) =>
    (repelledBy.length > 0 && termsOf(other).length > 0) ||
    termsOf(definition).some(({ workloads }) => selects(workloads, other)),
  affectsOwnReplicas: (definition) => exclusiveTopologies(definition).some((topology) => topology !== "node"),
  exclusiveTopologies,
  topologies: ({ definition, repelledBy }) => [...termsOf(definition), ...repelledBy].map(({ topology }) => topology),

  obstacles(context) {
    // No change to this workload lifts a term that only other workloads state.
    const ownTerms = termsOf(context.definition);
    const repelledBy = context.repelledBy.filter(({ key }) => !ownTerms.some((term) => term.key === key));
    const softenable = softenEntries(antiAffinity, context, { field: "apart", hardByDefault: true });
    if (repelledBy.length === 0) return softenable;
    return [blockedOutside(nodesPassing(antiAffinity, { ...statingOnly(context, {}), repelledBy })), ...softenable];
  },
};
