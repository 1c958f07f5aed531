// An autoscaled workload does not state its count: it keeps the replicas that run, within its bounds.
import type { Inventory } from "../../inventory/inventory.js";
import type { Definition } from "../../model/definition.js";
import { variantsOf } from "./variants.js";

function withRunningCount(inventory: Inventory, definition: Definition): Definition {
  const { id, spec, replicas: initial } = definition;
  if (!spec.autoscale) return definition;
  const { min = 0, max = Number.POSITIVE_INFINITY } = spec.autoscale;
  let running = inventory.running.get(id)?.replicaCount ?? 0;
  for (const variant of variantsOf(inventory, id)) running += variant.replicaCount;
  const replicas = Math.min(max, Math.max(min, running || initial));
  return replicas === initial ? definition : definition.revised({ replicas });
}

/** This must come before a plan's first step, since a replica that the plan preempts is still wanted. */
export function withRunningCounts(inventory: Inventory, definitions: readonly Definition[]): readonly Definition[] {
  if (!definitions.some(({ spec }) => spec.autoscale)) return definitions;
  return definitions.map((definition) => withRunningCount(inventory, definition));
}
