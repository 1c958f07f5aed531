// Manifests against the pods that they already have, read together as the command reads them.
import { describe, expect, test } from "vitest";
import { Input, readWorkloads } from "../../../sdk/formats/read.js";
import { createFleet } from "../../../sdk/index.js";
import { awayFrom, container, controller, listOf, node, object, ownedBy, pod, term } from "./objects.js";

const running = (image, cpu, more = {}) => ({ containers: [container({ cpu }, { image, ...more })] });
const labels = { app: "web", "pod-template-hash": "5f7" };
const podsOf = (count, spec, owner = ownedBy("ReplicaSet", "web-5f7", labels)) =>
  Array.from({ length: count }, (_, index) => pod(`web-${index}`, { nodeName: "a", ...spec }, owner));

function place(dump, manifests, hpa?) {
  const unchecked = [];
  const onWarning = (warning) => warning.unchecked && unchecked.push(warning.code);
  const [fleet, release] = [[node("a"), ...dump], manifests].map((items) => new Input(listOf(items), { onWarning }));
  Input.acquaint([fleet, release]);
  const workloads = release.workloads({ hpa });
  const { evictions, summary, unplaced } = createFleet(fleet.fleet()).plan(workloads);
  const isStalled = unplaced.at(0)?.reasons[0].reason === "rollout-stalled";
  return { placed: summary.placed, evicted: evictions.length, isStalled, unchecked };
}

describe("the count of a manifest", () => {
  const scaleTargetRef = { kind: "Deployment", name: "web" };
  const hpa = (minReplicas, maxReplicas) => ({
    apiVersion: "autoscaling/v2",
    ...object("HorizontalPodAutoscaler", "web", { spec: { scaleTargetRef, minReplicas, maxReplicas } }),
  });
  const keda = {
    apiVersion: "keda.sh/v1alpha1",
    ...object("ScaledObject", "web", { spec: { scaleTargetRef: { name: "web" }, maxReplicaCount: 7 } }),
  };
  const web = (replicas?) => controller("Deployment", "web", { replicas });

  test.each([
    ["keeps what runs", [], [web()], undefined, 3],
    ["keeps what the live controller wants", [web(5)], [web()], undefined, 5],
    ["rises to the minimum of an autoscaler in the cluster", [hpa(4, 6)], [web()], undefined, 4],
    ["falls to the maximum of one in the release", [hpa(4, 6)], [web(), hpa(1, 2)], undefined, 2],
    ["returns to what runs after a stated count", [], [web(1), hpa(1, 6)], undefined, 3],
    ["stays at a stated zero", [], [web(0), hpa(1, 6)], "max", 0],
    ["is the minimum with --hpa min", [], [web(), hpa(2, 6)], "min", 2],
    ["is KEDA's maximum, and not that of its own autoscaler", [hpa(1, 6)], [web(), keda], "max", 7],
  ])("%s", (_, live, manifests, bound, count) => {
    const { placed, evicted, unchecked } = place([...podsOf(3), ...live], manifests, bound);
    expect([3 + placed - evicted, placed * evicted, unchecked]).toEqual([count, 0, []]);
  });

  test("is unchecked if the release has the autoscaler alone", () => {
    expect(place([...podsOf(3), web(3)], [hpa(6, 9)]).unchecked).toEqual(["kubernetes-autoscalers"]);
  });
});

