// This is the one interface through which the scheduler, the simulator, the workers and the playground reach below
// `Fleet`. It takes validated `Definition`s and node ids, and hides slots, masks, columns and the engine. It is not a
// public export, and the linter keeps those folders from importing around it.
export { EmptyFleet } from "./empty-fleet.js";
export { type Fleet, FleetHandle } from "./fleet-handle.js";
export type { FleetState } from "./fleet-state.js";
export { type Footprint, footprintOf } from "./footprint.js";
export type { Blockers, Locality, Placed, Placer, PlacerOptions } from "./placer.js";
export type { ReservedCapacity } from "./reservation.js";
