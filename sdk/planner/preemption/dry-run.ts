// A dry run answers one question about one node: would the preemptor fit there if these replicas were evicted?

import { fits, shortfall } from "../../engine/fit.js";
import type { Term } from "../../engine/query.js";
import { type Binding, compareBindings } from "../../inventory/binding.js";
import type { Inventory } from "../../inventory/inventory.js";
import { has } from "../../inventory/mask.js";
import type { ActiveWorkload } from "../../inventory/running.js";
import type { Definition } from "../../model/definition.js";
import { mayObstruct } from "../../rules/index.js";
import type { Request } from "../decision/request.js";
import { budgetViolations } from "../disruption.js";
import { freedBy, isEvictable, priorityAsVictim } from "./cost.js";
import type { Crowd } from "./crowds.js";
import { freedByOne } from "./stairs.js";

/** With up to this many potential victims, every subset of them is considered. */
export const MAX_FOR_EXACT_SEARCH = 12;

/** A crowd of fewer classes than this is quicker to thin than to pass over. */
const MIN_VARIETY = 32;

/** A potential victim is a replica that has a task on the node and that the preemptor may evict. */
export interface PotentialVictim {
  readonly definition: Definition;
  readonly replica: number;
  readonly priority: number;
  /** For each resource that the node is short of, evicting the replica frees this much there. */
  readonly frees: number[];
  /** These are its tasks on the node. */
  readonly tasks: Binding[];
  /** It may be in the way of one of the preemptor's relations. */
  readonly obstructs: boolean;
}

export interface DryRunOptions {
  readonly crowd: Crowd | undefined;
  /** If this is false, the preemptor's relations allow the node, whatever is evicted there. */
  readonly isContested: boolean;
  readonly fillsBudgets?: boolean;
}

/** Returns how much of the term the node lacks, or the fullest of its NUMA domains if the preemptor must take one. */
function worstShortfall(preemptor: Request, term: Term, slot: number): number {
  let missing = shortfall(preemptor.query(), term, slot);
  if (!preemptor.part.demand.aligned || term.resource === undefined) return missing;
  const { numa } = preemptor.inventory.columns;
  for (let domain = 0; domain < numa.countOf(slot); domain++)
    missing = Math.max(missing, term.units - numa.freeAt(numa.resource(term.resource), slot, domain));
  return missing;
}

/**
 * Returns a crowd's tasks, less the replicas that would be spared in any case. Of a class, those are all but the first
 * few, which free enough of every resource that they can help with. With `fillsBudgets`, so many stay that any other
 * would break each of its budgets.
 */
function thinned(preemptor: Request, slot: number, { classes, others }: Crowd, options: DryRunOptions): Binding[] {
  const { inventory } = preemptor;
  const { isContested, fillsBudgets } = options;
  const query = preemptor.query();
  const missing = query.terms.map((term) => worstShortfall(preemptor, term, slot));
  const kept = [...others];
  for (const alike of classes.values()) {
    const [{ definition }] = alike;
    // So many stay that the choice between the exact search and the reprieve is the same.
    let enough = MAX_FOR_EXACT_SEARCH + 1;
    for (const [index, term] of query.terms.entries()) {
      const freed = freedBy(definition.parts[0], term);
      if (freed > 0) enough = Math.max(enough, Math.floor(missing[index] / freed) + 1);
    }
    if (fillsBudgets) for (const { allowed } of inventory.budgetsOf(definition)) enough = Math.max(enough, allowed);
    const first = Math.max(0, alike.length - enough);
    for (let index = isContested ? 0 : first; index < alike.length; index++) {
      const { definition, replica } = alike[index];
      if (index < first && !mayObstruct(preemptor, definition)) continue;
      kept.push(...(inventory.running.get(definition.id) as ActiveWorkload).bindingsOf(replica));
    }
  }
  return kept;
}

const NO_GANGS: ReadonlySet<Definition> = new Set();

/** Every method leaves the inventory as it found it. */
export class PreemptionDryRun {
  /** They are in the order in which equals are evicted: by rising priority, and then by falling id and replica number. */
  private readonly potentialVictims: PotentialVictim[] = [];
  /** These evictable tasks have higher priorities, and are not listed yet. Most dry runs never need them. */
  private unlisted: Binding[];
  private hasGangs = false;
  private readonly preemptor: Request;
  private readonly inventory: Inventory;
  private readonly slot: number;
  private readonly isContested: boolean;
  private readonly shortTerms: readonly Term[];
  /** For each resource that the node is short of, this much is missing. */
  private readonly missing: number[];

