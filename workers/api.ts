import type { FleetOptions, PlanOptions } from "../sdk/model/options.js";
import type { Plan } from "../sdk/model/results.js";
import type { SavedFleet, Workload } from "../sdk/model/types.js";
import type { SimulateOptions, SimulationKind } from "../sdk/simulate/options.js";
import type { Simulation } from "../sdk/simulate/results.js";

export interface WorkerPoolOptions {
  /** Default: one for each core. */
  threads?: number;
}

/** Threads that run whole scenarios. They start when first needed, and idle ones do not keep a process alive. */
export interface WorkerPool {
  readonly threads: number;
  /** Has the options and the result of `simulate`. Calls run one at a time, each on all the threads. */
  simulate<Kind extends SimulationKind>(options: SimulateOptions<Kind>): Promise<Simulation<Kind>>;
  /** Stops the threads. Unfinished and later calls reject with the code `closed`. */
  close(): Promise<void>;
}

export interface ShardedFleetOptions extends FleetOptions, WorkerPoolOptions {
  /** An abort closes the fleet; unfinished and later calls reject with the signal's reason. */
  signal?: AbortSignal;
}

/** A fleet whose scans are spread over threads. Calls take effect in the order made, and answer as `Fleet`'s do. */
export interface ShardedFleet {
  plan<const C extends string>(workloads: Workload<C> | readonly Workload<C>[], options?: PlanOptions): Promise<Plan>;
  place<const C extends string>(workloads: Workload<C> | readonly Workload<C>[], options?: PlanOptions): Promise<Plan>;
  release(id: string, replica?: number): Promise<boolean>;
  toJSON(): Promise<SavedFleet>;
  /** Stops the threads. Unfinished and later calls reject with the code `closed`. */
  close(): Promise<void>;
}
