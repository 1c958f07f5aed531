import type { ForkableState } from "../inventory/forkable-state.js";
import { type Profiles, SHIPPED } from "../model/intent/profiles.js";
import type { Fleet } from "../planner/fleet/fleet.js";
import { LiveFleet } from "../planner/fleet/live-fleet.js";
import type { SolverState } from "../planner/solver-state.js";
import { FleetState } from "./fleet-state.js";

export type { Fleet };

/**
 * Runs transactions on a fleet, without the validation that `Fleet`'s own methods do. Transactions do not nest, so
 * `work` must not call the fleet or its handle. It must not keep the state that it is given, either.
 */
export class FleetHandle {
  readonly #state: ForkableState<SolverState>;

  /** Throws a `FleetfitError` unless `createFleet` made the fleet. */
  constructor(fleet: Fleet) {
    this.#state = LiveFleet.stateOf(fleet);
  }

  /** These are the intent profiles with which the fleet resolves workloads. */
  get profiles(): Profiles {
    return this.#state.peek(({ settings }) => settings.profiles ?? SHIPPED);
  }

  /** Runs `work`, and then undoes whatever it changed. */
  read<T>(work: (state: FleetState) => T): T {
    return this.#state.peek((solver) => work(new FleetState(solver)));
  }

  /** Runs `work`, and keeps its changes unless it throws. */
  update<T>(work: (state: FleetState) => T): T {
    return this.#state.change((solver) => work(new FleetState(solver)));
  }
}