  constructor(preemptor: Request, slot: number, options: DryRunOptions) {
    this.preemptor = preemptor;
    this.inventory = preemptor.inventory;
    this.slot = slot;
    this.isContested = options.isContested;
    const query = preemptor.query();
    this.shortTerms = query.terms.filter((term) => term.units > 0 && shortfall(query, term, slot) > 0);
    const { sizes } = this.inventory.nodes.shape(slot);
    // Victims may name a resource that the node lacks, as an optional one, but then they hold none of it.
    this.missing = this.shortTerms.map((term) =>
      term.resource === undefined || Object.hasOwn(sizes, term.resource)
        ? shortfall(query, term, slot)
        : Number.POSITIVE_INFINITY,
    );
    const { crowd } = options;
    this.unlisted = crowd
      ? (this.shortlist(crowd, options) ?? thinned(preemptor, slot, crowd, options))
      : this.inventory.nodes.bindings(slot);
  }

  allVictims(): readonly PotentialVictim[] {
    return this.listUpTo(Number.POSITIVE_INFINITY);
  }

  /** Adds the potential victims of the next higher priority, and returns all so far. */
  listNextPriority(): readonly PotentialVictim[] {
    const { preemptor } = this;
    let lowest = Number.POSITIVE_INFINITY;
    for (const task of this.unlisted) {
      const priority = priorityAsVictim(task.definition, preemptor);
      if (priority < lowest && isEvictable(task, preemptor)) lowest = priority;
    }
    return this.listUpTo(lowest);
  }

  /** Counts the replicas that would be evicted: the victims, and the rest of each gang that they break. */
  evictedCount(victims: readonly PotentialVictim[]): number {
    const broken = this.brokenGangs(victims);
    if (broken.size === 0) return victims.length;
    let count = victims.filter(({ definition }) => !broken.has(definition)).length;
    for (const gang of broken) count += this.activeWorkloadOf(gang).replicaCount;
    return count;
  }

  /** Counts the replicas that would be evicted beyond what their budgets allow. */
  violationCount(victims: readonly PotentialVictim[]): number {
    if (this.inventory.catalog.budgets.length === 0) return 0;
    const replicas = this.evictedBindings(victims).filter(({ task }) => task === 0);
    return budgetViolations(this.inventory, replicas).size;
  }

  /** Lists the tasks that would be evicted, on this node and on others. */
  evictedBindings(victims: readonly PotentialVictim[]): Binding[] {
    const broken = this.brokenGangs(victims);
    const singles = victims.filter(({ definition }) => !broken.has(definition));
    const bindings: Binding[] = [];
    for (const { definition, replica, tasks } of singles)
      bindings.push(...(definition.parts.length > 1 ? this.activeWorkloadOf(definition).bindingsOf(replica) : tasks));
    for (const gang of broken) for (const task of this.activeWorkloadOf(gang).bindings()) bindings.push(task);
    return bindings;
  }

  /** Returns a number of victims below which no set of them ends every shortage. */
  fewestEnough(victims: readonly PotentialVictim[]): number {
    if (this.hasGangs) return 1;
    let fewest = 1;
    this.missing.forEach((units, index) => {
      const most = victims.reduce((largest, { frees }) => Math.max(largest, frees[index]), 0);
      fewest = Math.max(fewest, Math.ceil(units / most));
    });
    return fewest;
  }

  /** Measures how far evicting the victim goes: 1 for each shortage that it would just cover. */
  shortageCoveredBy({ frees }: PotentialVictim): number {
    return frees.reduce((sum, units, index) => sum + units / this.missing[index], 0);
  }

  /** Tells whether the preemptor fits once the victims are evicted. */
  fitsWithout(victims: readonly PotentialVictim[]): boolean {
    const leaving = this.replicasLeavingNode(victims);
    if (!this.coversShortages(leaving)) return false;
    const { preemptor, slot } = this;
    if (this.sumsDecide(victims)) return !this.isContested || has(preemptor.allowed, slot);

    // A broken gang may be large, and its tasks on other nodes matter only if they are in the way of a relation.
    const obstructs = victims.some((victim) => victim.obstructs);
    return this.fitsAfterUnbinding(obstructs ? this.evictedBindings(victims) : leaving.flatMap(({ tasks }) => tasks));
  }

  /**
   * Goes through victims that are enough together, and spares each that the preemptor then still fits beside. Returns
   * those that are not spared, or undefined if running sums cannot tell.
   */
  reprieveBySums(victims: readonly PotentialVictim[]): Set<PotentialVictim> | undefined {
    if (!this.sumsDecide(victims) || victims.some(({ definition }) => definition.spec.gang)) return undefined;
    const surplus = this.missing.map((units, index) => victims.reduce((sum, { frees }) => sum + frees[index], -units));
    const needed = new Set<PotentialVictim>();
    for (const victim of victims) {
      const { frees } = victim;
      if (frees.some((units, index) => units > surplus[index])) needed.add(victim);
      else for (let index = 0; index < frees.length; index++) surplus[index] -= frees[index];
    }
    return needed;
  }

