// What groups wait for and what has come free, in the terms in which the line compares them: cores, memory, card
// shares, and 1 if the group has been found unable to reserve anything. It only screens; the planner decides.
import { type FleetState, footprintOf } from "../../handle/index.js";
import type { Definition } from "../../model/definition.js";
import type { Amounts } from "./line.js";

const ALL = Number.POSITIVE_INFINITY;

// Needs below zero are served by no room at all.
export const NEEDS_A_TRY: Amounts = [-2, -2, -2, 0];
export const NEEDS_ANY_CHANGE: Amounts = [-1, -1, -1, 0];

export const NOTHING_HAPPENED: Amounts = [-2, -2, -2, 1];
export const SOMETHING_CHANGED: Amounts = [-1, -1, -1, 1];
export const EVERY_GROUP: Amounts = [ALL, ALL, ALL, 1];
export const GROUPS_THAT_MAY_RESERVE: Amounts = [ALL, ALL, ALL, 0];

export function unableToReserve(need: Amounts): Amounts {
  return need.with(3, 1);
}

/** What a node must have free to take any part of the workload. */
export function needOf({ parts }: Definition): Amounts {
  return parts
    .map(({ demand }) => footprintOf(demand))
    .map(({ cpu, memory, gpu }) => [cpu, memory, gpu, 0])
    .reduce((least, amounts) => least.map((amount, index) => Math.min(amount, amounts[index])));
}

/** The most that any of these nodes has free, counting what runs there below the given priority as free. */
export function roomOn(state: FleetState, ids: Iterable<string>, evictableBelow: number | undefined): Amounts {
  const { cpu, memory, gpu } = state.largestFree(ids, evictableBelow);
  return [cpu, memory, gpu, 1];
}
