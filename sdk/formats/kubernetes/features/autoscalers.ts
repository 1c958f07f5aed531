// A manifest that states no replicas keeps those that run, and an autoscaler holds the count within its bounds.
import * as v from "valibot";
import type { Workload } from "../../../model/types.js";
import type { ApiKind } from "../api-kind.js";
import type { Cluster } from "../cluster.js";
import { count, dig } from "../controllers/controller.js";
import { CONTROLLERS, isController } from "../controllers/index.js";
import { idOf, type Reference } from "../references.js";
import { metadata, scalar, someFields } from "../schema-parts.js";
import { unchecked } from "../warnings.js";
import type { Feature, Origin } from "./feature.js";

const optional = v.optional;

const HORIZONTAL: ApiKind = {
  group: "autoscaling",
  kind: "HorizontalPodAutoscaler",
  resource: "horizontalpodautoscalers",
};
const KEDA: ApiKind = { group: "keda.sh", kind: "ScaledObject", resource: "scaledobjects" };
const VERTICAL: ApiKind = {
  group: "autoscaling.k8s.io",
  kind: "VerticalPodAutoscaler",
  resource: "verticalpodautoscalers",
};

const RESIZED = unchecked("autoscalers", "what a VerticalPodAutoscaler will ask for is not evaluated");
const NOT_SCALED = unchecked("autoscalers", "an autoscaler is not evaluated for this kind of target");
const NO_TARGET = unchecked("autoscalers", "an autoscaler's target is not among the manifests, so it is not scaled");

const target = optional(someFields({ kind: optional(scalar), name: scalar }));
const schema = someFields({
  metadata,
  spec: optional(
    someFields({
      scaleTargetRef: target,
      targetRef: target,
      minReplicas: count,
      maxReplicas: count,
      minReplicaCount: count,
      maxReplicaCount: count,
      updatePolicy: optional(someFields({ updateMode: optional(scalar) })),
    }),
  ),
});

interface Autoscaler {
  readonly type: ApiKind;
  readonly reference: Reference;
  readonly target: Reference;
  readonly min: number;
  readonly max: number;
}

function readAutoscalers(type: ApiKind, cluster: Cluster): [string, Autoscaler][] {
  return cluster.read(type, schema).flatMap(({ reference, spec = {} }): [string, Autoscaler][] => {
    const scaled = spec.scaleTargetRef ?? spec.targetRef;
    if (!scaled || spec.updatePolicy?.updateMode === "Off") return [];
    const target = { namespace: reference.namespace, kind: "Deployment", ...scaled };
    const min = type === KEDA ? (spec.minReplicaCount ?? 0) : (spec.minReplicas ?? 1);
    const max = type === KEDA ? (spec.maxReplicaCount ?? 100) : (spec.maxReplicas ?? min);
    return [[idOf(target), { type, reference, target, min, max: Math.max(min, max) }]];
  });
}

function isManifest(type: ApiKind, reference: Reference, cluster: Cluster): boolean {
  return cluster.find(type, reference) !== cluster.findLive(type, idOf(reference));
}

/** Returns the count that the controller in the cluster wants, where the input shows more than its bound pods do. */
function liveCount(origin: Origin, type: ApiKind, cluster: Cluster): number | undefined {
  const stated = dig(cluster.findLive(type, origin.id)?.body, "spec", "replicas");
  if (v.is(count, stated) && stated !== undefined) return Number(stated);
  const pods = cluster.livePods.of(origin);
  return pods.some((pod) => !dig(pod, "spec", "nodeName")) ? pods.length : undefined;
}

type Count = Pick<Workload, "replicas" | "autoscale">;

/** Applying a manifest that states its replicas sets that count, and the autoscaler then returns to what it wanted. */
function scaledCount(
  stated: number | undefined,
  live: number | undefined,
  scaler: Autoscaler,
  cluster: Cluster,
): Count {
  const { type, min, max } = scaler;
  // A HorizontalPodAutoscaler leaves a target alone that was scaled to zero.
  if (type === HORIZONTAL && (stated ?? live) === 0) return { replicas: 0 };
  if (cluster.hpa !== "current") return { replicas: scaler[cluster.hpa] };
  const bounded = (replicas: number): number => Math.min(max, Math.max(min, replicas));
  if (live !== undefined) return { replicas: bounded(Math.max(live, stated ?? 0)) };
  return { replicas: bounded(stated ?? 1), autoscale: { min: bounded(stated ?? 0), max } };
}

function countOf(origin: Origin, type: ApiKind, scaler: Autoscaler | undefined, cluster: Cluster): Count | undefined {
  const stated = origin.podSet?.replicas;
  if (stated === "all" || (stated !== undefined && !scaler)) return undefined;
  const live = liveCount(origin, type, cluster);
  if (scaler) return scaledCount(stated, live, scaler, cluster);
  return live === undefined ? { autoscale: {} } : { replicas: live };
}

export const autoscalers: Feature = {
  kinds: [HORIZONTAL, VERTICAL, KEDA],
  start(cluster) {
    if (cluster.reading === "fleet") return {};
    // KEDA makes a HorizontalPodAutoscaler of its own, so its ScaledObject comes last and prevails.
    const scalers = new Map([...readAutoscalers(HORIZONTAL, cluster), ...readAutoscalers(KEDA, cluster)]);
    const resized = new Map(readAutoscalers(VERTICAL, cluster));
    for (const [id, { type, reference, target }] of scalers) {
      const hasTarget = CONTROLLERS.some((each) => each.kind === target.kind && isManifest(each, target, cluster));
      if (isManifest(type, reference, cluster) && !hasTarget) cluster.warnings.add(NO_TARGET, id);
    }
    return {
      workload(workload, origin) {
        const { manifest, podSet } = origin;
        if (!manifest || !isController(manifest)) return;
        const id = podSet?.role === undefined ? origin.id : origin.id.slice(0, -podSet.role.length - 1);
        const scaler = scalers.get(id);
        if (resized.has(id)) cluster.warnings.add(RESIZED, origin.id);
        if (manifest.type.isScalable) Object.assign(workload, countOf(origin, manifest.type, scaler, cluster));
        else if (scaler) cluster.warnings.add(NOT_SCALED, origin.id);
      },
    };
  },
};
