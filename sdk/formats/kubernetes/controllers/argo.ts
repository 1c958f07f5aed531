// An Argo Rollout has a template of its own, or borrows one through `workloadRef`.
import * as v from "valibot";
import { parse } from "../../../model/validate.js";
import type { Cluster } from "../cluster.js";
import type { ApiObject } from "../objects.js";
import { DEFAULT_NAMESPACE, describe, idOf, type Reference } from "../references.js";
import { scalar, someFields } from "../schema-parts.js";
import { unchecked } from "../warnings.js";
import { DEPLOYMENTS, REPLICA_SETS, replicated } from "./built-in.js";
import { type Controller, count, dig, podTemplate } from "./controller.js";
import { argoRollout } from "./strategies.js";

const NO_TEMPLATE = unchecked(
  "workload-ref",
  "a Rollout's workloadRef names no readable Deployment or ReplicaSet of the input, so its pods are not counted",
);

const schema = someFields({
  spec: someFields({ replicas: count, workloadRef: v.optional(someFields({ kind: scalar, name: scalar })) }),
});

function lenderOf(body: unknown, namespace: string, cluster: Cluster): ApiObject | undefined {
  const workloadRef = dig(body, "spec", "workloadRef");
  const type = [DEPLOYMENTS, REPLICA_SETS].find(({ kind }) => kind === dig(workloadRef, "kind"));
  return type && cluster.find(type, { namespace, name: String(dig(workloadRef, "name")) });
}

/** Returns a controller's pod template as it is written, or the one that its `workloadRef` borrows. */
export function templateOf(body: unknown, { namespace }: Reference, cluster: Cluster): unknown {
  return dig(dig(body, "spec", "workloadRef") ? lenderOf(body, namespace, cluster)?.body : body, "spec", "template");
}

/** Returns the cluster's Rollouts that no manifest restates, and that borrow a template of the file being read. */
export function borrowers(cluster: Cluster): ApiObject[] {
  return cluster.objects(ROLLOUTS).filter((rollout) => {
    const namespace = String(dig(rollout.body, "metadata", "namespace") ?? DEFAULT_NAMESPACE);
    const applied = cluster.find(ROLLOUTS, { namespace, name: String(dig(rollout.body, "metadata", "name")) });
    const isOnlyLive = applied === rollout && cluster.findLive(ROLLOUTS, describe(rollout)) === rollout;
    return isOnlyLive && !cluster.holds(rollout) && cluster.holds(lenderOf(rollout.body, namespace, cluster));
  });
}

export const ROLLOUTS: Controller = {
  group: "argoproj.io",
  kind: "Rollout",
  resource: "rollouts",
  isScalable: true,
  rollout: argoRollout,
  podSets(manifest) {
    const { body, reference, cluster } = manifest;
    const { replicas, workloadRef } = parse(schema, body).spec;
    if (!workloadRef) return replicated(manifest);
    const template = v.safeParse(podTemplate, templateOf(body, reference, cluster));
    if (template.success) return [{ replicas, template: template.output }];
    cluster.warnings.add(NO_TEMPLATE, idOf(reference));
    return [];
  },
};
