// An autoscaler overrides the replicas or the requests that its target's manifest states.
import * as v from "valibot";
import type { ApiKind } from "../api-kind.js";
import { idOf } from "../references.js";
import { metadata, scalar, someFields } from "../schema-parts.js";
import { type Cause, unchecked } from "../warnings.js";
import type { Feature } from "./feature.js";

const optional = v.optional;

const AUTOSCALERS: readonly ApiKind[] = [
  { group: "autoscaling", kind: "HorizontalPodAutoscaler", resource: "horizontalpodautoscalers" },
  { group: "autoscaling.k8s.io", kind: "VerticalPodAutoscaler", resource: "verticalpodautoscalers" },
  { group: "keda.sh", kind: "ScaledObject", resource: "scaledobjects" },
];

const target = optional(someFields({ kind: optional(scalar), name: scalar }));
const schema = someFields({
  metadata,
  spec: optional(
    someFields({
      scaleTargetRef: target,
      targetRef: target,
      updatePolicy: optional(someFields({ updateMode: optional(scalar) })),
    }),
  ),
});

export const autoscalers: Feature = {
  kinds: AUTOSCALERS,
  start(cluster) {
    const causes = new Map<string, Cause>();
    for (const type of AUTOSCALERS) {
      const cause = unchecked("autoscalers", `what a ${type.kind} will ask for is not evaluated`);
      for (const { reference, spec = {} } of cluster.read(type, schema)) {
        const scaled = spec.scaleTargetRef ?? spec.targetRef;
        if (!scaled || spec.updatePolicy?.updateMode === "Off") continue;
        causes.set(idOf({ namespace: reference.namespace, kind: "Deployment", ...scaled }), cause);
      }
    }
    return {
      workload(_, { id, manifest }) {
        const cause = manifest && causes.get(id);
        if (cause) cluster.warnings.add(cause, id);
      },
    };
  },
};
