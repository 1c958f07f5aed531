import type { Definition } from "../model/definition.js";
import type { Demand } from "../model/demand.js";
import { compareText } from "../model/dictionary.js";
import type { ReplicaStatus } from "../model/types.js";
import type { Assignment } from "./assignment.js";

/** A binding puts one task of one replica on one node. */
export class Binding {
  readonly definition: Definition;
  readonly replica: number;
  /** The task is given by its position in `definition.tasks`. */
  readonly task: number;
  readonly slot: number;
  readonly devices: Assignment;
  /** A tentative binding only reserves capacity during a search. No rule sees it, and it does not count as running. */
  readonly tentative: boolean;
  /** This is what a fleet document said of the running replica. It stays with the replica through moves and updates. */
  status: ReplicaStatus | undefined = undefined;
  /** The node table links a node's bindings into a list through these two. */
  previous: Binding | undefined = undefined;
  next: Binding | undefined = undefined;

  constructor(
    definition: Definition,
    replica: number,
    task: number,
    slot: number,
    devices: Assignment,
    tentative = false,
  ) {
    this.definition = definition;
    this.replica = replica;
    this.task = task;
    this.slot = slot;
    this.devices = devices;
    this.tentative = tentative;
  }

  /** Sets the status of a new binding, which must not be bound yet, and returns the binding. */
  withStatus(status: ReplicaStatus | undefined): this {
    this.status = status;
    return this;
  }

  get cards(): readonly number[] {
    return this.devices.cards;
  }

  /** This is what the binding takes, which includes a card that a capability implies. */
  get demand(): Demand {
    const { demand } = this.definition.tasks[this.task];
    return demand.onCards && this.cards.length > 0 ? demand.onCards : demand;
  }

  get taskName(): string {
    return this.definition.tasks[this.task].name;
  }
}

/** This order does not depend on how the fleet came to its state. */
export function compareBindings(a: Binding, b: Binding): number {
  return compareText(a.definition.id, b.definition.id) || a.replica - b.replica || a.task - b.task;
}
