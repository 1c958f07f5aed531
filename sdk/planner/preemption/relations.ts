// Sorts the nodes by what the preemptor's relations mean for preempting there.
import type { Binding } from "../../inventory/binding.js";
import { intersect, type Mask, setBit, subtract, unite } from "../../inventory/mask.js";
import { antiAffinity } from "../../rules/anti-affinity.js";
import { RELATION_RULES } from "../../rules/index.js";
import type { RelationRule } from "../../rules/rule.js";
import type { Request } from "../decision/request.js";
import { isEvictable, type PreemptionCost, priorityAsVictim, yieldsTo } from "./cost.js";

export interface Standing {
  /** Every other node stays refused, whatever is evicted there. */
  readonly eligible: Mask;
  /** On these eligible nodes, the relations bear on the choice of victims. On the others only room does. */
  readonly contested?: Mask;
  /** On these, the choice may also depend on what runs anywhere. On the others it depends only on the `nodesNear`. */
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

/** Returns the nodes on which a change to these nodes may change the verdict of anti-affinity. */
export function nodesNear(preemptor: Request, slots: readonly number[]): Mask {
  const { inventory } = preemptor;
  const near = inventory.emptyMask();
  for (const topology of antiAffinity.topologies(preemptor)) {
    const domains = inventory.index.byLabel(topology);
    for (const domain of new Set(slots.map((slot) => domains.domainAt(slot))))
      if (domain >= 0) domains.markDomain(domain, near, true);
  }
  return near;
}

/** Returns a cost that the node cannot beat, since anti-affinity makes victims of the replicas that are in its way. */
export function repulsionBound(preemptor: Request, slot: number): PreemptionCost {
  const { inventory, definition, repelledBy } = preemptor;
  const bound = { budgetViolations: 0, highestPriority: Number.NEGATIVE_INFINITY, victimCount: 0 };
  const terms = [...(definition.relations?.apart ?? []), ...repelledBy];
  if (terms.some(({ hard, topology }) => !hard || inventory.nodes.label(slot, topology) === undefined)) return bound;
  for (let task = inventory.nodes.firstBinding(slot); task; task = task.next) {
    if (task.task > 0 || !isEvictable(task, preemptor)) continue;
    if (!antiAffinity.curedByEvicting?.(preemptor, task.definition)) continue;
    bound.highestPriority = Math.max(bound.highestPriority, priorityAsVictim(task.definition, preemptor));
    bound.victimCount++;
  }
  return bound;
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
  const inTheWay = preemptor.inventory.emptyMask();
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
    unite(inTheWay, curable);
    if (rule !== antiAffinity) entangled = unite(curable, entangled ?? curable);
  }
  preemptor.scope.restrict?.(eligible);
  if (!preemptor.isRelated) return { eligible };
  const open = eligible.slice();
  for (const rule of local) rule.narrow(preemptor, open);
  subtract(eligible, subtract(clear.slice(), open));
  subtract(open, inTheWay);
  return { eligible, contested: subtract(eligible.slice(), open), entangled };
}
