import type { Definition } from "../../model/definition.js";
import type { PlanBuilder } from "../plan-builder.js";
import { COST_TOLERANCE } from "./packing.js";

/** How good a finished draft is. */
export interface Outcome {
  /** Replicas, for each priority of the batch from the highest down. */
  readonly placed: readonly number[];
  readonly cost: number;
  /** Nodes that have something running, less those that had before; and nodes that the plan places on. */
  readonly nodesOpened: number;
  readonly nodesTouched: number;
  readonly degraded: number;
  readonly preempted: number;
}

export function outcomeOf(builder: PlanBuilder, definitions: readonly Definition[]): Outcome {
  const { inventory, placements, provisions, evictions } = builder;
  const priorities = [...new Set(definitions.map(({ priority }) => priority))].sort((a, b) => b - a);
  const placed = new Map(priorities.map((priority) => [priority, 0]));
  const byId = new Map(definitions.map((definition) => [definition.id, definition]));
  const arrivals = new Map<string, number>();
  for (const { workload, task, node } of placements) {
    const { priority, tasks } = byId.get(workload) as Definition;
    if (task === tasks[0].name) placed.set(priority, (placed.get(priority) ?? 0) + 1);
    arrivals.set(node, (arrivals.get(node) ?? 0) + 1);
  }
  const nodesTouched = arrivals.size;
  for (const { node } of evictions) arrivals.set(node, (arrivals.get(node) ?? 0) - 1);
  let nodesOpened = 0;
  for (const [node, change] of arrivals) {
    const now = inventory.nodes.bindings(inventory.nodes.slotOf(node) as number).length;
    nodesOpened += Number(now > 0) - Number(now - change > 0);
  }
  return {
    placed: [...placed.values()],
    cost: provisions.reduce((sum, { costPerHour }) => sum + costPerHour, 0),
    nodesOpened,
    nodesTouched,
    degraded: placements.filter(({ degraded }) => degraded).length,
    preempted: evictions.filter(({ reason }) => reason === "preempted").length,
  };
}

/** By replicas placed, then cost, then nodes. A saving that costs resilience or evicts more is none. */
export function isBetter(a: Outcome, b: Outcome, consolidates: boolean): boolean {
  const differs = a.placed.findIndex((count, index) => count !== b.placed[index]);
  if (differs >= 0) return a.placed[differs] > b.placed[differs];
  if (a.degraded > b.degraded || a.preempted > b.preempted) return false;
  if (Math.abs(a.cost - b.cost) > COST_TOLERANCE) return a.cost < b.cost;
  return consolidates && a.nodesOpened < b.nodesOpened && a.nodesTouched <= b.nodesTouched;
}
