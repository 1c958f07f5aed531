// Gangs of one group start together or not at all, as the tasks of a Volcano Job do. So they are declared as one unit.
import type { Definition } from "../../model/definition.js";
import { groupBy } from "../../model/group-by.js";
import type { ReasonCount } from "../../model/results.js";
import type { GangGroup } from "../../model/types.js";
import type { PlanBuilder } from "../plan-builder.js";
import { lowestFree } from "./add-replicas.js";
import { declare } from "./declare.js";

/** This is one workload, or the gangs of one group. */
export type Unit = readonly Definition[];

const INCOMPLETE: ReasonCount[] = [{ reason: "gang-incomplete", nodes: 0 }];

export function groupOf({ spec: { gang } }: Definition): GangGroup | undefined {
  return typeof gang === "object" ? gang.group : undefined;
}

/** A group takes the position of its first gang. */
export function unitsOf(definitions: readonly Definition[]): Unit[] {
  return [...groupBy(definitions, (definition) => groupOf(definition)?.name ?? definition).values()];
}

export function declareUnit(builder: PlanBuilder, unit: Unit): void {
  const { unplaced, inventory } = builder;
  const mark = builder.mark();
  for (const definition of unit) declare(builder, definition);
  const group = groupOf(unit[0]);
  if (!group) return;
  const refused = groupBy(unplaced.slice(mark.unplaced), ({ workload }) => workload);
  const started = unit.reduce((sum, { id }) => sum + (inventory.running.get(id)?.replicaCount ?? 0), 0);
  if (group.min === undefined ? refused.size === 0 : started >= group.min) return;

  builder.rollback(mark);
  for (const definition of unit) {
    const own = new Map(refused.get(definition.id)?.map(({ replica, reasons }) => [replica, reasons]));
    const active = inventory.running.get(definition.id);
    const kept = new Set(active?.definition.hasSameNeeds(definition) ? active.replicas() : []);
    for (const replica of new Set([...lowestFree(definition.replicas - kept.size, kept), ...own.keys()]))
      builder.refuse(definition, [replica], own.get(replica) ?? INCOMPLETE);
  }
}
