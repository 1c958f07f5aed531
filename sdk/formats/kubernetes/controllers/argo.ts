// An Argo Rollout has a template of its own, or borrows one through `workloadRef`.
import * as v from "valibot";
import { parse } from "../../../model/validate.js";
import { idOf } from "../references.js";
import { scalar, someFields } from "../schema-parts.js";
import { unchecked } from "../warnings.js";
import { DEPLOYMENTS, REPLICA_SETS, replicated } from "./built-in.js";
import { type Controller, count, dig, podTemplate } from "./controller.js";

const NO_TEMPLATE = unchecked(
  "workload-ref",
  "a Rollout's workloadRef names no readable Deployment or ReplicaSet of the input, so its pods are not counted",
);

const schema = someFields({
  spec: someFields({ replicas: count, workloadRef: v.optional(someFields({ kind: scalar, name: scalar })) }),
});

export const ROLLOUTS: Controller = {
  group: "argoproj.io",
  kind: "Rollout",
  resource: "rollouts",
  podSets(manifest) {
    const { body, reference, cluster } = manifest;
    const { replicas, workloadRef } = parse(schema, body).spec;
    if (!workloadRef) return replicated(manifest);
    const type = [DEPLOYMENTS, REPLICA_SETS].find(({ kind }) => kind === workloadRef.kind);
    const lender = type && cluster.find(type, { namespace: reference.namespace, name: workloadRef.name });
    const template = v.safeParse(podTemplate, dig(lender?.body, "spec", "template"));
    if (template.success) return [{ replicas, template: template.output }];
    cluster.warnings.add(NO_TEMPLATE, idOf(reference));
    return [];
  },
};
