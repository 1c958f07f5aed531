// Any change of a controller's template is a rollout. So manifests and running pods both get a `revision`, whose parts
// are the hash of the template where that is known, and otherwise what the pods show of it.
import * as v from "valibot";
import { isDictionary, put } from "../../../model/dictionary.js";
import type { Workload } from "../../../model/types.js";
import type { ApiKind } from "../api-kind.js";
import { templateHash } from "../canonical-template.js";
import type { Cluster } from "../cluster.js";
import { templateOf } from "../controllers/argo.js";
import { DEPLOYMENTS, JOBS, REPLICA_SETS } from "../controllers/built-in.js";
import { type Controller, dig } from "../controllers/controller.js";
import { CONTROLLERS, isController } from "../controllers/index.js";
import { REVISION_HASHES } from "../labels.js";
import type { ApiObject } from "../objects.js";
import { compareWithPod, type Likeness } from "../pod-comparison.js";
import { controllerOf, idOf, type Reference } from "../references.js";
import { metadata } from "../schema-parts.js";
import { notice, unchecked } from "../warnings.js";
import type { Feature, Origin } from "./feature.js";

const IMMUTABLE = unchecked(
  "immutable-job",
  "a Job's template cannot change, so the API server refuses this one unless the Job in the cluster is deleted first",
);
const UNSURE = unchecked(
  "template-unknown",
  "the running pods have fields that the manifest lacks, which count as injected and not as a rollout; add the controllers to the dump",
);
const PAUSED = unchecked("paused", "a paused rollout is judged as if it were resumed");
const ARGO_EXTRAS = unchecked(
  "rollout-extras",
  "a Rollout's experiments, its required antiAffinity and a setCanaryScale above its replicas are not evaluated",
);
const PARTITIONED = notice("partition", "pods that a partition or OnDelete keeps are not tried with the new template");

const HASH_LABELS = [...REVISION_HASHES.keys(), "controller-revision-hash"];
const GENERATION = "deprecated.daemonset.template.generation";

/** These are the controllers that roll out, by kind. OpenKruise shares two names with Kubernetes. */
const ROLLING = new Map<string, Controller[]>();
for (const type of CONTROLLERS) if (type.rollout) ROLLING.set(type.kind, [...(ROLLING.get(type.kind) ?? []), type]);

type Parts = Record<string, string>;

function imagesOf(podOrTemplate: unknown): Parts {
  const parts: Parts = {};
  for (const key of ["initContainers", "containers"]) {
    const containers = dig(podOrTemplate, "spec", key);
    for (const container of Array.isArray(containers) ? containers : []) {
      if (isDictionary(container) && container.image) put(parts, `image/${container.name}`, String(container.image));
    }
  }
  return parts;
}

/** Says whether pods with these labels were made from the template that their controller has now. */
function areUpToDate(labels: Origin["labels"], hash: string | undefined, { body }: ApiObject): boolean {
  const generation = dig(body, "metadata", "annotations", GENERATION);
  if (generation !== undefined) return (labels["pod-template-generation"] ?? generation) === generation;
  const latest = dig(body, "status", "updateRevision") ?? dig(body, "status", "currentPodHash");
  return latest === undefined || hash === undefined || String(latest).endsWith(hash);
}

function runningRevision({ pods: [pod], labels }: Origin, owner: Reference, cluster: Cluster): Parts | undefined {
  const types = ROLLING.get(owner.kind);
  if (!types) return undefined;
  const hashLabel = HASH_LABELS.find((key) => pod.metadata.labels?.[key] !== undefined);
  // A workload has only the labels that all its pods share, so this one is in the middle of a rollout.
  if (hashLabel && labels[hashLabel] === undefined) return { template: "mixed" };
  const hash = hashLabel && labels[hashLabel];
  const replicaSet = types[0] === DEPLOYMENTS ? controllerOf(pod.metadata) : undefined;
  let live = replicaSet && cluster.findLive(REPLICA_SETS, idOf(replicaSet));
  for (const type of types) live ??= cluster.findLive(type, idOf(owner));
  const template = dig(live?.body, "spec", "template");
  if (!live || !template) return Object.assign(imagesOf(pod.object.body), { pods: hash ?? "" });
  return { template: areUpToDate(labels, hash, live) ? templateHash(template) : "outdated" };
}

function referenceOf({ namespace }: Origin, { kind, body }: ApiObject): Reference {
  return { namespace, kind, name: String(dig(body, "metadata", "name")) };
}

/** Compares a template with the workload's pods. It returns undefined where there is none. */
function compareWithPods(template: unknown, origin: Origin, kind: string, cluster: Cluster): Likeness | undefined {
  let best: Likeness | undefined;
  for (const pod of cluster.livePods.of(origin)) {
    const likeness = compareWithPod(template, pod, kind, cluster);
    if (likeness === "same") return likeness;
    if (best !== "unsure") best = likeness;
  }
  return best;
}

