import { expect, test } from "vitest";
import { container, controller, is, node, object, ownedBy, pod, workloadsOf } from "./objects.js";

const apiVersion = "admissionregistration.k8s.io/v1";
const podRule = { apiGroups: [""], operations: ["CREATE"], resources: ["pods"] };
const hook = (kind, more = {}) =>
  object(`${kind}WebhookConfiguration`, "hook", { apiVersion, webhooks: [{ rules: [podRule], ...more }] });
const policy = object("ValidatingAdmissionPolicy", "strict", {
  apiVersion,
  spec: { matchConstraints: { resourceRules: [podRule] } },
});
const binding = (action) =>
  object("ValidatingAdmissionPolicyBinding", "b", {
    apiVersion,
    spec: { policyName: "strict", validationActions: [action] },
  });
const ofImage = (image) => ({ containers: [container({ cpu: 1 }, { image })] });
const runs = (image, labels = { app: "web" }) =>
  pod("web-0", { nodeName: "a", ...ofImage(image) }, ownedBy("StatefulSet", "web", labels));
const where = (...matchExpressions) => ({ namespaceSelector: { matchExpressions } });

test.each([
  ["a new workload", [hook("Mutating")], true],
  ["pods that show what is injected, with an older image", [hook("Mutating"), runs("app:1")], false],
  ["pods from before a label that may ask for injection", [hook("Mutating"), runs("app:2", {})], true],
  ["a validator that has passed the same pod", [hook("Validating"), runs("app:2")], false],
  ["a validator that has passed another tag", [hook("Validating"), runs("app:1")], false],
  ["a validator that has not seen this image", [hook("Validating"), runs("other:2")], true],
  ["a validator of signatures", [hook("Validating", { name: "policy.sigstore.dev" }), runs("app:1")], true],
  ["the VPC webhook of EKS, where its policies are unknown", [hook("Mutating", { name: "mpod.vpc.k8s.aws" })], true],
  [
    "a rule on the controller",
    [hook("Validating", { rules: [{ ...podRule, apiGroups: ["apps"], resources: ["*"] }] })],
    true,
  ],
  ["a rule on a subresource", [hook("Validating", { rules: [{ ...podRule, resources: ["pods/exec"] }] })], false],
  ["a rule on cluster objects", [hook("Validating", { rules: [{ ...podRule, scope: "Cluster" }] })], false],
  [
    "a namespace left out by name",
    [hook("Mutating", where(is("kubernetes.io/metadata.name", "NotIn", "default")))],
    false,
  ],
  ["a namespace of unknown labels", [hook("Mutating", where(is("mesh", "Exists")))], true],
  [
    "a namespace that is yet to be made",
    [hook("Mutating", where(is("mesh", "Exists"))), object("Namespace", "other")],
    false,
  ],
  ["the pod identity webhook of EKS", [hook("Mutating", { name: "iam-for-pods.amazonaws.com" })], false],
  ["a policy that denies", [policy, binding("Deny")], true],
  ["a policy that only warns", [policy, binding("Warn")], false],
  ["a policy whose bindings are unknown", [policy], true],
])("is a hook unchecked with %s?", (_, dump, isUnchecked) => {
  const codes = [];
  const manifest = controller("StatefulSet", "web", { replicas: 2 }, ofImage("app:2"));
  workloadsOf([node("a"), ...dump, manifest], ({ code, unchecked }) => unchecked && codes.push(code));
  expect(codes).toEqual(isUnchecked ? ["kubernetes-admission-hook"] : []);
});
