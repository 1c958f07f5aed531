import { NAMESPACE } from "../../sdk/formats/kubernetes/labels.js";
import type { ConsolidateOptions } from "../../sdk/model/options.js";
import type { PolicyName, Workload } from "../../sdk/model/types.js";

interface Running {
  running?: readonly Pick<Workload, "labels">[];
}

/** The label shows that a workload came from Kubernetes, also in a fleet that was saved since. */
function isFromKubernetes({ running = [] }: Running): boolean {
  return running.some(({ labels }) => labels?.[NAMESPACE] !== undefined);
}

/** Each wave starts from where the last left its pods, and kube-scheduler takes the least allocated node. */
export function policyForWaves(document: Running): PolicyName | undefined {
  return isFromKubernetes(document) ? "spread" : undefined;
}

/** On Kubernetes, it is the cluster's scheduler that picks the node of an evicted pod. */
export function defaultPlacedBy(document: Running): ConsolidateOptions["placedBy"] {
  return isFromKubernetes(document) ? "cluster" : "plan";
}
