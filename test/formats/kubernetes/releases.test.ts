// A chart is placed on a dump that has its pods, and mostly not their controllers.
import { describe, expect, test } from "vitest";
import { Input } from "../../../sdk/formats/read.js";
import { createFleet } from "../../../sdk/index.js";
import {
  awayFrom,
  container,
  controller,
  fleetOf,
  HOSTNAME,
  listOf,
  near,
  node,
  object,
  ownedBy,
  pod,
  term,
  workloadsOf,
} from "./objects.js";
import { readTogether } from "./together.js";

const running = (app, spec = {}, metadata = {}) =>
  pod(
    `${app}-5d-x`,
    { nodeName: "a", ...spec },
    { ...ownedBy("ReplicaSet", `${app}-5d`, { app, "pod-template-hash": "5d" }), ...metadata },
  );
const web = (spec = {}, own = {}) => controller("Deployment", "web", own, spec);
const main = (fields) => ({ containers: [container({ cpu: 1 }, fields)] });
const named = (name) => [{ name, value: "1" }];
const custom = (apiVersion, kind, spec) => object(kind, "web", { apiVersion, spec });

describe("what the pods have and the manifest lacks", () => {
  const sidecar = { containers: [container({ cpu: 1 }, { env: named("MESH") }), { name: "istio-proxy" }] };
  test.each([
    ["arguments", main({ args: ["--debug"] }), 1, []],
    ["a probe", main({ readinessProbe: { tcpSocket: { port: 80 } } }), 1, []],
    ["anti-affinity", awayFrom(term({ app: "db" })), 1, []],
    ["a variable", main({ env: named("DEBUG") }), 0, ["template-unknown"]],
    ["a node selector", { nodeSelector: { [HOSTNAME]: "a" } }, 0, ["template-unknown"]],
    ["a variable from EKS", main({ env: named("AWS_ROLE_ARN") }), 0, []],
    ["a token", { volumes: [{ name: "kube-api-access-x", projected: { sources: [] } }], priority: 0 }, 0, []],
    ["a variable that came with a sidecar", sidecar, 0, []],
  ])("%s", (_, spec, evictions, causes) => {
    const { plan, unchecked } = readTogether([node("a"), running("web", spec)], [web()]);
    expect([plan.evictions.length, unchecked]).toEqual([evictions, causes]);
  });
});

test("a LimitRange's limits and Istio's rewritten probes are no change", () => {
  const range = object("LimitRange", "defaults", { spec: { limits: [{ type: "Container", default: { cpu: 2 } }] } });
  const probe = (path) => ({ readinessProbe: { httpGet: { path, port: 80 } } });
  const admitted = main({
    ...probe("/app-health/main/readyz"),
    resources: { requests: { cpu: 1 }, limits: { cpu: 2 } },
  });
  const { plan, unchecked } = readTogether([node("a"), range, running("web", admitted)], [web(main(probe("/ok")))]);
  expect([plan.evictions, unchecked]).toEqual([[], []]);
});

test("a resize that an older cluster calls infeasible holds nothing", () => {
  const status = { resize: "Infeasible", containerStatuses: [{ name: "main", allocatedResources: { cpu: 1 } }] };
  const growing = { ...running("db", { containers: [container({ cpu: 9 })] }), status };
  expect(readTogether([node("a"), growing], [web()]).plan.unplaced).toEqual([]);
});

test("a label that is named image does not make a kind unchecked", () => {
  const rule = custom("example.org/v1", "Alert", { rules: [{ labels: { image: "x" } }] });
  expect(readTogether([node("a")], [rule]).unchecked).toEqual([]);
});

test("a manifest that was read apart from the pods is unchecked, unless it differs for sure", () => {
  const codesFor = (workloads) => {
    const codes = [];
    const document = fleetOf([node("a"), running("web", main({ image: "app:1" }))]);
    createFleet(document, { onWarning: ({ code }) => codes.push(code) }).plan(workloads);
    return codes;
  };
  const [same, newer] = ["app:1", "app:2"].map((image) => [web(main({ image }))]);
  expect(codesFor(workloadsOf(same))).toEqual(["unchecked-revision"]);
  expect(codesFor(workloadsOf(newer))).toEqual([]);
  expect(codesFor(readTogether([node("a"), running("web", main({ image: "app:1" }))], same).workloads)).toEqual([]);
});

test("a change to a Deployment rolls out the Rollout that borrows its template", () => {
  const rollout = custom("argoproj.io/v1alpha1", "Rollout", {
    replicas: 1,
    workloadRef: { kind: "Deployment", name: "web" },
  });
  const labels = { app: "web", "rollouts-pod-template-hash": "5d" };
  const dump = [node("a"), rollout, running("web", {}, { labels })];
  const evicted = (spec) => readTogether(dump, [web(spec, { replicas: 0 })]).plan.evictions.map((one) => one.workload);
  expect([evicted({}), evicted(main({ args: ["new"] }))]).toEqual([[], ["default/Rollout/web"]]);
});

