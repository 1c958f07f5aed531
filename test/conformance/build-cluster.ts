// Brings a generated cluster into being, through the real controllers and the real scheduler.
import { areStatusesCurrent, isRunning, isWorkload } from "./control-plane/progress.js";
import { nameOf, workload } from "./generators/objects.js";

export interface Cluster {
  /** These exist before any pod: nodes, classes, volumes. */
  base: object[];
  /** These are started one after another. An autoscaler comes before its workload. */
  running: object[];
  /** These come once the pods run, so the pods need not agree with them: budgets, quotas. */
  later: object[];
}

function removeWorkloads(plane, apps) {
  return plane.remove(({ kind, metadata }) => apps.includes(metadata.labels?.app) && kind !== "PersistentVolumeClaim");
}

/**
 * A workload that does not fit is scaled down to the pods that do, which leaves nodes full. If that fails it is
 * removed, and the result is false.
 */
async function start(plane, manifest) {
  const { kind, metadata, spec } = manifest;
  const isRefused = await plane.apply(manifest).then(
    () => plane.rollOut([manifest]),
    (error) => (error.status === 403 ? true : Promise.reject(error)),
  );
  if (!isRefused) return true;
  const replicas = plane.mirror.podsOf(metadata.name).filter(isRunning).length;
  if (spec.replicas && replicas > 0) {
    await plane.patch(kind, metadata.name, { spec: { replicas } });
    if (!(await plane.rollOut([manifest]))) return true;
  }
  await removeWorkloads(plane, [metadata.name]);
  return false;
}

/** The scheduler sees changes in order, so once it has placed a pod by a node's newest label, it knows all the nodes. */
async function untilSchedulerKnowsNodes(plane) {
  const { mirror, namespace } = plane;
  const labels = { "conformance/probe": namespace };
  await plane.patch("Node", nameOf(mirror.all("Node")[0]), { metadata: { labels } });
  const containers = [{ name: "main", image: "probe:1" }];
  const probe = workload("Pod", "probe", { containers, nodeSelector: labels, tolerations: [{ operator: "Exists" }] });
  await plane.apply(probe);
  await mirror.until("the probe to run", () => mirror.podsOf("probe").some(isRunning));
  await plane.remove(({ metadata }) => metadata.name === "probe");
}

/** Returns a text that is the same for two builds if their workloads run on the same nodes. */
export async function buildCluster(plane, { base, running, later }: Cluster, steering) {
  await plane.reset();
  const { mirror } = plane;
  const applyAll = (objects) => Promise.all(objects.map((object) => plane.apply(object)));
  // A LimitRange could refuse the probe, so only the nodes come before it.
  await applyAll(base.filter(({ kind }) => kind === "Node"));
  await untilSchedulerKnowsNodes(plane);
  await applyAll(base.filter(({ kind }) => kind !== "Node"));
  const claims = () => mirror.all("PersistentVolumeClaim").filter(({ spec }) => spec.volumeName);
  await mirror.until("claims to bind", () => claims().every(({ status }) => status.phase === "Bound"));
  await plane.removeStragglers();
  plane.steer(steering);
  const removed = [];
  for (const object of running) {
    if (!isWorkload(object)) await plane.apply(object);
    else if (!(await start(plane, object))) removed.push(nameOf(object));
  }
  // A controller that learns of a removal late has made more pods meanwhile.
  if (removed.length > 0) await plane.untilIdle().then(() => removeWorkloads(plane, removed));
  await applyAll(later);
  await mirror.until("budgets and quotas", () => areStatusesCurrent(mirror));
  await plane.untilIdle();
  return mirror
    .all("Pod")
    .map(({ metadata, spec }) => `${metadata.labels.app}@${spec.nodeName}`)
    .sort()
    .join(" ");
}
