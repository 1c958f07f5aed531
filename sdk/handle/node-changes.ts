import { ChangeCursor } from "../inventory/change-log.js";
import { FleetState } from "./fleet-state.js";

/** Follows which nodes of a fleet have changed, or have had a task bound or unbound. */
export class NodeChanges {
  readonly #cursor = new ChangeCursor();

  /** Returns those nodes since the last call, and perhaps others. Returns undefined if any node may have changed. */
  take(state: FleetState): string[] | undefined {
    const { columns, nodes } = FleetState.solverOf(state).inventory;
    return this.#cursor.advance(columns.changes)?.map((slot) => nodes.ids[slot]);
  }
}
