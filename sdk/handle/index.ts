// This is the one interface through which the scheduler, the simulator, the workers and the playground reach below
// `Fleet`. It takes validated `Definition`s and node ids, and hides slots, masks, columns and the engine. It is not a
// public export, and the linter keeps those folders from importing around it.

export type { ShardScans } from "../engine/shards/encoder.js";
export { ShardEncoder } from "../engine/shards/encoder.js";
export type { ShardRequest } from "../engine/shards/protocol.js";
export { ShardScanner } from "../engine/shards/scanner.js";
export { classifyUpdate, diffWorkload } from "../planner/declare/diff.js";
export type { PlanWithTurns } from "../planner/explain/turns.js";
export type { FailureDomain } from "../planner/failure-domains.js";
export { fleetProblems } from "../planner/fleet/problems.js";
export type { Recovery } from "../planner/moves/outage.js";
export type { Settings } from "../planner/solver-state.js";
export { EmptyFleet } from "./empty-fleet.js";
export type { Filler, MeasuredResource, WeightedPart } from "./filler.js";
export { type Fleet, FleetHandle } from "./fleet-handle.js";
export {
  FleetRecorder,
  type FleetTables,
  fleetFromRecords,
  fleetRecordOf,
  recordsOfFleet,
} from "./fleet-records.js";
export type { FleetState } from "./fleet-state.js";
export { FleetTemplate } from "./fleet-template.js";
export type { FleetView } from "./fleet-view.js";
export { type Footprint, footprintOf } from "./footprint.js";
export { NodeChanges } from "./node-changes.js";
export type { OutageTester } from "./outage.js";
export type { Blockers, LocalityScope, Placed, PlaceOptions, Placer, PlacerOptions } from "./placer.js";
export type { ReservedCapacity } from "./reservation.js";
export { type Shard, ShardedPlanner } from "./sharded-planner.js";
export { explainAtTurn, placeAndReview } from "./turns.js";
