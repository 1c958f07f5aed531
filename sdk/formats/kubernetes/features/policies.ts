// Webhooks and admission policies run code that we cannot, and may change or refuse a new pod. Each one that selects
// a manifest's pods is named. Conditions in CEL are taken to hold.
import * as v from "valibot";
import { list } from "../../../model/schema-parts.js";
import type { ApiKind } from "../api-kind.js";
import type { Cluster } from "../cluster.js";
import { NAMESPACE_LABEL, NAMESPACE_NAME } from "../labels.js";
import { labelSelector } from "../pod-schema.js";
import { metadata, scalar, someFields } from "../schema-parts.js";
import { labelMatcher } from "../selectors.js";
import { unchecked } from "../warnings.js";
import type { Feature, Origin } from "./feature.js";

const optional = v.optional;

const admissionKind = (kind: string, resource: string): ApiKind => ({
  group: "admissionregistration.k8s.io",
  kind,
  resource,
  isClusterScoped: true,
});

const HOOK_KINDS = [
  admissionKind("MutatingWebhookConfiguration", "mutatingwebhookconfigurations"),
  admissionKind("ValidatingWebhookConfiguration", "validatingwebhookconfigurations"),
  admissionKind("MutatingAdmissionPolicy", "mutatingadmissionpolicies"),
  admissionKind("ValidatingAdmissionPolicy", "validatingadmissionpolicies"),
];

const POD_SECURITY = "pod-security.kubernetes.io/enforce";
const POD_SECURITY_LEVEL = unchecked(
  "pod-security",
  "the Pod Security level that a namespace enforces is not evaluated",
);

const names = optional(list(scalar));
const rules = optional(list(someFields({ apiGroups: names, operations: names, resources: names })));
const hookSchema = someFields({
  rules,
  resourceRules: rules,
  namespaceSelector: optional(labelSelector),
  objectSelector: optional(labelSelector),
});
const schema = someFields({
  metadata,
  webhooks: optional(list(hookSchema)),
  spec: optional(someFields({ matchConstraints: optional(hookSchema) })),
});

type Hook = v.InferOutput<typeof hookSchema>;

function seesNewPods(hook: Hook): boolean {
  const covers = (listed: readonly string[] | undefined, name: string): boolean =>
    listed?.some((one) => one === name || one === "*" || one === "*/*") ?? false;
  return (hook.rules ?? hook.resourceRules ?? []).some(
    ({ apiGroups, operations, resources }) =>
      covers(apiGroups, "") && covers(operations, "CREATE") && covers(resources, "pods"),
  );
}

/** Returns a namespace's labels under Kubernetes' keys. */
function labelsOfNamespace(name: string, cluster: Cluster): Record<string, string> {
  const carried = Object.entries(cluster.namespaceLabels(name)).filter(([key]) => key.startsWith(NAMESPACE_LABEL));
  const labels = carried.map(([key, value]) => [key.slice(NAMESPACE_LABEL.length), value]);
  return { ...Object.fromEntries(labels), [NAMESPACE_NAME]: name };
}

function selectorOf(hook: Hook, cluster: Cluster): (origin: Origin) => boolean {
  const selectsNamespace = labelMatcher(hook.namespaceSelector ?? {});
  const selectsPod = labelMatcher(hook.objectSelector ?? {});
  // A namespace that is not listed may have any labels.
  return ({ namespace, labels }) =>
    selectsPod(labels) &&
    (!cluster.namespaces.has(namespace) || selectsNamespace(labelsOfNamespace(namespace, cluster)));
}

export const policies: Feature = {
  kinds: HOOK_KINDS,
  start(cluster) {
    const hooks = HOOK_KINDS.flatMap((type) => cluster.read(type, schema)).flatMap(
      ({ reference, webhooks = [], spec }) => {
        const cause = unchecked(
          "admission-hook",
          `the ${reference.kind} ${reference.name} may change or refuse new pods`,
        );
        const stated = spec?.matchConstraints ? [spec.matchConstraints] : webhooks;
        return stated.filter(seesNewPods).map((hook) => ({ cause, selects: selectorOf(hook, cluster) }));
      },
    );
    return {
      workload(_, origin) {
        if (!origin.manifest || !origin.mayBePlaced) return;
        for (const { cause, selects } of hooks) if (selects(origin)) cluster.warnings.add(cause, origin.id);
        const level = labelsOfNamespace(origin.namespace, cluster)[POD_SECURITY] ?? "privileged";
        if (level !== "privileged") cluster.warnings.add(POD_SECURITY_LEVEL, origin.id);
      },
    };
  },
};
