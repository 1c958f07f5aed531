// Sorts the nodes by what the preemptor's relations mean for preempting there.
import type { Binding } from "../../inventory/binding.js";
import { intersect, type Mask, setBit, subtract, unite } from "../../inventory/mask.js";
import { RELATION_RULES } from "../../rules/index.js";
import type { RelationRule } from "../../rules/rule.js";
import type { Request } from "../decision/request.js";
import { isEvictable, yieldsTo } from "./cost.js";

export interface Standing {
  /** Every other node stays refused, whatever is evicted there. */
  readonly eligible: Mask;
  /** On these eligible nodes, the relations bear on the choice of victims. On the others only room does. */
  readonly contested?: Mask;
  /** On these, the choice also depends on what runs on other nodes. */
  readonly entangled?: Mask;
}

/** Tells whether the same replicas are in the way of both. */
export function haveSameRelations(a: Request, b: Request): boolean {
  const isRepelledAlike =
    a.repelledBy.length === b.repelledBy.length && a.repelledBy.every(({ key }, at) => key === b.repelledBy[at].key);
  const [one, other] = [a.definition.relations, b.definition.relations];
  // The key leaves out volumes.
  if (one?.volumes || other?.volumes)
    return isRepelledAlike && one === other && one?.volumes?.mountsOf(a.replica) === one?.volumes?.mountsOf(b.replica);
  return isRepelledAlike && (one === other || a.definition.admissionKey === b.definition.admissionKey);
}

/** Returns the nodes, if any, that run an evictable replica which may be in the way of the rule. */
function obstructedNodes(preemptor: Request, rule: RelationRule): Mask | undefined {
  let nodes: Mask | undefined;
  const add = (task: Binding): void => {
    nodes ??= preemptor.inventory.emptyMask();
    if (isEvictable(task, preemptor)) setBit(nodes, task.slot);
  };
  for (const workloads of rule.obstructors?.(preemptor) ?? []) {
    for (const active of workloads) {
      const mayYield = preemptor.evaluation.relocates || yieldsTo(active.definition, preemptor);
      if (mayYield && rule.curedByEvicting?.(preemptor, active.definition)) active.bindings().forEach(add);
    }
  }
  return nodes;
}

/** This says where evictable replicas are in the way. It holds for the same relations, until an evictable task starts. */
export interface Obstructions {
  readonly preemptor: Request;
  /** These nodes may have one that is in the way of the rule. Local rules are left out. */
  readonly byRule: Map<RelationRule, Mask | undefined>;
  /** Searches have found none at all on these nodes. */
  readonly clear: Mask;
}

export function standingOf(preemptor: Request, { byRule, clear }: Obstructions): Standing {
  const eligible = preemptor.suitable.slice();
  const local: RelationRule[] = [];
  let entangled: Mask | undefined;
  for (const rule of RELATION_RULES) {
    if (rule.isLocal?.(preemptor)) {
      local.push(rule);
      continue;
    }
    if (!byRule.has(rule)) byRule.set(rule, obstructedNodes(preemptor, rule));
    const obstructed = byRule.get(rule);
    const curable = obstructed && intersect(eligible.slice(), obstructed);
    rule.narrow(preemptor, eligible);
    if (!curable) continue;
    unite(eligible, curable);
    entangled = unite(curable, entangled ?? curable);
  }
  preemptor.scope.restrict?.(eligible);
  if (!preemptor.isRelated) return { eligible };
  const open = eligible.slice();
  for (const rule of local) rule.narrow(preemptor, open);
  subtract(eligible, subtract(clear.slice(), open));
  if (entangled) subtract(open, entangled);
  return { eligible, contested: subtract(eligible.slice(), open), entangled };
}
