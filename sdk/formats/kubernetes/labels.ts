// Renames label keys, to the model and back. No Kubernetes key holds a colon, so none can clash with `k8s:`.

import { compareText, put } from "../../model/dictionary.js";
import { resourceOfKey } from "../../model/selector.js";
import type { Labels } from "../../model/types.js";
import { NAMESPACE, WELL_KNOWN } from "../../model/well-known-labels.js";

export { HOSTNAME, NAMESPACE } from "../../model/well-known-labels.js";

const PREFIX = "k8s:";

/** A pod carries each label of its namespace under this prefix. */
export const NAMESPACE_LABEL = `${NAMESPACE}/`;
export const TERMINATING = `${PREFIX}terminating`;

export const NAMESPACE_NAME = "kubernetes.io/metadata.name";
/** A Pod that mirrors a static one has this annotation. */
export const MIRROR = "kubernetes.io/config.mirror";
export const GPU = "nvidia.com/gpu";
export const GPU_MODEL = `${GPU}.product`;
export const GPU_MEBIBYTES = `${GPU}.memory`;
/** A card that is not one of `nvidia.com/gpu` has this label: the resource that counts it, or its DRA driver. */
export const OFFERED_AS = `${PREFIX}offered-as`;
/** KAI gives the pods that share a card one value of this label. */
export const KAI_GROUP = "runai-gpu-group";

const TOPOLOGY_OF = new Map([...WELL_KNOWN].map(([ours, theirs]) => [theirs, ours]));

/** The value of each of these labels ends the name of a ReplicaSet that the given kind made. */
export const REVISION_HASHES: ReadonlyMap<string, string> = new Map([
  ["pod-template-hash", "Deployment"],
  ["rollouts-pod-template-hash", "Rollout"],
]);

export const JOB_NAME_LABELS = ["job-name", "batch.kubernetes.io/job-name"] as const;
export const JOB_UID_LABELS: readonly string[] = ["controller-uid", "batch.kubernetes.io/controller-uid"];

/** Controllers set these to one value for each rollout or run. */
export const REVISION_LABELS: ReadonlySet<string> = new Set([
  ...REVISION_HASHES.keys(),
  ...JOB_NAME_LABELS,
  "controller-revision-hash",
  "pod-template-generation",
  "leaderworkerset.sigs.k8s.io/template-revision-hash",
  ...JOB_UID_LABELS,
]);

/** Controllers set these to another value on each pod. */
export const PER_POD_LABELS: ReadonlySet<string> = new Set([
  "statefulset.kubernetes.io/pod-name",
  "apps.kubernetes.io/pod-index",
  "batch.kubernetes.io/job-completion-index",
  "apps.kruise.io/cloneset-instance-id",
  "jobset.sigs.k8s.io/job-global-index",
  "jobset.sigs.k8s.io/job-group-index",
  "jobset.sigs.k8s.io/job-index",
  "jobset.sigs.k8s.io/job-key",
  "leaderworkerset.sigs.k8s.io/group-index",
  "leaderworkerset.sigs.k8s.io/group-key",
  "leaderworkerset.sigs.k8s.io/subgroup-index",
  "leaderworkerset.sigs.k8s.io/subgroup-key",
  "leaderworkerset.sigs.k8s.io/worker-index",
  "operator.prometheus.io/shard",
  KAI_GROUP,
  "training.kubeflow.org/replica-index",
  "volcano.sh/task-index",
]);

/** Says whether a selector's key reads the node itself, and no label. */
export function readsHardware(key: string): boolean {
  return key === "capability" || resourceOfKey(key) !== undefined;
}

export function nodeKey(key: string): string {
  const reserved = key === "node" || key === "host" || WELL_KNOWN.has(key) || readsHardware(key);
  return reserved ? PREFIX + key : (TOPOLOGY_OF.get(key) ?? key);
}

export function podKey(key: string): string {
  return key === "workload" || readsHardware(key) ? PREFIX + key : key;
}

/** Kubernetes wants a prefix on every resource that it does not know itself. */
export const OUR_PREFIX = "fleetfit/";

export function resourceName(name: string): string {
  return name.startsWith(OUR_PREFIX) ? name.slice(OUR_PREFIX.length) : name;
}

/** Undoes the renaming of a reserved name. */
export function unprefixed(key: string): string {
  return key.startsWith(PREFIX) ? key.slice(PREFIX.length) : key;
}

/** Returns the labels as text under new keys, sorted so that equal sets look equal. */
export function renameLabels(labels: Labels, rename: (key: string) => string): Record<string, string> {
  const renamed: Record<string, string> = {};
  for (const key of Object.keys(labels).sort(compareText)) put(renamed, rename(key), String(labels[key]));
  return renamed;
}
