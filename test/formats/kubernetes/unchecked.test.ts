import { describe, expect, test } from "vitest";
import { Input } from "../../../sdk/formats/read.js";
import { container, controller, fleetOf, listOf, node, object, ownedBy, pod, workloadsOf } from "./objects.js";

function uncheckedBy(read) {
  const found = {};
  read(({ code, unchecked, objects }) => {
    if (unchecked) found[code.replace("kubernetes-", "")] = objects;
  });
  return found;
}

const WEB = ["default/Deployment/web"];
const web = (spec = {}) => controller("Deployment", "web", {}, spec);
const custom = (kind, spec) => object(kind, "x", { apiVersion: "example.org/v1", spec });
const webhook = (hook) =>
  object("MutatingWebhookConfiguration", "mesh", {
    apiVersion: "admissionregistration.k8s.io/v1",
    webhooks: [{ rules: [{ apiGroups: [""], operations: ["CREATE"], resources: ["pods"] }], ...hook }],
  });
const injecting = { namespaceSelector: { matchLabels: { inject: "on" } } };
const namespace = (labels) => object("Namespace", "default", {}, { labels });

test.each([
  ["a template in an unknown kind", [custom("Farm", { a: [pod("p").spec] })], { "unknown-kind": ["default/Farm/x"] }],
  ["requests in an unknown kind", [custom("Db", container({ cpu: 1 }))], { "unknown-kind": ["default/Db/x"] }],
  ["an unknown kind that asks only for storage", [custom("Disk", container({ storage: "1Gi" }))], {}],
  ["another scheduler", [web({ schedulerName: "yunikorn" })], { "scheduler-name": WEB }],
  ["a gate", [web({ schedulingGates: [{ name: "wait" }] })], { "scheduling-gates": WEB }],
  [
    "a webhook that selects the pods",
    [web(), webhook(injecting), namespace({ inject: "on" })],
    { "admission-hook": WEB },
  ],
  ["a webhook for other namespaces", [web(), webhook(injecting), namespace({})], {}],
  ["a webhook for other pods", [web(), webhook({ objectSelector: { matchLabels: { app: "db" } } })], {}],
  [
    "Pod Security",
    [web({ hostNetwork: true }), namespace({ "pod-security.kubernetes.io/enforce": "baseline" })],
    { "pod-security": WEB },
  ],
  [
    "a system that no selector states",
    [web({ os: { name: "linux" } }), node("w", { "kubernetes.io/os": "windows" })],
    { os: WEB },
  ],
])("manifests with %s", (_, items, expected) => {
  expect(uncheckedBy((warn) => workloadsOf(items, warn))).toEqual(expected);
});

describe("a dump", () => {
  const asked = (items, question) =>
    uncheckedBy((onWarning) => new Input(listOf(items), { onWarning }).fleet(question));

  test("names a running pod's scheduler only if the pod may move", () => {
    const items = [node("a"), pod("p", { nodeName: "a", schedulerName: "yunikorn" })];
    expect([asked(items, {}), asked(items, { disruptsRunning: false })]).toEqual([
      { "scheduler-name": ["default/Pod/p"] },
      {},
    ]);
  });

  test("names a waiting pod, unless its manifest is being placed", () => {
    const items = [node("a"), pod("db-0", {}, ownedBy("StatefulSet", "db"))];
    const declared = new Set(["default/StatefulSet/db"]);
    expect([asked(items, {}), asked(items, { declared })]).toEqual([{ "unbound-pods": ["default/Pod/db-0"] }, {}]);
  });

  test("holds room for a nominated pod", () => {
    const nominated = { ...pod("p"), status: { phase: "Pending", nominatedNodeName: "a" } };
    expect(fleetOf([node("a"), nominated]).running).toMatchObject([{ resources: { cpu: 1 }, at: [{ node: "a" }] }]);
  });

  test.each([
    ["shrinks", 4, [], 4],
    ["grows", 0.5, [], 1],
    ["can never grow", 0.5, [{ type: "PodResizePending", reason: "Infeasible" }], 0.5],
  ])("counts a pod that %s as the scheduler does", (_, cpu, conditions, held) => {
    const containerStatuses = [{ name: "main", allocatedResources: { cpu }, resources: { requests: { cpu } } }];
    const resized = { ...pod("p", { nodeName: "a" }), status: { conditions, containerStatuses } };
    expect(fleetOf([node("a"), resized]).running[0].resources).toEqual({ cpu: held });
  });

  test("keeps the resources of objects that it does not understand", () => {
    const items = [
      node("a", {}, { spec: { taints: [{ key: "k", effect: "NoTomorrow" }] } }),
      pod("p", { nodeName: "a", tolerations: [{ key: "k", operator: "Gt", value: "1" }] }),
    ];
    const named = [];
    const { nodes, running } = fleetOf(items, ({ unchecked, objects }) => named.push([unchecked, objects]));
    expect(named).toEqual([
      [true, ["Node/a"]],
      [true, ["default/Pod/p"]],
    ]);
    expect(nodes).toMatchObject([{ resources: { cpu: 8 }, taints: [{ effect: "NoSchedule" }] }]);
    expect(running).toMatchObject([{ resources: { cpu: 1 }, at: [{ node: "a" }] }]);
  });
});
