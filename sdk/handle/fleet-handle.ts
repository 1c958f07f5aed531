import type { ForkableState } from "../inventory/forkable-state.js";
import { type Profiles, SHIPPED } from "../model/intent/profiles.js";
import type { Fleet } from "../planner/fleet/fleet.js";
import { LiveFleet } from "../planner/fleet/live-fleet.js";
import type { SolverState } from "../planner/solver-state.js";
import { FleetState } from "./fleet-state.js";

export type { Fleet };

/**
 * Runs transactions on a fleet, without the validation that `Fleet`'s own methods do. Transactions do not nest, so
 * `work` must not call the fleet or its handle, except under `session`. It must not keep the state that it is given, either.
 */
export class FleetHandle {
  readonly #state: ForkableState<SolverState>;
  #session: SolverState | undefined = undefined;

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
    if (this.#session) return step(this.#session, work, "undo");
    return this.#state.peek((solver) => work(new FleetState(solver)));
  }

  /** Runs `work`, and keeps its changes unless it throws. */
  update<T>(work: (state: FleetState) => T): T {
    if (this.#session) return step(this.#session, work, "keep");
    return this.#state.change((solver) => work(new FleetState(solver)));
  }

  /**
   * Runs `work`, during which this handle's reads and updates are steps of one transaction. They behave as usual, but
   * capacity that `work` reserves stays reserved from one to the next.
   */
  session(work: (state: FleetState) => void): void {
    // The steps that were kept must outlast an error, as transactions of their own would.
    const failure = this.#state.change((solver) => {
      this.#session = solver;
      try {
        work(new FleetState(solver));
        return undefined;
      } catch (error) {
        return { error };
      } finally {
        this.#session = undefined;
      }
    });
    if (failure) throw failure.error;
  }
}

function step<T>(solver: SolverState, work: (state: FleetState) => T, ending: "keep" | "undo"): T {
  const { inventory } = solver;
  const mark = inventory.mark();
  let isKept = false;
  try {
    const result = work(new FleetState(solver));
    isKept = ending === "keep";
    return result;
  } finally {
    if (!isKept) inventory.rollback(mark);
    inventory.volumeHomes.clear();
  }
}
