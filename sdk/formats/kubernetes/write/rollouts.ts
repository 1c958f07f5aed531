// Writes `rollout` as a controller's update strategy, and `autoscale` as a HorizontalPodAutoscaler.
import type { Rollout, Workload } from "../../../model/types.js";
import { OUR_PREFIX } from "../labels.js";
import type { Reference } from "../references.js";
import type { Lose } from "./output.js";

function deploymentStrategy(rollout: Rollout, lose: Lose): object {
  const { strategy = "rolling", maxSurge = 0, maxUnavailable = 0, partition } = rollout;
  if (partition) lose("a partition on a Deployment");
  if (strategy === "recreate") return { type: "Recreate" };
  if (strategy === "blue-green") lose("the strategy blue-green, so it becomes a rolling update with full surge");
  if (strategy === "ordered") lose("the order of a Deployment's rollout");
  const surge = strategy === "blue-green" ? "100%" : maxSurge;
  const allowsNoStep = isZero(surge) && isZero(maxUnavailable);
  return { rollingUpdate: { maxSurge: surge, maxUnavailable: allowsNoStep ? 1 : capped(maxUnavailable) } };
}

const isZero = (count: number | string = 0): boolean => Number.parseInt(String(count), 10) === 0;

/** The API server takes no such percentage above 100. */
function capped(count: number | string): number | string {
  return typeof count === "string" && Number.parseInt(count, 10) > 100 ? "100%" : count;
}

function daemonSetStrategy({ strategy, maxSurge, maxUnavailable, partition }: Rollout, lose: Lose): object {
  if (partition === "100%") return { type: "OnDelete" };
  if (partition) lose("a partition on a DaemonSet");
  const surge = strategy === "blue-green" ? "100%" : maxSurge;
  // A DaemonSet either surges or goes unavailable.
  if (surge !== undefined && !isZero(surge)) return { rollingUpdate: { maxSurge: capped(surge), maxUnavailable: 0 } };
  const unavailable = strategy === "recreate" ? "100%" : maxUnavailable;
  return unavailable === undefined || isZero(unavailable)
    ? {}
    : { rollingUpdate: { maxUnavailable: capped(unavailable) } };
}

function statefulSetStrategy({ strategy, maxUnavailable = 1, partition }: Rollout, lose: Lose): object {
  if (partition === "100%") return { type: "OnDelete" };
  if (strategy !== "ordered" || maxUnavailable !== 1) lose("any rollout of a StatefulSet but one at a time, in order");
  if (typeof partition === "string") lose("a StatefulSet's partition as a percentage");
  return typeof partition === "number" ? { rollingUpdate: { partition } } : {};
}

/** Returns the fields of the controller's spec that state its strategy. */
export function writeStrategy({ rollout }: Workload, kind: string, lose: Lose): object {
  if (!rollout) return {};
  if (kind === "Deployment") return { strategy: deploymentStrategy(rollout, lose) };
  if (kind === "DaemonSet") return { updateStrategy: daemonSetStrategy(rollout, lose) };
  if (kind === "StatefulSet") return { updateStrategy: statefulSetStrategy(rollout, lose) };
  lose(`rollout on a ${kind}`);
  return {};
}

/** An annotation makes another revision another template. A revision in parts describes a template, which we rewrite. */
export function writeRevision({ revision }: Workload): object {
  return typeof revision === "string" ? { annotations: { [`${OUR_PREFIX}revision`]: revision } } : {};
}

/** The controller of an autoscaled workload states no replicas, so that applying it keeps those that run. */
export function writeAutoscaler({ autoscale, replicas = 1 }: Workload, target: Reference, lose: Lose): object[] {
  if (!autoscale) return [];
  const { min = 0, max } = autoscale;
  if (max === undefined || max === 0) {
    if (min > 1 || max === 0 || replicas !== 1) lose("autoscale with bounds or replicas, but no max above 0");
    return [];
  }
  if (Number(replicas) > Math.max(1, min)) lose("an autoscaled workload's first count, so it starts at its min");
  const { namespace, kind, name } = target;
  const spec = {
    scaleTargetRef: { apiVersion: "apps/v1", kind, name },
    minReplicas: Math.max(1, min),
    maxReplicas: max,
  };
  return [{ apiVersion: "autoscaling/v2", kind: "HorizontalPodAutoscaler", metadata: { namespace, name }, spec }];
}
