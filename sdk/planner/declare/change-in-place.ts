// In-place updates: a running workload whose needs are unchanged takes its other new fields without a restart.
import { Binding } from "../../inventory/binding.js";
import type { Inventory } from "../../inventory/inventory.js";
import { has, type Mask, subtract, unite } from "../../inventory/mask.js";
import type { ActiveWorkload } from "../../inventory/running.js";
import type { Constraints } from "../../model/constraints.js";
import { deepEqual } from "../../model/deep-equal.js";
import type { Definition } from "../../model/definition.js";
import type { Workload } from "../../model/types.js";
import { NODE_RULES, RELATION_RULES } from "../../rules/index.js";
import { nodesPassing, type Rule } from "../../rules/rule.js";
import { inTiers } from "../../rules/traits.js";
import { Request } from "../decision/request.js";
import type { EvaluationContext } from "../evaluation-context.js";
import type { PlanBuilder } from "../plan-builder.js";

function differs(current: Definition, declared: Definition, field: keyof Workload): boolean {
  return !deepEqual(current.spec[field], declared.spec[field]);
}

/** An update checks only the rules whose fields it changes, so a node that was tainted or relabelled evicts nobody. */
function changedRules<R extends Rule>(rules: readonly R[], current: Definition, declared: Definition): R[] {
  return rules.filter(({ fields }) => fields.some((field) => differs(current, declared, field)));
}

/** Returns the nodes that the changed fields rule out for a replica. */
export function newlyUnsuitable(
  evaluation: EvaluationContext,
  current: Definition,
  declared: Definition,
  replica = 0,
  rules = changedRules(NODE_RULES, current, declared),
): Mask {
  const { inventory } = evaluation.solver;
  const { inUse } = inventory.index;
  const [before, after] = [current, declared].map((each) => new Request(evaluation, each, replica, each.parts[0]));
  const unsuitable = differs(current, declared, "pools")
    ? subtract(inUse.slice(), inTiers(inventory, after.tiers))
    : inventory.emptyMask();
  for (const rule of rules) {
    // A taint only keeps newcomers off, so a taint that was never tolerated is no reason to leave.
    const suitableBefore = rule.admissionOnly ? nodesPassing(rule, before) : inUse.slice();
    unite(unsuitable, subtract(suitableBefore, nodesPassing(rule, after)));
  }
  return unsuitable;
}

function alignedResources({ spec, tasks }: Definition): string[] | undefined {
  const names = tasks.flatMap(({ demand }) => demand.aligned?.map(({ resource }) => resource) ?? []);
  return spec.numa && names.sort();
}

/** Returns a test of whether the changed fields rule out a task's node. Replicas with equal constraints share a mask. */
function unsuitableTest(
  evaluation: EvaluationContext,
  current: Definition,
  declared: Definition,
): (task: Binding) => boolean {
  const rules = changedRules(NODE_RULES, current, declared);
  const masks = new Map<Constraints, Mask>();
  // A replica cannot enter or leave a NUMA domain while it runs. On a node that lists none, it has nothing to do.
  const realigns = !deepEqual(alignedResources(current), alignedResources(declared));
  return ({ replica, slot }) => {
    if (realigns && evaluation.solver.inventory.nodes.shape(slot).numa.length > 0) return true;
    const constraints = declared.constraints.of(replica);
    const mask = masks.get(constraints) ?? newlyUnsuitable(evaluation, current, declared, replica, rules);
    masks.set(constraints, mask);
    return has(mask, slot);
  };
}

/** Unbinds a workload, and returns each replica's bindings under the new definition, for the caller to bind. */
function unbindForUpdate(inventory: Inventory, active: ActiveWorkload, declared: Definition): Binding[][] {
  // The new definition may list the same tasks in another order.
  const positions = active.definition.tasks.map(({ name }) => declared.tasks.findIndex((task) => task.name === name));
  const updated = ({ replica, task, slot, devices, status }: Binding): Binding =>
    new Binding(declared, replica, positions[task], slot, devices).withStatus(status);
  const replicas = active.replicas().map((replica) => active.bindingsOf(replica).map(updated));
  for (const binding of active.bindings()) inventory.unbind(binding);
  return replicas;
}

