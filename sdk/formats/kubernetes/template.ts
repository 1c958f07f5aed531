// Turns one pod spec into a workload, whether it came from a pod or from a controller's template.
import type { Workload } from "../../model/types.js";
import type { Cluster } from "./cluster.js";
import type { NewPods, Origin } from "./features/feature.js";
import { podKey, renameLabels } from "./labels.js";
import { type PodSpec, REQUIRED } from "./pod-schema.js";
import type { PriorityClass } from "./priorities.js";
import { readRelations } from "./relations.js";
import { readNeeds, readPorts } from "./requests.js";
import { readPreferences, readRequire } from "./selectors.js";
import { readTolerations } from "./taints.js";

/** A spec, with the fields of a workload that do not depend on the pod's namespace and labels. */
export interface Template {
  spec: PodSpec;
  fields: Omit<Workload, "id">;
}

/** Leaves out the entries that are undefined or empty. */
export function compact<T extends object>(entries: T): Partial<T> {
  const saysSomething = ([, value]: [string, unknown]): boolean =>
    value !== undefined && (typeof value !== "object" || Object.keys(value ?? {}).length > 0);
  return Object.fromEntries(Object.entries(entries).filter(saysSomething)) as Partial<T>;
}

function readPreempt(spec: PodSpec, priorityClass: PriorityClass | undefined): Workload["preempt"] {
  if ((spec.preemptionPolicy ?? priorityClass?.preemptionPolicy) === "Never") return "never";
  // kube-scheduler tries a node without all its pods of lower priority, and gives up on it if pod affinity then fails.
  return spec.affinity?.podAffinity?.[REQUIRED]?.length ? "unless-dependent" : undefined;
}

export function readTemplate(spec: PodSpec, { isDaemon }: { isDaemon: boolean }, cluster: Cluster): Template {
  const require = readRequire(spec);
  const priorityClass = cluster.priorities.of(spec);
  const fields = {
    ...compact(readNeeds(spec)),
    ...(require && { require }),
    ...compact({
      prefer: readPreferences(spec),
      tolerations: readTolerations(spec, isDaemon),
      ports: readPorts(spec),
      priority: priorityClass?.value || undefined,
      preempt: readPreempt(spec, priorityClass),
    }),
  };
  return { spec, fields };
}

/** Returns the spec that the pods of a manifest will have once the API server has admitted them. */
export function admitted(spec: PodSpec, pods: NewPods, cluster: Cluster): PodSpec {
  return cluster.features.reduce((soFar, feature) => feature.admit?.(soFar, pods) ?? soFar, spec);
}

/** Every workload is made here. `stated` holds what the spec does not say, such as the replicas. */
export function toWorkload(origin: Origin, stated: Partial<Workload>, cluster: Cluster): Workload {
  const { spec, fields } = origin.template;
  const labels = Object.assign(renameLabels(origin.labels, podKey), cluster.namespaceLabels(origin.namespace));
  const workload: Workload = { id: origin.id, labels, ...fields };
  if (spec.affinity || spec.topologySpreadConstraints) {
    const relations = readRelations(spec, origin, cluster);
    // A pod that names its node bypasses the scheduler, though its anti-affinity still keeps others away.
    Object.assign(workload, compact(spec.nodeName === undefined ? relations : { apart: relations.apart }));
  }
  Object.assign(workload, stated);
  for (const feature of cluster.features) feature.workload?.(workload, origin);
  return workload;
}
