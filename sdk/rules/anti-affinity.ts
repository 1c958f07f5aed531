import { selects } from "../inventory/label-index.js";
import type { Mask } from "../inventory/mask.js";
import type { RelationTerm } from "../model/constraints.js";
import type { Definition } from "../model/definition.js";
import { matching, type Population } from "./population.js";
import { blockedOutside, softenEntries, statingOnly } from "./remedy.js";
import { nodesPassing, type RelationRule, type RuleContext, separates, termByTerm } from "./rule.js";

const NONE: readonly never[] = [];

function termsOf({ relations }: Definition): readonly RelationTerm[] {
  return relations?.apart ?? NONE;
}

function workloadsStating(term: RelationTerm): Population {
  return {
    kind: "stating",
    key: term.key,
    includes: (definition) => termsOf(definition).some(({ key }) => key === term.key),
    candidates: (running) => running.byApart.ownersOf(term),
  };
}

function sameTermIn(terms: readonly RelationTerm[], { key }: RelationTerm): RelationTerm | undefined {
  for (const term of terms) if (term.key === key) return term;
  return undefined;
}

const keyed = (term: RelationTerm): [string, RelationTerm] => [term.key, term];

/** Returns the terms that the workload states, and those of running workloads that select it, each once. */
function termsAbout({ definition, repelledBy }: RuleContext): readonly RelationTerm[] {
  const own = termsOf(definition);
  const isOnlyOwn =
    own.length <= 1 && (repelledBy.length === 0 || (repelledBy.length === 1 && sameTermIn(own, repelledBy[0])));
  return isOnlyOwn ? own : [...new Map([...own, ...repelledBy].map(keyed)).values()];
}

/** Clears the domains of the replicas that the term selects, if the workload states it, and of those that state it. */
function keepApart(context: RuleContext, term: RelationTerm, candidates: Mask): void {
  const { inventory, cache, definition, repelledBy } = context;
  if (sameTermIn(termsOf(definition), term)) {
    cache.domainCounts(matching(term.workloads), term.topology).clearAbove(0, candidates);
    // Usually the term selects all that state it, and then those need no count of their own.
    if (!sameTermIn(repelledBy, term) || inventory.running.byApart.selectsItsOwners(term)) return;
  }
  cache.domainCounts(workloadsStating(term), term.topology).clearAbove(0, candidates);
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

  ...termByTerm(termsAbout, keepApart),

  curedByPlacing: "none",
  curedByEvicting: ({ definition, repelledBy }, other) =>
    termsOf(other).some((term) => sameTermIn(repelledBy, term)) ||
    termsOf(definition).some(({ workloads }) => selects(workloads, other)),
  isLocal: (context) =>
    termsAbout(context).every(({ hard, topology }) => !hard || context.inventory.index.byLabel(topology).isPerNode),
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
