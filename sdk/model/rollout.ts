// The fields that say how a running workload changes: `revision`, `rollout` and `autoscale`.
import * as v from "valibot";
import { isDictionary, own } from "./dictionary.js";
import { show } from "./errors.js";
import { LIMITS } from "./limits.js";
import { choice, dictionary, either, fields, integer, numberOrText, text } from "./schema-parts.js";
import type { ReplicaCount, Revision, Rollout } from "./types.js";

const optional = v.optional;

export const replicaCountSchema = numberOrText((value) =>
  (typeof value === "string" ? /^\d{1,7}%$/.test(value) : Number.isSafeInteger(value) && Number(value) >= 0)
    ? undefined
    : `${show(value)} is not a count of replicas; use a whole number, or a percentage such as 25%`,
);

export const revisionSchema = either([text, dictionary(text)], (value) => Number(isDictionary(value)));

export const rolloutSchema = fields({
  strategy: optional(choice(["rolling", "ordered", "blue-green", "recreate"])),
  maxSurge: optional(replicaCountSchema),
  maxUnavailable: optional(replicaCountSchema),
  partition: optional(replicaCountSchema),
});

export const autoscaleSchema = fields({
  min: optional(integer(0, LIMITS.replicas)),
  max: optional(integer(0, LIMITS.replicas)),
});

/** What only one side states is not known of the other, so it is no difference. */
export function isOtherRevision(current: Revision | undefined, declared: Revision | undefined): boolean {
  if (current === undefined || declared === undefined) return false;
  if (typeof current === "string" || typeof declared === "string") return current !== declared;
  return Object.entries(declared).some(([part, value]) => (own(current, part) ?? value) !== value);
}

/** The part `template` stands for the whole revision. If only the declared side has it, equal parts prove little. */
export function isUnknownRevision(current: Revision | undefined, declared: Revision | undefined): boolean {
  if (!isDictionary(current) || !isDictionary(declared) || isOtherRevision(current, declared)) return false;
  return Object.hasOwn(declared, "template") && !Object.hasOwn(current, "template");
}

export function resolveCount(count: ReplicaCount, replicas: number, round: (exact: number) => number): number {
  return typeof count === "number" ? count : round((Number.parseInt(count, 10) * replicas) / 100);
}

/** A rollout's limits, in replicas. */
export interface RolloutLimits {
  readonly surge: number;
  readonly unavailable: number;
  readonly partition: number;
}

/** Percentages round as a Deployment's do. If that allows no step at all, one replica may be unavailable. */
export function limitsOf(rollout: Rollout, replicas: number): RolloutLimits {
  const { strategy, maxSurge = 0, maxUnavailable = 0 } = rollout;
  const partition = resolveCount(rollout.partition ?? 0, replicas, Math.ceil);
  if (strategy === "recreate") return { surge: 0, unavailable: replicas, partition };
  if (strategy === "blue-green") return { surge: replicas, unavailable: 0, partition };
  const surge = resolveCount(maxSurge, replicas, Math.ceil);
  const unavailable = resolveCount(maxUnavailable, replicas, Math.floor);
  return { surge, unavailable: surge + unavailable === 0 ? 1 : unavailable, partition };
}
