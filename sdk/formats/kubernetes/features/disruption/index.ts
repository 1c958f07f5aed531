// Says what may be disrupted: it translates budgets, and gives pods and nodes their protections.
import { deepEqual } from "../../../../model/deep-equal.js";
import type { FleetDocument, Labels, Protection, Workload } from "../../../../model/types.js";
import { NODES, PODS } from "../../api-kind.js";
import type { Cluster } from "../../cluster.js";
import { dig } from "../../controllers/controller.js";
import { CONTROLLERS } from "../../controllers/index.js";
import { PER_POD_LABELS, podKey, REVISION_LABELS, renameLabels } from "../../labels.js";
import { DEFAULT_NAMESPACE, type Reference } from "../../references.js";
import type { BoundPod } from "../../running.js";
import type { Metadata } from "../../schema-parts.js";
import { unchecked } from "../../warnings.js";
import type { Feature, FeatureReader, Origin } from "../feature.js";
import { BUDGETS, type PodBudget, PodBudgets } from "./budgets.js";
import { hasLocalStorage, isKarpenters, isNodeMarked, isSafeToEvict, markOf } from "./marks.js";
import { findController, Owners, podsNotRunning } from "./scale.js";

const NO_FLEET = unchecked(
  "disruption-budgets",
  "a PodDisruptionBudget is evaluated only beside a fleet from Kubernetes; list it under the fleet's budgets",
);
const SOME_PODS = unchecked(
  "disruption-budgets",
  "a PodDisruptionBudget that tells one controller's pods apart by name, index or revision is not evaluated for them",
);
const TRUSTED = unchecked(
  "unknown-controller",
  "an unknown kind of controller is trusted to start its evicted pods on other nodes, since they have a budget",
);

class DisruptionReader implements FeatureReader {
  readonly #cluster: Cluster;
  readonly #budgets: PodBudgets;
  readonly #owners: Owners;
  readonly #knownKinds = new Set(CONTROLLERS.map(({ kind }) => kind));
  readonly #karpenterNodes: ReadonlySet<string>;
  /** It is true if some budget selects by a label that the pods of one workload need not share. */
  readonly #looksAtSinglePods: boolean;

