// The API server's admission changes a new pod, or refuses it. A pod that runs has been through it, but the one that
// replaces it after an eviction has not.
import { deepEqual } from "../../../../model/deep-equal.js";
import type { FleetDocument, Resources, Workload } from "../../../../model/types.js";
import { NODES, PODS } from "../../api-kind.js";
import type { Cluster } from "../../cluster.js";
import { dig } from "../../controllers/controller.js";
import { hasFinished } from "../../live-pods.js";
import type { PodSpec } from "../../pod-schema.js";
import { PRIORITY_CLASSES } from "../../priorities.js";
import { containersOf, readNeeds } from "../../requests.js";
import { unchecked } from "../../warnings.js";
import type { Feature, FeatureReader, NewPods, Origin } from "../feature.js";
import { Injections, specOf } from "./injection.js";
import { LIMIT_RANGES, type LimitRanges, readLimitRanges } from "./limit-ranges.js";
import { RESOURCE_QUOTAS, type ResourceQuota, readResourceQuotas, usageOf } from "./resource-quotas.js";
import {
  RUNTIME_CLASSES,
  type RuntimeClass,
  readRuntimeClasses,
  runtimeConflict,
  withRuntimeClass,
} from "./runtime-classes.js";
import { hasTemplateOf } from "./written.js";

const UNKNOWN_RUNTIME = unchecked(
  "runtime-class",
  "a RuntimeClass that is not in the input may add overhead and rules",
);
const UNKNOWN_PRIORITY = unchecked(
  "priority-class",
  "a priorityClassName that is neither a PriorityClass of the input nor on a running pod counts as priority 0",
);
const TWO_DEFAULTS = unchecked(
  "namespace-limits",
  "two LimitRanges give different defaults, and the server may take either",
);
const GROWS = unchecked(
  "namespace-limits",
  "pods that are older than their LimitRange will come back with its defaults",
);
const NO_CLUSTER = unchecked(
  "namespace-limits",
  "a ResourceQuota counts only on a fleet that is read from Kubernetes with it",
);
const NOT_SAVED = unchecked(
  "namespace-limits",
  "a saved fleet keeps a ResourceQuota's amounts, but cannot apply a LimitRange or a quota's scopes, limits and required fields to a manifest",
  "namespace",
);

/** This is what admission makes of one spec in one namespace. */
interface Verdict {
  refusal: string | undefined;
  /** These quotas count the pod, which uses this much. */
  quotas: readonly ResourceQuota[];
  usage: ReadonlyMap<string, number>;
  charges: Resources;
  /** The defaults would change what the pod needs. */
  grows: boolean;
}

class Admission implements FeatureReader {
  readonly #cluster: Cluster;
  readonly #limitRanges: ReadonlyMap<string, LimitRanges>;
  readonly #quotas: ReadonlyMap<string, readonly ResourceQuota[]>;
  readonly #runtimes: ReadonlyMap<string, RuntimeClass>;
  readonly #injections: Injections;
  readonly #verdicts = new Map<PodSpec, Map<string, Verdict>>();

