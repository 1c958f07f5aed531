// Reads manifests. An object that another in the file made, as in `kubectl get all`, is left to that one.
import * as v from "valibot";
import type { RunningWorkload, Workload } from "../../model/types.js";
import { parse } from "../../model/validate.js";
import { VARIANT_OF } from "../../model/well-known-labels.js";
import type { Question } from "../format.js";
import type { Source } from "../source.js";
import { NODES, PODS } from "./api-kind.js";
import { Cluster } from "./cluster.js";
import { borrowers } from "./controllers/argo.js";
import type { Controller } from "./controllers/controller.js";
import { isController } from "./controllers/index.js";
import { type ApiObject, objectsOf, objectsOfKind } from "./objects.js";
import { operatorOf } from "./owners.js";
import { claimName, type Pod, PodReader } from "./pods.js";
import { controllerOf, idOf, objectIdOf, type Reference, referenceTo } from "./references.js";
import { type BoundPod, groupPods, isBound, isTerminating } from "./running.js";
import { labels, metadata, someFields } from "./schema-parts.js";
import { admitted, compact, readTemplate, toWorkload } from "./template.js";
import { reportUnknown } from "./unknown-kinds.js";
import { notice } from "./warnings.js";

const SUSPENDED = notice("suspended", "a suspended job that is in no Kueue queue has no replicas");

const headSchema = someFields({ metadata });
const annotatedSchema = someFields({ metadata: someFields({ annotations: v.optional(labels) }) });

function readAnnotations({ body }: ApiObject): Pick<Workload, "annotations"> {
  const { "kubectl.kubernetes.io/last-applied-configuration": _, ...annotations } =
    parse(annotatedSchema, body).metadata.annotations ?? {};
  return compact({ annotations });
}

function isListed(reference: Reference | undefined, cluster: Cluster): boolean {
  return reference !== undefined && cluster.controllers.has(objectIdOf(reference));
}

/** Returns a workload for each set of pods that the object makes. */
function readController(object: ApiObject & { type: Controller }, cluster: Cluster): Workload[] {
  const { metadata } = parse(headSchema, object.body);
  const reference = referenceTo(object.kind, metadata);
  const operator = operatorOf(reference, metadata, cluster);
  const hasOperator = operator?.kind !== reference.kind && isListed(operator, cluster);
  if (hasOperator || isListed(controllerOf(metadata), cluster)) return [];

  const annotations = readAnnotations(object);
  const manifest = { body: object.body, reference, metadata, annotations: annotations.annotations ?? {}, cluster };
  return object.type.podSets(manifest).map((podSet) => {
    const { role, template, replicas = 1, gang, isSuspended } = podSet;
    const id = idOf({ ...reference, role });
    if (isSuspended) cluster.warnings.add(SUSPENDED, id);
    const spec = admitted(template.spec, { id, namespace: reference.namespace, manifest: object }, cluster);
    const origin = {
      id,
      namespace: reference.namespace,
      labels: { ...template.metadata?.labels, ...podSet.labels },
      isController: true,
      template: readTemplate(spec, { isDaemon: object.kind === "DaemonSet" }, cluster),
      manifest: object,
      podSet,
      pods: [],
      mayBePlaced: !isSuspended && replicas !== 0,
    };
    const count = { replicas: isSuspended ? 0 : replicas, ...(replicas === "all" && { daemon: true }) };
    return toWorkload(origin, { ...count, ...(gang && { gang }), ...annotations }, cluster);
  });
}

/** The pod keeps its own id. Under its controller's, it would scale that down to the pods that wait. */
function readLonePod(pod: Pod, reader: PodReader, cluster: Cluster): Workload {
  const subject = { id: idOf(pod.self), namespace: pod.self.namespace, manifest: pod.object };
  const { spec } = isBound(pod) ? reader.asWritten(pod.object.body, { isDaemon: false }) : pod.template;
  const isDaemon = !isBound(pod) && pod.owner?.kind === "DaemonSet";
  const origin = {
    ...subject,
    labels: pod.metadata.labels ?? {},
    isController: false,
    template: readTemplate(pod.isFromCluster ? spec : admitted(spec, subject, cluster), { isDaemon }, cluster),
    pods: [],
    mayBePlaced: true,
  };
  return toWorkload(origin, readAnnotations(pod.object), cluster);
}

/** Variants that are asked for side by side must not replace each other. */
function asDeclared({ at: _, labels: { [VARIANT_OF]: __, ...labels } = {}, ...workload }: RunningWorkload): Workload {
  return { ...workload, labels };
}

export function readWorkloads(source: Source, question: Question): Workload[] {
  const objects = objectsOf(source);
  const cluster = new Cluster(source, "workloads", question);
  const holdsFleet = objectsOfKind(source, NODES).length > 0;
  const reader = new PodReader(cluster);
  const ids = new Set<string>();
  const declared: Workload[] = [];
  const scheduled: BoundPod[] = [];

  function readPod(object: ApiObject): void {
    const pod = reader.read(object);
    if (!pod || isTerminating(pod) || isListed(pod.owner, cluster) || (isBound(pod) && holdsFleet)) return;
    if (isBound(pod) && pod.isFromCluster) scheduled.push(pod);
    else declared.push(readLonePod(pod, reader, cluster));
  }

  function readObject(object: ApiObject): void {
    if (object.type === PODS) readPod(object);
    else if (object.type === undefined) reportUnknown(object, cluster);
    else if (isController(object)) {
      for (const workload of readController(object, cluster)) {
        claimName(ids, "workload", workload.id);
        declared.push(workload);
      }
    }
  }

  for (const object of [...objects, ...borrowers(cluster)]) cluster.attempt(object, () => readObject(object));
  const workloads = [...declared, ...groupPods(scheduled, cluster).map(asDeclared)];
  if (holdsFleet && workloads.length === 0) {
    source.warn("kubernetes-no-workloads", "this is a fleet, with no controller and no pod that waits for a node");
  }
  cluster.warnings.report(source);
  return workloads;
}
