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
import { type Crowd, hasAlikeReplicas } from "./crowds.js";

/** With up to this many potential victims, every subset of them is considered. */
export const MAX_FOR_EXACT_SEARCH = 12;

/** A potential victim is a replica that has a task on the node and that the preemptor may evict. */
export interface PotentialVictim {
  readonly definition: Definition;
  readonly replica: number;
  readonly priority: number;
  /** For each resource that the node is short of, evicting the replica frees this much there. */
  readonly frees: number[];
}

/** Lists them by rising priority. Within a workload, the highest replica number comes first. */
function potentialVictimsAmong(preemptor: Request, tasks: Binding[], shortTerms: readonly Term[]): PotentialVictim[] {
  const victims: PotentialVictim[] = [];
  for (const binding of tasks.sort((a, b) => compareBindings(b, a))) {
    if (!isEvictable(binding, preemptor)) continue;
    const { definition, replica } = binding;
    // The tasks of one replica are next to each other in this order, and make one victim.
    let victim = victims.at(-1);
    if (victim?.definition !== definition || victim.replica !== replica) {
      victim = {
        definition,
        replica,
        priority: priorityAsVictim(definition, preemptor),
        frees: shortTerms.map(() => 0),
      };
      victims.push(victim);
    }
    for (const [index, term] of shortTerms.entries()) victim.frees[index] += freedBy(binding, term);
  }
  return victims.sort((a, b) => a.priority - b.priority);
}

/** Every method leaves the inventory as it found it. */
export class PreemptionDryRun {
  readonly potentialVictims: PotentialVictim[];
  private readonly preemptor: Request;
  private readonly inventory: Inventory;
  private readonly slot: number;
  /** For each resource that the node is short of, this much is missing. */
  private readonly missing: number[];

  constructor(preemptor: Request, slot: number, crowd?: Crowd) {
    this.preemptor = preemptor;
    this.inventory = preemptor.inventory;
    this.slot = slot;
    const query = preemptor.query();
    const shortTerms = query.terms.filter((term) => term.units > 0 && shortfall(query, term, slot) > 0);
    this.missing = shortTerms.map((term) => shortfall(query, term, slot));
    const tasks = crowd ? this.thinned(crowd, shortTerms) : this.inventory.nodes.bindings(slot);
    this.potentialVictims = potentialVictimsAmong(preemptor, tasks, shortTerms);
  }

  /** Counts the replicas that would be evicted: the victims, and the rest of each gang that they break. */
  evictedCount(victims: readonly PotentialVictim[]): number {
    const broken = this.brokenGangs(victims);
    let count = victims.filter(({ definition }) => !broken.has(definition)).length;
    for (const gang of broken) count += this.activeWorkloadOf(gang).replicaCount;
    return count;
  }

  /** Counts the replicas that would be evicted beyond what their budgets allow. */
  violationCount(victims: readonly PotentialVictim[]): number {
    const { inventory } = this;
    if (victims.every(({ definition }) => inventory.budgetsOf(definition).length === 0)) return 0;
    const replicas = this.evictedBindings(victims).filter(({ task }) => task === 0);
    return budgetViolations(inventory, replicas).size;
  }

  /** Lists the tasks that would be evicted, on this node and on others. */
  evictedBindings(victims: readonly PotentialVictim[]): Binding[] {
    const broken = this.brokenGangs(victims);
    const singles = victims.filter(({ definition }) => !broken.has(definition));
    return [
      ...singles.flatMap(({ definition, replica }) => this.activeWorkloadOf(definition).bindingsOf(replica)),
      ...[...broken].flatMap((gang) => this.activeWorkloadOf(gang).bindings()),
    ];
  }

  /** Measures how far evicting the victim goes: 1 for each shortage that it would just cover. */
  shortageCoveredBy({ frees }: PotentialVictim): number {
    return frees.reduce((sum, units, index) => sum + units / this.missing[index], 0);
  }

  /** Tells whether the preemptor fits once the victims are evicted. */
  fitsWithout(victims: readonly PotentialVictim[]): boolean {
    const leaving = this.replicasLeavingNode(victims);
    if (!this.coversShortages(leaving)) return false;
    const { preemptor, inventory, slot } = this;
    if (this.sumsDecide(victims)) return !preemptor.isRelated || has(preemptor.allowed, slot);

    // A broken gang may be large, and its tasks on other nodes matter only if they are in the way of a relation.
    if (victims.some(({ definition }) => mayObstruct(preemptor, definition))) {
      return this.fitsAfterUnbinding(this.evictedBindings(victims));
    }
    const isLeaving = (binding: Binding): boolean =>
      leaving.some(({ definition, replica }) => definition === binding.definition && replica === binding.replica);
    return this.fitsAfterUnbinding(inventory.nodes.bindings(slot).filter(isLeaving));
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

  /**
   * Returns a crowd's tasks, less those that would be reprieved in any case. Alike replicas are reprieved from the
   * highest down, so all are that come before the lowest few which end every shortage that they can help with.
   */
  private thinned(crowd: Crowd, shortTerms: readonly Term[]): Binding[] {
    return [...crowd].flatMap(([definition, tasks]) => {
      const isBudgeted = this.inventory.budgetsOf(definition).length > 0;
      if (isBudgeted || !hasAlikeReplicas(definition) || !this.sumsDecide([tasks[0]])) return tasks;
      // So many stay that the choice between the exact search and the reprieve is the same.
      let enough = MAX_FOR_EXACT_SEARCH + 1;
      for (const [index, term] of shortTerms.entries()) {
        const freed = freedBy(tasks[0], term);
        if (freed > 0) enough = Math.max(enough, Math.floor(this.missing[index] / freed) + 1);
      }
      return tasks.slice(-enough);
    });
  }

  /** Sums decide for plain resources. Cards, NUMA domains and victims that a relation reads need the real rules. */
  private sumsDecide(victims: readonly Pick<PotentialVictim, "definition">[]): boolean {
    const { preemptor } = this;
    const { cards, aligned } = preemptor.part.demand;
    if (preemptor.sharesCards || cards.length > 0 || aligned) return false;
    return !preemptor.isRelated || !victims.some(({ definition }) => mayObstruct(preemptor, definition));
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
      (!retry.isRelated || has(retry.allowed, slot)) &&
      (!retry.sharesCards || retry.devicesAt(slot) !== undefined);
    inventory.rollback(mark);
    return fitsNow;
  }

  /** The result must not be kept: a workload that a dry run emptied and restored is a new object. */
  private activeWorkloadOf({ id }: Definition): ActiveWorkload {
    return this.inventory.running.get(id) as ActiveWorkload;
  }

  /** Returns the gangs that losing the victims would take below their minimum size. Those are evicted whole. */
  private brokenGangs(victims: readonly PotentialVictim[]): Set<Definition> {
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