  constructor(cluster: Cluster) {
    this.#cluster = cluster;
    this.#limitRanges = readLimitRanges(cluster);
    this.#quotas = readResourceQuotas(cluster);
    this.#runtimes = readRuntimeClasses(cluster);
    this.#injections = new Injections(cluster);
    const partlySaved = [...this.#quotas.values()].flat().filter(({ standsAlone }) => !standsAlone);
    for (const namespace of [...this.#limitRanges.keys(), ...partlySaved.map((quota) => quota.namespace)])
      cluster.warnings.addForSaving(NOT_SAVED, namespace);
  }

  meaning(spec: PodSpec): unknown {
    if (this.#limitRanges.size + this.#quotas.size === 0) return undefined;
    const stated = [spec, ...containersOf(spec)].map(({ resources }) => [resources?.requests, resources?.limits]);
    return [stated, spec.activeDeadlineSeconds !== undefined];
  }

  admit(written: PodSpec, pods: NewPods): PodSpec {
    const pod = this.#cluster.livePods.newestOf(pods);
    const seen = specOf(pod?.spec);
    this.#injections.suspect(pods, seen && pod);
    let spec = seen ? this.#injections.apply(written, seen, pods) : written;
    const { runtimeClassName: name } = spec;
    if (name) {
      const runtime = this.#runtimes.get(name) ?? (seen?.runtimeClassName === name ? seen : undefined);
      if (runtime) spec = withRuntimeClass(spec, runtime);
      else if (!this.#cluster.listsAll(RUNTIME_CLASSES)) this.#cluster.warnings.add(UNKNOWN_RUNTIME, pods.id);
    }
    const ranges = this.#limitRanges.get(pods.namespace);
    if (ranges?.disagree) this.#cluster.warnings.add(TWO_DEFAULTS, pods.id);
    const priorityClassName = spec.priorityClassName ?? this.#cluster.priorities.defaultName;
    // Pods that are older than the LimitRange stay as they are while their template does, so the defaults are no rollout.
    const keepsOlderPods =
      pod &&
      seen &&
      ranges &&
      this.#judge(seen, pods.namespace).grows &&
      !hasFinished(pod) &&
      hasTemplateOf(pod, pods.manifest);
    return { ...(ranges && !keepsOlderPods ? ranges.applyDefaults(spec) : spec), priorityClassName };
  }

  workload(workload: Workload, origin: Origin): void {
    const { id, namespace, template, manifest, pods, mayBePlaced } = origin;
    const { warnings } = this.#cluster;
    const isGoverned = this.#limitRanges.has(namespace) || this.#quotas.has(namespace);
    const verdict = isGoverned ? this.#verdictOn(template.spec, namespace) : undefined;
    // A pod that waits for a node exists already.
    const makesPods = mayBePlaced && !(manifest?.type === PODS && dig(manifest.body, "metadata", "uid"));
    const refusal = makesPods ? (this.#classRefusal(template.spec) ?? verdict?.refusal) : undefined;
    if (refusal) workload.rejected = refusal;
    else if (!this.#cluster.priorities.of(template.spec)) warnings.add(UNKNOWN_PRIORITY, id);
    if (!verdict) return;

    if (makesPods && verdict.grows) warnings.add(GROWS, id);
    if (Object.keys(verdict.charges).length > 0) workload.charges = verdict.charges;
    for (const quota of verdict.quotas) {
      if (quota.label) workload.labels = { ...workload.labels, [quota.label]: "true" };
      quota.noteListed(verdict.usage, pods.length);
      if (!manifest || !makesPods) continue;
      if (this.#cluster.objects(NODES).length === 0) warnings.add(NO_CLUSTER, id);
      for (const key of quota.otherKeys.filter((each) => isTakenBy(origin, each)))
        warnings.add(unchecked("namespace-limits", `${key} of the ResourceQuota ${quota.name} is not evaluated`), id);
    }
  }

  fleet(document: FleetDocument): void {
    const cluster = this.#cluster;
    // Of several files, the one with the first Node states the quotas.
    if (this.#quotas.size === 0 || !cluster.holds(cluster.objects(NODES).at(0))) return;
    for (const [namespace, quotas] of this.#quotas) this.#noteIdlePods(namespace, quotas);
    const pods = cluster.objects(PODS);
    const hasEveryPod = pods.length === 0 || (cluster.holds(pods[0]) && cluster.holds(pods.at(-1)));
    const quotas = [...this.#quotas.values()].flat().flatMap((quota) => quota.toQuota(hasEveryPod) ?? []);
    if (quotas.length > 0) document.quotas = quotas;
  }

  /** A waiting pod is either placed by the question or named as unchecked, and a finished one counts as an object. */
  #noteIdlePods(namespace: string, quotas: readonly ResourceQuota[]): void {
    const countsFinished = quotas.some(({ countsFinishedPods }) => countsFinishedPods);
    for (const pod of this.#cluster.livePods.inNamespace(namespace)) {
      const isFinished = hasFinished(pod);
      const holdsRoom = dig(pod, "spec", "nodeName") ?? dig(pod, "status", "nominatedNodeName");
      const spec = (isFinished ? countsFinished : !holdsRoom) ? specOf(pod.spec) : undefined;
      if (!spec) continue;
      for (const quota of quotas.filter((each) => each.counts(spec))) {
        if (isFinished) quota.noteFinished();
        else quota.noteListed(usageOf(spec), 1);
      }
    }
  }

  #classRefusal(spec: PodSpec): string | undefined {
    const cluster = this.#cluster;
    if (!cluster.priorities.of(spec) && cluster.listsAll(PRIORITY_CLASSES))
      return `there is no PriorityClass ${spec.priorityClassName}`;
    if (!spec.runtimeClassName) return undefined;
    const runtime = this.#runtimes.get(spec.runtimeClassName);
    // Admission gives every pod a priority, so a spec that has one got its class's fields when it was made.
    if (runtime) return spec.priority === undefined ? runtimeConflict(spec, runtime) : undefined;
    return cluster.listsAll(RUNTIME_CLASSES) ? `there is no RuntimeClass ${spec.runtimeClassName}` : undefined;
  }

  #verdictOn(spec: PodSpec, namespace: string): Verdict {
    const byNamespace = this.#verdicts.get(spec) ?? new Map<string, Verdict>();
    this.#verdicts.set(spec, byNamespace);
    const verdict = byNamespace.get(namespace) ?? this.#judge(spec, namespace);
    byNamespace.set(namespace, verdict);
    return verdict;
  }

  #judge(spec: PodSpec, namespace: string): Verdict {
    const ranges = this.#limitRanges.get(namespace);
    const renewed = ranges?.applyDefaults(spec) ?? spec;
    const all = this.#quotas.get(namespace) ?? [];
    const quotas = all.filter((quota) => quota.counts(spec));
    const usage = usageOf(spec);
    return {
      refusal:
        ranges?.refusal(renewed) ??
        all.map((quota) => (quota.counts(renewed) ? quota.refusal(renewed) : undefined)).find(Boolean),
      quotas,
      usage,
      charges: Object.assign({}, ...quotas.map((quota) => quota.chargesOf(usage))),
      grows: ranges !== undefined && !deepEqual(readNeeds(renewed), readNeeds(spec)),
    };
  }
}

/** Says whether making the manifest's pods takes any of what a quota counts under this key. */
function isTakenBy({ manifest, podSet, template }: Origin, key: string): boolean {
  const makesClaims = podSet?.claimTemplates?.length || template.spec.volumes?.some((one) => dig(one, "ephemeral"));
  if (/storage$|persistentvolumeclaims$/.test(key)) return Boolean(makesClaims);
  if (/resource\.k8s\.io(\/devices)?$/.test(key)) return Boolean(template.spec.resourceClaims?.length);
  const resource = key.replace(/^count\//, "").split(".")[0];
  const made = { Deployment: "replicasets", CronJob: "jobs" }[manifest?.kind as string];
  return resource === manifest?.type?.resource || resource === made;
}

export const admission: Feature = {
  kinds: [LIMIT_RANGES, RESOURCE_QUOTAS, RUNTIME_CLASSES],
  start: (cluster) => new Admission(cluster),
};
