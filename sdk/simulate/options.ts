import * as v from "valibot";
import type { Duration } from "../model/duration.js";
import type { WarningHandler } from "../model/errors.js";
import { LIMITS } from "../model/limits.js";
import { type EngineName, type FleetOptions, fleetOptionsSchema } from "../model/options.js";
import { choice, fields, flag, integer, list, name } from "../model/schema-parts.js";
import { durationSchema, policySchema } from "../model/schemas.js";
import type { FleetDocument, PolicyName, Workload } from "../model/types.js";

export const KINDS = ["fill", "replay", "failures"] as const;
export type SimulationKind = (typeof KINDS)[number];

export interface NamedFleet {
  name: string;
  fleet: FleetDocument;
}

export interface NamedWorkloads {
  name: string;
  workloads: readonly Workload[];
}

export interface Progress {
  /** This counts the runs that have ended. */
  done: number;
  total: number;
  /** This is the fraction of all the work that is done, from 0 to 1. It also rises during a long run. */
  fraction: number;
}

/** There is one run for each workload set, fleet, policy and seed. */
export interface SimulateOptions<Kind extends SimulationKind = SimulationKind> {
  kind: Kind;
  fleet?: FleetDocument;
  /** Give this instead of `fleet` to compare several fleets. */
  fleets?: readonly NamedFleet[];
  /** `failures` needs none if the fleet has `running` workloads. */
  workloads?: readonly Workload[];
  /** Give this instead of `workloads` to run several sets, each on its own. */
  workloadSets?: readonly NamedWorkloads[];
  /** Default: `["binpack"]`. */
  policies?: readonly PolicyName[];
  /** Default: `[42]`. */
  seeds?: readonly number[];
  /** `fill`: how much arrives, as a multiple of the fleet's capacity. Default: 1.3. */
  load?: number;
  /** `fill`: adds `detail`, which grows with the fleet, to the runs of the first seed. */
  detail?: boolean;
  /** `failures`: the failure domain: `node` (default), `rack`, `zone`, any other label, or `spot`. */
  by?: string;
  /** `failures`: how many domains fail at once. Default: 1. */
  lose?: number;
  /** `failures`: how many random sets of domains to try. Default: 100, but if `lose` is 1, each domain in turn. */
  samples?: number;
  /** `replay`: how long a node of an elastic tier stays idle before it is removed. Default: `10m`. */
  scaleInAfter?: Duration;
  /** `replay` and `failures`: evicts replicas of lower priority when nothing else helps. */
  preempt?: boolean;
  engine?: EngineName | "auto";
  /** These are intent profiles, as `createFleet` takes them. */
  profiles?: FleetOptions["profiles"];
  signal?: AbortSignal;
  onProgress?: (progress: Progress) => void;
  onWarning?: WarningHandler;
}

/** Accepts any document. Documents are validated where they are compiled, which saves a copy. @internal */
export const unchecked = <T>(): v.GenericSchema<T> => v.any();
const LOAD = "a load; use a number above 0, where 1.3 is 130% of the fleet";

/** @internal */
export const optionsSchema = fields({
  kind: choice(KINDS),
  fleet: v.optional(unchecked<FleetDocument>()),
  fleets: v.optional(list(fields({ name, fleet: unchecked<FleetDocument>() }))),
  workloads: v.optional(unchecked<Workload[]>()),
  workloadSets: v.optional(list(fields({ name, workloads: unchecked<Workload[]>() }))),
  policies: v.optional(list(policySchema)),
  seeds: v.optional(list(integer())),
  load: v.optional(v.pipe(v.number(LOAD), v.gtValue(0, LOAD), v.maxValue(LIMITS.load))),
  detail: v.optional(flag),
  by: v.optional(name),
  lose: v.optional(integer(1)),
  samples: v.optional(integer(1)),
  scaleInAfter: v.optional(durationSchema),
  preempt: v.optional(flag),
  engine: fleetOptionsSchema.entries.engine,
  profiles: fleetOptionsSchema.entries.profiles,
  signal: v.optional(v.instance(AbortSignal, "an AbortSignal")),
  onProgress: v.optional(v.custom<(progress: Progress) => void>((value) => typeof value === "function", "a function")),
  onWarning: fleetOptionsSchema.entries.onWarning,
});