/** Gives the workload's running replicas, if it has any, the new definition. It checks no rule. */
export function redefine(inventory: Inventory, declared: Definition): void {
  const active = inventory.running.get(declared.id);
  if (active) rebind(inventory, active, declared);
}

/** Gives running replicas a definition with the same needs, which may have another id. */
export function rebind(inventory: Inventory, active: ActiveWorkload, definition: Definition): void {
  for (const binding of unbindForUpdate(inventory, active, definition).flat()) inventory.bind(binding);
}

/** Orders replicas one from each domain in turn, so that binding them in that order keeps an even spread even. */
function roundRobin({ nodes }: Inventory, definition: Definition, replicas: readonly Binding[][]): Binding[][] {
  const topology = definition.relations?.spread.find(({ hard }) => hard)?.topology;
  if (topology === undefined) return [...replicas];
  const counts = new Map<string | undefined, number>();
  const rounds = replicas.map((bindings) => {
    const domain = nodes.label(bindings[0].slot, topology);
    const round = counts.get(domain) ?? 0;
    counts.set(domain, round + 1);
    return { bindings, round };
  });
  return rounds.sort((a, b) => a.round - b.round).map(({ bindings }) => bindings);
}

/** Says whether an unbound replica passes the rules where it is. A gang must stay in the domain of `anchorSlot`. */
function passesRules(
  evaluation: EvaluationContext,
  bindings: readonly Binding[],
  rules: readonly Rule[],
  anchorSlot: number,
): boolean {
  const [{ definition, replica }] = bindings;
  const topology = definition.gangTopology;
  const { nodes } = evaluation.solver.inventory;
  const confinements = topology === undefined ? [] : [{ topology, value: nodes.label(anchorSlot, topology) }];
  const request = new Request(evaluation, definition, replica, definition.parts[0], { confinements });
  return rules
    .map((rule) => nodesPassing(rule, request))
    .every((mask) => bindings.every(({ slot }) => has(mask, slot)));
}

/**
 * Returns the replicas that would break a hard rule after an in-place update, in ascending order. It changes nothing.
 *
 * Rules between replicas are checked by binding the replicas again one by one, as if they were being placed. One that is
 * refused may pass once others are bound, so the passes repeat until one admits nothing.
 */
export function findMisplaced(evaluation: EvaluationContext, declared: Definition): number[] {
  const { inventory } = evaluation.solver;
  const active = inventory.running.get(declared.id);
  if (!active) return [];
  const isUnsuitable = unsuitableTest(evaluation, active.definition, declared);
  const rules = changedRules(RELATION_RULES, active.definition, declared);
  if (rules.length === 0) return active.replicas().filter((replica) => active.bindingsOf(replica).some(isUnsuitable));

  const mark = inventory.mark();
  let refused = roundRobin(inventory, declared, unbindForUpdate(inventory, active, declared));
  let anchorSlot: number | undefined;
  let pending: Binding[][];
  do {
    pending = refused;
    refused = [];
    for (const bindings of pending) {
      const slot = anchorSlot ?? bindings[0].slot;
      if (bindings.some(isUnsuitable) || !passesRules(evaluation, bindings, rules, slot)) {
        refused.push(bindings);
        continue;
      }
      anchorSlot = slot;
      for (const binding of bindings) inventory.bind(binding);
    }
  } while (refused.length < pending.length);
  inventory.rollback(mark);
  return refused.map(([{ replica }]) => replica).sort((a, b) => a - b);
}

/** Gives the running replicas the new definition, and returns those that then break a hard rule. */
export function changeInPlace(builder: PlanBuilder, _active: ActiveWorkload, declared: Definition): number[] {
  const misplaced = findMisplaced(builder.evaluation, declared);
  redefine(builder.inventory, declared);
  return misplaced;
}
