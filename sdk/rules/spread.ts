import { countSlots, intersect, type Mask, setBit, subtract, unite } from "../inventory/mask.js";
import type { SpreadTerm } from "../model/constraints.js";
import { matching, ownReplicas, type Population } from "./population.js";
import type { Bonus, Rule, Subject } from "./rule.js";
import type { Eligible } from "./rule-cache.js";
import { selectors } from "./selectors.js";
import { taints } from "./taints.js";
import type { Tally } from "./tally.js";
import { inTiers } from "./traits.js";

interface Field extends Eligible {
  readonly domains: number;
}

function termsOf({ definition }: Subject, hard: boolean): SpreadTerm[] {
  return definition.relations?.spread.filter((term) => term.hard === hard) ?? [];
}

/** The nodes whose domains the term spreads over. Full, cordoned and, by default, tainted ones are among them. */
function fieldOf(subject: Subject, term: SpreadTerm): Field {
  const { inventory, cache, definition, tiers } = subject;
  const { topology, honorsSelectors, honorsTaints } = term;
  const labels = (term.hard ? termsOf(subject, true) : [term]).map((each) => each.topology);
  const options = [topology, labels, honorsSelectors, honorsTaints, tiers.map(({ index }) => index)];
  const key = `spread${JSON.stringify(options)}${definition.constraints.key}`;
  const known = cache.recall<Field>(key);
  if (known) return known;

  const mask = inTiers(inventory, tiers);
  for (const label of labels) intersect(mask, inventory.index.byLabel(label).covered);
  if (honorsSelectors) selectors.narrow(subject, mask);
  if (honorsTaints) taints.narrow(subject, mask);
  // A zone that could be provisioned is an empty domain. A host that could be is not: there would be no end of those.
  const perMachine = topology === "node" || topology === "host";
  inventory.offerings.forEach(({ shape }, slot) => {
    if (perMachine || inventory.nodeAllowance(shape.tier) === 0) setBit(mask, slot, false);
  });
  const partition = inventory.index.byLabel(topology);
  let domains = topology === "node" ? countSlots(mask) : 0;
  if (topology !== "node") for (const value of partition.values()) if (partition.overlaps(value, mask)) domains++;
  return cache.keep(key, { key, mask: cache.charge(mask), domains });
}

function populationOf({ definition }: Subject, { workloads }: SpreadTerm): Population {
  return workloads ? matching(workloads) : ownReplicas(definition);
}

export function spreadTally(subject: Subject, term: SpreadTerm, field: Field = fieldOf(subject, term)): Tally {
  return subject.cache.tally(populationOf(subject, term), term.topology, field);
}

/** The nodes in domains that are already as far ahead as the skew allows. */
function crowded(subject: Subject, term: SpreadTerm): Mask {
  const field = fieldOf(subject, term);
  const tally = spreadTally(subject, term, field);
  const least = tally.occupied < Math.max(field.domains, term.minDomains) ? 0 : tally.least;
  const itself = populationOf(subject, term).includes(subject.definition) ? 1 : 0;
  return tally.above(least + term.maxSkew - itself);
}

export const spread: Rule = {
  reason: "fails-spread",
  fields: ["spread"],

  narrow(subject, candidates): void {
    for (const term of termsOf(subject, true)) {
      subtract(intersect(candidates, subject.inventory.index.byLabel(term.topology).covered), crowded(subject, term));
    }
  },

  preferences(subject): Bonus[] {
    const { index } = subject.inventory;
    return termsOf(subject, false).map((term) => ({
      weight: -1,
      setBits: (mask) =>
        unite(subtract(unite(mask, index.inUse), index.byLabel(term.topology).covered), crowded(subject, term)),
    }));
  },
};
