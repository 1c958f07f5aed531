// Selects the victims on one node: the lowest priorities that are enough, and among those the fewest replicas.
// As in kube-scheduler, a disruption budget is kept if the preemptor can fit without breaking it, and broken otherwise.
import { type Binding, compareBindings } from "../../inventory/binding.js";
import { has } from "../../inventory/mask.js";
import { groupBy } from "../../model/group-by.js";
import { needsPartner } from "../../rules/index.js";
import type { Request } from "../decision/request.js";
import { budgetViolations } from "../disruption.js";
import { compareCosts, isObstructedAt, type PreemptionCost } from "./cost.js";
import type { Crowd } from "./crowds.js";
import { MAX_FOR_EXACT_SEARCH, type PotentialVictim, PreemptionDryRun } from "./dry-run.js";

export interface Victims extends PreemptionCost {
  /** Lists the tasks to evict, until the fleet changes. A gang may be large, so only the winning node lists them. */
  bindings(): Binding[];
}

/**
 * Returns the cheapest victims that let the preemptor fit on the node, or undefined if no eviction there helps.
 * `isContested` may be false if the preemptor's relations allow the node, whatever is evicted there.
 */
export function cheapestVictims(
  preemptor: Request,
  slot: number,
  crowd?: Crowd,
  isContested = preemptor.isRelated,
): Victims | undefined {
  if (isContested && !has(preemptor.allowed, slot) && !isObstructedAt(preemptor, slot)) return undefined;
  const dryRun = new PreemptionDryRun(preemptor, slot, { crowd, isContested });
  const isBarred = preemptor.definition.spec.preempt === "unless-dependent" && !dryRun.fitsWithout(dryRun.allVictims());
  if (isBarred) return undefined;
  const cheapest = lowestPriorityVictims(preemptor, dryRun, () => dryRun.listNextPriority());
  if (!cheapest || cheapest.budgetViolations === 0) return cheapest;
  const wider = crowd ? new PreemptionDryRun(preemptor, slot, { crowd, isContested, fillsBudgets: true }) : dryRun;
  const remaining = spareBudgets(preemptor, wider);
  const gentler = lowestPriorityVictims(preemptor, wider, () => remaining);
  return gentler && compareCosts(gentler, cheapest) < 0 ? gentler : cheapest;
}

/**
 * The limit on the victims' priority rises one level at a time, so the first level that is enough is the lowest.
 * Each call of `list` gives the potential victims up to at least one level more, while there is one.
 */
function lowestPriorityVictims(
  preemptor: Request,
  dryRun: PreemptionDryRun,
  list: () => readonly PotentialVictim[],
): Victims | undefined {
  for (let count = 1, potential = list(); count <= potential.length; count++) {
    const highestPriority = potential[count - 1].priority;
    if (potential[count]?.priority === highestPriority) continue;
    const victims = selectAmong(preemptor, dryRun, potential.slice(0, count));
    if (victims) {
      return {
        budgetViolations: dryRun.violationCount(victims),
        highestPriority,
        victimCount: dryRun.evictedCount(victims),
        bindings: () => dryRun.evictedBindings(victims).sort(compareBindings),
      };
    }
    potential = list();
  }
  return undefined;
}

/** Returns the potential victims, without each one that would break a budget and that the preemptor can fit beside. */
function spareBudgets({ inventory }: Request, dryRun: PreemptionDryRun): readonly PotentialVictim[] {
  const all = dryRun.allVictims();
  return spareEach(dryRun, all, [...budgetViolations(inventory, all).keys()].reverse());
}

/**
 * Goes through `order`, and spares each that the preemptor then still fits beside. Returns the victims that remain.
 * Most are spared, so it tries a whole run at once, and halves the run only if that fails.
 */
function spareEach(
  dryRun: PreemptionDryRun,
  victims: readonly PotentialVictim[],
  order: readonly PotentialVictim[],
): readonly PotentialVictim[] {
  // Sparing a replica that a relation reads may help as well as harm, so each of those is tried alone.
  const isOneRun = order.length < 2 || !order.some(({ obstructs }) => obstructs);
  const fewer = isOneRun ? spareAll(dryRun, victims, order) : undefined;
  if (fewer || order.length < 2) return fewer ?? victims;
  const half = order.length >>> 1;
  return spareEach(dryRun, spareEach(dryRun, victims, order.slice(0, half)), order.slice(half));
}

/** Returns the other victims, if they are enough. */
function spareAll(
  dryRun: PreemptionDryRun,
  victims: readonly PotentialVictim[],
  spared: readonly PotentialVictim[],
): readonly PotentialVictim[] | undefined {
  const isSpared = new Set(spared);
  const others = victims.filter((victim) => !isSpared.has(victim));
  return dryRun.fitsWithout(others) ? others : undefined;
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

/** Visits the subsets of one size, those with the earliest items first, until `visit` returns true. It lends each list. */
function someSubset<T>(items: readonly T[], size: number, visit: (subset: readonly T[]) => boolean): void {
  const subset: T[] = [];
  const extend = (from: number): boolean => {
    if (subset.length === size) return visit(subset);
    for (let index = from; index + size - subset.length <= items.length; index++) {
      subset.push(items[index]);
      if (extend(index + 1)) return true;
      subset.pop();
    }
    return false;
  };
  extend(0);
}

/**
 * Exhaustive search, by rising size, for the subset that evicts the fewest replicas. A subset evicts at least its own
 * size, and more if it breaks a gang, so the search ends once the size reaches the best count.
 */
function smallestSubset(dryRun: PreemptionDryRun, allowed: readonly PotentialVictim[]): PotentialVictim[] | undefined {
  let best: PotentialVictim[] | undefined;
  let bestCount = Number.POSITIVE_INFINITY;
  for (let size = dryRun.fewestEnough(allowed); size <= allowed.length && size < bestCount; size++) {
    someSubset(allowed, size, (victims) => {
      const count = dryRun.evictedCount(victims);
      if (count >= bestCount || !dryRun.fitsWithout(victims)) return false;
      best = [...victims];
      bestCount = count;
      return count === size;
    });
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
    .toReversed()
    .map((victim) => ({ victim, size: dryRun.shortageCoveredBy(victim) }))
    .sort((a, b) => a.size - b.size)
    .map(({ victim }) => victim);
  const needed = dryRun.reprieveBySums(smallestFirst);
  if (needed) return all.filter((victim) => needed.has(victim));

  const gangMembers = all.filter(({ definition }) => definition.spec.gang).reverse();
  let victims = all;
  for (const gang of groupBy(gangMembers, ({ definition }) => definition).values())
    victims = spareAll(dryRun, victims, gang) ?? victims;
  return spareEach(dryRun, victims, smallestFirst);
}
