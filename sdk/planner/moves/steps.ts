// Carries out provisions, moves and placements that are given, checking each by the rules that the planner uses.
import { cardFits, firstShortage } from "../../engine/fit.js";
import { Binding } from "../../inventory/binding.js";
import type { Inventory } from "../../inventory/inventory.js";
import { has, setBit } from "../../inventory/mask.js";
import type { Definition } from "../../model/definition.js";
import { FleetfitError, type Segments, show } from "../../model/errors.js";
import type { Step } from "../../model/plan-schema.js";
import type { TaskRef } from "../../model/results.js";
import { binpack } from "../../policies/packing.js";
import { affinity } from "../../rules/affinity.js";
import { NODE_RULES, RELATION_RULES } from "../../rules/index.js";
import type { Rule } from "../../rules/rule.js";
import { Request } from "../decision/request.js";
import type { PlanBuilder } from "../plan-builder.js";
import { isMovable } from "./company.js";
import type { Followers } from "./followers.js";
import { hold, land, lift, tasksOf, without } from "./lift.js";

const BUT_AFFINITY = RELATION_RULES.filter((rule) => rule !== affinity);

export function invalid(problem: string, at: Segments): never {
  throw new FleetfitError("invalid-plan", `${problem}; make the plan again`, { segments: ["plan", ...at] });
}

/** Carries out some steps. If one does not hold, it undoes them in the inventory and returns the error. */
export function faultOf(inventory: Inventory, steps: () => void): FleetfitError | undefined {
  const mark = inventory.mark();
  try {
    steps();
    return undefined;
  } catch (error) {
    if (!(error instanceof FleetfitError) || error.code !== "invalid-plan") throw error;
    inventory.rollback(mark);
    return error;
  }
}

export function nameOf({ workload, replica }: Omit<TaskRef, "task">): string {
  return `replica ${replica} of ${show(workload)}`;
}

export function taskIndex({ tasks }: Definition, task: string): number {
  return tasks.findIndex(({ name }) => name === task);
}

/** The binding of a task that a step says is on this node. */
export function runningAt({ running, nodes }: Inventory, step: TaskRef, node: string, at: Segments): Binding {
  const active = running.get(step.workload);
  const task = active ? taskIndex(active.definition, step.task) : -1;
  const binding = task < 0 ? undefined : active?.bindingOf(step.replica, task);
  if (binding && nodes.ids[binding.slot] === node) return binding;
  return invalid(`${nameOf(step)} has no task ${show(step.task)} running on ${show(node)}`, at);
}

function inOneDomain({ nodes }: Inventory, bindings: readonly Binding[], topology: string): boolean {
  const value = nodes.label(bindings[0].slot, topology);
  return value !== undefined && bindings.every(({ slot }) => nodes.label(slot, topology) === value);
}

type Target = Pick<Step<"placements">, "workload" | "replica" | "task" | "node" | "gpus">;

export class Steps {
  private readonly builder: PlanBuilder;
  private readonly inventory: Inventory;
  private readonly provisions: readonly Step<"provisions">[];
  private provisioned = 0;
  private offeringSlots: Map<string, number> | undefined;

  constructor(builder: PlanBuilder, provisions: readonly Step<"provisions">[] = []) {
    this.builder = builder;
    this.inventory = builder.inventory;
    this.provisions = provisions;
  }

  /** False if there is none left. A node joins only when it is needed, as it did for the planner: `spread` can tell. */
  provisionNext(): boolean {
    const { inventory } = this;
    const at = ["provisions", this.provisioned];
    const step = this.provisions.at(this.provisioned++);
    if (!step) return false;
    const { node, pool, tier, instanceType, zone } = step;
    this.offeringSlots ??= new Map(
      inventory.offerings.map(({ shape: { tier }, instanceType, zone }, slot) => [
        JSON.stringify([tier.pool, tier.name, instanceType, zone]),
        slot,
      ]),
    );
    const slot = this.offeringSlots.get(JSON.stringify([pool, tier, instanceType, zone]));
    const where = `the tier ${show(tier)} of ${show(pool)}`;
    if (slot === undefined) invalid(`${where} offers no ${show(instanceType)}${zone ? ` in ${show(zone)}` : ""}`, at);
    if (inventory.nodeAllowance(inventory.offerings[slot].shape.tier) === 0) invalid(`${where} is at its maxNodes`, at);
    if (inventory.nodes.anySlotOf(node) !== undefined) invalid(`there is a node ${show(node)} already`, at);
    this.builder.materialize(slot, node);
    return true;
  }