describe("a change of template", () => {
  const probe = { readinessProbe: { httpGet: { port: 80 } }, env: [{ name: "A", value: "1" }] };
  const stated = running("web:1", 0.5, probe);
  const defaulted = {
    ...running("web:1", "500m", {
      ...probe,
      readinessProbe: { httpGet: { port: 80, path: "/", scheme: "HTTP" }, periodSeconds: 10, failureThreshold: 3 },
      imagePullPolicy: "IfNotPresent",
      terminationMessagePolicy: "File",
    }),
    dnsPolicy: "ClusterFirst",
    securityContext: {},
  };
  const pods = podsOf(1, defaulted);
  const replicaSet = controller("ReplicaSet", "web-5f7", {}, defaulted, labels);
  replicaSet.metadata = { name: "web-5f7", ...ownedBy("Deployment", "web") };
  const dumps = [pods, [...pods, controller("Deployment", "web", {}, defaulted)], [...pods, replicaSet]];

  test.each([
    ["none, but for the server's defaults", stated, [0, 0, 0]],
    ["the image", running("web:2", 0.5, probe), [1, 1, 1]],
    ["a variable", running("web:1", 0.5, { ...probe, env: [{ name: "A", value: "2" }] }), [1, 1, 1]],
    ["a removed variable, which pods alone do not show", running("web:1", 0.5, { ...probe, env: [] }), [0, 1, 1]],
  ])("%s", (_, spec, replaced) => {
    expect(dumps.map((dump) => place(dump, [controller("Deployment", "web", {}, spec)]).evicted)).toEqual(replaced);
  });

  test("is none where YAML spells an octal mode or a boolean as kubectl reads them", () => {
    const revision = (mode, flag) =>
      readWorkloads(`
apiVersion: apps/v1
kind: Deployment
metadata: { name: web }
spec:
  template:
    spec:
      automountServiceAccountToken: ${flag}
      containers: [{ name: web }]
      volumes: [{ name: keys, secret: { defaultMode: ${mode} } }]
`)[0].revision;
    expect(revision("0400", "no")).toEqual(revision("256", "false"));
    expect(revision("0400", "no")).not.toEqual(revision("400", "false"));
  });

  test("goes on where a StatefulSet's pods are behind its live template", () => {
    const owner = ownedBy("StatefulSet", "web", { app: "web", "controller-revision-hash": "web-1" });
    const manifest = controller("StatefulSet", "web");
    const replaced = (updateRevision) =>
      place([...podsOf(1, {}, owner), { ...manifest, status: { updateRevision } }], [manifest]).evicted;
    expect([replaced("web-1"), replaced("web-2")]).toEqual([0, 1]);
  });

  test("is unchecked for a Job that exists", () => {
    const job = (image) => controller("Job", "migrate", {}, running(image, 1));
    expect(["1", "2"].map((image) => place([job("1")], [job(image)]).unchecked)).toEqual([
      [],
      ["kubernetes-immutable-job"],
    ]);
  });

  test.each([
    [{}, true],
    [{ matchLabelKeys: ["pod-template-hash"] }, false],
  ])("under anti-affinity with %j stalls: %s", (keys, isStalled) => {
    const spec = (image) => ({ ...running(image, 1), ...awayFrom(term({ app: "web" }, keys)) });
    expect(place(podsOf(1, spec("1")), [controller("Deployment", "web", {}, spec("2"))])).toMatchObject({ isStalled });
  });
});

// Two pods of 3 cores leave 2 of the node's 8.
test.each([
  ["apps/v1", "Deployment", {}, "stalls"],
  ["apps/v1", "Deployment", { strategy: { rollingUpdate: { maxUnavailable: "50%" } } }, 2],
  ["apps/v1", "Deployment", { strategy: { type: "Recreate" } }, 2],
  ["apps/v1", "StatefulSet", {}, 2],
  ["apps/v1", "StatefulSet", { updateStrategy: { rollingUpdate: { partition: 1 } } }, 1],
  ["apps/v1", "StatefulSet", { updateStrategy: { type: "OnDelete" } }, 0],
  ["argoproj.io/v1alpha1", "Rollout", { strategy: { canary: { maxUnavailable: 1 } } }, 2],
  ["argoproj.io/v1alpha1", "Rollout", { strategy: { canary: { maxUnavailable: 1, trafficRouting: {} } } }, "stalls"],
  ["argoproj.io/v1alpha1", "Rollout", { strategy: { blueGreen: {} } }, "stalls"],
  ["apps.kruise.io/v1alpha1", "CloneSet", {}, 2],
  ["apps.kruise.io/v1alpha1", "CloneSet", { updateStrategy: { maxSurge: 1, maxUnavailable: 0 } }, "stalls"],
])("a new image for a %s %s with %j replaces %s", (apiVersion, kind, strategy, expected) => {
  const pods = podsOf(2, running("web:1", 3), ownedBy(kind, "web", { app: "web" }));
  const manifest = { apiVersion, ...controller(kind, "web", { replicas: 2, ...strategy }, running("web:2", 3)) };
  const { evicted, isStalled } = place(pods, [manifest]);
  expect(isStalled ? "stalls" : evicted).toBe(expected);
});

test.each([
  [{}, false],
  [{ rollingUpdate: { maxSurge: 1, maxUnavailable: 0 } }, true],
])("a DaemonSet that holds a port, with %j, stalls: %s", (updateStrategy, isStalled) => {
  const spec = (image) => running(image, 1, { ports: [{ containerPort: 80, hostPort: 80 }] });
  const pods = podsOf(1, spec("1"), ownedBy("DaemonSet", "web", { app: "web" }));
  expect(place(pods, [controller("DaemonSet", "web", { updateStrategy }, spec("2"))])).toMatchObject({ isStalled });
});
