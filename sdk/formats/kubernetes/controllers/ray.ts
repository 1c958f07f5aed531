// KubeRay runs a head and groups of workers. A RayJob or a RayService makes a RayCluster with a generated name.
import * as v from "valibot";
import { list, text } from "../../../model/schema-parts.js";
import { parse } from "../../../model/validate.js";
import type { Cluster } from "../cluster.js";
import { type Container, resources } from "../pod-schema.js";
import { controllerOf, type Reference } from "../references.js";
import { flag, integer, metadata, scalar, someFields } from "../schema-parts.js";
import {
  type Controller,
  count,
  type Manifest,
  type Membership,
  type PodSet,
  type PodTemplate,
  podTemplate,
  staysSuspended,
} from "./controller.js";

const optional = v.optional;

const HEAD = "headgroup";
const SUBMITTER = "submitter";
const GROUP_LABEL = "ray.io/group";
const NODE_TYPE_LABEL = "ray.io/node-type";

/** The operator gives these requests to the containers that it adds. */
const AUTOSCALER_RESOURCES = { requests: { cpu: "500m", memory: "512Mi" } };
const SUBMITTER_CONTAINER: Container = { resources: { requests: { cpu: "500m", memory: "200Mi" } } };

const workerGroup = someFields({
  groupName: scalar,
  replicas: count,
  minReplicas: count,
  maxReplicas: optional(integer(0)),
  numOfHosts: count,
  suspend: optional(flag),
  template: podTemplate,
});

const clusterSpec = someFields({
  suspend: optional(flag),
  enableInTreeAutoscaling: optional(flag),
  autoscalerOptions: optional(someFields({ resources })),
  headGroupSpec: someFields({ template: podTemplate }),
  workerGroupSpecs: optional(list(workerGroup)),
});

const clusterSchema = someFields({ spec: clusterSpec });
const serviceSchema = someFields({ spec: someFields({ rayClusterConfig: clusterSpec }) });
const jobSchema = someFields({
  spec: someFields({
    suspend: optional(flag),
    submissionMode: optional(text),
    submitterPodTemplate: optional(podTemplate),
    rayClusterSpec: optional(clusterSpec),
  }),
  status: optional(someFields({ jobDeploymentStatus: optional(text) })),
});

function withContainers(template: PodTemplate, added: readonly Container[]): PodTemplate {
  return { ...template, spec: { ...template.spec, containers: [...(template.spec.containers ?? []), ...added] } };
}

function workersOf(group: v.InferOutput<typeof workerGroup>): number {
  const { minReplicas = 0, replicas = minReplicas, maxReplicas = Number.POSITIVE_INFINITY, numOfHosts = 1 } = group;
  return group.suspend ? 0 : Math.min(Math.max(replicas, minReplicas), maxReplicas) * numOfHosts;
}

function groupsOf(spec: v.InferOutput<typeof clusterSpec>, name: string): PodSet[] {
  const labelsOf = (group: string, type: string): Record<string, string> => ({
    "ray.io/cluster": name,
    "ray.io/is-ray-node": "yes",
    [GROUP_LABEL]: group,
    [NODE_TYPE_LABEL]: type,
  });
  const autoscaler = { resources: spec.autoscalerOptions?.resources ?? AUTOSCALER_RESOURCES };
  const head = withContainers(spec.headGroupSpec.template, spec.enableInTreeAutoscaling ? [autoscaler] : []);
  const workers = (spec.workerGroupSpecs ?? []).map((group) => ({
    role: group.groupName,
    replicas: workersOf(group),
    template: group.template,
    labels: labelsOf(group.groupName, "worker"),
  }));
  return [{ role: HEAD, replicas: 1, template: head, labels: labelsOf(HEAD, "head") }, ...workers];
}

function jobPods({ body, reference, metadata }: Manifest): PodSet[] {
  const { spec, status } = parse(jobSchema, body);
  const { submissionMode = "K8sJobMode", submitterPodTemplate = { spec: { containers: [SUBMITTER_CONTAINER] } } } =
    spec;
  // With no cluster of its own, the job runs on one that exists.
  const sets = spec.rayClusterSpec ? groupsOf(spec.rayClusterSpec, reference.name) : [];
  if (submissionMode === "SidecarMode" && sets.length > 0) {
    sets[0].template = withContainers(sets[0].template, [SUBMITTER_CONTAINER]);
  }
  if (submissionMode === "K8sJobMode") sets.push({ role: SUBMITTER, replicas: 1, template: submitterPodTemplate });
  // An ended job starts no more pods, but its cluster may stay up, so what runs is left as it is.
  if (status?.jobDeploymentStatus === "Complete" || status?.jobDeploymentStatus === "Failed") return [];
  return sets.map((set) => ({ ...set, isSuspended: staysSuspended(spec.suspend, metadata) }));
}

const RAY_JOBS: Controller = {
  group: "ray.io",
  kind: "RayJob",
  resource: "rayjobs",
  podSets: jobPods,
  ownerKinds: ["Job"],
  identify: (owner, _, cluster) => cluster.find(RAY_JOBS, owner) && { name: owner.name, role: SUBMITTER },
};

const RAY_SERVICES: Controller = {
  group: "ray.io",
  kind: "RayService",
  resource: "rayservices",
  podSets: ({ body, reference }) => groupsOf(parse(serviceSchema, body).spec.rayClusterConfig, reference.name),
};

/** Finds the RayJob or RayService that made a RayCluster: by its owner if it is listed, and otherwise by its name. */
function makerOf(rayCluster: Reference, cluster: Cluster): Membership | undefined {
  const makers = [RAY_JOBS, RAY_SERVICES];
  const listed = v.safeParse(metadata, cluster.find(RAY_CLUSTERS, rayCluster)?.body.metadata);
  if (listed.success) {
    const owner = controllerOf(listed.output);
    return makers.some(({ kind }) => kind === owner?.kind) ? owner : undefined;
  }
  const name = rayCluster.name.replace(/(-raycluster)?-[a-z0-9]{5}$/, "");
  const maker = makers.find((type) => cluster.find(type, { namespace: rayCluster.namespace, name }));
  return maker && { kind: maker.kind, name };
}

const RAY_CLUSTERS: Controller = {
  group: "ray.io",
  kind: "RayCluster",
  resource: "rayclusters",
  podSets({ body, reference, metadata }) {
    const { spec } = parse(clusterSchema, body);
    return groupsOf(spec, reference.name).map((set) => ({
      ...set,
      isSuspended: staysSuspended(spec.suspend, metadata),
    }));
  },
  ownerKinds: ["RayCluster"],
  identify(owner, labels, cluster) {
    const role = labels[NODE_TYPE_LABEL] === "head" ? HEAD : labels[GROUP_LABEL];
    return role === undefined ? undefined : { ...(makerOf(owner, cluster) ?? owner), role };
  },
};

export const RAY: readonly Controller[] = [RAY_CLUSTERS, RAY_JOBS, RAY_SERVICES];
