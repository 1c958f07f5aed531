// Reads from the objects' state how far the controllers have come.

export const WORKLOAD_KINDS = ["Deployment", "StatefulSet", "DaemonSet", "Job", "Pod"];
export const isWorkload = ({ kind }) => WORKLOAD_KINDS.includes(kind);

export const isRunning = ({ metadata, status }) => status.phase === "Running" && !metadata.deletionTimestamp;

function condition({ status }, type) {
  return status.conditions?.find((entry) => entry.type === type);
}

/** Returns why the scheduler or the API server refuses a pod of this workload, if the objects say so. */
export function refusalOf(mirror, app) {
  const waiting = mirror.podsOf(app).filter(({ spec }) => !spec.nodeName);
  const sets = mirror.all("ReplicaSet").filter(({ metadata }) => metadata.labels.app === app);
  const refusals = [
    ...waiting.map((pod) => condition(pod, "PodScheduled")),
    ...sets.map((set) => condition(set, "ReplicaFailure")),
  ];
  return refusals.find(Boolean)?.message;
}

/** For each kind: how many pods it wants, and how many of those that it has are of its latest template. */
const COUNTS = {
  Deployment: ({ spec, status }) => [spec.replicas, status.updatedReplicas ?? 0],
  StatefulSet: ({ spec, status }) => [spec.replicas, status.updatedReplicas ?? 0],
  DaemonSet: ({ status }) => [status.desiredNumberScheduled, status.updatedNumberScheduled ?? 0],
  Job: ({ spec }) => Array(2).fill(Math.min(spec.parallelism, spec.completions ?? spec.parallelism)),
  Pod: () => [1, 1],
};

/** Says whether a workload runs all the pods that it wants, from its latest template, and no others. */
export function isRolledOut(mirror, { kind, metadata: { name } }) {
  const live = mirror.find(kind, name);
  if (!live) return false;
  const isObserved = kind === "Job" || kind === "Pod" || live.status.observedGeneration === live.metadata.generation;
  const [wanted, updated] = COUNTS[kind](live);
  const { minReplicas = wanted, maxReplicas = wanted } = mirror.find("HorizontalPodAutoscaler", name)?.spec ?? {};
  const isInBounds = minReplicas <= wanted && wanted <= maxReplicas;
  const pods = mirror.podsOf(name);
  return isObserved && isInBounds && updated === wanted && pods.length === wanted && pods.every(isRunning);
}

/** Says whether every budget and quota has a status that counts the pods as they are now. */
export function areStatusesCurrent(mirror) {
  const isBudgetCurrent = ({ spec: { selector }, status }) => {
    const pods = selector.matchLabels ? mirror.podsOf(selector.matchLabels.app) : mirror.all("Pod");
    // A budget that cannot count its pods' controllers has only this condition to show.
    const hasFailed = condition({ status }, "DisruptionAllowed")?.reason === "SyncFailed";
    return hasFailed || (status.observedGeneration > 0 && status.currentHealthy === pods.filter(isRunning).length);
  };
  return (
    mirror.all("PodDisruptionBudget").every(isBudgetCurrent) &&
    mirror.all("ResourceQuota").every(({ status }) => status.used)
  );
}
