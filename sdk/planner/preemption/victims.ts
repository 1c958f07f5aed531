// Selects the victims on one node: the lowest priorities that are enough, and among those the fewest replicas.
// As in kube-scheduler, a disruption budget is kept if the preemptor can fit without breaking it, and broken otherwise.
import { type Binding, compareBindings } from "../../inventory/binding.js";
import { has } from "../../inventory/mask.js";
import { mayObstruct, needsPartner } from "../../rules/index.js";
import type { Request } from "../decision/request.js";
import { budgetViolations } from "../disruption.js";
import { compareCosts, isEvictable, type PreemptionCost } from "./cost.js";
import type { Crowd } from "./crowds.js";
import { MAX_FOR_EXACT_SEARCH, type PotentialVictim, PreemptionDryRun } from "./dry-run.js";

export interface Victims extends PreemptionCost {
  /** Lists the tasks to evict, until the fleet changes. A gang may be large, so only the winning node lists them. */
  bindings(): Binding[];
}

/** Returns the cheapest victims that let the preemptor fit on the node, or undefined if no eviction there helps. */
export function cheapestVictims(preemptor: Request, slot: number, crowd?: Crowd): Victims | undefined {
  if (isBlockedByOtherNodes(preemptor, slot)) return undefined;
  const dryRun = new PreemptionDryRun(preemptor, slot, crowd);
  const isBarred =
    preemptor.definition.spec.preempt === "unless-dependent" && !dryRun.fitsWithout(dryRun.potentialVictims);
  if (isBarred) return undefined;
  const cheapest = lowestPriorityVictims(preemptor, dryRun, dryRun.potentialVictims);
  if (!cheapest || cheapest.budgetViolations === 0) return cheapest;
  const gentler = lowestPriorityVictims(preemptor, dryRun, spareBudgets(preemptor, dryRun));
  return gentler && compareCosts(gentler, cheapest) < 0 ? gentler : cheapest;
}

/** The limit on the victims' priority rises one level at a time, so the first level that is enough is the lowest. */
function lowestPriorityVictims(
  preemptor: Request,
  dryRun: PreemptionDryRun,
  potential: readonly PotentialVictim[],
): Victims | undefined {
  for (const highestPriority of new Set(potential.map(({ priority }) => priority))) {
    const allowed = potential.filter(({ priority }) => priority <= highestPriority);
    const victims = selectAmong(preemptor, dryRun, allowed);
    if (!victims) continue;
    return {
      budgetViolations: dryRun.violationCount(victims),
      highestPriority,
      victimCount: dryRun.evictedCount(victims),
      bindings: () => dryRun.evictedBindings(victims).sort(compareBindings),
    };
  }
  return undefined;
}

/** Returns the potential victims, without each one that would break a budget and that the preemptor can fit beside. */
function spareBudgets({ inventory }: Request, dryRun: PreemptionDryRun): readonly PotentialVictim[] {
  let potential = dryRun.potentialVictims;
  const violating = [...budgetViolations(inventory, potential).keys()];
  for (const spared of violating.reverse()) {
    const fewer = potential.filter((victim) => victim !== spared);
    if (dryRun.fitsWithout(fewer)) potential = fewer;
  }
  return potential;
}

/** Tells whether a relation refuses the node for a reason that no eviction from this node can remove. */
function isBlockedByOtherNodes(preemptor: Request, slot: number): boolean {
  if (!preemptor.isRelated || has(preemptor.allowed, slot)) return false;
  return !preemptor.inventory.nodes
    .bindings(slot)
    .some((binding) => isEvictable(binding, preemptor) && mayObstruct(preemptor, binding.definition));
}

function selectAmong(
  preemptor: Request,
  dryRun: PreemptionDryRun,
  allowed: readonly PotentialVictim[],
): readonly PotentialVictim[] | undefined {
  const isSmall = allowed.length <= MAX_FOR_EXACT_SEARCH;
  if (dryRun.fitsWithout(allowed)) return isSmall ? smallestSubset(dryRun, allowed) : reprieve(dryRun, allowed);

  // Evicting fewer can help only by leaving a replica that the preemptor must be `with`.
  const partner = allowed.find(({ definition }) => needsPartner(preemptor.definition, definition));
  if (!partner) return undefined;
  if (isSmall) return smallestSubset(dryRun, allowed);
  const others = allowed.filter((victim) => victim !== partner);
  return dryRun.fitsWithout(others) ? reprieve(dryRun, others) : undefined;
}

function* subsets<T>(items: readonly T[], size: number, from = 0): Generator<T[]> {
  if (size === 0) {
    yield [];
    return;
  }
  for (let index = from; index + size <= items.length; index++) {
    for (const rest of subsets(items, size - 1, index + 1)) yield [items[index], ...rest];
  }
}

/**
 * Exhaustive search, by rising size, for the subset that evicts the fewest replicas. A subset evicts at least its own
 * size, and more if it breaks a gang, so the search ends once the size reaches the best count.
 */
function smallestSubset(dryRun: PreemptionDryRun, allowed: readonly PotentialVictim[]): PotentialVictim[] | undefined {
  let best: PotentialVictim[] | undefined;
  let bestCount = Number.POSITIVE_INFINITY;
  for (let size = 1; size <= allowed.length && size < bestCount; size++) {
    for (const victims of subsets(allowed, size)) {
      const count = dryRun.evictedCount(victims);
      if (count >= bestCount || !dryRun.fitsWithout(victims)) continue;
      best = victims;
      bestCount = count;
      if (bestCount === size) break;
    }
  }
  return best;
}

/**
 * Greedy reprieve, as in kube-scheduler: starts with all the victims, and spares each that the preemptor fits beside.
 * Every victim that remains is needed, but a smaller set may exist. Whole gangs are spared first, and then the
 * smallest replicas, so that a few large victims remain.
 */
function reprieve(dryRun: PreemptionDryRun, all: readonly PotentialVictim[]): readonly PotentialVictim[] {
  const smallestFirst = all
    .map((victim) => ({ victim, size: dryRun.shortageCoveredBy(victim) }))
    .sort((a, b) => a.size - b.size || b.victim.priority - a.victim.priority)
    .map(({ victim }) => victim);
  const needed = dryRun.reprieveBySums(smallestFirst);
  if (needed) return all.filter((victim) => needed.has(victim));

  const gangs = new Set(all.filter(({ definition }) => definition.spec.gang).map(({ definition }) => definition));
  const wholeGangs = [...gangs].map((gang) => all.filter(({ definition }) => definition === gang));
  const singles = smallestFirst.map((victim) => [victim]);
  let victims = all;
  for (const spared of [...wholeGangs, ...singles]) {
    const fewer = victims.filter((victim) => !spared.includes(victim));
    if (fewer.length < victims.length && dryRun.fitsWithout(fewer)) victims = fewer;
  }
  return victims;
}
