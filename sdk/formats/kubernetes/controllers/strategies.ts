// Reads each controller's update strategy, with its defaults, as a `rollout`.
import * as v from "valibot";
import { replicaCountSchema } from "../../../model/rollout.js";
import { choice, list } from "../../../model/schema-parts.js";
import type { Rollout } from "../../../model/types.js";
import { parse } from "../../../model/validate.js";
import { anything, integer, scalar, someFields, spelledFields } from "../schema-parts.js";

const optional = v.optional;

const count = optional(replicaCountSchema);
const limits = { maxSurge: count, maxUnavailable: count, partition: count };
const rollingUpdate = optional(spelledFields(limits));

/** Under OnDelete, the controller replaces no pod by itself. */
const KEEP_ALL = "100%";
const DEFAULT_LIMITS: Rollout = { maxSurge: "25%", maxUnavailable: "25%" };

type Body = Record<string, unknown>;

const deploymentSchema = someFields({
  strategy: optional(spelledFields({ type: optional(choice(["RollingUpdate", "Recreate"])), rollingUpdate })),
});

export function deploymentRollout({ spec }: Body): Rollout {
  const { strategy } = parse(deploymentSchema, spec, ["spec"]);
  return strategy?.type === "Recreate" ? { strategy: "recreate" } : { ...DEFAULT_LIMITS, ...strategy?.rollingUpdate };
}

const updateSchema = someFields({
  updateStrategy: optional(spelledFields({ type: optional(choice(["RollingUpdate", "OnDelete"])), rollingUpdate })),
  ordinals: optional(someFields({ start: optional(integer(0)) })),
  reserveOrdinals: optional(list(anything)),
});

/** Kubernetes' own StatefulSet passes over `maxUnavailable` unless a feature gate is on, and OpenKruise's honours it. */
export function statefulSetRollout({ apiVersion, spec }: Body): Rollout {
  const { updateStrategy, ordinals, reserveOrdinals } = parse(updateSchema, spec, ["spec"]);
  const { maxUnavailable, partition: stated } = updateStrategy?.rollingUpdate ?? {};
  const partition = updateStrategy?.type === "OnDelete" ? KEEP_ALL : stated;
  // An ordered workload's replicas are numbered from 0 without gaps.
  const isOrdered = !ordinals?.start && !reserveOrdinals?.length;
  const isKruise = String(apiVersion).startsWith("apps.kruise.io/");
  return {
    ...(isOrdered && { strategy: "ordered" }),
    ...(isKruise && maxUnavailable !== undefined && { maxUnavailable }),
    ...(partition !== undefined && { partition }),
  };
}

export function daemonSetRollout({ spec }: Body): Rollout {
  const { updateStrategy } = parse(updateSchema, spec, ["spec"]);
  return updateStrategy?.type === "OnDelete" ? { partition: KEEP_ALL } : { ...updateStrategy?.rollingUpdate };
}

const cloneSetSchema = someFields({ updateStrategy: optional(someFields({ type: optional(scalar), ...limits })) });

export function cloneSetRollout({ spec }: Body): Rollout {
  const { type, ...stated } = parse(cloneSetSchema, spec, ["spec"]).updateStrategy ?? {};
  return type === "OnDelete" ? { partition: KEEP_ALL } : { maxUnavailable: "20%", ...stated };
}

const argoSchema = someFields({
  strategy: optional(
    someFields({
      blueGreen: optional(anything),
      canary: optional(someFields({ maxSurge: count, maxUnavailable: count, trafficRouting: optional(anything) })),
    }),
  ),
});

/** A canary that is steered by traffic routing keeps its stable pods until the new ones all run, as blue-green does. */
export function argoRollout({ spec }: Body): Rollout {
  const { blueGreen, canary: { trafficRouting, ...stated } = {} } = parse(argoSchema, spec, ["spec"]).strategy ?? {};
  return blueGreen || trafficRouting ? { strategy: "blue-green" } : { ...DEFAULT_LIMITS, ...stated };
}
