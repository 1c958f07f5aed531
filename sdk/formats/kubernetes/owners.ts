// Finds the workload that a pod belongs to.
import type { Cluster } from "./cluster.js";
import type { Controller } from "./controllers/controller.js";
import { CONTROLLERS } from "./controllers/index.js";
import { REVISION_HASHES } from "./labels.js";
import { controllerOf, idOf, type Reference } from "./references.js";
import type { Metadata } from "./schema-parts.js";

/** These make a new ReplicaSet or Job for each revision or run. */
const PARENT_KINDS = new Set([...REVISION_HASHES.values(), "CronJob"]);

/** A CronJob names each Job after its start in minutes since 1970. These are 2017 to 2046, and no YYYYMMDD. */
const SCHEDULED_RUN = /-(2[5-9]|3\d)\d{6}$/;

/** This lists, for each kind of direct owner, the operators whose pods may have such an owner. */
const OPERATORS = new Map<string, Controller[]>();
for (const controller of CONTROLLERS) {
  for (const kind of controller.ownerKinds ?? []) OPERATORS.set(kind, [...(OPERATORS.get(kind) ?? []), controller]);
}

/** Returns the custom object, and its role, behind an owner whose pods have these labels. */
export function operatorOf(owner: Reference, { labels = {} }: Metadata, cluster: Cluster): Reference | undefined {
  const operators = OPERATORS.get(owner.kind);
  if (!operators) return undefined;
  for (const operator of operators) {
    const found = operator.identify?.(owner, labels, cluster);
    if (!found) continue;
    const reference = { namespace: owner.namespace, kind: operator.kind, ...found };
    // A StatefulSet that is listed without the object that made it is a workload itself, and keeps its pods.
    const standsAlone =
      owner.kind !== operator.kind && cluster.controllers.has(idOf(owner)) && !cluster.find(operator, reference);
    return standsAlone ? undefined : reference;
  }
  return undefined;
}

/**
 * Returns the object that users write: the Deployment above a ReplicaSet, the CronJob above a Job. A dump of pods
 * lacks the objects between, and then their names and the pod's labels tell.
 */
export function topOwner(pod: Metadata, cluster: Cluster): Reference | undefined {
  const owner = controllerOf(pod);
  if (!owner) return undefined;
  const operator = operatorOf(owner, pod, cluster);
  if (operator) return operator;
  const { namespace, kind, name } = owner;
  if (kind !== "ReplicaSet" && kind !== "Job") return owner;
  const parent = cluster.controllers.size > 0 ? cluster.controllers.get(idOf(owner)) : undefined;
  if (parent !== undefined) return parent && PARENT_KINDS.has(parent.kind) ? parent : owner;
  if (kind === "Job" && SCHEDULED_RUN.test(name)) {
    return { namespace, kind: "CronJob", name: name.replace(SCHEDULED_RUN, "") };
  }
  for (const [label, parentKind] of REVISION_HASHES) {
    const hash = pod.labels?.[label];
    if (hash && name.endsWith(`-${hash}`))
      return { namespace, kind: parentKind, name: name.slice(0, -hash.length - 1) };
  }
  return owner;
}
