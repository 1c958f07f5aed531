import type { Inventory } from "../../inventory/inventory.js";
import type { Definition } from "../../model/definition.js";
import type { PlanBuilder } from "../plan-builder.js";
import { placeOnEveryNode } from "./every-node.js";
import { addWorkload } from "./new-workload.js";
import { redeclare } from "./redeclare.js";
import { needsRollout } from "./rollout/outgoing.js";
import { rollOut } from "./rollout/roll-out.js";

/** Whether the workload's primary is on interruptible capacity, with nothing durable behind it. */
export function hasInterruptiblePrimary(inventory: Inventory, id: string): boolean {
  const active = inventory.running.get(id);
  const isInterruptible = (replica: number): boolean =>
    active?.bindingsOf(replica).some(({ slot }) => inventory.nodes.shape(slot).tier.interruptible) ?? false;
  return isInterruptible(0) && (active?.replicas().every(isInterruptible) ?? false);
}

/** Flags the placements of such a primary, from position `since` on. */
export function flagInterruptiblePrimary({ inventory, placements }: PlanBuilder, id: string, since: number): void {
  if (!hasInterruptiblePrimary(inventory, id)) return;
  for (const placement of placements.slice(since)) {
    if (placement.workload === id && placement.replica === 0)
      placement.degraded = { ...placement.degraded, interruptiblePrimary: true };
  }
}

/** Brings one workload to what it declares, whether or not it is running. */
export function declare(builder: PlanBuilder, definition: Definition): void {
  builder.onTurn?.(definition);
  const since = builder.placements.length;
  const rollsOut = needsRollout(builder.evaluation, definition);
  const active = builder.inventory.running.get(definition.id);
  const { replicas = 1 } = definition.spec;
  if (rollsOut) rollOut(builder, definition);
  else if (active) redeclare(builder, active, definition);
  else if (replicas === "all") placeOnEveryNode(builder, definition);
  else addWorkload(builder, definition, replicas);
  if (builder.inventory.catalog.hasInterruptible) flagInterruptiblePrimary(builder, definition.id, since);
}
