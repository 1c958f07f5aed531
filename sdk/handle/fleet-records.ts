// A fleet as many small records, so that storing a change costs as much as the change, and not as much as the fleet.
import { assignmentFields } from "../inventory/assignment.js";
import type { ForkableState } from "../inventory/forkable-state.js";
import type { Change, Inventory } from "../inventory/inventory.js";
import { groupBy } from "../model/group-by.js";
import type { FleetOptions } from "../model/options.js";
import type { ReplicaRef } from "../model/results.js";
import type { FleetDocument, Location, NodeSpec, Workload } from "../model/types.js";
import { createFleet } from "../planner/fleet/create-fleet.js";
import type { Fleet } from "../planner/fleet/fleet.js";
import { LiveFleet } from "../planner/fleet/live-fleet.js";
import { nodeSpecOf } from "../planner/fleet/views.js";
import type { SolverState } from "../planner/solver-state.js";

/** This is what no transaction changes. */
export interface FleetRecord {
  /** This has the pools, quotas, budgets and daemons. */
  readonly document: Omit<FleetDocument, "nodes" | "running">;
  /** These workloads were running when the recording began. */
  readonly workloads: readonly Workload[];
}

export interface NodeRecord {
  /** Nodes are listed in this order, which breaks ties between them. */
  readonly position: number;
  readonly spec: NodeSpec;
}

/** This says where the tasks of one replica hold their resources. */
export interface BindingRecord {
  readonly workload: string;
  readonly at: readonly Location[];
}

export interface FleetTables {
  fleet: FleetRecord;
  nodes: NodeRecord;
  bindings: BindingRecord;
}

export type FleetRecords = { readonly [Table in keyof FleetTables]: readonly FleetTables[Table][] };

/** Takes a record to write under a key or, with no record, a key to delete. */
export type FleetWriter = <Table extends keyof FleetTables>(
  table: Table,
  key: string | number,
  record: FleetTables[Table] | undefined,
) => void;

/** `workloads` has, by the id that it runs under, each workload that has started since the recording began. */
export function fleetFromRecords(
  { fleet: [{ document, workloads: initial }], nodes, bindings }: FleetRecords,
  workloads: ReadonlyMap<string, Workload>,
  options: FleetOptions | undefined,
): Fleet {
  const initialById = new Map([...(document.daemons ?? []), ...initial].map((workload) => [workload.id, workload]));
  const running = [...groupBy(bindings, ({ workload }) => workload)].map(([id, replicas]) => ({
    ...(workloads.get(id) ?? initialById.get(id)),
    id,
    at: replicas.flatMap(({ at }) => at),
  }));
  const specs = nodes.toSorted((a, b) => a.position - b.position).map(({ spec }) => spec);
  return createFleet({ ...document, nodes: specs, running }, options);
}

/** `isOwn` picks the running workloads that the caller stores itself. */
export function fleetRecordOf(fleet: Fleet, isOwn: (id: string) => boolean): FleetRecord {
  const { nodes: _nodes, running, ...document } = fleet.toJSON();
  const workloads = running.filter(({ id }) => !isOwn(id)).map(({ at: _at, ...workload }) => workload);
  return { document, workloads };
}

function bindingRecordOf({ running, nodes }: Inventory, { workload, replica }: ReplicaRef): BindingRecord | undefined {
  const bindings = running.get(workload)?.bindingsOf(replica) ?? [];
  const at = bindings.map(({ slot, devices, taskName: task, status }) => ({
    node: nodes.ids[slot],
    ...assignmentFields(devices),
    replica,
    task,
    ...status,
  }));
  return at.length > 0 ? { workload, at } : undefined;
}

function* replicasOf({ running }: Inventory): Generator<ReplicaRef> {
  for (const [workload, active] of running.workloads)
    for (const replica of active.replicas()) yield { workload, replica };
}

/** Returns the records of all the fleet's nodes and bindings. */
export function recordsOfFleet(fleet: Fleet): Omit<FleetRecords, "fleet"> {
  return LiveFleet.stateOf(fleet).peek(({ inventory }) => {
    const nodes: NodeRecord[] = [];
    inventory.forEachNode((slot) => nodes.push({ position: nodes.length, spec: nodeSpecOf(inventory, slot) }));
    return { nodes, bindings: [...replicasOf(inventory)].flatMap((each) => bindingRecordOf(inventory, each) ?? []) };
  });
}

/** Follows a fleet's transactions, and hands over the records of the nodes and bindings that they have changed. */
export class FleetRecorder {
  private readonly state: ForkableState<SolverState>;
  private readonly positions = new Map<string, number>();
  private nextPosition = 0;
  private readonly changedNodes = new Set<string>();
  private readonly changedReplicas = new Map<string, ReplicaRef>();

  /** `stored` has the records that the fleet was loaded from. Without it, the whole fleet counts as changed. */
  constructor(fleet: Fleet, stored?: FleetRecords) {
    this.state = LiveFleet.stateOf(fleet);
    this.state.onCommit = (changes, inventory) => this.note(changes, inventory);
    for (const { position, spec } of stored?.nodes ?? []) {
      this.positions.set(spec.id, position);
      this.nextPosition = Math.max(this.nextPosition, position + 1);
    }
    if (stored) return;
    this.state.peek(({ inventory }) => {
      inventory.forEachNode((slot) => this.noteNode(inventory, inventory.nodes.ids[slot]));
      for (const replica of replicasOf(inventory)) this.noteReplica(replica);
    });
  }

  takeChanges(write: FleetWriter): void {
    if (this.changedNodes.size + this.changedReplicas.size === 0) return;
    this.state.peek(({ inventory }) => {
      for (const id of this.changedNodes) {
        const [slot, position = 0] = [inventory.nodes.slotOf(id), this.positions.get(id)];
        write("nodes", id, slot === undefined ? undefined : { position, spec: nodeSpecOf(inventory, slot) });
      }
      for (const [key, replica] of this.changedReplicas) write("bindings", key, bindingRecordOf(inventory, replica));
    });
    this.changedNodes.clear();
    this.changedReplicas.clear();
  }

  private note(changes: readonly Change[], inventory: Inventory): void {
    for (const { node, binding } of changes) {
      if (node) this.noteNode(inventory, node.id);
      else if (!binding.tentative) this.noteReplica({ workload: binding.definition.id, replica: binding.replica });
    }
  }

  private noteNode({ nodes }: Inventory, id: string): void {
    this.changedNodes.add(id);
    if (nodes.slotOf(id) === undefined) this.positions.delete(id);
    else if (!this.positions.has(id)) this.positions.set(id, this.nextPosition++);
  }

  private noteReplica(replica: ReplicaRef): void {
    this.changedReplicas.set(`${replica.replica} ${replica.workload}`, replica);
  }
}
