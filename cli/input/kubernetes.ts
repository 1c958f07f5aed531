import { NAMESPACE } from "../../sdk/formats/kubernetes/labels.js";
import type { FleetDocument } from "../../sdk/model/types.js";

/** The label shows that a workload came from Kubernetes, also in a fleet that was saved since. */
export function isFromKubernetes({ running = [] }: FleetDocument): boolean {
  return running.some(({ labels }) => labels?.[NAMESPACE] !== undefined);
}
