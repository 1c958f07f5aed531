import type { DomainCounts } from "./domain-counts.js";
import { ownReplicas } from "./population.js";
import type { RankTerm, RuleContext } from "./rule.js";

const NONE: readonly never[] = [];

type Resilient = Pick<RuleContext, "inventory" | "cache" | "definition">;

export function resilienceCounts({ cache, definition }: Resilient, label: string): DomainCounts {
  return cache.domainCounts(ownReplicas(definition), label);
}

/**
 * Returns the `resilience` labels in which this node shares a domain with a replica of the workload. If the replica
 * in question is bound there already, `itself` is 1, so that it is not counted.
 */
export function sharedLabels(context: Resilient, slot: number, itself: 0 | 1 = 0): string[] {
  const labels = context.definition.relations?.resilience ?? NONE;
  return labels.filter((label) => resilienceCounts(context, label).countAt(slot) > itself);
}

/** Resilience is best effort, so it ranks and never refuses. */
export function resilienceTerms(context: Resilient): RankTerm[] {
  const { index } = context.inventory;
  return (context.definition.relations?.resilience ?? NONE).map((label) => ({
    weight: -1,
    keepHigher(candidates): void {
      const counts = resilienceCounts(context, label);
      if (counts.unlabelled > 0) index.byLabel(label).keepCovered(candidates);
      counts.clearAbove(0, candidates);
    },
  }));
}
