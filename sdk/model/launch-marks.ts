import { own } from "./dictionary.js";
import type { LaunchMode } from "./types.js";

/** Karpenter, EKS, GKE and AKS mark how a node was bought with these labels and values. */
const PROVIDER_MARKS: readonly (readonly [key: string, value: string, mode: LaunchMode])[] = [
  ["karpenter.sh/capacity-type", "spot", "spot"],
  ["karpenter.sh/capacity-type", "reserved", "reserved"],
  ["eks.amazonaws.com/capacityType", "SPOT", "spot"],
  ["cloud.google.com/gke-spot", "true", "spot"],
  ["cloud.google.com/gke-preemptible", "true", "spot"],
  ["kubernetes.azure.com/scalesetpriority", "spot", "spot"],
  ["kubernetes.azure.com/priority", "spot", "spot"],
];

export function markedLaunchMode(labels: Readonly<Record<string, string>>): LaunchMode | undefined {
  return PROVIDER_MARKS.find(([key, value]) => own(labels, key) === value)?.[2];
}

/** A fleet with no pool is given one of this name, which buys more of the kinds of node that it has. */
export const OWN_KINDS_POOL = "like-existing";
