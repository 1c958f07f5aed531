// Webhooks and admission policies run code that we cannot, and may change or refuse a new pod or its controller. One is
// named if it selects a manifest, unless the running pods show what it does. Conditions in CEL are taken to hold.
import * as v from "valibot";
import { list, text } from "../../../model/schema-parts.js";
import { type ApiKind, NAMESPACES, NODES, PODS } from "../api-kind.js";
import type { Cluster } from "../cluster.js";
import { dig } from "../controllers/controller.js";
import { NAMESPACE_LABEL, NAMESPACE_NAME } from "../labels.js";
import type { RawPod } from "../live-pods.js";
import { compareWithPod } from "../pod-comparison.js";
import { labelSelector } from "../pod-schema.js";
import { labels as labelsSchema, metadata, scalar, someFields } from "../schema-parts.js";
import { labelMatcher, requirementsOf } from "../selectors.js";
import { type Cause, unchecked } from "../warnings.js";
import { meetsLevel } from "./admission/pod-security.js";
import { isWithin, templateOf, VERSION_KEYS, withoutVersions } from "./admission/written.js";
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
const BINDINGS = admissionKind("ValidatingAdmissionPolicyBinding", "validatingadmissionpolicybindings");

/** These webhooks of EKS add only variables, a token's volume or a readiness gate, or guard their own annotations. */
const HARMLESS: ReadonlySet<string | undefined> = new Set([
  "iam-for-pods.amazonaws.com",
  "mpod.elbv2.k8s.aws",
  "vpod.vpc.k8s.aws",
]);
/** Every EKS cluster has this webhook. It adds requests only for a SecurityGroupPolicy, or on Windows. */
const VPC_RESOURCES = "mpod.vpc.k8s.aws";
const SECURITY_GROUPS: ApiKind = {
  group: "vpcresources.k8s.aws",
  kind: "SecurityGroupPolicy",
  resource: "securitygrouppolicies",
};
/** A hook with such a name judges images, so a pod that it passed says nothing of another tag. */
const JUDGES_IMAGES = /image|sigstore|cosign|notary|ratify|connaisseur|portieris/i;

const POD_SECURITY = "pod-security.kubernetes.io/enforce";
const POD_SECURITY_LEVEL = unchecked(
  "pod-security",
  "the pods may break the Pod Security level that their namespace enforces",
);

