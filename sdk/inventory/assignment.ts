// Which of its node's devices a task holds. Bindings carry this, and plans and saved fleets spell it out.

import { deepEqual } from "../model/deep-equal.js";
import { copyDeviceFields } from "../model/device-fields.js";
import type { DeviceFields, MigInstance } from "../model/results.js";

export interface Assignment {
  /** These are card numbers on the node, in ascending order. */
  readonly cards: readonly number[];
  /** A task that asks for a profile has this instance of its one card. */
  readonly mig?: Readonly<MigInstance>;
  /** This is the number of its NUMA domain. A task has none on a node that lists none. */
  readonly numa?: number;
}

export const NO_CARDS: readonly number[] = [];
export const NO_DEVICES: Assignment = { cards: NO_CARDS };

/** Returns the assignment with this NUMA domain in place of its own. */
export function inNumaDomain(devices: Assignment, numa: number | undefined): Assignment {
  // This runs for every placement in a domain, where a spread would cost several times as much.
  return devices.numa === numa ? devices : { cards: devices.cards, mig: devices.mig, numa };
}

/** Reads the assignment that a placement or a move states. */
export function assignmentOf({ gpus = [], mig, numa }: Partial<DeviceFields>): Assignment {
  return { cards: gpus.toSorted((a, b) => a - b), ...(mig && { mig: { ...mig } }), numa };
}

/** Spells an assignment out for a result, which shares no object with it. */
export function assignmentFields({ cards, mig, numa }: Assignment): DeviceFields {
  return copyDeviceFields({ gpus: cards, mig, numa });
}

export function isSameAssignment(a: Assignment, b: Assignment): boolean {
  return deepEqual(a.cards, b.cards) && a.mig?.start === b.mig?.start && a.numa === b.numa;
}
