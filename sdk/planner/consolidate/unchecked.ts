// Names what a consolidation relies on but cannot know.
import type { Inventory } from "../../inventory/inventory.js";
import { nodeDisruptionsAllowed } from "../../inventory/node-budgets.js";
import { governingPool } from "../../inventory/pool-usage.js";
import { show, type Warning } from "../../model/errors.js";
import type { Consolidation } from "../../model/results.js";

/** A workload that does not state its architecture may still have an image for only one. */
function changesOfArchitecture({ nodes, offerings }: Inventory, { moves, provisions }: Consolidation): Warning[] {
  const typeSlots = new Map(
    offerings.map(({ shape: { tier }, instanceType }, slot) => [`${tier.pool} ${tier.name} ${instanceType}`, slot]),
  );
  const newSlots = new Map(
    provisions.map(({ node, pool, tier, instanceType }) => [node, typeSlots.get(`${pool} ${tier} ${instanceType}`)]),
  );
  const archOf = (id: string): string | undefined =>
    nodes.label((newSlots.get(id) ?? nodes.slotOf(id)) as number, "arch");
  const crossing = moves.filter(({ from, to }) => archOf(from) && archOf(to) && archOf(from) !== archOf(to));
  const objects = [...new Set(crossing.map(({ workload }) => workload))];
  if (objects.length === 0) return [];
  const others = objects.length > 1 ? ` and ${objects.length - 1} more workloads` : "";
  const message = `the plan moves ${show(objects[0])}${others} to ${archOf(crossing[0].to)} nodes, and whether their programs run there was not checked; if they do not, have the workloads or the pool require an architecture`;
  return [{ code: "other-architecture", message, unchecked: true, objects }];
}

function scheduledBudgets(inventory: Inventory, { removals }: Consolidation): Warning[] {
  const { nodes, catalog } = inventory;
  const pools = new Set(removals.map((id) => governingPool(catalog, nodes.record(nodes.slotOf(id) as number))));
  return [...pools].flatMap((pool) => {
    const { stricterAt } = nodeDisruptionsAllowed(inventory, pool, "underutilized");
    const message = `the pool ${show(pool.name)} lets fewer nodes go on the schedule ${stricterAt.map((each) => show(each)).join(", ")}, and a plan has no clock`;
    return stricterAt.length > 0 ? { code: "scheduled-budget", message, unchecked: true, objects: [pool.name] } : [];
  });
}

export function uncheckedIn(inventory: Inventory, plan: Consolidation): Warning[] {
  return [...changesOfArchitecture(inventory, plan), ...scheduledBudgets(inventory, plan)];
}
