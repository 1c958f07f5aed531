// Best-first search for the node on which preemption costs least.
//
// Each node has a cost in a tree, which is at most its true cost. The cheapest is made more exact, first from its own
// tasks and then by a dry run, until an exact cost comes first. So most nodes never get a dry run.
import { forEachSlot, has, intersect, isEmpty, type Mask, overlaps, setBit } from "../../inventory/mask.js";
import type { Request } from "../decision/request.js";
import { isObstructedAt, type PreemptionCost } from "./cost.js";
import { BELOW_ANY_COST, type Branch, CostTree } from "./cost-tree.js";
import type { EvictableLoad } from "./evictable.js";
import type { Need } from "./gauge.js";
import { areLooseBoundsCheap, looseBound } from "./loose-bounds.js";
import { needsOf, nodeBound, type Region } from "./region.js";
import {
  haveSameRelations,
  nodesNear,
  type Obstructions,
  repulsionBound,
  type Standing,
  standingOf,
} from "./relations.js";
import { cheapestVictims, type Victims } from "./victims.js";

export interface Nomination {
  readonly slot: number;
  readonly victims: Victims;
}

/** On a node with more kinds of replica than this, a dry run is quicker than a roster. */
const MAX_TO_LIST = 256;

const UNRELATED: Partial<Standing> = {};

/** One of these serves the preemptors of a load that have the same node rules and needs. */
export class Candidates {
  private readonly load: EvictableLoad;
  private readonly regions: readonly Region[];
  private readonly needs: readonly Need[];
  private readonly tree: CostTree;
  private takesLooseBounds: boolean | undefined;
  /** The costs of these nodes come from dry runs in which no relation had a part. */
  private readonly uncontestedRuns: Mask;
  /** Those of these nodes hold only for the same relations. */
  private readonly contestedRuns: Mask;
  private preemptor: Request;
  private changesRead: number;
  private work = 0;

  /** There is a region for each tier of the preemptor's cascade that has nodes. */
  constructor(preemptor: Request, load: EvictableLoad, regions: readonly Region[]) {
    this.load = load;
    this.regions = regions;
    this.preemptor = preemptor;
    this.needs = needsOf(preemptor, load);
    this.changesRead = load.changed.length;
    this.uncontestedRuns = preemptor.inventory.emptyMask();
    this.contestedRuns = preemptor.inventory.emptyMask();
    this.tree = new CostTree(
      regions.map(({ members }) => members),
      (tier, first, span) => this.price(tier, first, span),
    );
  }

  /** This is false if to catch up would be more work than to start again. */
  get isWorthKeeping(): boolean {
    return this.load.changed.length - this.changesRead <= this.work;
  }

  /** Returns the cheapest node with its victims, or undefined if no eviction helps. It evicts nothing. */
  nominate(preemptor: Request, obstructions: Obstructions): Nomination | undefined {
    const { load, tree } = this;
    this.catchUp(preemptor);
    const { eligible, contested, entangled } = preemptor.isPlain ? UNRELATED : standingOf(preemptor, obstructions);
    if (contested) this.forget(this.uncontestedRuns, contested);
    if (entangled) this.forget(this.contestedRuns, entangled);
    this.takesLooseBounds ??= areLooseBoundsCheap(preemptor, eligible ?? preemptor.suitable);
    const tried = new Map<number, Victims | undefined>();
    const hasBudgets = preemptor.inventory.catalog.budgets.length > 0;
    // The load must watch every gang and budget that bore on a cost, unless the node wins and so is about to change.
    const watch = (slot: number): unknown =>
      load.rosterAt(slot, hasBudgets ? undefined : tried.get(slot)?.highestPriority);
    const unwatched: number[] = [];
    let nomination: Nomination | undefined;
    tree.search(eligible, (leaf, hasRivals) => {
      const { slot } = leaf;
      const known = tried.get(slot);
      if (known) {
        nomination = { slot, victims: known };
        return true;
      }
      load.tighten(slot);
      const crowd = load.crowds.at(preemptor, slot);
      const isLong = crowd !== undefined && crowd.variety > MAX_TO_LIST;
      if (hasRivals && !isLong && this.refine(leaf)) return false;
      const isContested = contested !== undefined && has(contested, slot);
      if (isContested && hasRivals && leaf.raiseTo(repulsionBound(preemptor, slot))) {
        setBit(this.contestedRuns, slot);
        return false;
      }
      const victims = cheapestVictims(preemptor, slot, crowd, isContested);
      tried.set(slot, victims);
      if (isContested && !victims && !isObstructedAt(preemptor, slot)) setBit(obstructions.clear, slot);
      setBit(this.contestedRuns, slot, isContested);
      setBit(this.uncontestedRuns, slot, !isContested);
      if (!isLong) watch(slot);
      else if (hasBudgets || crowd.hasHadGangs) unwatched.push(slot);
      leaf.setCost(victims);
      return false;
    });
    for (const slot of unwatched) if (slot !== nomination?.slot) watch(slot);
    if (entangled) this.forget(this.contestedRuns, entangled);
    load.skipDryRuns();
    return nomination;
  }

  private price(tier: number, first: number, span: number): PreemptionCost | undefined {
    const { preemptor, needs, load } = this;
    const region = this.regions[tier];
    this.work++;
    const roster = span === 1 && load.knownRosterAt(first);
    const hasStairs = region.charge();
    if (roster) return nodeBound(preemptor, needs, load, first, roster);
    if (hasStairs && span > 1) return region.bound(preemptor, needs, first, span);
    return this.takesLooseBounds ? looseBound(preemptor, needs, first, span) : BELOW_ANY_COST;
  }

  /** Bounds the node's cost from its own tasks, and says whether that has raised it. */
  private refine(leaf: Branch): boolean {
    const { preemptor, needs, load } = this;
    const isLow = leaf.budgetViolations === 0 && leaf.victimCount > 0;
    const roster = load.rosterAt(leaf.slot, isLow ? leaf.highestPriority : undefined);
    return leaf.raiseTo(nodeBound(preemptor, needs, load, leaf.slot, roster));
  }

  /** Forgets the costs that these dry runs gave, on the nodes of the mask. */
  private forget(runs: Mask, among = runs): void {
    if (!overlaps(runs, among)) return;
    forEachSlot(intersect(runs.slice(), among), (slot) => {
      setBit(runs, slot, false);
      this.tree.reset(slot);
    });
  }

  private catchUp(preemptor: Request): void {
    const { changed } = this.load;
    // With fewer to choose from, the victims that spare a budget or a partner may be others, and cheaper.
    const hasFewerVictims = preemptor.definition.priority !== this.preemptor.definition.priority;
    if (hasFewerVictims && preemptor.inventory.catalog.budgets.length > 0) this.forget(this.uncontestedRuns);
    if (hasFewerVictims || !haveSameRelations(preemptor, this.preemptor)) this.forget(this.contestedRuns);
    this.preemptor = preemptor;
    const slots = changed.slice(this.changesRead);
    this.changesRead = changed.length;
    for (const slot of slots) this.tree.reset(slot);
    if (preemptor.isRelated && !isEmpty(this.contestedRuns))
      this.forget(this.contestedRuns, nodesNear(preemptor, slots));
  }
}
