// Each case has some objects of a namespace, a pod's spec, and how many of five such pods the API server admits.
import { object } from "./objects.js";

const v1 = (kind, name, rest) => ({ apiVersion: "v1", ...object(kind, name, rest) });
const quota = (hard, more = {}) => v1("ResourceQuota", "team", { spec: { hard, ...more } });
const range = (item) => v1("LimitRange", "bounds", { spec: { limits: [{ type: "Container", ...item }] } });
const box = (requests?, limits?, more = {}) => ({
  name: "main",
  image: "app",
  resources: { requests, limits },
  ...more,
});
const asks = (requests?, limits?, more = {}) => ({ containers: [box(requests, limits)], ...more });
const init = (requests?, limits?, more = {}) => ({
  initContainers: [box(requests, limits, { name: "init", ...more })],
});
const cpu = (amount) => ({ cpu: amount });
const kata = {
  apiVersion: "node.k8s.io/v1",
  ...object("RuntimeClass", "kata", { handler: "kata", overhead: { podFixed: cpu(1) } }),
};
const sandbox = {
  apiVersion: "node.k8s.io/v1",
  ...object("RuntimeClass", "sandbox", { handler: "runsc", scheduling: { nodeSelector: { sandbox: "yes" } } }),
};
const priorityClass = (name, more = {}) => ({
  apiVersion: "scheduling.k8s.io/v1",
  ...object("PriorityClass", name, { value: 5, ...more }),
});
const ofClass = (operator, ...values) => ({
  scopeSelector: { matchExpressions: [{ scopeName: "PriorityClass", operator, values }] },
});
const shy = (more) => ({
  affinity: {
    podAntiAffinity: {
      requiredDuringSchedulingIgnoredDuringExecution: [{ topologyKey: "rack", labelSelector: {}, ...more }],
    },
  },
});
const twoPods = (more) => quota({ pods: 2 }, more);

