import { selects } from "../inventory/label-index.js";
import { has, type Mask, setBit, subtract } from "../inventory/mask.js";
import { keyJoiner } from "../model/bounded-cache.js";
import type { SpreadTerm } from "../model/constraints.js";
import type { Definition } from "../model/definition.js";
import { isPerMachine } from "../model/well-known-labels.js";
import type { DomainCounts } from "./domain-counts.js";
import { mayReadNames } from "./node-names.js";
import { matching, ownReplicas, type Population } from "./population.js";
import { softenEntries } from "./remedy.js";
import { type RelationRule, type RuleContext, termByTerm } from "./rule.js";
import type { CountedNodes, Extension } from "./rule-cache.js";
import { selectors } from "./selectors.js";
import { taints } from "./taints.js";
import { inTiers, LEAVING } from "./traits.js";

const NONE: readonly never[] = [];

/** The nodes that a term spreads over, which Kubernetes calls eligible, and the number of domains that they form. */
interface EligibleNodes extends CountedNodes {
  domainCount: number;
  /** Takes in a new node, given its older twin. Returns false if the set must be found again. */
  extend(slot: number, twin: number): boolean;
}

function termsOf({ relations }: Definition): readonly SpreadTerm[] {
  return relations?.spread ?? NONE;
}

const eligibleKey = keyJoiner();
const extendEligible: Extension<EligibleNodes> = (eligible, slot, twin) => eligible.extend(slot, twin);

function eligibleNodes(context: RuleContext, term: SpreadTerm): EligibleNodes {
  const { inventory, cache, constraints, tiers } = context;
  const tiersKey = tiers === inventory.catalog.tiers ? "" : `(${tiers.map(({ index }) => index)})`;
  const key = eligibleKey(term.nodesKey + tiersKey, constraints.commonKey);
  return cache.recall(key, extendEligible) ?? cache.keep(key, findEligibleNodes(context, term, key));
}

/** Full and cordoned nodes are eligible, and by default so are tainted ones. Those that a plan removes are not. */
function findEligibleNodes(context: RuleContext, term: SpreadTerm, key: string): EligibleNodes {
  const { inventory, cache, tiers } = context;
  const { topology, honorsSelectors, honorsTaints, labels } = term;
  const mask = subtract(inTiers(inventory, tiers), inventory.index.byTrait(LEAVING).covered);
  for (const label of labels) inventory.index.byLabel(label).keepCovered(mask);
  if (honorsSelectors) selectors.narrow(context, mask);
  if (honorsTaints) taints.narrow(context, mask);
  // A zone that could be provisioned is an empty domain. A host that could be is not: there would be no end of those.
  const open: number[] = [];
  inventory.offerings.forEach((_, slot) => {
    if (isPerMachine(topology) || inventory.offeringAllowance(slot) === 0) setBit(mask, slot, false);
    else open.push(slot);
  });
  const readsNames = inventory.offerings.length > 0 && mayReadNames(context);
  return {
    key,
    mask: cache.charge(mask),
    domainCount: inventory.index.byLabel(topology).domainCountIn(mask),
    extend(slot, twin): boolean {
      const isNewest = slot === inventory.nodes.length - 1;
      if (readsNames || (isNewest && open.some((each) => inventory.offeringAllowance(each) === 0))) return false;
      if (!has(mask, twin)) return true;
      setBit(mask, slot);
      const domains = inventory.index.byLabel(topology);
      if (!domains.isAlone(slot)) return domains.domainAt(slot) === domains.domainAt(twin);
      this.domainCount++;
      return true;
    },
  };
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

export function spreadDomainCount(context: RuleContext, term: SpreadTerm): number {
  return eligibleNodes(context, term).domainCount;
}

/** Clears the nodes that lack the term's label, and those whose domain one more replica would take past `maxSkew`. */
function keepWithinSkew(context: RuleContext, term: SpreadTerm, candidates: Mask): void {
  const eligible = eligibleNodes(context, term);
  const counts = spreadCounts(context, term, eligible);
  const hasEmptyDomain = counts.occupied < Math.max(eligible.domainCount, term.minDomains);
  const globalMinimum = hasEmptyDomain ? 0 : counts.least;
  const itself = counts.includes(context.definition) ? 1 : 0;
  counts.domains.keepCovered(candidates);
  counts.clearAbove(globalMinimum + term.maxSkew - itself, candidates);
}

/** `spread`: no domain may get more than `maxSkew` replicas ahead of the emptiest (topology spread constraints). */
export const spread: RelationRule<"spread"> = {
  scope: "relation",
  reason: "fails-spread",
  wording: "would skew the spread",
  fields: ["spread"],

  ...termByTerm(({ definition }) => termsOf(definition), keepWithinSkew),

  // Filling the emptiest domain raises the minimum, which opens the others again.
  curedByPlacing: "any",
  curedByEvicting: ({ definition }, other) =>
    termsOf(definition).some(({ workloads }) => workloads !== undefined && selects(workloads, other)),
  obstructors: ({ inventory, definition }) =>
    termsOf(definition).map(({ workloads }) => (workloads ? inventory.running.byLabels.candidates(workloads) : [])),
  affectsOwnReplicas: (definition) => termsOf(definition).some(({ hard }) => hard),
  topologies: ({ definition }) => termsOf(definition).map(({ topology }) => topology),
  // Even a domain that takes no newcomers matters, since it may be the emptiest.
  tellsApart: (context, one, other) =>
    termsOf(context.definition).some((term) => {
      if (!term.hard) return false;
      const domains = context.inventory.index.byLabel(term.topology);
      const { mask } = eligibleNodes(context, term);
      return domains.domainAt(one) !== domains.domainAt(other) || has(mask, one) !== has(mask, other);
    }),
  obstacles: (context) => softenEntries(spread, context, { field: "spread", hardByDefault: true }),
};
