// Kueue and Volcano start a set of pods together in one part of the network, as a gang with a topology does.
import type { FleetDocument, Workload } from "../../../../model/types.js";
import type { Cluster } from "../../cluster.js";
import { dig } from "../../controllers/controller.js";
import { VOLCANO_JOBS } from "../../controllers/volcano.js";
import { narrowed } from "../../selectors.js";
import { unchecked } from "../../warnings.js";
import { annotationsOf } from "../devices/ask.js";
import type { Feature, FeatureReader, Origin } from "../feature.js";
import { KueueTopologies, TOPOLOGIES } from "./kueue.js";
import type { NetworkRequest } from "./request.js";
import { HYPER_NODES, HyperNodes, POD_GROUPS } from "./volcano.js";

const GROUP_NAME = "scheduling.k8s.io/group-name";
const KAI_REQUIRED = "kai.scheduler/topology-required-placement";
const KUEUE_POD_GROUP = "kueue.x-k8s.io/pod-group-name";

const NO_GANG = unchecked(
  "topology",
  "the topology of pods that roll out, or are grouped one by one, is not evaluated",
);
const PARTITIONS = unchecked("topology", "a Volcano task's partitionPolicy is not evaluated");
const SEVERAL_TASKS = unchecked(
  "topology",
  "each task of a Volcano Job is kept in a network domain, but not all in the same",
);
const KAI = unchecked("topology", "KAI's required topology is not evaluated");

class NetworkReader implements FeatureReader {
  readonly #cluster: Cluster;
  readonly #kueue: KueueTopologies;
  readonly #hyperNodes: HyperNodes;

  constructor(cluster: Cluster) {
    this.#cluster = cluster;
    this.#kueue = new KueueTopologies(cluster);
    this.#hyperNodes = new HyperNodes(cluster);
  }

  workload(workload: Workload, origin: Origin): void {
    const { id, namespace, manifest, podSet, pods, mayBePlaced } = origin;
    if (!mayBePlaced) return;
    const { warnings } = this.#cluster;
    const annotations = annotationsOf(podSet?.template ?? manifest?.body ?? pods.at(0));
    if (annotations[KAI_REQUIRED] ?? annotationsOf(manifest?.body)[KAI_REQUIRED]) warnings.add(KAI, id);
    const job = manifest?.type === VOLCANO_JOBS ? manifest : undefined;
    const tasks = dig(job?.body, "spec", "tasks");
    if (Array.isArray(tasks) && tasks.some((task) => dig(task, "partitionPolicy"))) warnings.add(PARTITIONS, id);

    const name = annotations[GROUP_NAME];
    const group = job ?? (name ? this.#cluster.find(POD_GROUPS, { namespace, name: String(name) }) : undefined);
    const ofVolcano = group && this.#cluster.attempt(group, () => this.#hyperNodes.request(group.body.spec));
    const request = ofVolcano ?? this.#kueue.request(annotations);
    if (!request) return;
    for (const cause of request.doubts) warnings.add(cause, id);
    if (request.levels && Array.isArray(tasks) && tasks.length > 1) warnings.add(SEVERAL_TASKS, id);
    const { isImpossible, nodeKeys } = request;
    if (isImpossible) workload.require = [];
    if (nodeKeys) {
      const inNetwork = Object.fromEntries(nodeKeys.map((key) => [key, { exists: true }]));
      workload.require = narrowed(workload.require, inNetwork);
    }
    const kind = manifest?.kind ?? pods[0].owner?.kind ?? "Pod";
    const isAlone = kind === "Deployment" || (kind === "Pod" && !origin.labels[KUEUE_POD_GROUP]);
    // Kueue admits each of these pods by itself.
    if (!ofVolcano && isAlone) return;
    const rollsOut = workload.rollout || workload.revision || workload.autoscale || workload.replicas === "all";
    const isGrouped = kind === "Pod" || kind === "LeaderWorkerSet";
    if (!rollsOut && !isGrouped) makeGang(workload, request, { isRunning: !manifest, hasOwnMin: job !== undefined });
    else if (request.levels) warnings.add(NO_GANG, id);
  }

  fleet({ nodes = [] }: FleetDocument): void {
    const ofHyperNodes = this.#hyperNodes.labelsByNode();
    if (ofHyperNodes.size === 0 && !this.#kueue.addsLabels) return;
    for (const node of nodes)
      node.labels = { ...node.labels, ...this.#kueue.labelsFor(node.labels ?? {}), ...ofHyperNodes.get(node.id) };
  }
}

/** Pods that run have started already, so all that remains of their gang is its place. */
function makeGang(
  workload: Workload,
  { levels, min: stated }: NetworkRequest,
  { isRunning, hasOwnMin }: { isRunning: boolean; hasOwnMin: boolean },
): void {
  const replicas = Number(workload.replicas ?? 1);
  const own = typeof workload.gang === "object" ? workload.gang : {};
  const min = isRunning ? 1 : hasOwnMin ? (own.min ?? 1) : Math.min(stated || replicas, replicas);
  const topology = levels?.length === 1 ? levels[0] : levels;
  if (replicas > 0 && (topology || min > 1)) workload.gang = { ...own, min, ...(topology && { topology }) };
}

export const network: Feature = {
  kinds: [TOPOLOGIES, HYPER_NODES, POD_GROUPS],
  start: (cluster) => new NetworkReader(cluster),
};