  /** Returns a few tasks among which the same victims are chosen as among all, if only room decides that. */
  private shortlist(crowd: Crowd, { isContested, fillsBudgets }: DryRunOptions): Binding[] | undefined {
    if (isContested || fillsBudgets || crowd.variety < MIN_VARIETY) return undefined;
    const { preemptor, shortTerms, missing } = this;
    const isEnough = (tasks: Binding[]): boolean =>
      tasks.every((task) => isEvictable(task, preemptor)) &&
      shortTerms.every((term, index) => freedByOne({ tasks }, term) >= missing[index]) &&
      (this.sumsDecide([]) || this.fitsAfterUnbinding(tasks));
    const lineup = crowd.lineUp(preemptor, this.slot);
    return lineup.shortlist(shortTerms, missing, MAX_FOR_EXACT_SEARCH + 1, isEnough);
  }

  private listUpTo(limit: number): readonly PotentialVictim[] {
    const { preemptor, shortTerms, potentialVictims: victims } = this;
    const priorityOf = ({ definition }: Binding): number => priorityAsVictim(definition, preemptor);
    const tasks = this.unlisted.filter((task) => priorityOf(task) <= limit && isEvictable(task, preemptor));
    this.unlisted = this.unlisted.filter((task) => priorityOf(task) > limit);
    for (const binding of tasks.sort((a, b) => priorityOf(a) - priorityOf(b) || compareBindings(b, a))) {
      const { definition, replica } = binding;
      // The tasks of one replica are next to each other in this order, and make one victim.
      let victim = victims.at(-1);
      if (victim?.definition === definition && victim.replica === replica) victim.tasks.push(binding);
      else {
        victim = {
          definition,
          replica,
          priority: priorityOf(binding),
          frees: shortTerms.map(() => 0),
          tasks: [binding],
          obstructs:
            victim?.definition === definition
              ? victim.obstructs
              : this.isContested && mayObstruct(preemptor, definition),
        };
        victims.push(victim);
        if (definition.spec.gang) this.hasGangs = true;
      }
      for (let index = 0; index < shortTerms.length; index++)
        victim.frees[index] += freedBy(binding, shortTerms[index]);
    }
    return victims;
  }

  /** Sums decide for plain resources. Cards, NUMA domains and victims that a relation reads need the real rules. */
  private sumsDecide(victims: readonly PotentialVictim[]): boolean {
    const { preemptor } = this;
    const { cards, aligned } = preemptor.part.demand;
    if (preemptor.sharesCards || cards.length > 0 || aligned) return false;
    return !victims.some(({ obstructs }) => obstructs);
  }

  private replicasLeavingNode(victims: readonly PotentialVictim[]): readonly PotentialVictim[] {
    const broken = this.brokenGangs(victims);
    if (broken.size === 0) return victims;
    return [...new Set([...victims, ...this.potentialVictims.filter(({ definition }) => broken.has(definition))])];
  }

  private coversShortages(leaving: readonly PotentialVictim[]): boolean {
    return this.missing.every((units, index) => leaving.reduce((sum, { frees }) => sum + frees[index], 0) >= units);
  }

  private fitsAfterUnbinding(bindings: readonly Binding[]): boolean {
    const { inventory, slot } = this;
    const mark = inventory.mark();
    for (const binding of bindings) inventory.unbind(binding);
    const retry = this.preemptor.renewed();
    const fitsNow =
      fits(retry.query(), slot) &&
      (!this.isContested || has(retry.allowed, slot)) &&
      (!retry.sharesCards || retry.devicesAt(slot) !== undefined);
    inventory.rollback(mark);
    return fitsNow;
  }

  /** The result must not be kept: a workload that a dry run emptied and restored is a new object. */
  private activeWorkloadOf({ id }: Definition): ActiveWorkload {
    return this.inventory.running.get(id) as ActiveWorkload;
  }

  /** Returns the gangs that losing the victims would take below their minimum size. Those are evicted whole. */
  private brokenGangs(victims: readonly PotentialVictim[]): ReadonlySet<Definition> {
    if (!this.hasGangs) return NO_GANGS;
    const losses = new Map<Definition, number>();
    for (const { definition } of victims) {
      if (definition.spec.gang) losses.set(definition, (losses.get(definition) ?? 0) + 1);
    }
    const broken = new Set<Definition>();
    for (const [gang, lost] of losses) {
      if (this.activeWorkloadOf(gang).replicaCount - lost < gang.gangSize) broken.add(gang);
    }
    return broken;
  }
}
