import type { Definition } from "../../model/definition.js";
import { Request } from "../decision/request.js";
import type { PlanBuilder } from "../plan-builder.js";
import { addReplicas, lowestFree } from "./add-replicas.js";

/** Equal for groups that the fleet answers alike; undefined where more than room decides, or no search is needed. */
function groupKey({ evaluation }: PlanBuilder, definition: Definition, count: number): string | undefined {
  const { spec, parts } = definition;
  if ((!spec.gang && parts.length === 1) || evaluation.guide) return undefined;
  if (new Request(evaluation, definition, 0, parts[0]).isRelated) return undefined;
  return `${count} ${definition.fitKey}`;
}

/** Places a workload that is not running. In a long tail of alike gangs, only the first is searched for. */
export function addWorkload(builder: PlanBuilder, definition: Definition, count: number): void {
  const key = groupKey(builder, definition, count);
  const { refusedGroups, placed, unplaced } = builder;
  const alike = key === undefined ? undefined : refusedGroups.get(key);
  if (alike) {
    for (const { replica, reasons } of alike) builder.refuse(definition, [replica], reasons);
    return;
  }
  const since = unplaced.length;
  addReplicas(builder, definition, lowestFree(count));
  // A search that placed nothing has left the fleet as it was, so what was known before it holds again.
  if (key !== undefined && builder.placed === placed)
    builder.refusedGroups = refusedGroups.set(key, unplaced.slice(since));
}
