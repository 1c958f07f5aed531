// Brings a generated cluster into being, through the real controllers and the real scheduler.
import { areStatusesCurrent, isRunning, isWorkload } from "./control-plane/progress.js";

export interface Cluster {
  /** These exist before any pod: nodes, classes, volumes. */
  base: object[];
  /** These are started one after another. An autoscaler comes before its workload. */
  running: object[];
  /** These come once the pods run, so the pods need not agree with them: budgets, quotas. */
  later: object[];
}

/** A workload that does not fit is scaled down to the pods that do, which leaves nodes full, or else is removed. */
async function start(plane, workload) {
  const { kind, metadata, spec } = workload;
  const isRefused = await plane.apply(workload).then(
    () => plane.rollOut([workload]),
    (error) => (error.status === 403 ? true : Promise.reject(error)),
  );
  if (!isRefused) return;
  const replicas = plane.mirror.podsOf(metadata.name).filter(isRunning).length;
  if (spec.replicas && replicas > 0) {
    await plane.patch(kind, metadata.name, { spec: { replicas } });
    if (!(await plane.rollOut([workload]))) return;
  }
  const isPartOfIt = (object) => object.metadata.labels?.app === metadata.name;
  await plane.remove((object) => isPartOfIt(object) && object.kind !== "PersistentVolumeClaim");
}

/** Returns a text that is the same for two builds if their workloads run on the same nodes. */
export async function buildCluster(plane, { base, running, later }: Cluster, steering) {
  await plane.reset();
  plane.steer(steering);
  const { mirror } = plane;
  await Promise.all(base.map((object) => plane.apply(object)));
  const claims = () => mirror.all("PersistentVolumeClaim").filter(({ spec }) => spec.volumeName);
  await mirror.until("claims to bind", () => claims().every(({ status }) => status.phase === "Bound"));
  await plane.removeStragglers();
  // The scheduler must know all the nodes before the first pod, or a seed would not repeat.
  await plane.untilIdle();
  for (const object of running) await (isWorkload(object) ? start(plane, object) : plane.apply(object));
  await Promise.all(later.map((object) => plane.apply(object)));
  await mirror.until("budgets and quotas", () => areStatusesCurrent(mirror));
  await plane.untilIdle();
  return mirror
    .all("Pod")
    .map(({ metadata, spec }) => `${metadata.labels.app}@${spec.nodeName}`)
    .sort()
    .join(" ");
}