/** Returns the template of the workload's controller in the cluster, or else of its newest pod's ReplicaSet. */
function liveTemplate(origin: Origin, type: ApiKind, cluster: Cluster): unknown {
  const own = dig(cluster.findLive(type, origin.id)?.body, "spec", "template");
  if (own || type !== DEPLOYMENTS) return own;
  const head = v.safeParse(metadata, cluster.livePods.newestOf(origin)?.metadata);
  const replicaSet = head.success ? controllerOf(head.output) : undefined;
  return replicaSet && dig(cluster.findLive(REPLICA_SETS, idOf(replicaSet))?.body, "spec", "template");
}

/** Says whether the manifest has another template than its controller, or failing that its pods, in the cluster. */
export function changesTemplate(origin: Origin, cluster: Cluster): boolean {
  const { manifest } = origin;
  if (!manifest?.type) return false;
  const template = templateOf(manifest.body, referenceOf(origin, manifest), cluster);
  const live = liveTemplate(origin, manifest.type, cluster);
  if (live) return templateHash(live) !== templateHash(template);
  return compareWithPods(template, origin, manifest.kind, cluster) === "different";
}

function declaredRevision(origin: Origin, type: Controller, reference: Reference, cluster: Cluster): Parts {
  const template = templateOf(origin.manifest?.body, reference, cluster);
  const parts = { template: templateHash(template), ...imagesOf(template) };
  if (liveTemplate(origin, type, cluster)) return parts;
  const likeness = compareWithPods(template, origin, type.kind, cluster);
  if (likeness === undefined) return parts;
  if (likeness === "different") return { ...parts, pods: parts.template };
  if (likeness === "unsure") cluster.warnings.add(UNSURE, origin.id);
  // The pods have settled the question, so the planner need not miss their template.
  return imagesOf(template);
}

/** Helm and Argo CD delete a hook's Job before they create it again. */
function changesJob({ body }: ApiObject, reference: Reference, cluster: Cluster): boolean {
  const live = cluster.findLive(JOBS, idOf(reference));
  const isHook = ["helm.sh/hook", "argocd.argoproj.io/hook"].some((key) => dig(body, "metadata", "annotations", key));
  if (!live || isHook) return false;
  return templateHash(dig(body, "spec", "template")) !== templateHash(dig(live.body, "spec", "template"));
}

/** OpenKruise keeps the flag in the update strategy. */
function isPaused(spec: unknown): boolean {
  const holders = [spec, dig(spec, "updateStrategy"), dig(spec, "updateStrategy", "rollingUpdate")];
  return holders.some((holder) => dig(holder, "paused") === true);
}

function hasArgoExtras(spec: unknown): boolean {
  const steps = dig(spec, "strategy", "canary", "steps");
  const required = "requiredDuringSchedulingIgnoredDuringExecution";
  const keepsApart = ["canary", "blueGreen"].some((key) => dig(spec, "strategy", key, "antiAffinity", required));
  const addsPods = (step: unknown): boolean =>
    Boolean(dig(step, "experiment")) ||
    Number(dig(step, "setCanaryScale", "replicas")) > Number(dig(spec, "replicas") ?? 1);
  return keepsApart || (Array.isArray(steps) && steps.some(addsPods));
}

function readManifest(workload: Workload, origin: Origin, manifest: ApiObject, cluster: Cluster): void {
  if (!isController(manifest)) return;
  const { type, body } = manifest;
  const reference = referenceOf(origin, manifest);
  if (type === JOBS && changesJob(manifest, reference, cluster)) cluster.warnings.add(IMMUTABLE, origin.id);
  if (!type.rollout) return;
  workload.revision = declaredRevision(origin, type, reference, cluster);
  workload.rollout = type.rollout(body);
  if (isPaused(body.spec)) cluster.warnings.add(PAUSED, origin.id);
  if (hasArgoExtras(body.spec)) cluster.warnings.add(ARGO_EXTRAS, origin.id);
  if (workload.rollout.partition && cluster.livePods.of(origin).length > 0)
    cluster.warnings.add(PARTITIONED, origin.id);
}

export const rollouts: Feature = {
  kinds: [],
  start: (cluster) => ({
    workload(workload, origin) {
      if (origin.manifest) readManifest(workload, origin, origin.manifest, cluster);
      const owner = origin.isController ? origin.pods.at(0)?.owner : undefined;
      const revision = owner && runningRevision(origin, owner, cluster);
      if (revision) workload.revision = revision;
    },
  }),
};
