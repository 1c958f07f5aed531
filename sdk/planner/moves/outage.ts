// An outage: some failure domains are lost, and what ran there is placed again.
import type { Binding } from "../../inventory/binding.js";
import type { Inventory } from "../../inventory/inventory.js";
import type { Definition } from "../../model/definition.js";
import { compareText } from "../../model/dictionary.js";
import type { Plan, ReasonCount } from "../../model/results.js";
import { addReplicas } from "../declare/add-replicas.js";
import { placingOrder } from "../declare/order.js";
import type { FailureDomain } from "../failure-domains.js";
import { release } from "../node-changes.js";
import type { PlanBuilder } from "../plan-builder.js";

interface Stranded {
  workload: string;
  unplaced: number;
  reasons?: ReasonCount[];
}

type ReplicaLists = Map<Definition, number[]>;

/** Says how the fleet recovered from an outage. */
export interface Recovery {
  /** This counts the replicas that stopped and needed another node. */
  readonly displaced: number;
  /** The plan says where they went. It has been carried out, and has no `basis`. */
  readonly plan: Plan;
  /** These workloads have replicas that were displaced or preempted, and found no other node. */
  readonly stranded: Stranded[];
}

/** An offering cannot give up its slot, so it is replaced by one that is unreachable and in no zone. */
function withdrawOffering(inventory: Inventory, slot: number): void {
  const { id, shape } = inventory.nodes.record(slot);
  inventory.removeNode(slot);
  inventory.addNode({ id, shape: { ...shape, state: "unreachable" }, labels: {} }, slot);
}

function addTo(waiting: ReplicaLists, definition: Definition, replica: number): void {
  const replicas = waiting.get(definition) ?? [];
  waiting.set(definition, replicas);
  replicas.push(replica);
}

/** Removes the domains' nodes. Returns the replicas that stopped, except those of per-node workloads. */
function takeDown(inventory: Inventory, domains: readonly FailureDomain[]): ReplicaLists {
  const displaced: ReplicaLists = new Map();
  const stop = (definition: Definition, replica: number): void => {
    const wasRunning = release(inventory, definition.id, replica);
    if (wasRunning && !definition.perNode) addTo(displaced, definition, replica);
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

/** Tells whether nothing would start the task again. */
export function isOrphan({ status, definition }: Binding): boolean {
  return status?.protection === "no-controller" || definition.spec.protection === "no-controller";
}

/** Places again those of a workload's replicas that would be started again. Returns an entry if any is left out. */
function placeAgain(
  builder: PlanBuilder,
  definition: Definition,
  replicas: number[],
  orphans: ReadonlySet<number>,
): Stranded[] {
  const before = builder.unplaced.length;
  const wanted = replicas.filter((replica) => !orphans.has(replica));
  // A per-node replica is here only as a victim, and no other node can stand in for its own.
  if (definition.pinned || definition.perNode) builder.refuse(definition, replicas, [{ reason: "pinned", nodes: 0 }]);
  else {
    if (orphans.size > 0) builder.refuse(definition, orphans, [{ reason: "no-controller", nodes: 0 }]);
    if (wanted.length > 0) addReplicas(builder, definition, wanted);
  }
  const unplaced = builder.unplaced.length - before;
  const reasons = builder.unplaced.at(-1)?.reasons ?? [];
  // Where no node is left, the reasons were counted and there are none.
  const areKnown = reasons.length > 0 || !builder.quiet;
  return unplaced > 0 ? [{ workload: definition.id, unplaced, ...(areKnown && { reasons }) }] : [];
}

function noteOrphans(orphans: ReplicaLists, tasks: readonly Binding[]): void {
  for (const { definition, replica } of tasks.filter(isOrphan)) addTo(orphans, definition, replica);
}

/** The victims of preemptions need nodes too, and get their turn with the waiting replicas of their own priority. */
function placeWaiting(builder: PlanBuilder, waiting: ReplicaLists, orphans: ReplicaLists): Stranded[] {
  const { evicted } = builder;
  const stranded: Stranded[] = [];
  while (waiting.size > 0) {
    const order = placingOrder([...waiting.keys()].sort((a, b) => compareText(a.id, b.id)));
    const known = evicted.length;
    for (const definition of order) {
      if (evicted.length > known && definition.priority < order[0].priority) break;
      const replicas = [...new Set(waiting.get(definition))].sort((a, b) => a - b);
      waiting.delete(definition);
      stranded.push(...placeAgain(builder, definition, replicas, new Set(orphans.get(definition))));
    }
    const victims = evicted.slice(known);
    noteOrphans(orphans, victims);
    for (const { definition, replica } of victims) addTo(waiting, definition, replica);
  }
  return stranded;
}

/** Removes the domains, and places the displaced replicas again. The builder must be new. */
export function loseDomains(builder: PlanBuilder, domains: readonly FailureDomain[]): Recovery {
  const { inventory } = builder;
  const lost = new Set(domains.flatMap(({ nodes }) => nodes));
  const orphans: ReplicaLists = new Map();
  for (const id of lost) noteOrphans(orphans, inventory.nodes.bindings(inventory.nodes.anySlotOf(id) as number));
  const waiting = takeDown(inventory, domains);
  const displaced = [...waiting.values()].reduce((sum, { length }) => sum + length, 0);
  // A replacement that had the id of a lost node would pass for it, with readers and with the rules that name nodes.
  const stranded = inventory.withRetiredIds(lost, () => placeWaiting(builder, waiting, orphans));
  return { displaced, plan: builder.toPlan(""), stranded };
}
