// The objective of `optimize`: what makes one plan for a batch better than another.
import type { Definition } from "../../model/definition.js";
import type { PlanBuilder } from "../plan-builder.js";
import { COST_TOLERANCE } from "./packing.js";

export interface PlanQuality {
  /** The plan places this many replicas of each of the batch's priorities, from the highest down. */
  readonly placed: readonly number[];
  /** The nodes that it provisions cost this much an hour. */
  readonly cost: number;
  /** The number of nodes that run something grows by this. */
  readonly nodesOpened: number;
  /** The plan places tasks on this many nodes. */
  readonly nodesTouched: number;
  /** These two count tasks. */
  readonly degraded: number;
  readonly preempted: number;
}

function placedByPriority({ placements }: PlanBuilder, definitions: readonly Definition[]): number[] {
  const priorities = [...new Set(definitions.map(({ priority }) => priority))].sort((a, b) => b - a);
  const placed = new Map(priorities.map((priority) => [priority, 0]));
  const byId = new Map(definitions.map((definition) => [definition.id, definition]));
  for (const { workload, task } of placements) {
    const { priority, tasks } = byId.get(workload) as Definition;
    if (task === tasks[0].name) placed.set(priority, (placed.get(priority) ?? 0) + 1);
  }
  return [...placed.values()];
}

function nodesOpenedBy({ inventory: { nodes }, placements, evictions }: PlanBuilder): number {
  const tasksGained = new Map<string, number>();
  for (const { node } of placements) tasksGained.set(node, (tasksGained.get(node) ?? 0) + 1);
  for (const { node } of evictions) tasksGained.set(node, (tasksGained.get(node) ?? 0) - 1);
  let opened = 0;
  for (const [node, gained] of tasksGained) {
    const tasksNow = nodes.bindings(nodes.slotOf(node) as number).length;
    const tasksBefore = tasksNow - gained;
    opened += Number(tasksNow > 0) - Number(tasksBefore > 0);
  }
  return opened;
}

/** Measures a finished plan, while the inventory still holds its result. */
export function qualityOf(builder: PlanBuilder, definitions: readonly Definition[]): PlanQuality {
  const { placements, provisions, evictions } = builder;
  return {
    placed: placedByPriority(builder, definitions),
    cost: provisions.reduce((sum, { costPerHour }) => sum + costPerHour, 0),
    nodesOpened: nodesOpenedBy(builder),
    nodesTouched: new Set(placements.map(({ node }) => node)).size,
    degraded: placements.filter(({ degraded }) => degraded).length,
    preempted: evictions.filter(({ reason }) => reason === "preempted").length,
  };
}

/** Compares by replicas placed, then cost, then nodes. A saving does not count if it degrades or preempts more. */
export function isBetter(a: PlanQuality, b: PlanQuality, { wantsFewerNodes }: { wantsFewerNodes: boolean }): boolean {
  const differs = a.placed.findIndex((count, index) => count !== b.placed[index]);
  if (differs >= 0) return a.placed[differs] > b.placed[differs];
  if (a.degraded > b.degraded || a.preempted > b.preempted) return false;
  if (Math.abs(a.cost - b.cost) > COST_TOLERANCE) return a.cost < b.cost;
  return wantsFewerNodes && a.nodesOpened < b.nodesOpened && a.nodesTouched <= b.nodesTouched;
}
