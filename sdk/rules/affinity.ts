import { selects } from "../inventory/label-index.js";
import type { Mask } from "../inventory/mask.js";
import type { RelationTerm } from "../model/constraints.js";
import type { Definition } from "../model/definition.js";
import { matching } from "./population.js";
import { softenEntries } from "./remedy.js";
import { type RelationRule, type RuleContext, separates, termByTerm } from "./rule.js";

const NONE: readonly never[] = [];

function termsOf({ relations }: Definition): readonly RelationTerm[] {
  return relations?.with ?? NONE;
}

function keepSatisfying({ cache, definition }: RuleContext, term: RelationTerm, candidates: Mask): void {
  const partners = matching(term.workloads);
  const counts = cache.domainCounts(partners, term.topology);
  // The first replica of a group that keeps together has nobody to join, so it may go to any domain. It is the first
  // only if all of its terms about that group find no partner.
  const isAboutSameGroup = (other: RelationTerm): boolean =>
    other.hard === term.hard && other.workloads.key === term.workloads.key;
  const isFirst =
    counts.occupied === 0 &&
    selects(term.workloads, definition) &&
    termsOf(definition).every(
      (other) => !isAboutSameGroup(other) || cache.domainCounts(partners, other.topology).occupied === 0,
    );
  if (isFirst) counts.domains.keepCovered(candidates);
  else counts.keepOccupied(candidates);
}

function needsPartner(definition: Definition, other: Definition): boolean {
  return termsOf(definition).some(({ hard, workloads }) => hard && selects(workloads, other));
}

/** `with`: a replica must share a domain with a replica that the term selects. */
export const affinity: RelationRule<"with" | "labels"> = {
  scope: "relation",
  reason: "fails-affinity",
  wording: "not with its partner",
  fields: ["with", "labels"],

  ...termByTerm(({ definition }) => termsOf(definition), keepSatisfying),

  // The workload's own replicas can go only to domains that are open already.
  curedByPlacing: "others",
  // Once the last partner is gone, a workload that selects itself is the first of its group again.
  curedByEvicting: ({ definition }, other) => termsOf(definition).some(({ workloads }) => selects(workloads, other)),
  obstructors: ({ inventory, definition }) =>
    termsOf(definition).map(({ workloads }) => inventory.running.byLabels.candidates(workloads)),
  needsPartner,
  affectsOwnReplicas: (definition) => needsPartner(definition, definition),
  topologies: ({ definition }) => termsOf(definition).map(({ topology }) => topology),
  tellsApart: ({ inventory, definition }, one, other) =>
    termsOf(definition).some((term) => separates(inventory, term, one, other)),
  obstacles: (context) => softenEntries(affinity, context, { field: "with", hardByDefault: true }),
};
