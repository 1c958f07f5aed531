// Best-first search for the node on which preemption costs least.
//
// Each node has a cost in a tree, which is at most its true cost. The cheapest is made more exact, first from its own
// tasks and then by a dry run, until an exact cost comes first. So most nodes never get a dry run.
import type { Query } from "../../engine/query.js";
import type { Binding } from "../../inventory/binding.js";
import { countSlots, has, intersect, type Mask, setBit, unite } from "../../inventory/mask.js";
import { EVICTION_PROOF_RULES, mayObstruct, possibleObstructors } from "../../rules/index.js";
import { existingInTiers } from "../../rules/traits.js";
import type { Request } from "../decision/request.js";
import { compareCosts, isEvictable, type PreemptionCost, yieldsTo } from "./cost.js";
import { CostTree } from "./cost-tree.js";
import { DryRunLog } from "./dry-run-log.js";
import { boundBy, type EvictableLoad, type History } from "./evictable.js";
import { cheapestVictims, type Victims } from "./victims.js";

export interface Nomination {
  readonly slot: number;
  readonly victims: Victims;
}

/** From this many `tasksPerWorkload` on, the tree's floor is computed from the running workloads. */
const WORTH_FLEET_LEVELS = 1;
/** Above this many, each node's first bound is computed from them too, without a look at its tasks. */
const WORTH_LOOSE_BOUNDS = 4;

const BELOW_ANY_COST: PreemptionCost = { budgetViolations: -1, highestPriority: 0, victimCount: 0 };

/** Returns the nodes that pass the preemptor's scope, and the relations which no eviction can cure. */
function eligibleNodes(preemptor: Request, suitable: Mask): Mask | undefined {
  if (preemptor.isPlain) return undefined;
  const nodes = suitable.slice();
  for (const rule of EVICTION_PROOF_RULES) rule.narrow(preemptor, nodes);
  preemptor.scope.restrict?.(nodes);
  return nodes;
}

/** Says how many times more work it is to look at the tasks of this many nodes than at each running workload. */
function tasksPerWorkload({ inventory: { running, nodes }, evaluation }: Request, nodeCount: number): number {
  // Whether a task may be relocated cannot be told from its workload.
  return evaluation.relocates ? 0 : (nodeCount * running.bindingCount) / (nodes.count * running.workloads.size);
}

/** Tells whether the same replicas are in the way of both. */
function haveSameRelations(a: Request, b: Request): boolean {
  const isRepelledAlike =
    a.repelledBy.length === b.repelledBy.length && a.repelledBy.every(({ key }, at) => key === b.repelledBy[at].key);
  if (!isRepelledAlike || a.definition === b.definition) return isRepelledAlike;
  const [one, other] = [a.definition.relations, b.definition.relations];
  // The key leaves out volumes.
  return one === other || (!one?.volumes && !other?.volumes && a.definition.admissionKey === b.definition.admissionKey);
}

/** Returns the nodes, if any, that run an evictable replica which may be in the way of the preemptor's relations. */
function obstructedNodes(preemptor: Request): Mask | undefined {
  let nodes: Mask | undefined;
  const add = (task: Binding): void => {
    nodes ??= preemptor.inventory.emptyMask();
    if (isEvictable(task, preemptor)) setBit(nodes, task.slot);
  };
  for (const workloads of preemptor.isRelated ? possibleObstructors(preemptor) : []) {
    for (const active of workloads) {
      const mayYield = preemptor.evaluation.relocates || yieldsTo(active.definition, preemptor);
      if (mayYield && mayObstruct(preemptor, active.definition)) active.bindings().forEach(add);
    }
  }
  return nodes;
}

/** One of these serves the preemptors of a load that have the same node rules and needs. */
export class Candidates {
  private readonly load: EvictableLoad;
  private readonly history: History;
  private readonly suitable: Mask;
  private readonly tree: CostTree;
  private preemptor: Request;
  private query: Query;
  private slotsRead: number;
  private workloadsRead: number;
  private dryRuns = new DryRunLog();
  private obstructed: Mask | undefined;

