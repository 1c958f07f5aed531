import * as v from "valibot";
import type { Duration } from "../model/duration.js";
import { type Profile, profilesSchema } from "../model/intent/profile.js";
import { decimal, fields, flag, integer, list, name, text } from "../model/schema-parts.js";
import { durationSchema, resourcesSchema } from "../model/schemas.js";
import type { Resources } from "../model/types.js";
import type { Clock } from "./clock.js";
import type { Executor } from "./executor.js";
import type { JobEvent } from "./results.js";

export interface Account {
  name: string;
  users: readonly string[];
  /** Its jobs may use these pools. The default is every pool. */
  pools?: readonly string[];
  /** Its jobs may hold this much together. `gpu` counts cards. */
  quota?: Resources;
}

export interface Logger {
  warn(message: string, cause?: unknown): void;
}

export interface SchedulerOptions {
  executor: Executor;
  clock?: Clock;
  /** A job accepts its data's rack (default 1 s), and then any node (2 s), this long after `submit`. */
  localityDelay?: { rack?: Duration; cluster?: Duration };
  /** Each takes the place of the fleet's profile for its type. */
  profiles?: readonly Profile[];
  accounts?: readonly Account[];
  /** Lets a job stop those of lower priority when nothing else helps. */
  preempt?: boolean;
  /** This many ended jobs, and this many outcomes, are remembered. The default is 1,000. */
  history?: number;
  /** A provisioned node goes to the executor's `deprovision` when it has been idle this long. The default is 10 min. */
  idleTimeout?: Duration;
  /** This hears the events of all jobs and services, in the order of their `sequence`. */
  onEvent?: (event: JobEvent) => void;
  /** The logger is told of failures that have no caller to throw to, such as a listener's. */
  logger?: Logger;
}

export interface SubmitOptions {
  user?: string;
  onEvent?: (event: JobEvent) => void;
}

export interface WatchOptions {
  /** The watch waits for a version above this one. The default, 0, waits for the key to be set at all. */
  version?: number;
  timeout?: Duration;
}

/** The object itself is kept, since its methods may need their `this`. */
function objectWith<T>(...methods: (keyof T & string)[]): v.GenericSchema<T> {
  const isOne = (value: unknown): boolean => methods.every((method) => typeof (value as T)[method] === "function");
  return v.custom<T>(isOne, `an object with ${methods.map((method) => `${method}()`).join(", ")}`);
}

const listenerSchema = v.custom<(event: JobEvent) => void>((value) => typeof value === "function", "a function");

/** @internal */
export const accountSchema: v.GenericSchema<Account> = fields({
  name,
  users: list(name),
  pools: v.optional(list(name)),
  quota: v.optional(resourcesSchema),
});

/** @internal */
export const schedulerOptionsSchema: v.GenericSchema<SchedulerOptions> = fields({
  executor: objectWith<Executor>("run"),
  clock: v.optional(objectWith<Clock>("now", "setTimeout", "clearTimeout")),
  localityDelay: v.optional(fields({ rack: v.optional(durationSchema), cluster: v.optional(durationSchema) })),
  profiles: v.optional(profilesSchema),
  accounts: v.optional(list(accountSchema)),
  preempt: v.optional(flag),
  history: v.optional(integer(0)),
  idleTimeout: v.optional(durationSchema),
  onEvent: v.optional(listenerSchema),
  logger: v.optional(objectWith<Logger>("warn")),
});

/** @internal */
export const submitOptionsSchema: v.GenericSchema<SubmitOptions> = fields({
  user: v.optional(name),
  onEvent: v.optional(listenerSchema),
});

/** @internal */
export const watchOptionsSchema = fields({ version: v.optional(integer(0)), timeout: v.optional(durationSchema) });

/** @internal */
export const reportSchema = fields({
  output: v.optional(text),
  log: v.optional(text),
  latency: v.optional(decimal(0)),
  usage: v.optional(resourcesSchema),
});
