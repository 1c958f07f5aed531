// What keeps Karpenter, the cluster autoscaler or `kubectl drain` from evicting a pod.
import { isDictionary } from "../../../../model/dictionary.js";
import type { Protection } from "../../../../model/types.js";
import { dig } from "../../controllers/controller.js";

const AUTOSCALER = "cluster-autoscaler.kubernetes.io";
const DO_NOT_DISRUPT = "karpenter.sh/do-not-disrupt";
const SAFE_TO_EVICT = `${AUTOSCALER}/safe-to-evict`;
const SAFE_VOLUMES = `${AUTOSCALER}/safe-to-evict-local-volumes`;

function annotation(annotations: unknown, key: string): string | undefined {
  return isDictionary(annotations) ? annotations[key]?.toString() : undefined;
}

export function isNodeMarked(node: unknown): boolean {
  const annotations = dig(node, "metadata", "annotations");
  return [DO_NOT_DISRUPT, `${AUTOSCALER}/scale-down-disabled`].some((key) => annotation(annotations, key) === "true");
}

export function isKarpenters(node: unknown): boolean {
  return dig(node, "metadata", "labels", "karpenter.sh/nodepool") !== undefined;
}

export function isSafeToEvict(annotations: unknown): boolean {
  return annotation(annotations, SAFE_TO_EVICT) === "true";
}

export function markOf(annotations: unknown): Protection | undefined {
  const isMarked =
    annotation(annotations, DO_NOT_DISRUPT) === "true" || annotation(annotations, SAFE_TO_EVICT) === "false";
  return isMarked ? "do-not-disrupt" : undefined;
}

/** Says whether the pod keeps data on its node's disk that nobody has called safe to lose. */
export function hasLocalStorage(volumes: unknown, annotations: unknown): boolean {
  if (!Array.isArray(volumes) || isSafeToEvict(annotations)) return false;
  const isLocal = (volume: Record<string, unknown> | null): boolean =>
    Boolean(volume?.hostPath) || (Boolean(volume?.emptyDir) && dig(volume, "emptyDir", "medium") !== "Memory");
  const isSafe = ({ name }: Record<string, unknown>): boolean =>
    annotation(annotations, SAFE_VOLUMES)?.split(",").includes(String(name)) ?? false;
  return volumes.some((volume) => isLocal(volume) && !isSafe(volume));
}
