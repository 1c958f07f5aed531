export { CAPABILITIES, type Capability, type WellKnownCapability } from "./model/capabilities.js";
export type { Duration } from "./model/duration.js";
export { type ErrorCode, FleetfitError, type Warning } from "./model/errors.js";
export type { AppliedRule, Profile, ProfileRule } from "./model/intent/profile.js";
export type {
  ConsolidateOptions,
  DrainOptions,
  EngineName,
  ExplainOptions,
  FleetOptions,
  PlanOptions,
  RebalanceOptions,
} from "./model/options.js";
export type { DisruptionReason, Kubelet, NodeBudget, PoolDisruption, Provider } from "./model/pool-types.js";
export type { Quantity } from "./model/quantity.js";
export type * from "./model/results.js";
export type { BlockedNode, RollingDrain, RollingDrainOptions, Wave } from "./model/rolling-drain.js";
export type * from "./model/types.js";
export type { Volume, VolumeMount } from "./model/volumes.js";
export { createFleet } from "./planner/fleet/create-fleet.js";
export type { Fleet } from "./planner/fleet/fleet.js";
