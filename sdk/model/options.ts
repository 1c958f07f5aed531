import * as v from "valibot";
import type { WarningHandler } from "./errors.js";
import { type Profile, profilesSchema } from "./intent/profile.js";
import { choice, fields, flag, integer, list, text } from "./schema-parts.js";
import { policySchema, workloadSchema } from "./schemas.js";
import type { PolicyName, Workload } from "./types.js";

export type EngineName = "wasm" | "js";

export interface FleetOptions {
  /** Default: `binpack`. */
  policy?: PolicyName;
  /** `auto` (default) falls back to JS only where Wasm SIMD is missing; `wasm` throws there. */
  engine?: EngineName | "auto";
  /** The workloads to expect, for the policies that look ahead. */
  mix?: readonly Workload[];
  /** How intents become traits. Each takes the place of the shipped profile for its type. */
  profiles?: readonly Profile[];
  onWarning?: WarningHandler;
}

export interface PlanOptions {
  /** Lets the solver reorder and search. Without it, workloads go by priority, then as listed. */
  optimize?: boolean;
  /** Evicts replicas of lower priority when nothing else helps. */
  preempt?: boolean;
  /** Nothing is placed on the nodes with these ids. */
  exclude?: readonly string[];
  /** Without it, a spare is used only when nothing else in its tier fits. */
  preferHotSpares?: boolean;
  policy?: PolicyName;
  /** Default: the fleet's `mix`, else what is running plus the batch. */
  mix?: readonly Workload[];
  seed?: number;
}

export interface ExplainOptions extends PlanOptions {
  /** Each attempt lists at most this many nodes in `filtered`, and in `scored`. Default: all. */
  limit?: number;
}

export interface RebalanceOptions {
  maxMoves?: number;
}

/** @internal */
export const warningHandlerSchema = v.custom<WarningHandler>((value) => typeof value === "function", "a function");

const policyEntries = { policy: v.optional(policySchema), mix: v.optional(list(workloadSchema)) };

/** @internal */
export const fleetOptionsSchema = fields({
  ...policyEntries,
  engine: v.optional(choice(["auto", "wasm", "js"])),
  profiles: v.optional(profilesSchema),
  onWarning: v.optional(warningHandlerSchema),
});

const planEntries = {
  ...policyEntries,
  optimize: v.optional(flag),
  preempt: v.optional(flag),
  exclude: v.optional(list(text)),
  preferHotSpares: v.optional(flag),
  seed: v.optional(integer()),
};

/** @internal */
export const planOptionsSchema = fields(planEntries);
/** @internal */
export const explainOptionsSchema = fields({ ...planEntries, limit: v.optional(integer(0)) });
/** @internal */
export const rebalanceOptionsSchema = fields({ maxMoves: v.optional(integer(0)) });
