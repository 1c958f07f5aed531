// Checks a destination that is given, not searched for, by the same rules that the planner uses.

import { allocateForRunningTask } from "../../engine/card-allocator.js";
import { cardChoiceProblem } from "../../engine/card-fit.js";
import { firstShortage } from "../../engine/fit.js";
import { domainChoiceProblem } from "../../engine/numa-fit.js";
import { assignmentOf, inNumaDomain, NO_CARDS } from "../../inventory/assignment.js";
import { Binding } from "../../inventory/binding.js";
import type { Inventory } from "../../inventory/inventory.js";
import { has, setBit } from "../../inventory/mask.js";
import type { Definition } from "../../model/definition.js";
import { demandOn } from "../../model/demand.js";
import { type Segments, show } from "../../model/errors.js";
import type { Step } from "../../model/plan-schema.js";
import type { DeviceFields } from "../../model/results.js";
import { binpack } from "../../policies/packing.js";
import { NODE_RULES, RELATION_RULES } from "../../rules/index.js";
import type { Rule } from "../../rules/rule.js";
import { Request } from "../decision/request.js";
import type { PlanBuilder } from "../plan-builder.js";
import { bindTentatively } from "./detach.js";
import { invalid, nameOf, taskIndex } from "./invalid-plan.js";

type Destination = Pick<Step<"placements">, "workload" | "replica" | "task" | "node"> & Partial<DeviceFields>;

interface AdmitOptions {
  /** These are the rules between replicas that must hold. By default, all must. */
  readonly rules?: readonly Rule[];
  /** Is called when a task is refused. It may take a step that could help and return true, for another try. */
  readonly catchUp?: () => boolean;
}

export function inOneDomain({ nodes }: Inventory, bindings: readonly Binding[], topology: string): boolean {
  const value = nodes.label(bindings[0].slot, topology);
  return value !== undefined && bindings.every(({ slot }) => nodes.label(slot, topology) === value);
}

export function checkTogether(
  inventory: Inventory,
  bindings: readonly Binding[],
  topology: string,
  at: Segments,
): void {
  if (!inOneDomain(inventory, bindings, topology))
    invalid(`${show(bindings[0].definition.id)} would not be in one ${show(topology)}`, at);
}

/** The tasks of a replica that must share a node must share its NUMA domain too. */
export function checkOneNumaDomain(bindings: readonly Binding[], at: Segments): void {
  const [{ definition, devices }] = bindings;
  if (definition.parts.length === 1 && bindings.some((each) => each.devices.numa !== devices.numa))
    invalid(`${show(definition.id)} would not be in one NUMA domain`, at);
}

export class StepChecker {
  readonly builder: PlanBuilder;
  private readonly inventory: Inventory;
  private readonly provisions: readonly Step<"provisions">[];
  private provisioned = 0;
  private offeringSlots: Map<string, number> | undefined;

  /**
   * Each of the `provisions` is carried out when a step first needs its node, as the planner did it. Adding a node
   * sooner could add an empty domain to a `spread`, and so refuse a step that was valid.
   */
  constructor(builder: PlanBuilder, provisions: readonly Step<"provisions">[] = []) {
    this.builder = builder;
    this.inventory = builder.inventory;
    this.provisions = provisions;
  }

  get hasProvisionsLeft(): boolean {
    return this.provisioned < this.provisions.length;
  }

  provisionNext(): void {
    const { inventory } = this;
    const at = ["provisions", this.provisioned];
    const { node, pool, tier, instanceType, zone } = this.provisions[this.provisioned];
    this.provisioned++;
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
    const passed = inventory.poolUsage.passedBy(inventory.offerings[slot].shape);
    if (passed) invalid(`a new ${show(instanceType)} would take ${show(pool)} past its limit of ${passed.name}`, at);
    if (inventory.nodes.anySlotOf(node) !== undefined) invalid(`there is a node ${show(node)} already`, at);
    this.builder.materialize(slot, node);
  }

