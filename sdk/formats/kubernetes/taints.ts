// A cluster adds some taints and tolerations by itself.
import type { Taint, Toleration } from "../../model/types.js";
import type { PodSpec } from "./pod-schema.js";

const PREFIX = "node.kubernetes.io/";
export const UNSCHEDULABLE = `${PREFIX}unschedulable`;
export const NOT_READY = `${PREFIX}not-ready`;
export const UNREACHABLE = `${PREFIX}unreachable`;

/**
 * Admission lets every pod tolerate these, so they keep no pod off a node. Leaving out both the taints and the
 * tolerations makes a running pod read the same as its template.
 */
export function isAlwaysTolerated({ key, effect }: Taint | Toleration): boolean {
  return effect === "NoExecute" && (key === NOT_READY || key === UNREACHABLE);
}

const DAEMON_TOLERATES = ["disk-pressure", "memory-pressure", "pid-pressure", "unschedulable"];

export function readTolerations(spec: PodSpec, isDaemon: boolean): Toleration[] {
  const tolerations: Toleration[] = (spec.tolerations ?? []).filter((toleration) => !isAlwaysTolerated(toleration));
  const tolerate = (key: string | undefined): void => {
    const isThere = tolerations.some(
      (one) => one.key === key && one.operator === "Exists" && one.effect === "NoSchedule",
    );
    if (!isThere) tolerations.push({ ...(key && { key }), operator: "Exists", effect: "NoSchedule" });
  };
  if (isDaemon) for (const condition of DAEMON_TOLERATES) tolerate(PREFIX + condition);
  if (isDaemon && spec.hostNetwork) tolerate(`${PREFIX}network-unavailable`);
  // A pod that names its node bypasses the scheduler, and the kubelet minds only NoExecute.
  if (spec.nodeName !== undefined) tolerate(undefined);
  return tolerations;
}
