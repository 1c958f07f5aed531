// The API server's built-in admission changes a new pod, or refuses it. A pod that runs has been through it.
import type { ApiKind } from "../api-kind.js";
import { metadata, someFields } from "../schema-parts.js";
import { unchecked } from "../warnings.js";
import type { Feature } from "./feature.js";

const NAMESPACE_RULES: readonly ApiKind[] = [
  { group: "", kind: "LimitRange", resource: "limitranges" },
  { group: "", kind: "ResourceQuota", resource: "resourcequotas" },
];

const RUNTIME_CLASS = unchecked(
  "runtime-class",
  "the overhead and node selector of a runtimeClassName are not evaluated",
);
const NEVER_PREEMPTS = unchecked("preemption-policy", "preemptionPolicy: Never is not evaluated");
const UNKNOWN_PRIORITY = unchecked(
  "priority-class",
  "a priorityClassName that is neither a PriorityClass of the input nor on a running pod counts as priority 0",
);

const schema = someFields({ metadata });

export const admission: Feature = {
  kinds: NAMESPACE_RULES,
  start(cluster) {
    const rules = NAMESPACE_RULES.map((type) => ({
      cause: unchecked("namespace-limits", `the ${type.kind} of a namespace is not evaluated`),
      namespaces: new Set(cluster.read(type, schema).map(({ reference }) => reference.namespace)),
    }));
    return {
      workload(_, { id, namespace, template: { spec }, manifest, mayBePlaced }) {
        const priority = cluster.priorities.of(spec);
        if (!priority) cluster.warnings.add(UNKNOWN_PRIORITY, id);
        if (!manifest || !mayBePlaced) return;
        const neverPreempts = (spec.preemptionPolicy ?? priority?.preemptionPolicy) === "Never";
        if (neverPreempts && cluster.disruptsRunning) cluster.warnings.add(NEVER_PREEMPTS, id);
        // Admission gives every pod a priority, so a pod that has one has been admitted.
        if (spec.priority !== undefined) return;
        if (spec.runtimeClassName && !spec.overhead) cluster.warnings.add(RUNTIME_CLASS, id);
        for (const { cause, namespaces } of rules) if (namespaces.has(namespace)) cluster.warnings.add(cause, id);
      },
    };
  },
};
