import { selects } from "../inventory/label-index.js";
import type { RelationTerm } from "../model/constraints.js";
import type { Definition } from "../model/definition.js";
import type { DomainCounts } from "./domain-counts.js";
import { matching, type Population } from "./population.js";
import { blockedOutside, softenEntries, statingOnly } from "./remedy.js";
import { nodesPassing, type RankTerm, type RelationRule, type RuleContext, separates } from "./rule.js";

function termsOf({ relations }: Definition): readonly RelationTerm[] {
  return relations?.apart ?? [];
}

function workloadsStating(term: RelationTerm): Population {
  return {
    kind: "stating",
    key: term.key,
    includes: (definition) => termsOf(definition).some(({ key }) => key === term.key),
    candidates: (running) => running.byApart.ownersOf(term),
  };
}

/**
 * Visits each hard or each soft term, with the replicas that it keeps away: those that it selects, if the workload states
 * it, and those that state it, if it selects the workload. A term that both sides state is visited once.
 */
function forEachTerm(
  { inventory, cache, definition, repelledBy }: RuleContext,
  hard: boolean,
  visit: (counts: DomainCounts, more?: DomainCounts) => void,
): void {
  const own = termsOf(definition);
  const countOwners = (term: RelationTerm): DomainCounts => cache.domainCounts(workloadsStating(term), term.topology);
  for (const term of own) {
    if (term.hard !== hard || sameTermIn(own, term) !== term) continue;
    // Usually the term selects all that state it, and then those need no count of their own.
    const hasMore = sameTermIn(repelledBy, term) && !inventory.running.byApart.selectsItsOwners(term);
    visit(cache.domainCounts(matching(term.workloads), term.topology), hasMore ? countOwners(term) : undefined);
  }
  for (const term of repelledBy) if (term.hard === hard && !sameTermIn(own, term)) visit(countOwners(term));
}

function sameTermIn(terms: readonly RelationTerm[], { key }: RelationTerm): RelationTerm | undefined {
  return terms.find((term) => term.key === key);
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
    forEachTerm(context, true, (counts, more) => {
      counts.clearAbove(0, candidates);
      more?.clearAbove(0, candidates);
    });
  },

  preferences(context) {
    const terms: RankTerm[] = [];
    forEachTerm(context, false, (counts, more) =>
      terms.push({
        weight: -1,
        keepHigher(candidates) {
          counts.clearAbove(0, candidates);
          more?.clearAbove(0, candidates);
        },
      }),
    );
    return terms;
  },

  curedByPlacing: "none",
  curedByEvicting: ({ definition, repelledBy }, other) =>
    termsOf(other).some((term) => sameTermIn(repelledBy, term)) ||
    termsOf(definition).some(({ workloads }) => selects(workloads, other)),
  obstructors: ({ inventory: { running }, definition, repelledBy }) => [
    ...repelledBy.map((term) => running.byApart.ownersOf(term)),
    ...termsOf(definition).map(({ workloads }) => running.byLabels.candidates(workloads)),
  ],
  affectsOwnReplicas: (definition) => exclusiveTopologies(definition).some((topology) => topology !== "node"),
  exclusiveTopologies,
  topologies: ({ definition, repelledBy }) => [...termsOf(definition), ...repelledBy].map(({ topology }) => topology),

  tellsApart({ inventory, definition, repelledBy }, one, other) {
    const isSeparating = (term: RelationTerm): boolean => separates(inventory, term, one, other);
    return termsOf(definition).some(isSeparating) || repelledBy.some(isSeparating);
  },

  obstacles(context) {
    // No change to this workload lifts a term that only other workloads state.
    const ownTerms = termsOf(context.definition);
    const repelledBy = context.repelledBy.filter((term) => !sameTermIn(ownTerms, term));
    const softenable = softenEntries(antiAffinity, context, { field: "apart", hardByDefault: true });
    if (repelledBy.length === 0) return softenable;
    return [blockedOutside(nodesPassing(antiAffinity, { ...statingOnly(context, {}), repelledBy })), ...softenable];
  },
};
