// Carries out a packing under the real rules: it buys the new nodes, closes the old ones, and moves the items.
import type { Binding } from "../../inventory/binding.js";
import type { Inventory } from "../../inventory/inventory.js";
import { has, intersect, isEmpty, type Mask, setBit, subtract } from "../../inventory/mask.js";
import type { Move } from "../../model/results.js";
import { RELATION_RULES } from "../../rules/index.js";
import { sharedLabels } from "../../rules/resilience.js";
import { nodesIn } from "../../rules/rule.js";
import { HOT_SPARE, LEAVING } from "../../rules/traits.js";
import { preferencesOf } from "../decision/ranking.js";
import { Request } from "../decision/request.js";
import type { EvaluationContext } from "../evaluation-context.js";
import type { AffinityDependents } from "../moves/dependents.js";
import { tasksOf, whileDetached } from "../moves/detach.js";
import { type MoveRequest, Mover } from "../moves/mover.js";
import { PlanBuilder } from "../plan-builder.js";
import { partOf } from "./items.js";
import type { Bin, Item, Packing } from "./packing.js";
import { isSpot, isUnapprovedSpot } from "./spot.js";

/** Counts the soft spreads, soft anti-affinities and `resilience` labels that a running replica breaks. */
function softBreaches(evaluation: EvaluationContext, task: Binding): number {
  const { inventory } = evaluation.solver;
  const requestFor = (each: Binding): Request => new Request(evaluation, each.definition, each.replica, partOf(each));
  if (!requestFor(task).isRelated) return 0;
  const tasks = tasksOf(inventory, task);
  const breachesOf = (each: Binding): number => {
    const request = requestFor(each);
    const broken = preferencesOf(request, RELATION_RULES).filter(
      (term) => term.weight < 0 && has(nodesIn(term, inventory.index.inUse), each.slot),
    );
    return broken.length + sharedLabels(request, each.slot).length;
  };
  return whileDetached(inventory, tasks, () => tasks.reduce((sum, each) => sum + breachesOf(each), 0));
}

export class Execution {
  readonly builder: PlanBuilder;
  readonly inventory: Inventory;
  /** These nodes are to be removed. */
  readonly leaving: Bin[];
  private readonly mover: Mover;
  /** These tasks must not move. */
  private readonly fixed: ReadonlySet<string>;
  private readonly slots = new Map<Bin, number>();
  private readonly binsBySlot = new Map<number, Bin>();

  /** Buys the packing's new nodes. The caller closes the old ones, moves the items, and rolls everything back. */
  constructor(evaluation: EvaluationContext, dependents: AffinityDependents, packing: Packing) {
    this.builder = new PlanBuilder(evaluation, true);
    this.inventory = this.builder.inventory;
    this.mover = new Mover(this.builder, dependents);
    const { existing, items } = packing.problem;
    const fixed = items.filter(({ isMovable }) => !isMovable).flatMap(({ tasks }) => tasks);
    this.fixed = new Set(fixed.map(({ definition, replica, taskName }) => `${replica} ${taskName} ${definition.id}`));
    this.leaving = existing.filter(({ isOpen }) => !isOpen);
    const bought = packing.bins
      .filter(({ type }) => type.isOffering)
      .sort((a, b) => b.type.cost - a.type.cost || a.type.slot - b.type.slot);
    this.inventory.reserve(bought.length);
    for (const bin of [...existing, ...bought]) {
      const slot = this.builder.materialize(bin.type.slot);
      this.slots.set(bin, slot);
      this.binsBySlot.set(slot, bin);
    }
  }

  /** Returns the bin that the item is in now. A bundle that has come apart counts as in a removed bin if any of it is. */
  binOf({ tasks }: Item): Bin {
    const bins = tasks.map((task) => this.binsBySlot.get(this.present(task).slot) as Bin);
    return bins.find(({ isOpen }) => !isOpen) ?? bins[0];
  }

  /** Moves the item to that bin, and says whether it is there. */
  moveTo(item: Item, bin: Bin): boolean {
    const target = this.slots.get(bin) as number;
    const restrict = (candidates: Mask): void => {
      const isCandidate = has(candidates, target);
      candidates.fill(0);
      setBit(candidates, target, isCandidate);
    };
    return this.move(item, (slot) => slot !== target, { restrict });
  }

  /** Moves the item off its node to wherever the planner puts it, unless that breaks a soft relation. */
  moveAway(item: Item): boolean {
    const source = this.slots.get(this.binOf(item)) as number;
    const { evaluation } = this.builder;
    const guard = (replicas: readonly Binding[]): (() => boolean) => {
      const before = replicas.map((task) => softBreaches(evaluation, task));
      return () => replicas.every((task, index) => softBreaches(evaluation, task) <= before[index]);
    };
    const spares = this.inventory.index.byTrait(HOT_SPARE).covered;
    const offLimits = (candidates: Mask): void => setBit(subtract(candidates, spares), source, false);
    // A request with no restriction can use the engine's cached searches.
    const restrict = this.inventory.nodes.shape(source).state === "ready" || !isEmpty(spares) ? offLimits : undefined;
    return this.move(item, (slot) => slot === source, { guard, restrict });
  }

  /** Moves the item, for the time being, to a node that will be removed. */
  park(item: Item): boolean {
    const leaving = this.inventory.index.byTrait(LEAVING).covered;
    return this.move(item, (slot) => !has(leaving, slot), { restrict: (candidates) => intersect(candidates, leaving) });
  }

  /** Returns the task's binding as it is now. */
  present({ definition, replica, task }: Binding): Binding {
    return this.inventory.running.get(definition.id)?.bindingOf(replica, task) as Binding;
  }

  private move({ tasks }: Item, isWrong: (slot: number) => boolean, request: Omit<MoveRequest, "mustLeave">): boolean {
    const { builder, fixed } = this;
    const isMisplaced = (task: Binding): boolean => isWrong(this.present(task).slot);
    for (const task of tasks) {
      const mustLeave = (each: Binding): boolean => isWrong(each.slot) && partOf(each) === partOf(task);
      if (!isMisplaced(task)) continue;
      const mark = builder.mark();
      this.mover.move(this.present(task), { ...request, mustLeave });
      // A gang or a partner takes others along, and those may be on a node that must be left alone.
      const isFixed = ({ workload, replica, task: name }: Move): boolean => fixed.has(`${replica} ${name} ${workload}`);
      const isRefused = (move: Move): boolean => (fixed.size > 0 && isFixed(move)) || this.entersUnapprovedSpot(move);
      if (builder.moves.slice(mark.moves).some(isRefused)) builder.rollback(mark);
    }
    return !tasks.some(isMisplaced);
  }

  /** This is checked after the move, since a cluster's scheduler would not avoid such a node. */
  private entersUnapprovedSpot({ from, to }: Move): boolean {
    const { inventory } = this;
    const slotOf = (id: string): number => inventory.nodes.slotOf(id) as number;
    return isUnapprovedSpot(inventory, slotOf(to)) && !isSpot(inventory, slotOf(from));
  }
}

/** One move can allow another, so this repeats until a pass moves nothing. It returns the items that are left. */
export function inPasses(items: readonly Item[], move: (item: Item) => boolean): readonly Item[] {
  for (let left = items; ; ) {
    const failed = left.filter((item) => !move(item));
    if (failed.length === 0 || failed.length === left.length) return failed;
    left = failed;
  }
}