const names = optional(list(scalar));
const rules = optional(
  list(someFields({ apiGroups: names, operations: names, resources: names, scope: optional(text) })),
);
const hookSchema = someFields({
  name: optional(text),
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
const bindingSchema = someFields({
  metadata,
  spec: someFields({ policyName: text, validationActions: names, matchResources: optional(hookSchema) }),
});

type Match = v.InferOutput<typeof hookSchema>;
type Labels = Readonly<Record<string, string>>;

/** An object that the release sends to the API server, or that a controller then does. */
interface Submission {
  type: ApiKind;
  namespace: string;
  labels: Labels;
}

interface Evidence {
  /** The pod has the labels and annotations from which injectors take their orders. */
  injection: boolean;
  /** The pod was made from the same template. */
  template: boolean;
  /** It was, apart from the tags of images, and from versions and checksums. */
  release: boolean;
}

interface Hook {
  cause: Cause;
  /** A running pod settles what the hook will do if it gives this evidence. */
  evidence: keyof Evidence;
  sees(submission: Submission): boolean;
}

function hasRuleFor(match: Match, type: ApiKind): boolean {
  const covers = (listed: readonly string[] | undefined, name: string): boolean =>
    listed?.some((one) => one === name || one === "*" || one === "*/*") ?? false;
  return (match.rules ?? match.resourceRules ?? []).some(
    ({ apiGroups, operations, resources, scope }) =>
      scope !== "Cluster" &&
      covers(apiGroups, type.group) &&
      covers(resources, type.resource) &&
      (covers(operations, "CREATE") || (type !== PODS && covers(operations, "UPDATE"))),
  );
}

/** Returns a namespace's labels under Kubernetes' keys. */
function labelsOfNamespace(name: string, cluster: Cluster): Record<string, string> {
  const carried = Object.entries(cluster.namespaceLabels(name)).filter(([key]) => key.startsWith(NAMESPACE_LABEL));
  const labels = carried.map(([key, value]) => [key.slice(NAMESPACE_LABEL.length), value]);
  return { ...Object.fromEntries(labels), [NAMESPACE_NAME]: name };
}

function selectorOf({ namespaceSelector = {}, objectSelector = {} }: Match, cluster: Cluster): Hook["sees"] {
  const byLabels = labelMatcher(namespaceSelector);
  const byName = labelMatcher({
    matchExpressions: requirementsOf(namespaceSelector).filter(({ key }) => key === NAMESPACE_NAME),
  });
  const selectsObject = labelMatcher(objectSelector);
  return ({ namespace, labels }) => {
    // Where no dump lists the namespaces, only the name of an unlisted one is known.
    const isKnown = cluster.namespaces.has(namespace) || cluster.listsAll(NAMESPACES);
    return selectsObject(labels) && (isKnown ? byLabels : byName)(labelsOfNamespace(namespace, cluster));
  };
}

function isHarmless({ name }: Match, cluster: Cluster): boolean {
  if (name !== VPC_RESOURCES) return HARMLESS.has(name);
  const hasWindows = cluster.objects(NODES).some(({ body }) => labelsOf(body)["kubernetes.io/os"] === "windows");
  return !hasWindows && cluster.listsAll(SECURITY_GROUPS) && cluster.objects(SECURITY_GROUPS).length === 0;
}

function readHooks(cluster: Cluster): Hook[] {
  const denying = cluster.read(BINDINGS, bindingSchema).filter(({ spec }) => spec.validationActions?.includes("Deny"));
  return HOOK_KINDS.flatMap((type) => cluster.read(type, schema)).flatMap(({ reference, webhooks = [], spec }) => {
    const { kind, name } = reference;
    const cause = unchecked("admission-hook", `the ${kind} ${name} may change or refuse new pods`);
    // A validating policy refuses only what a binding that denies selects.
    const bindings =
      kind === "ValidatingAdmissionPolicy" && cluster.listsAll(BINDINGS)
        ? denying.filter((binding) => binding.spec.policyName === name).map((one) => one.spec.matchResources ?? {})
        : [{}];
    const bound = bindings.map((match) => selectorOf(match, cluster));
    const matches = spec?.matchConstraints
      ? [spec.matchConstraints]
      : webhooks.filter((one) => !isHarmless(one, cluster));
    return matches.map((match): Hook => {
      const selects = selectorOf(match, cluster);
      const sees: Hook["sees"] = (one) =>
        hasRuleFor(match, one.type) && selects(one) && bound.some((each) => each(one));
      const approval = JUDGES_IMAGES.test(`${name} ${match.name}`) ? "template" : "release";
      return { cause, evidence: kind.startsWith("Mutating") ? "injection" : approval, sees };
    });
  });
}

function labelsOf(object: unknown): Labels {
  const checked = v.safeParse(labelsSchema, dig(object, "metadata", "labels") ?? {});
  return checked.success ? checked.output : {};
}

/** Says what a pod of the workload proves about the pods that its manifest will make. */
function evidenceOf(pod: RawPod | undefined, { manifest, template }: Origin, cluster: Cluster): Evidence {
  const written = templateOf(manifest);
  if (!pod) return { injection: false, template: false, release: false };
  const isSame = (stated: unknown, found: unknown): boolean =>
    written !== undefined && compareWithPod(stated, found, manifest?.kind ?? "", cluster) === "same";
  // Injectors take their orders from annotations and labels. Checksums and versions there order nothing.
  const orders = ["annotations", "labels"]
    .flatMap((field) =>
      Object.entries(dig(written, "metadata", field) ?? {}).map(([key, value]) => [field, key, value]),
    )
    .filter(([, key]) => !VERSION_KEYS.test(key));
  return {
    injection:
      orders.every(([field, key, value]) => isWithin(value, dig(pod, "metadata", field, key))) &&
      template.spec.runtimeClassName === dig(pod, "spec", "runtimeClassName"),
    template: isSame(written, pod),
    release: isSame(withoutVersions(written), withoutVersions(pod)),
  };
}

export const policies: Feature = {
  kinds: [...HOOK_KINDS, BINDINGS, SECURITY_GROUPS],
  start(cluster) {
    const hooks = cluster.reading === "workloads" ? readHooks(cluster) : [];
    return {
      workload(_, origin) {
        const { id, namespace, labels, manifest } = origin;
        if (!manifest?.type || !origin.mayBePlaced) return;
        const submissions = [
          { type: PODS, namespace, labels },
          { type: manifest.type, namespace, labels: labelsOf(manifest.body) },
        ];
        const seeing = hooks.filter((hook) => submissions.some(hook.sees));
        const level = labelsOfNamespace(namespace, cluster)[POD_SECURITY] ?? "privileged";
        if (!meetsLevel(manifest.type === PODS ? manifest.body : templateOf(manifest), level))
          cluster.warnings.add(POD_SECURITY_LEVEL, id);
        if (seeing.length === 0) return;
        const shown = evidenceOf(cluster.livePods.newestOf(origin), origin, cluster);
        for (const { cause, evidence } of seeing) if (!shown[evidence]) cluster.warnings.add(cause, id);
      },
    };
  },
};
