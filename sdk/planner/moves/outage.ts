// An outage: some failure domains are lost, and what ran there is placed again.
import type { Binding } from "../../inventory/binding.js";
import type { Inventory } from "../../inventory/inventory.js";
import type { Definition } from "../../model/definition.js";
import { compareText } from "../../model/dictionary.js";
import { groupBy } from "../../model/group-by.js";
import type { Plan, ReasonCount } from "../../model/results.js";
import { addReplicas } from "../declare/add-replicas.js";
import { placingOrder } from "../declare/order.js";
import type { FailureDomain } from "../failure-domains.js";
import { release } from "../node-changes.js";
import type { PlanBuilder } from "../plan-builder.js";

/** Says how the fleet recovered from an outage. */
export interface Recovery {
  /** This counts the replicas that stopped and needed another node. */
  readonly displaced: number;
  /** The plan says where they went. It has been carried out, and has no `basis`. */
  readonly plan: Plan;
  /** These workloads have replicas that found no other node. */
  readonly stranded: { workload: string; unplaced: number; reasons?: ReasonCount[] }[];
}

/** An offering cannot give up its slot, so it is replaced by one that is unreachable and in no zone. */
function withdrawOffering(inventory: Inventory, slot: number): void {
  const { id, shape } = inventory.nodes.record(slot);
  inventory.removeNode(slot);
  inventory.addNode({ id, shape: { ...shape, state: "unreachable" }, labels: {} }, slot);
}

/** Removes the domains' nodes. Returns the replicas that stopped, except those of per-node workloads. */
function takeDown(inventory: Inventory, domains: readonly FailureDomain[]): Map<Definition, number[]> {
  const displaced = new Map<Definition, number[]>();
  const stop = (definition: Definition, replica: number): void => {
    const wasRunning = release(inventory, definition.id, replica);
    if (!wasRunning || definition.perNode) return;
    const replicas = displaced.get(definition) ?? [];
    displaced.set(definition, replicas);
    replicas.push(replica);
  };
  const slotOf = (id: string): number => inventory.nodes.anySlotOf(id) as number;
  for (const { nodes, offerings } of domains) {
    for (const id of offerings) withdrawOffering(inventory, slotOf(id));
    for (const slot of nodes.map(slotOf)) {
      for (const { definition, replica } of inventory.nodes.bindings(slot)) stop(definition, replica);
      inventory.removeNode(slot);
    }
  }
  // A gang that falls below its minimum stops whole, and is then free to start again in another domain.
  for (const definition of displaced.keys()) {
    const rest = inventory.running.get(definition.id);
    if (rest && rest.replicaCount < definition.gangSize)
      for (const replica of rest.replicas()) stop(definition, replica);
  }
  return displaced;
}

/** Returns the replicas in the domains that nothing would start again, by workload. */
function findOrphans({ nodes }: Inventory, domains: readonly FailureDomain[]): Map<Definition, Binding[]> {
  const tasks = domains
    .flatMap((domain) => domain.nodes)
    .flatMap((id) => nodes.bindings(nodes.anySlotOf(id) as number));
  const isOrphan = ({ status, definition }: Binding): boolean =>
    status?.protection === "no-controller" || definition.spec.protection === "no-controller";
  return groupBy(tasks.filter(isOrphan), ({ definition }) => definition);
}

/** Removes the domains, and places again the displaced replicas that would be started again. The builder must be new. */
export function loseDomains(builder: PlanBuilder, domains: readonly FailureDomain[]): Recovery {
  const orphans = findOrphans(builder.inventory, domains);
  const displaced = takeDown(builder.inventory, domains);
  const stranded: Recovery["stranded"] = [];
  let stopped = 0;
  for (const definition of placingOrder([...displaced.keys()].sort((a, b) => compareText(a.id, b.id)))) {
    const replicas = (displaced.get(definition) ?? []).sort((a, b) => a - b);
    const before = builder.unplaced.length;
    if (definition.pinned) builder.refuse(definition, replicas, [{ reason: "pinned", nodes: 0 }]);
    else if (orphans.has(definition)) {
      const gone = new Set(orphans.get(definition)?.map(({ replica }) => replica));
      const others = replicas.filter((replica) => !gone.has(replica));
      builder.refuse(definition, gone, [{ reason: "no-controller", nodes: 0 }]);
      if (others.length > 0) addReplicas(builder, definition, others);
    } else addReplicas(builder, definition, replicas);
    stopped += replicas.length;
    const unplaced = builder.unplaced.length - before;
    const reasons = builder.unplaced.at(-1)?.reasons ?? [];
    if (unplaced > 0) stranded.push({ workload: definition.id, unplaced, ...(reasons.length > 0 && { reasons }) });
  }
  return { displaced: stopped, plan: builder.toPlan(""), stranded };
}