export const ADMISSION_CASES = [
  ["requests", [quota({ "requests.cpu": 5 })], asks(cpu(2)), 2],
  ["cpu means requests.cpu", [quota(cpu(5))], asks(cpu(2), cpu(9)), 2],
  ["limits", [quota({ "limits.memory": "3Gi" })], asks({ memory: "1Mi" }, { memory: "1Gi" }), 3],
  ["a limit stands for a request", [quota(cpu(4))], asks(undefined, cpu(2)), 2],
  ["pods", [quota({ pods: 3 })], asks(), 3],
  ["the lesser of pods and count/pods", [quota({ pods: 3, "count/pods": 1 })], asks(), 1],
  ["GPUs", [quota({ "requests.nvidia.com/gpu": 4 })], asks(undefined, { "nvidia.com/gpu": 2 }), 2],
  [
    "another extended resource",
    [quota({ "requests.example.com/fpga": 1 })],
    asks(undefined, { "example.com/fpga": 1 }),
    1,
  ],
  ["a quota on what the pod does not use", [quota({ "requests.nvidia.com/gpu": 0, services: 0 })], asks(cpu(1)), 5],
  ["a request that is not stated", [quota({ "requests.memory": "9Gi" })], asks(cpu(1)), 0],
  ["a limit that is not stated", [quota({ "limits.cpu": 99 })], asks(cpu(1)), 0],
  ["an init container that states nothing", [quota(cpu(99))], asks(cpu(1), undefined, init()), 0],
  ["an init container's peak", [quota(cpu(7))], asks(cpu(1), undefined, init(cpu(3))), 2],
  [
    "a sidecar's limit",
    [quota({ "limits.cpu": 7 })],
    asks(undefined, cpu(1), init(undefined, cpu(1), { restartPolicy: "Always" })),
    3,
  ],
  ["pod-level resources", [quota(cpu(4))], asks(undefined, undefined, { resources: { requests: cpu(2) } }), 2],
  ["overhead, in requests", [kata, quota(cpu(4))], asks(cpu(1), undefined, { runtimeClassName: "kata" }), 2],
  ["overhead, in limits", [kata, quota({ "limits.cpu": 6 })], asks(cpu(1), cpu(2), { runtimeClassName: "kata" }), 2],
  [
    "overhead that differs from the class's",
    [kata],
    asks(cpu(1), undefined, { runtimeClassName: "kata", overhead: cpu(2) }),
    0,
  ],
  [
    "a selector against the class's",
    [sandbox],
    asks(cpu(1), undefined, { runtimeClassName: "sandbox", nodeSelector: { sandbox: "no" } }),
    0,
  ],
  ["BestEffort, in scope", [twoPods({ scopes: ["BestEffort"] })], asks(), 2],
  ["BestEffort, out of scope", [twoPods({ scopes: ["BestEffort"] })], asks(cpu(1)), 5],
  [
    "NotBestEffort, through a default",
    [twoPods({ scopes: ["NotBestEffort"] }), range({ defaultRequest: cpu(1) })],
    asks(),
    2,
  ],
  [
    "Terminating, in scope",
    [twoPods({ scopes: ["Terminating"] })],
    asks(undefined, undefined, { activeDeadlineSeconds: 9 }),
    2,
  ],
  ["Terminating, out of scope", [twoPods({ scopes: ["Terminating"] })], asks(), 5],
  ["NotTerminating", [twoPods({ scopes: ["NotTerminating"] })], asks(), 2],
  [
    "a class",
    [priorityClass("high"), twoPods(ofClass("In", "high"))],
    asks(undefined, undefined, { priorityClassName: "high" }),
    2,
  ],
  ["no class is not in a list", [twoPods(ofClass("NotIn", "high"))], asks(), 2],
  ["no class does not exist", [twoPods(ofClass("Exists"))], asks(), 5],
  ["the default class", [priorityClass("usual", { globalDefault: true }), twoPods(ofClass("In", "usual"))], asks(), 2],
  [
    "affinity across namespaces",
    [twoPods({ scopes: ["CrossNamespacePodAffinity"] })],
    { ...asks(), ...shy({ namespaces: ["other"] }) },
    2,
  ],
  ["affinity within one", [twoPods({ scopes: ["CrossNamespacePodAffinity"] })], { ...asks(), ...shy({}) }, 5],
  ["a default request", [range({ defaultRequest: cpu(2) }), quota(cpu(5))], asks(), 2],
  ["a default limit is the default request", [range({ default: cpu(2) }), quota(cpu(5))], asks(), 2],
  ["so is a maximum", [range({ max: cpu(2) }), quota(cpu(5))], asks(), 2],
  ["and failing those a minimum", [range({ min: cpu(2) }), quota(cpu(5))], asks(), 2],
  [
    "a stated limit comes before a default request",
    [range({ defaultRequest: cpu(1) }), quota(cpu(5))],
    asks(undefined, cpu(2)),
    2,
  ],
  [
    "an init container's default",
    [range({ defaultRequest: cpu(2) }), quota(cpu(5))],
    asks(cpu(1), undefined, init()),
    2,
  ],
  ["a request above the default limit", [range({ default: cpu(1) })], asks(cpu(2)), 0],
  ["under the minimum", [range({ min: cpu(1) })], asks(cpu("999m")), 0],
  ["at both bounds", [range({ min: cpu(1), max: cpu(2) })], asks(cpu(1), cpu(2)), 5],
  ["over the maximum", [range({ max: { memory: "1Gi" } })], asks({ memory: "1Mi" }, { memory: "1025Mi" }), 0],
  ["at the ratio", [range({ maxLimitRequestRatio: cpu("1500m") })], asks(cpu(2), cpu(3)), 5],
  ["over the ratio", [range({ maxLimitRequestRatio: cpu(2) })], asks(cpu(1), cpu(3)), 0],
  ["a ratio with no limit", [range({ maxLimitRequestRatio: cpu(2) })], asks(cpu(1)), 0],
  [
    "a pod's maximum",
    [range({ type: "Pod", max: cpu(3) })],
    { containers: [box(cpu(2), cpu(2)), box(cpu(2), cpu(2), { name: "b" })] },
    0,
  ],
  [
    "a pod's maximum leaves out overhead",
    [kata, range({ type: "Pod", max: cpu(2) })],
    asks(cpu(2), cpu(2), { runtimeClassName: "kata" }),
    5,
  ],
  ["a pod's maximum gives no default", [range({ type: "Pod", max: cpu(3) })], asks(cpu(1)), 0],
  [
    "a pod's maximum, where one container has no limit",
    [range({ type: "Pod", max: cpu(3) })],
    { containers: [box(cpu(1), cpu(2)), box(cpu(1), undefined, { name: "b" })] },
    5,
  ],
  [
    "a default request above what the pod asks for in all",
    [range({ defaultRequest: cpu(3) })],
    asks(undefined, undefined, { resources: { requests: cpu(2) } }),
    0,
  ],
];