  /**
   * The bindings for tasks of one replica, not yet bound. While one does not hold, `catchUp` may carry out a step
   * that the planner had taken by then; it returns false when there is none.
   */
  admit(
    definition: Definition,
    targets: readonly Target[],
    at: Segments,
    rules = RELATION_RULES,
    catchUp = (): boolean => false,
  ): Binding[] {
    const { nodes } = this.inventory;
    const passed = new Set<number>();
    for (;;) {
      const bindings = targets.map(({ replica, task, node, gpus = [] }) => {
        const cards = gpus.toSorted((a, b) => a - b);
        return new Binding(definition, replica, taskIndex(definition, task), nodes.slotOf(node) ?? -1, cards);
      });
      const faults = bindings.map((binding, index) => {
        const fault = binding.slot < 0 ? "there is no such node" : !passed.has(index) && this.broken(binding, rules);
        if (!fault) passed.add(index);
        return fault;
      });
      const mark = this.inventory.mark();
      for (const [index, binding] of bindings.entries()) {
        faults[index] ||= this.lacking(binding);
        if (!faults[index] && index + 1 < bindings.length) hold(this.inventory, [binding]);
      }
      this.inventory.rollback(mark);
      const index = faults.findIndex(Boolean);
      if (index < 0) return bindings;
      if (bindings.some(({ slot }) => slot < 0) ? this.provisionNext() : catchUp()) continue;
      invalid(`${nameOf(targets[index])} cannot go on ${show(targets[index].node)}: ${faults[index]}`, at);
    }
  }

  /** What belongs together may be apart between two moves, but not after the last. */
  move(moves: readonly Step<"moves">[], followers: Followers): void {
    const { inventory } = this;
    const atTheEnd = new Map<string, () => void>();
    moves.forEach((step, position) => {
      const at = ["moves", position];
      const old = runningAt(inventory, step, step.from, at);
      const { definition, replica } = old;
      const { id, tasks, together, gangTopology } = definition;
      if (!isMovable(definition)) invalid(`${nameOf(step)} is pinned to its node`, at);
      const held = lift(inventory, tasksOf(inventory, old));
      const [target] = this.admit(definition, [{ ...step, node: step.to }], at, BUT_AFFINITY);
      const parted = this.broken(target, [affinity]) ? [target] : [];
      land(inventory, held, [target]);
      this.builder.noteMove(old, target);

      const leaves = (topology: string): boolean => !inOneDomain(inventory, [old, target], topology);
      if (tasks.length > 1 && together !== "none" && leaves(together))
        atTheEnd.set(`tasks ${replica} ${id}`, () => this.checkTogether(tasksOf(inventory, old), together, at));
      if (gangTopology !== undefined && leaves(gangTopology))
        atTheEnd.set(`gang ${id}`, () =>
          this.checkTogether(inventory.running.get(id)?.bindings() ?? [], gangTopology, at),
        );
      for (const task of [...parted, ...followers.leftBy(old).flatMap((bond) => bond.followers)])
        atTheEnd.set(`with ${task.replica} ${task.task} ${task.definition.id}`, () => this.checkPartners(task, at));
    });
    for (const check of atTheEnd.values()) check();
  }

  /** False if a move does not hold; the caller then rolls its draft back. */
  tryMoves(moves: readonly Step<"moves">[], followers: Followers): boolean {
    return !faultOf(this.inventory, () => this.move(moves, followers));
  }

  checkTogether(bindings: readonly Binding[], topology: string, at: Segments): void {
    if (!inOneDomain(this.inventory, bindings, topology))
      invalid(`${show(bindings[0].definition.id)} would not be in one ${show(topology)}`, at);
  }

  private checkPartners(task: Binding, at: Segments): void {
    const tasks = tasksOf(this.inventory, task);
    if (without(this.inventory, tasks, () => this.failing(tasks[task.task], [affinity])))
      invalid(`it parts ${nameOf({ workload: task.definition.id, replica: task.replica })} from its partner`, at);
  }

  private requestOf({ definition, replica, task }: Binding): Request {
    const { parts } = definition;
    return new Request(this.builder.evaluation, definition, replica, parts[parts.length > 1 ? task : 0]);
  }

  private failing(binding: Binding, rules: readonly Rule[], request = this.requestOf(binding)): string | undefined {
    const mask = this.inventory.emptyMask();
    setBit(mask, binding.slot);
    return rules.find((rule) => {
      rule.narrow(request, mask);
      return !has(mask, binding.slot);
    })?.reason;
  }

  /** The reason of the first rule that the binding breaks, among those about the node alone and these. */
  private broken(binding: Binding, rules: readonly Rule[]): string | undefined {
    const request = this.requestOf(binding);
    if (!request.tiers.includes(this.inventory.nodes.shape(binding.slot).tier)) return "wrong-pool";
    if (!has(request.suitable, binding.slot)) return this.failing(binding, NODE_RULES, request) ?? "no-fitting-gpu";
    return request.isRelated ? this.failing(binding, rules, request) : undefined;
  }

  private lacking({ demand, slot, cards }: Binding): string | undefined {
    const query = this.builder.evaluation.solver.engine.query(demand, binpack);
    const shortage = firstShortage(query, slot);
    if (shortage) return `too little ${show(shortage.resource)} is free`;
    const { columns, cards: wanted } = query;
    const count = wanted?.count ?? 0;
    if (cards.length !== count || new Set(cards).size !== count) return `it needs ${count} distinct cards`;
    const unfit = cards.find(
      (card) =>
        card >= columns.cards.countOf(slot) ||
        (wanted && !cardFits(columns, wanted, columns.cards.firstOf(slot) + card)),
    );
    return unfit === undefined ? undefined : `card ${unfit} does not take it`;
  }
}