  constructor(cluster: Cluster) {
    this.#cluster = cluster;
    this.#budgets = new PodBudgets(cluster);
    this.#owners = new Owners(cluster);
    this.#karpenterNodes = this.#nodesThat(isKarpenters);
    this.#looksAtSinglePods = this.#budgets.all.some(({ workloads }) =>
      workloads.terms.flat().some(({ key }) => PER_POD_LABELS.has(key) || REVISION_LABELS.has(key)),
    );
  }

  workload(workload: Workload, origin: Origin): void {
    if (origin.manifest) this.#readManifest(workload, origin);
    else if (this.#cluster.reading === "fleet") this.#readRunning(workload, origin);
  }

  fleet(document: FleetDocument): void {
    const marked = this.#nodesThat(isNodeMarked);
    for (const node of document.nodes ?? []) if (marked.has(node.id)) node.doNotDisrupt = true;
    if (this.#budgets.all.length === 0) return;
    for (const { metadata, isWaiting } of podsNotRunning(this.#cluster)) {
      const owner = this.#owners.count(metadata, isWaiting ? 1 : 0);
      if (owner) for (const { owners } of this.#budgets.selecting(this.#labelsOf(metadata))) owners.add(owner);
    }
    document.budgets = this.#budgets.all.map((budget) => budget.toBudget());
  }

  #readManifest(workload: Workload, { id, isController, manifest, podSet, template }: Origin): void {
    const cluster = this.#cluster;
    const annotations = podSet ? podSet.template.metadata?.annotations : dig(manifest?.body, "metadata", "annotations");
    const isBare = !isController && !dig(manifest?.body, "metadata", "ownerReferences");
    const isLocal = workload.replicas !== "all" && hasLocalStorage(template.spec.volumes, annotations);
    const protection = markOf(annotations) ?? (isBare ? "no-controller" : isLocal ? "local-storage" : undefined);
    if (protection) workload.protection = protection;

    const hasFleet = cluster.objects(NODES).length > 0 || cluster.objects(PODS).length > 0;
    if (cluster.disruptsRunning && !hasFleet && this.#budgets.selecting(workload.labels).length > 0)
      cluster.warnings.add(NO_FLEET, id);
  }

  #readRunning(workload: Workload, origin: Origin): void {
    const { id, pods, at = [], mayBePlaced } = origin;
    const budgets = this.#budgets.selecting(workload.labels);
    if (this.#budgets.all.length > 0) this.#countPods(budgets, pods);
    if (mayBePlaced && this.#looksAtSinglePods) {
      const differs = ({ metadata }: BoundPod): boolean =>
        !deepEqual(namesOf(this.#budgets.selecting(this.#labelsOf(metadata))), namesOf(budgets));
      if (pods.some(differs)) this.#cluster.warnings.add(SOME_PODS, id);
    }
    if (workload.replicas === "all") return;

    const [{ owner }] = pods;
    const controller = owner && this.#cluster.controllers.size > 0 ? findController(owner, this.#cluster) : undefined;
    // A template that names a node sends every replacement back there, past the scheduler.
    const nodeName = dig(controller?.body, "spec", "template", "spec", "nodeName");
    if (typeof nodeName === "string" && nodeName !== "") workload.require = { node: nodeName };
    const isRecreated = owner !== undefined && !failsOnEviction(owner, controller?.body);
    for (const [index, pod] of pods.entries()) {
      const protection = isRecreated ? this.#protectionOf(pod, budgets, origin) : "no-controller";
      if (protection) at[index].protection = protection;
    }
  }

  #protectionOf(pod: BoundPod, budgets: readonly PodBudget[], { id, mayBePlaced }: Origin): Protection | undefined {
    const { annotations } = pod.metadata;
    const mark = markOf(annotations);
    if (mark) return mark;
    if (!this.#knownKinds.has(pod.owner?.kind ?? "") && !isSafeToEvict(annotations)) {
      // Whoever gave the pods a budget expects them to be evicted.
      if (budgets.length === 0) return "unknown-controller";
      if (mayBePlaced) this.#cluster.warnings.add(TRUSTED, id);
    }
    // Karpenter pays no heed to local storage, so on its nodes nobody relies on that.
    const isLocal = hasLocalStorage(dig(pod.object.body.spec, "volumes"), annotations);
    return isLocal && !this.#karpenterNodes.has(pod.node) ? "local-storage" : undefined;
  }

  /** A controller's scale counts all its pods, also those that a budget does not select. */
  #countPods(budgets: readonly PodBudget[], pods: readonly BoundPod[]): void {
    const [{ metadata }] = pods;
    const owner = this.#owners.count(metadata, metadata.deletionTimestamp ? 0 : pods.length);
    for (const budget of budgets) {
      budget.running += pods.length;
      if (owner) budget.owners.add(owner);
    }
  }

  #labelsOf({ labels = {}, namespace = DEFAULT_NAMESPACE }: Metadata): Labels {
    return { ...renameLabels(labels, podKey), ...this.#cluster.namespaceLabels(namespace) };
  }

  #nodesThat(test: (node: unknown) => boolean): Set<string> {
    const nodes = this.#cluster.objects(NODES).filter(({ body }) => test(body));
    return new Set(nodes.map(({ body }) => String(dig(body, "metadata", "name"))));
  }
}

function namesOf(budgets: readonly PodBudget[]): string[] {
  return budgets.map(({ name }) => name).sort();
}

/** An eviction counts as a failure of a Job's pod, unless a failure policy says otherwise. */
function failsOnEviction({ kind }: Reference, controller: unknown): boolean {
  const spec = kind === "CronJob" ? dig(controller, "spec", "jobTemplate", "spec") : dig(controller, "spec");
  return dig(spec, "backoffLimit") === 0 && dig(spec, "podFailurePolicy") === undefined;
}

export const disruption: Feature = { kinds: [BUDGETS], start: (cluster) => new DisruptionReader(cluster) };
