import * as v from "valibot";
import type { WarningHandler } from "./errors.js";
import { type Profile, profilesSchema } from "./intent/profile.js";
import { choice, decimal, fields, flag, integer, list, name, text } from "./schema-parts.js";
import { policySchema, selectorSchema, workloadSchema } from "./schemas.js";
import type { PolicyName, Selector, Workload } from "./types.js";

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

/** These options steer the searches of `optimize` and `consolidate`. */
export interface SearchOptions {
  seed?: number;
  /** The search may take this many times its usual number of steps. Default: 1. */
  searchBudget?: number;
  /** Hears how much of the search is done, from 0 to 1. It must not use the fleet. */
  onProgress?: (share: number) => void;
}

export interface PlanOptions extends SearchOptions {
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
}

export interface ExplainOptions extends PlanOptions {
  /** Each attempt lists at most this many nodes in `filtered`, and in `scored`. Default: all. */
  limit?: number;
  /** Each fix also has `advice`, which gives the values to write. */
  advice?: boolean;
}

export interface RebalanceOptions {
  maxMoves?: number;
  /** The rebalance then only makes room for these workloads, with as few moves as it can. */
  workloads?: Workload | readonly Workload[];
}

export interface DrainOptions {
  /**
   * With `cluster`, the moves are rehearsed as a cluster's own scheduler might make them. Waves and consolidations must
   * then succeed in every rehearsal, while `drain` tells `onWarning` of one that fails. Default: `plan`.
   */
  placedBy?: "plan" | "cluster";
}

export interface ConsolidateOptions extends SearchOptions, DrainOptions {
  /** Only these nodes may be removed. Default: all. */
  where?: Selector;
  maxMoves?: number;
  /** This share of the fleet's cpu, memory and cards stays free. */
  headroom?: number;
  /** After the loss of any one domain of this label, everything fits on the nodes that are left. */
  survive?: string;
}

/** @internal */
export const drainOptionEntries = { placedBy: v.optional(choice(["plan", "cluster"])) };

/** @internal */
export const drainOptionsSchema = fields(drainOptionEntries);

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

const MAX_SEARCH_BUDGET = 1000;
const searchEntries = {
  seed: v.optional(integer()),
  searchBudget: v.optional(
    v.pipe(
      decimal(),
      v.check((scale) => scale > 0 && scale <= MAX_SEARCH_BUDGET, `a number above 0 and up to ${MAX_SEARCH_BUDGET}`),
    ),
  ),
  onProgress: v.optional(v.custom<(share: number) => void>((value) => typeof value === "function", "a function")),
};

const planEntries = {
  ...policyEntries,
  ...searchEntries,
  optimize: v.optional(flag),
  preempt: v.optional(flag),
  exclude: v.optional(list(text)),
  preferHotSpares: v.optional(flag),
};

/** @internal */
export const planOptionsSchema = fields(planEntries);
/** @internal */
export const explainOptionsSchema = fields({
  ...planEntries,
  limit: v.optional(integer(0)),
  advice: v.optional(flag),
});
/** @internal */
export const rebalanceOptionsSchema = fields({ maxMoves: v.optional(integer(0)), workloads: v.optional(v.unknown()) });
/** @internal */
export const consolidateOptionsSchema = fields({
  ...searchEntries,
  where: v.optional(selectorSchema),
  maxMoves: v.optional(integer(0)),
  headroom: v.optional(
    v.pipe(
      decimal(),
      v.check((share) => share >= 0 && share < 1, "a share from 0 to below 1, such as 0.25"),
    ),
  ),
  survive: v.optional(name),
  ...drainOptionEntries,
});
