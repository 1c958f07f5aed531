import type { ChangeLog } from "../inventory/change-log.js";
import { FleetState } from "./fleet-state.js";

/** Follows which nodes of a fleet have changed, or have had a task bound or unbound. */
export class NodeChanges {
  #log: ChangeLog | undefined = undefined;
  #count = 0;

  /** Returns those nodes since the last call, and perhaps others. Returns undefined if any node may have changed. */
  take(state: FleetState): string[] | undefined {
    const { columns, nodes } = FleetState.solverOf(state).inventory;
    const { changes } = columns;
    const slots = changes === this.#log ? changes.slotsSince(this.#count) : undefined;
    this.#log = changes;
    this.#count = changes.count;
    return slots?.map((slot) => nodes.ids[slot]);
  }
}