  /** Checks the destinations of one replica's tasks, and returns their bindings for the caller to bind. */
  admit(
    definition: Definition,
    destinations: readonly Destination[],
    at: Segments,
    { rules = RELATION_RULES, catchUp }: AdmitOptions,
  ): Binding[] {
    const { nodes } = this.inventory;
    // A task that has passed the rules is not checked again, since the planner placed it before the next node joined.
    const passed = new Set<number>();
    for (;;) {
      const bindings = destinations.map((step) => {
        const { replica, task, node } = step;
        return new Binding(
          definition,
          replica,
          taskIndex(definition, task),
          nodes.slotOf(node) ?? -1,
          assignmentOf(step),
        );
      });
      const problems = this.problemsOf(bindings, rules, passed);
      const refused = problems.findIndex((problem) => problem !== undefined);
      if (refused < 0) {
        checkOneNumaDomain(bindings, at);
        return bindings;
      }

      const lacksNode = bindings.some(({ slot }) => slot < 0);
      if (lacksNode && this.hasProvisionsLeft) {
        this.provisionNext();
        continue;
      }
      const hasCaughtUp = !lacksNode && catchUp?.();
      const destination = destinations[refused];
      if (!hasCaughtUp)
        invalid(`${nameOf(destination)} cannot go on ${show(destination.node)}: ${problems[refused]}`, at);
    }
  }

  /** Returns the reason of the first of these rules that refuses the binding's node. */
  failingRule(binding: Binding, rules: readonly Rule[], request = this.requestOf(binding)): string | undefined {
    const { index } = this.inventory;
    const mask = index.borrowCopy(index.inUse).fill(0);
    setBit(mask, binding.slot);
    const failing = rules.find((rule) => {
      rule.narrow(request, mask);
      return !has(mask, binding.slot);
    });
    index.giveBack(mask);
    return failing?.reason;
  }

  /**
   * Returns what is wrong with each binding, if anything. It adds those that keep the rules to `passed`,
   * and replaces in `bindings` each one that lacks an implied card.
   */
  private problemsOf(bindings: Binding[], rules: readonly Rule[], passed: Set<number>): (string | undefined)[] {
    const problems = bindings.map((binding, index) => {
      if (binding.slot < 0) return "there is no such node";
      const problem = passed.has(index) ? undefined : this.ruleProblem(binding, rules);
      if (!problem) passed.add(index);
      return problem;
    });
    // Tasks that share a node must fit there together, so each takes its capacity before the next is checked.
    const mark = this.inventory.mark();
    for (const index of bindings.keys()) {
      const binding = this.withImpliedCard(bindings[index]);
      bindings[index] = binding;
      problems[index] ??= this.capacityProblem(binding);
      if (!problems[index] && index + 1 < bindings.length) bindTentatively(this.inventory, [binding]);
    }
    this.inventory.rollback(mark);
    return problems;
  }

  private requestOf({ definition, replica, task }: Binding): Request {
    const { parts } = definition;
    return new Request(this.builder.evaluation, definition, replica, parts[parts.length > 1 ? task : 0]);
  }

  /** Checks the pool, then the rules about the node alone, then the given rules between replicas. */
  private ruleProblem(binding: Binding, rules: readonly Rule[]): string | undefined {
    const request = this.requestOf(binding);
    if (!request.tiers.includes(this.inventory.nodes.shape(binding.slot).tier)) return "wrong-pool";
    if (!has(request.suitable, binding.slot)) return this.failingRule(binding, NODE_RULES, request) ?? "no-fitting-gpu";
    return request.isRelated ? this.failingRule(binding, rules, request) : undefined;
  }

  private capacityProblem({ demand, slot, devices }: Binding): string | undefined {
    const query = this.builder.evaluation.solver.engine.query(demand, binpack);
    const shortage = firstShortage(query, slot);
    if (shortage) return `too little ${show(shortage.resource)} is free`;
    const wanted = query.cards && { ...query.cards, numa: devices.numa };
    return domainChoiceProblem(query, slot, devices.numa) ?? cardChoiceProblem(query.columns, wanted, slot, devices);
  }

  /** Plans of version 1 name no card where only a capability implies one, so such a task is given one here. */
  private withImpliedCard(binding: Binding): Binding {
    const { definition, replica, task, slot, cards, demand } = binding;
    if (!demand.onCards || cards.length > 0 || slot < 0) return binding;
    const wanted = demandOn(demand, this.inventory.nodes.shape(slot)).cards.at(0);
    if (!wanted) return binding;
    const { numa } = binding.devices;
    const devices = allocateForRunningTask(this.inventory.columns, wanted, slot, NO_CARDS, numa);
    return new Binding(definition, replica, task, slot, inNumaDomain(devices, numa));
  }
}
