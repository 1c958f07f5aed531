// Reads a dump: its Nodes, and the Pods that hold room on them.
import { isDictionary } from "../../model/dictionary.js";
import { FleetfitError } from "../../model/errors.js";
import type { FleetDocument, NodeSpec } from "../../model/types.js";
import type { Question } from "../format.js";
import type { Source } from "../source.js";
import { NODES, PODS } from "./api-kind.js";
import { Cluster } from "./cluster.js";
import { dig } from "./controllers/controller.js";
import { isController } from "./controllers/index.js";
import { NODE_POOLS } from "./features/node-pools.js";
import { readIdleDaemons } from "./idle-daemons.js";
import { readNode } from "./nodes.js";
import { type ApiObject, objectsOf, objectsOfKind } from "./objects.js";
import { claimName, type Pod, PodReader } from "./pods.js";
import { idOf } from "./references.js";
import { type BoundPod, groupPods, isBound, isTerminating } from "./running.js";
import { salvageNode, salvagePod } from "./salvage.js";
import { unchecked } from "./warnings.js";

const WAITING = unchecked(
  "unbound-pods",
  "pods that wait for a node are left out, though they may take room first; pass the file as workloads to place them",
  "pod",
);
const STRAY = unchecked("missing-nodes", "pods on nodes that are not listed are left out", "pod");

/** Reads an object, or failing that, the parts of it that are understood. */
function readOrSalvage<T>(
  object: ApiObject,
  read: (object: ApiObject) => T,
  salvage: (body: ApiObject["body"]) => ApiObject["body"],
  cluster: Cluster,
): T | undefined {
  const whole = cluster.attempt(object, () => read(object));
  if (whole !== undefined) return whole;
  try {
    return read({ ...object, body: salvage(object.body) });
  } catch (error) {
    // The object has been reported already.
    if (error instanceof FleetfitError) return undefined;
    throw error;
  }
}

function readNodes(source: Source, cluster: Cluster): NodeSpec[] {
  const names = new Set<string>();
  const read = ({ body }: ApiObject): NodeSpec => {
    const node = readNode(body);
    claimName(names, "node", node.id);
    return node;
  };
  return objectsOfKind(source, NODES).flatMap((object) => readOrSalvage(object, read, salvageNode, cluster) ?? []);
}

function readBoundPods(source: Source, cluster: Cluster, { declared }: Question): BoundPod[] {
  const nodeNames = new Set(
    cluster.objects(NODES).map(({ body }) => (isDictionary(body.metadata) ? String(body.metadata.name) : "")),
  );
  const isPlacedAnyway = ({ self, owner }: Pod): boolean =>
    declared !== undefined && (declared.has(idOf(self)) || (owner !== undefined && declared.has(idOf(owner))));
  const reader = new PodReader(cluster);
  const read = (object: ApiObject): Pod | null => reader.read(object);
  const bound: BoundPod[] = [];
  for (const object of objectsOfKind(source, PODS)) {
    const pod = readOrSalvage(object, read, salvagePod, cluster);
    if (!pod) continue;
    if (!isBound(pod)) {
      if (isTerminating(pod) || isPlacedAnyway(pod)) continue;
      const node = pod.nominatedNode;
      if (node !== undefined && nodeNames.has(node)) bound.push({ ...pod, node });
      else cluster.warnings.add(WAITING, idOf(pod.self));
    } else if (nodeNames.size === 0 || nodeNames.has(pod.node)) {
      // With no Nodes at all, the pods go with nodes of another format.
      bound.push(pod);
    } else cluster.warnings.add(STRAY, idOf(pod.self));
  }
  return bound;
}

export function readFleet(source: Source, question: Question): FleetDocument {
  const objects = objectsOf(source);
  const cluster = new Cluster(source, "fleet", question);
  const nodes = readNodes(source, cluster);
  if (!objects.some(({ type }) => type === NODES || type === PODS)) {
    const problem = "there are no Nodes or Pods here; a fleet is `kubectl get nodes,pods -A -o json`";
    // Other kinds of a dump may well stand beside its file of nodes, but manifests were meant as workloads.
    const holdsManifests = objects.some((object) => isController(object) && !dig(object.body, "metadata", "uid"));
    if (holdsManifests) source.error(new FleetfitError("missing-key", problem));
    else if (cluster.objects(NODES).length + cluster.objects(NODE_POOLS).length === 0)
      source.warn("kubernetes-no-fleet", problem);
  }
  for (const node of nodes) if (question.mayEmpty?.(node) === false) cluster.sparedNodes.add(node.id);
  const running = groupPods(readBoundPods(source, cluster, question), cluster);
  const daemons = readIdleDaemons(source, running, cluster);
  const document = { nodes, ...(running.length > 0 && { running }), ...(daemons.length > 0 && { daemons }) };
  for (const feature of cluster.features) feature.fleet?.(document);
  cluster.warnings.report(source);
  return document;
}
