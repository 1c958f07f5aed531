import { selects } from "../inventory/label-index.js";
import { countSlots, intersect, type Mask, setBit, subtract, unite } from "../inventory/mask.js";
import type { SpreadTerm } from "../model/constraints.js";
import type { Definition } from "../model/definition.js";
import { isPerMachine } from "../model/well-known-labels.js";
import type { DomainCounts } from "./domain-counts.js";
import { matching, ownReplicas, type Population } from "./population.js";
import { softenEntries } from "./remedy.js";
import type { RelationRule, RuleContext } from "./rule.js";
import type { CountedNodes } from "./rule-cache.js";
import { selectors } from "./selectors.js";
import { taints } from "./taints.js";
import { inTiers, LEAVING } from "./traits.js";

/** The nodes that a term spreads over, which Kubernetes calls eligible, and the number of domains that they form. */
interface EligibleNodes extends CountedNodes {
  readonly domainCount: number;
}

function termsOf({ relations }: Definition): readonly SpreadTerm[] {
  return relations?.spread ?? [];
}

/** Full and cordoned nodes are eligible, and by default so are tainted ones. Those that a plan removes are not. */
function eligibleNodes(context: RuleContext, term: SpreadTerm): EligibleNodes {
  const { inventory, cache, definition, constraints, tiers } = context;
  const { topology, honorsSelectors, honorsTaints } = term;
  // For a hard term, a node must have the labels of all the hard terms.
  const labels = (term.hard ? termsOf(definition).filter(({ hard }) => hard) : [term]).map((each) => each.topology);
  const options = [topology, labels, honorsSelectors, honorsTaints, tiers.map(({ index }) => index)];
  const key = `spread${JSON.stringify(options)}${constraints.commonKey}`;
  const known = cache.recall<EligibleNodes>(key);
  if (known) return known;

  const mask = subtract(inTiers(inventory, tiers), inventory.index.byTrait(LEAVING).covered);
  for (const label of labels) intersect(mask, inventory.index.byLabel(label).covered);
  if (honorsSelectors) selectors.narrow(context, mask);
  if (honorsTaints) taints.narrow(context, mask);
  // A zone that could be provisioned is an empty domain. A host that could be is not: there would be no end of those.
  inventory.offerings.forEach((_, slot) => {
    if (isPerMachine(topology) || inventory.offeringAllowance(slot) === 0) setBit(mask, slot, false);
  });
  const domains = inventory.index.byLabel(topology);
  const domainCount =
    topology === "node"
      ? countSlots(mask)
      : [...domains.values()].filter((value) => domains.overlaps(value, mask)).length;
  return cache.keep(key, { key, mask: cache.charge(mask), domainCount });
}

function populationOf({ definition }: RuleContext, { workloads }: SpreadTerm): Population {
  return workloads ? matching(workloads) : ownReplicas(definition);
}

export function spreadCounts(
  context: RuleContext,
  term: SpreadTerm,
  eligible: EligibleNodes = eligibleNodes(context, term),
): DomainCounts {
  return context.cache.domainCounts(populationOf(context, term), term.topology, eligible);
}

/** Returns the nodes of the domains in which one more replica would exceed `maxSkew`. */
function nodesAtMaxSkew(context: RuleContext, term: SpreadTerm): Mask {
  const eligible = eligibleNodes(context, term);
  const counts = spreadCounts(context, term, eligible);
  const hasEmptyDomain = counts.occupied < Math.max(eligible.domainCount, term.minDomains);
  const globalMinimum = hasEmptyDomain ? 0 : counts.least;
  const itself = populationOf(context, term).includes(context.definition) ? 1 : 0;
  return counts.above(globalMinimum + term.maxSkew - itself);
}

/** `spread`: no domain may get more than `maxSkew` replicas ahead of the emptiest (topology spread constraints). */
export const spread: RelationRule<"spread"> = {
  scope: "relation",
  reason: "fails-spread",
  wording: "would skew the spread",
  fields: ["spread"],

  narrow(context, candidates) {
    for (const term of termsOf(context.definition)) {
      if (!term.hard) continue;
      intersect(candidates, context.inventory.index.byLabel(term.topology).covered);
      subtract(candidates, nodesAtMaxSkew(context, term));
    }
  },

  preferences(context) {
    const { index } = context.inventory;
    return termsOf(context.definition)
      .filter(({ hard }) => !hard)
      .map((term) => ({
        weight: -1,
        setBits(mask) {
          const unlabelled = subtract(unite(mask, index.inUse), index.byLabel(term.topology).covered);
          unite(unlabelled, nodesAtMaxSkew(context, term));
        },
      }));
  },

  // Filling the emptiest domain raises the minimum, which opens the others again.
  curedByPlacing: "any",
  curedByEvicting: ({ definition }, other) =>
    termsOf(definition).some(({ workloads }) => workloads !== undefined && selects(workloads, other)),
  affectsOwnReplicas: (definition) => termsOf(definition).some(({ hard }) => hard),
  topologies: ({ definition }) => termsOf(definition).map(({ topology }) => topology),
  obstacles: (context) => softenEntries(spread, context, { field: "spread", hardByDefault: true }),
};