  constructor(preemptor: Request, load: EvictableLoad) {
    const { inventory, tiers } = preemptor;
    this.load = load;
    this.preemptor = preemptor;
    this.query = preemptor.query();
    this.history = load.history;
    this.obstructed = obstructedNodes(preemptor);
    this.slotsRead = load.history.slots.length;
    this.workloadsRead = load.history.workloads.length;
    this.suitable = intersect(existingInTiers(inventory, tiers), preemptor.suitable);
    const ratio = tasksPerWorkload(preemptor, countSlots(eligibleNodes(preemptor, this.suitable) ?? this.suitable));
    const levels = ratio >= WORTH_FLEET_LEVELS ? load.levelsOfAnyNode(preemptor, this.query) : undefined;
    const loose = ratio > WORTH_LOOSE_BOUNDS ? levels : undefined;
    const lowest = levels?.at(0)?.priority;
    const floor =
      lowest === undefined ? BELOW_ANY_COST : { budgetViolations: 0, highestPriority: lowest, victimCount: 1 };
    this.tree = new CostTree(this.suitable, {
      floor,
      floorOf: (first, count) => (levels ? boundBy(levels, this.query, first, count) : floor),
      boundAt: (slot) => (loose ? boundBy(loose, this.query, slot) : load.costBound(this.preemptor, this.query, slot)),
      tierPositionAt: (slot) => tiers.indexOf(inventory.nodes.shape(slot).tier),
    });
  }

  get isCurrent(): boolean {
    return this.history === this.load.history;
  }

  /** Returns the cheapest node with its victims, or undefined if no eviction helps. It evicts nothing. */
  nominate(preemptor: Request): Nomination | undefined {
    const { load, tree } = this;
    this.catchUp(preemptor);
    const eligible = eligibleNodes(preemptor, this.suitable);
    const { obstructed } = this;
    if (eligible && preemptor.isRelated)
      intersect(eligible, obstructed ? unite(obstructed.slice(), preemptor.allowed) : preemptor.allowed);
    const tried = new Map<number, Victims | undefined>();
    const uncacheable: number[] = [];
    let nomination: Nomination | undefined;
    tree.search(eligible, (leaf) => {
      const { slot } = leaf;
      const known = tried.get(slot);
      if (known) {
        nomination = { slot, victims: known };
        return true;
      }
      const bound = load.costBound(preemptor, this.query, slot);
      if (!bound || compareCosts(bound, leaf) > 0) {
        leaf.setCost(bound);
        return false;
      }
      const victims = cheapestVictims(preemptor, slot, load.crowds.at(preemptor, slot));
      tried.set(slot, victims);
      // Where victims are in the way of a relation, the cost changes with what runs on other nodes.
      if (obstructed && has(obstructed, slot)) uncacheable.push(slot);
      else this.dryRuns.add(slot, victims);
      leaf.setCost(victims);
      return false;
    });
    for (const slot of uncacheable) tree.reset(slot);
    load.skipDryRuns(preemptor);
    return nomination;
  }

  private catchUp(preemptor: Request): void {
    const { slots, workloads } = this.history;
    const reset = (slot: number): void => this.tree.reset(slot);
    if (!haveSameRelations(preemptor, this.preemptor)) {
      this.dryRuns.slots.forEach(reset);
      this.dryRuns = new DryRunLog();
      this.obstructed = obstructedNodes(preemptor);
    }
    this.preemptor = preemptor;
    this.query = preemptor.query();
    while (this.slotsRead < slots.length) reset(slots[this.slotsRead++]);
    while (this.workloadsRead < workloads.length)
      this.dryRuns.outdate(preemptor.inventory, workloads[this.workloadsRead++], reset);
  }
}
