// When is a class of waiting jobs worth another try? Each class has a condition, and each pass over the queue has a
// level for what has happened. A class is tried if the pass's levels reach its condition in every field. This only
// saves hopeless tries: the planner still decides what fits.
import { type Footprint, footprintOf } from "../../handle/index.js";
import type { Definition } from "../../model/definition.js";

/**
 * - `first-try`: it has not been tried as it is now.
 * - `any-change`: an affinity rule held it back, so any start or end of a replica may help.
 * - `quota`: its account's quota did. It wakes as for `any-change`, and has no use for a reservation.
 * - `capacity`: only resources that come free can help.
 */
export type WaitsFor = "first-try" | "any-change" | "quota" | "capacity";

/** What has happened since the last pass, apart from capacity coming free. */
export type RequeueHint = "nothing" | "replicas-changed" | "retry-all";

export interface Levels extends Readonly<Footprint> {
  /** This is one of `EVENT_LEVELS`. */
  readonly event: number;
  /** This is 1 in the condition of a class that cannot reserve, and in the levels that take such classes too. */
  readonly cannotReserve: number;
}

const EVENT_LEVELS = { "first-try": 0, "any-change": 1, quota: 1, capacity: 2, "retry-all": 3 };
const NO_CAPACITY: Footprint = { cpu: 0, memory: 0, gpu: 0 };
const UNLIMITED = Number.POSITIVE_INFINITY;

function levels(event: keyof typeof EVENT_LEVELS, { cpu, memory, gpu }: Footprint, cannotReserve = 1): Levels {
  return { event: EVENT_LEVELS[event], cpu, memory, gpu, cannotReserve };
}

export const EVERY_CLASS = levels("retry-all", { cpu: UNLIMITED, memory: UNLIMITED, gpu: UNLIMITED });
export const CLASSES_THAT_MAY_RESERVE: Levels = { ...EVERY_CLASS, cannotReserve: 0 };

export const LEVELS_OF_HINT: Record<RequeueHint, Levels> = {
  nothing: levels("first-try", NO_CAPACITY),
  "replicas-changed": levels("any-change", NO_CAPACITY),
  "retry-all": EVERY_CLASS,
};

/** `free` is the most that any one node has, among those where something came free. */
export function levelsOfFreeCapacity(free: Footprint): Levels {
  return levels("capacity", free);
}

/** A node must have at least this much free to take any part of a replica. */
export function smallestFootprint({ parts }: Definition): Footprint {
  if (parts.length === 1) return footprintOf(parts[0].demand);
  return parts
    .map(({ demand }) => footprintOf(demand))
    .reduce((a, b) => ({
      cpu: Math.min(a.cpu, b.cpu),
      memory: Math.min(a.memory, b.memory),
      gpu: Math.min(a.gpu, b.gpu),
    }));
}

/** A reservation for such a job counts on where other workloads run, so only a try can tell that it still holds. */
export function followsOthers({ relations }: Definition): boolean {
  return relations !== undefined && relations.with.length + relations.spread.length > 0;
}

export function wakeCondition(
  record: { waitsFor: WaitsFor; cannotReserve: boolean; isDominated?: boolean; isAsleep?: boolean },
  definition: Definition,
): Levels {
  const { waitsFor, cannotReserve } = record;
  const isSkipped = record.isDominated || record.isAsleep;
  const mayReserve = !cannotReserve && waitsFor !== "quota" && !(isSkipped && followsOthers(definition));
  // A skipped class asks for the most in every field, so that it lowers no subtree's minimum.
  if (isSkipped) return mayReserve ? CLASSES_THAT_MAY_RESERVE : EVERY_CLASS;
  return levels(waitsFor, waitsFor === "capacity" ? smallestFootprint(definition) : NO_CAPACITY, mayReserve ? 0 : 1);
}
