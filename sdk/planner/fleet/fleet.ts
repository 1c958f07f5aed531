import type {
  ConsolidateOptions,
  DrainOptions,
  EngineName,
  ExplainOptions,
  PlanOptions,
  RebalanceOptions,
} from "../../model/options.js";
import type { Capacity, Consolidation, Explanation, NodeView, Plan, ReplicaRef } from "../../model/results.js";
import type { RollingDrain, RollingDrainOptions } from "../../model/rolling-drain.js";
import type { NodeChange, NodeSpec, RunningWorkload, SavedFleet, Selector, Workload } from "../../model/types.js";

type OneOrMany<T> = T | readonly T[];

/** Machines, and what runs on them. Every call is synchronous, and one that throws changes nothing. */
export interface Fleet {
  /** This is the engine in use. Under `auto` it turns to `js` if the runtime has no more Wasm memory to give. */
  readonly engine: EngineName;
  /** Where the workloads would go. Changes nothing. */
  plan<const C extends string>(workloads: OneOrMany<Workload<C>>, options?: PlanOptions): Plan;
  /** The same plan, committed. A workload that is running already is brought to what it now declares. */
  place<const C extends string>(workloads: OneOrMany<Workload<C>>, options?: PlanOptions): Plan;
  /** Where the workload's next replica would go, and what every node says to it. Changes nothing. */
  explain<const C extends string>(workload: Workload<C>, options?: ExplainOptions): Explanation;
  /** How many more copies of this set of workloads fit on the nodes that exist. Changes nothing. */
  capacity<const C extends string>(workloads: OneOrMany<Workload<C>>): Capacity;
  /** The moves that empty the matching nodes, provisioning if need be. Changes nothing; applying it cordons them. */
  drain(selector: Selector, options?: DrainOptions): Plan;
  /** The waves that take each matching node out of service once. Changes nothing; apply their plans in turn. */
  rollingDrain(selector: Selector, options?: RollingDrainOptions): RollingDrain;
  /** The moves that repair degraded replicas, and free whole nodes and cards. Changes nothing. */
  rebalance(options?: RebalanceOptions): Plan;
  /** The nodes to remove and to buy, and the moves, that bring the fleet to the least cost. Changes nothing. */
  consolidate(options?: ConsolidateOptions): Consolidation;
  /** Carries out a plan that was made for the fleet as it is, checking every step. Placements need their workloads. */
  apply<const C extends string>(plan: Plan, workloads?: OneOrMany<Workload<C>>): void;
  /** Stops one replica, or all. True if something was running. */
  release(id: string, replica?: number): boolean;
  addNodes<const C extends string>(nodes: OneOrMany<NodeSpec<C>>): void;
  /** Replaces each field that it is given, and evicts nothing. `onWarning` hears of each task whose cards change. */
  updateNode<const C extends string>(id: string, change: NodeChange<C>): void;
  /** Returns the replicas that were lost with the node. */
  removeNode(id: string): ReplicaRef[];
  /** In listed order. */
  nodes(selector?: Selector): NodeView[];
  running(id: string): RunningWorkload | undefined;
  /** An independent copy, for what-ifs. It costs next to nothing, and needs no freeing. */
  fork(): Fleet;
  /** A document that `createFleet` reads back. */
  toJSON(): SavedFleet;
}
