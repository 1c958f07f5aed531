// These are Kubernetes' own controllers.
import * as v from "valibot";
import { list } from "../../../model/schema-parts.js";
import { parse } from "../../../model/validate.js";
import { JOB_NAME_LABELS } from "../labels.js";
import { anything, flag, integer, metadata, misplaced, someFields, spelledFields } from "../schema-parts.js";
import {
  type Controller,
  conditions,
  count,
  hasEnded,
  type Manifest,
  misplacedPodKeys,
  type PodSet,
  podTemplate,
  staysSuspended,
} from "./controller.js";
import { daemonSetRollout, deploymentRollout, statefulSetRollout } from "./strategies.js";

const optional = v.optional;

/** One schema serves all these kinds, so that a slip in any of the keys is caught in each. */
export const specSchema = spelledFields({
  replicas: count,
  parallelism: count,
  completions: optional(integer(0)),
  suspend: optional(flag),
  volumeClaimTemplates: optional(list(anything)),
  ordinals: optional(someFields({ start: count })),
  template: podTemplate,
  ...misplacedPodKeys,
});

const objectSchema = someFields({
  spec: specSchema,
  status: optional(someFields({ succeeded: optional(integer(0)), conditions })),
  ...misplacedPodKeys,
  ...misplaced(["replicas", "parallelism"], "spec"),
});

const cronJobSchema = someFields({
  spec: someFields({
    suspend: optional(flag),
    jobTemplate: someFields({ metadata: optional(metadata), spec: specSchema }),
  }),
});

/** Reads any kind that has `spec.replicas` and `spec.template`. */
export function replicated({ body, reference: { kind, name } }: Manifest): PodSet[] {
  const { replicas, template, volumeClaimTemplates, ordinals } = parse(objectSchema, body).spec;
  const claimOwner = kind === "StatefulSet" ? { name, firstOrdinal: ordinals?.start ?? 0 } : undefined;
  return [{ replicas, template, claimTemplates: volumeClaimTemplates, claimOwner }];
}

export function onEveryNode({ body }: Manifest): PodSet[] {
  return [{ replicas: "all", template: parse(objectSchema, body).spec.template }];
}

/** Returns the number of pods that a Job runs at once. */
export function jobParallelism(spec: v.InferOutput<typeof specSchema>, succeeded = 0): number {
  const { parallelism = 1, completions = Number.POSITIVE_INFINITY } = spec;
  return Math.max(0, Math.min(parallelism, completions - succeeded));
}

function jobPods({ body, reference, metadata }: Manifest): PodSet[] {
  const { spec, status } = parse(objectSchema, body);
  const stated = spec.template.metadata?.labels ?? {};
  return [
    {
      replicas: hasEnded(status) ? 0 : jobParallelism(spec, status?.succeeded),
      template: spec.template,
      labels: Object.fromEntries(JOB_NAME_LABELS.map((key) => [key, stated[key] ?? reference.name])),
      isSuspended: staysSuspended(spec.suspend, metadata),
    },
  ];
}

function cronJobPods({ body }: Manifest): PodSet[] {
  const { suspend, jobTemplate: job } = parse(cronJobSchema, body).spec;
  const isSuspended = suspend || staysSuspended(job.spec.suspend, job.metadata);
  return [{ replicas: jobParallelism(job.spec), template: job.spec.template, isSuspended }];
}

export const SCALABLE = { podSets: replicated, isScalable: true };

export const DEPLOYMENTS: Controller = {
  group: "apps",
  kind: "Deployment",
  resource: "deployments",
  ...SCALABLE,
  rollout: deploymentRollout,
};
export const REPLICA_SETS: Controller = {
  group: "apps",
  kind: "ReplicaSet",
  resource: "replicasets",
  ...SCALABLE,
};
export const JOBS: Controller = { group: "batch", kind: "Job", resource: "jobs", podSets: jobPods };

export const BUILT_IN: readonly Controller[] = [
  DEPLOYMENTS,
  REPLICA_SETS,
  { group: "", kind: "ReplicationController", resource: "replicationcontrollers", ...SCALABLE },
  { group: "apps", kind: "StatefulSet", resource: "statefulsets", ...SCALABLE, rollout: statefulSetRollout },
  { group: "apps", kind: "DaemonSet", resource: "daemonsets", podSets: onEveryNode, rollout: daemonSetRollout },
  JOBS,
  { group: "batch", kind: "CronJob", resource: "cronjobs", podSets: cronJobPods },
];
