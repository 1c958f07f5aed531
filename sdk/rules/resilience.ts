import { subtract, unite } from "../inventory/mask.js";
import { ownReplicas } from "./population.js";
import type { Bonus, Subject } from "./rule.js";
import type { Tally } from "./tally.js";

type Resilient = Pick<Subject, "inventory" | "cache" | "definition">;

export function resilienceTally({ cache, definition }: Resilient, label: string): Tally {
  return cache.tally(ownReplicas(definition), label);
}

/** The `resilience` labels that a replica on this node shares with others, given how many there are its own. */
export function sharedLabels(subject: Resilient, slot: number, itself: 0 | 1 = 0): string[] {
  const labels = subject.definition.relations?.resilience ?? [];
  return labels.filter((label) => resilienceTally(subject, label).countAt(slot) > itself);
}

/** Resilience is best effort, so it ranks and never refuses. */
export function resilienceBonuses(subject: Resilient): Bonus[] {
  const { index } = subject.inventory;
  return (subject.definition.relations?.resilience ?? []).map((label) => ({
    weight: -1,
    setBits(mask): void {
      const tally = resilienceTally(subject, label);
      if (tally.unlabelled > 0) subtract(unite(mask, index.inUse), index.byLabel(label).covered);
      unite(mask, tally.above(0));
    },
  }));
}
