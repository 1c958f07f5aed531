// A RuntimeClass adds its overhead, node selector and tolerations to the pods that name it.
import * as v from "valibot";
import { deepEqual } from "../../../../model/deep-equal.js";
import { own } from "../../../../model/dictionary.js";
import type { ApiKind } from "../../api-kind.js";
import type { Cluster } from "../../cluster.js";
import { type PodSpec, tolerations } from "../../pod-schema.js";
import { amountsOf } from "../../requests.js";
import { labels, metadata, quantities, someFields } from "../../schema-parts.js";
import { withTolerations } from "./injection.js";

export const RUNTIME_CLASSES: ApiKind = {
  group: "node.k8s.io",
  kind: "RuntimeClass",
  resource: "runtimeclasses",
  isClusterScoped: true,
};

const optional = v.optional;
const schema = someFields({
  metadata,
  overhead: optional(someFields({ podFixed: optional(quantities) })),
  scheduling: optional(someFields({ nodeSelector: optional(labels), tolerations })),
});

/** This is what a class adds to a pod. */
export type RuntimeClass = Pick<PodSpec, "overhead" | "nodeSelector" | "tolerations">;

export function readRuntimeClasses(cluster: Cluster): Map<string, RuntimeClass> {
  const classes = cluster.read(RUNTIME_CLASSES, schema);
  return new Map(
    classes.map(({ reference, overhead, scheduling }) => [
      reference.name,
      { ...scheduling, overhead: overhead?.podFixed },
    ]),
  );
}

/** What the pod states wins here. Where it differs from the class, `runtimeConflict` refuses the pod. */
export function withRuntimeClass(spec: PodSpec, added: RuntimeClass): PodSpec {
  return {
    ...withTolerations(spec, added.tolerations ?? []),
    overhead: spec.overhead ?? added.overhead,
    nodeSelector: { ...added.nodeSelector, ...spec.nodeSelector },
  };
}

export function runtimeConflict(spec: PodSpec, { nodeSelector = {}, overhead }: RuntimeClass): string | undefined {
  const key = Object.keys(nodeSelector).find((each) => own(spec.nodeSelector ?? {}, each) !== nodeSelector[each]);
  const [stated, fixed] = [spec.overhead, overhead].map((each) => Object.fromEntries(amountsOf(each)));
  const field = key === undefined ? !deepEqual(stated, fixed) && "overhead" : `nodeSelector ${key}`;
  return field ? `its ${field} differs from that of the RuntimeClass ${spec.runtimeClassName}` : undefined;
}
