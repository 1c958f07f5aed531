// A running workload whose needs are the same takes its new fields where it stands.
import { Binding } from "../../inventory/binding.js";
import { has, type Mask, subtract, unite } from "../../inventory/mask.js";
import type { ActiveWorkload } from "../../inventory/running.js";
import type { Definition } from "../../model/definition.js";
import { hashData } from "../../model/hash.js";
import type { Workload } from "../../model/types.js";
import { NODE_RULES, RELATION_RULES } from "../../rules/index.js";
import type { Rule } from "../../rules/rule.js";
import { taints } from "../../rules/taints.js";
import { inTiers } from "../../rules/traits.js";
import { Request } from "../decision/request.js";
import type { PlanBuilder } from "../plan-builder.js";

function differs(old: Definition, next: Definition, field: keyof Workload): boolean {
  return hashData(old.spec[field]) !== hashData(next.spec[field]);
}

function passing(rule: Rule, request: Request): Mask {
  const mask = request.inventory.index.inUse.slice();
  rule.narrow(request, mask);
  return mask;
}

/** Only rules whose fields changed are asked: a node that was tainted or relabelled since evicts nobody. */
function changedRules(rules: readonly Rule[], old: Definition, next: Definition): Rule[] {
  return rules.filter(({ fields }) => fields.some((field) => differs(old, next, field)));
}

/** The nodes that the new fields rule out. */
export function newlyUnsuitable({ evaluation, inventory }: PlanBuilder, old: Definition, next: Definition): Mask {
  const { inUse } = inventory.index;
  const [before, after] = [old, next].map((definition) => new Request(evaluation, definition, 0, definition.parts[0]));
  const refused = differs(old, next, "pools")
    ? subtract(inUse.slice(), inTiers(inventory, after.tiers))
    : inventory.emptyMask();
  for (const rule of changedRules(NODE_RULES, old, next)) {
    // A taint keeps newcomers off, so one that was never tolerated is no reason to leave.
    unite(refused, subtract(rule === taints ? passing(rule, before) : inUse.slice(), passing(rule, after)));
  }
  return refused;
}

/** One from each domain in turn, which is the order in which a sound spread can be built up again. */
function roundRobin({ inventory }: PlanBuilder, definition: Definition, replicas: readonly Binding[][]): Binding[][] {
  const topology = definition.relations?.spread.find(({ hard }) => hard)?.topology;
  if (topology === undefined) return [...replicas];
  const counts = new Map<string | undefined, number>();
  const turns = replicas.map((bindings) => {
    const domain = inventory.nodes.label(bindings[0].slot, topology);
    const turn = counts.get(domain) ?? 0;
    counts.set(domain, turn + 1);
    return { bindings, turn };
  });
  return turns.sort((a, b) => a.turn - b.turn).map(({ bindings }) => bindings);
}

/** Gives the running replicas the new definition, and returns the numbers of those that then break a hard rule. */
export function changeInPlace(builder: PlanBuilder, active: ActiveWorkload, next: Definition): number[] {
  const { inventory, evaluation } = builder;
  const old = active.definition;
  const tasks = old.tasks.map(({ name }) => next.tasks.findIndex((task) => task.name === name));
  const replicas = active
    .replicas()
    .map((number) =>
      active
        .bindingsOf(number)
        .map(({ replica, task, slot, cards }) => new Binding(next, replica, tasks[task], slot, cards)),
    );
  for (const binding of active.bindings()) inventory.unbind(binding);

  const unsuitable = newlyUnsuitable(builder, old, next);
  const rules = changedRules(RELATION_RULES, old, next);
  let anchor: number | undefined;
  const admit = (bindings: readonly Binding[]): boolean => {
    if (bindings.some(({ slot }) => has(unsuitable, slot))) return false;
    if (rules.length > 0) {
      const topology = next.gangTopology;
      const confinements =
        topology === undefined
          ? []
          : [{ topology, value: inventory.nodes.label(anchor ?? bindings[0].slot, topology) }];
      const request = new Request(evaluation, next, bindings[0].replica, next.parts[0], { confinements });
      const masks = rules.map((rule) => passing(rule, request));
      if (!bindings.every(({ slot }) => masks.every((mask) => has(mask, slot)))) return false;
    }
    anchor ??= bindings[0].slot;
    for (const binding of bindings) inventory.bind(binding);
    return true;
  };

  let waiting = roundRobin(builder, next, replicas);
  for (let before = Number.POSITIVE_INFINITY; waiting.length < before; ) {
    before = waiting.length;
    waiting = waiting.filter((bindings) => !admit(bindings));
  }
  for (const binding of waiting.flat()) inventory.bind(binding);
  return waiting.map(([{ replica }]) => replica).sort((a, b) => a - b);
}