describe("a ReadWriteOnce claim", () => {
  const disk = [
    object("PersistentVolumeClaim", "data", { spec: { volumeName: "pv" } }),
    object("PersistentVolume", "pv", { spec: { accessModes: ["ReadWriteOnce"] } }),
  ];
  const mounts = { volumes: [{ name: "data", persistentVolumeClaim: { claimName: "data" } }] };
  const update = { ...mounts, ...main({ args: ["new"] }) };
  test.each([
    ["one pod", [], web(mounts), false],
    ["two replicas", [], web(mounts, { replicas: 2 }), true],
    ["two that keep together", [], web({ ...mounts, ...near(term({ app: "web" })) }, { replicas: 2 }), false],
    ["an unchanged pod", [running("web", mounts)], web(mounts), false],
    ["a rollout that surges", [running("web", mounts)], web(update), true],
    ["one that recreates", [running("web", mounts)], web(update, { strategy: { type: "Recreate" } }), false],
    ["another workload's pod", [running("db", mounts)], web(mounts), true],
  ])("with %s", (_, pods, manifest, isUnchecked) => {
    const { unchecked } = readTogether([node("a"), node("b"), ...disk, ...pods], [manifest]);
    expect(unchecked).toEqual(isUnchecked ? ["read-write-once"] : []);
  });
});

describe("a namespace", () => {
  const level = (name) => ({ "pod-security.kubernetes.io/enforce": name });
  const hardened = {
    securityContext: { runAsNonRoot: true, seccompProfile: { type: "RuntimeDefault" } },
    ...main({ securityContext: { allowPrivilegeEscalation: false, capabilities: { drop: ["ALL"] } } }),
  };
  test.each([
    [level("baseline"), {}, []],
    [level("baseline"), main({ securityContext: { privileged: true } }), ["pod-security"]],
    [level("baseline"), main({ securityContext: { capabilities: { add: ["NET_ADMIN"] } } }), ["pod-security"]],
    [level("restricted"), {}, ["pod-security"]],
    [level("restricted"), hardened, []],
    [{ "istio-injection": "enabled" }, {}, ["injection"]],
    [{ "istio-injection": "disabled" }, {}, []],
  ])("with the labels %j takes the pod %j", (labels, spec, causes) => {
    expect(readTogether([node("a"), object("Namespace", "default", {}, { labels })], [web(spec)]).unchecked).toEqual(
      causes,
    );
  });
});

test.each([{ executor: { instances: 9 } }, { templates: [{ container: { image: "x" } }] }])(
  "an unknown kind with the spec %j is unchecked",
  (spec) => {
    expect(readTogether([node("a")], [custom("example.org/v1", "Flow", spec)]).unchecked).toEqual(["unknown-kind"]);
  },
);

test.each([
  [undefined, 0],
  [9, 0],
  [8, 8],
])("the tasks of a Volcano Job of 9 pods, with minAvailable %s, start %i on 8 cores", (minAvailable, placed) => {
  const tasks = [1, 8].map((replicas, index) => ({ name: `t${index}`, replicas, template: web().spec.template }));
  const { plan } = readTogether([node("a")], [custom("batch.volcano.sh/v1alpha1", "Job", { minAvailable, tasks })]);
  expect(plan.summary).toMatchObject({ placed, unplaced: 9 - placed });
});

test("a Prometheus takes its port on the host's network, and prefers an emptyDir to a claim", () => {
  const spec = { replicas: 2, hostNetwork: true, storage: { emptyDir: {}, volumeClaimTemplate: { spec: {} } } };
  const { plan, unchecked } = readTogether([node("a")], [custom("monitoring.coreos.com/v1", "Prometheus", spec)]);
  expect([plan.summary.placed, unchecked]).toEqual([1, []]);
});

test("a saved fleet says that it will not align later pods to its NUMA zones", () => {
  const zones = [0, 1].map((id) => ({
    name: `node-${id}`,
    type: "Node",
    resources: [{ name: "cpu", allocatable: 4, available: 4 }],
  }));
  const topology = object("NodeResourceTopology", "a", {
    apiVersion: "topology.node.k8s.io/v1alpha2",
    attributes: [{ name: "topologyManagerPolicy", value: "single-numa-node" }],
    zones,
  });
  const input = new Input(listOf([node("a"), topology]));
  input.fleet();
  expect(input.unchecked).toEqual([expect.stringContaining("does not align")]);
});
