import { describe, expect, test } from "vitest";
import { Input } from "../../../sdk/formats/read.js";
import { createFleet } from "../../../sdk/index.js";
import { ADMISSION_CASES } from "./admission-cases.js";
import { container, controller, listOf, near, node, object, ownedBy, pod, term } from "./objects.js";

/** Reads a dump and a release as the command does. */
function read(dump, release, question = {}) {
  const unchecked = [];
  const onWarning = (warning) => warning.unchecked && unchecked.push(warning.code.replace("kubernetes-", ""));
  const inputs = [dump, release].map((items) => new Input(listOf(items), { onWarning }));
  Input.acquaint(inputs);
  const workloads = inputs[1].workloads(question);
  const fleet = createFleet(inputs[0].fleet({ disruptsRunning: false, ...question }));
  return {
    fleet,
    workloads,
    unchecked,
    forSaving: inputs[0].unchecked,
    plan: (options?) => fleet.plan(workloads, options),
  };
}

const deployment = (replicas, spec = {}, name = "web") => controller("Deployment", name, { replicas }, spec);
const running = (name, spec = {}, owner = "web") =>
  pod(
    name,
    { nodeName: "a", ...spec },
    ownedBy("ReplicaSet", `${owner}-5d`, { app: owner, "pod-template-hash": "5d" }),
  );
const quota = (hard, more = {}, status?) => object("ResourceQuota", "team", { spec: { hard, ...more }, status });
const limitRange = (item, name = "bounds") =>
  object("LimitRange", name, { spec: { limits: [{ type: "Container", ...item }] } });
const ofGroup = (apiVersion, kind, name, rest) => ({ apiVersion, ...object(kind, name, rest) });
const runtimeClass = (name, rest = {}) => ofGroup("node.k8s.io/v1", "RuntimeClass", name, rest);
const priorityClass = (name, rest) => ofGroup("scheduling.k8s.io/v1", "PriorityClass", name, rest);
const big = node(
  "a",
  {},
  { allocatable: { cpu: 1000, memory: "1Ti", pods: 110, "nvidia.com/gpu": 8, "example.com/fpga": 8 } },
);

describe.each(["dump", "release"])("with the objects in the %s", (where) => {
  test.each(ADMISSION_CASES)("%s", (_, objects, spec, admitted) => {
    const release = [deployment(5, spec)];
    const { plan, unchecked } =
      where === "dump" ? read([big, ...objects], release) : read([big], [...objects, ...release]);
    expect([plan().summary.placed, unchecked]).toEqual([admitted, []]);
  });
});

test("a quota counts the running pods, and what its status shows beyond them", () => {
  const pods = [running("db-0", {}, "db"), running("db-1", {}, "db")];
  const placed = (status?) =>
    read([big, ...pods, quota({ cpu: 6 }, {}, status)], [deployment(9)]).plan().summary.placed;
  expect([placed(), placed({ used: { cpu: 2 } }), placed({ used: { cpu: 5 } })]).toEqual([4, 4, 1]);
});

test("count/pods counts finished pods, and pods does not", () => {
  const done = pod("old", { nodeName: "a" }, { phase: "Succeeded" });
  const placed = (hard) => read([big, done, quota(hard)], [deployment(9)]).plan().summary.placed;
  expect([placed({ "count/pods": 3 }), placed({ pods: 3 })]).toEqual([2, 3]);
});

test("running pods that differ only in their limits are charged for their own", () => {
  const limited = (cpu) => ({ containers: [{ name: "main", resources: { requests: { cpu: 1 }, limits: { cpu } } }] });
  const dump = [big, running("x-0", limited(1), "x"), running("y-0", limited(5), "y"), quota({ "limits.cpu": 10 })];
  expect(read(dump, [deployment(9, limited(2))]).plan().summary.placed).toBe(2);
});

test("a saved fleet keeps its quotas, and names what it cannot apply to later manifests", () => {
  const counted = read([big, quota({ pods: 2 })], [deployment(1)]);
  const { workloads } = read([big], [deployment(5)]);
  expect([createFleet(counted.fleet.toJSON()).plan(workloads).summary.placed, counted.forSaving]).toEqual([2, []]);
  for (const lost of [
    limitRange({ max: { cpu: 2 } }),
    quota({ cpu: 2 }),
    quota({ pods: 2 }, { scopes: ["BestEffort"] }),
  ]) {
    const { unchecked, forSaving } = read([big, lost], [deployment(1)]);
    expect([unchecked, forSaving]).toEqual([[], [expect.stringContaining("a saved fleet")]]);
  }
});

test("pods that would not be admitted again stay as they are, but cannot be drained", () => {
  const dump = [big, node("b"), running("web-0"), limitRange({ max: { cpu: "500m" } })];
  const { fleet, plan } = read(dump, [deployment(1)], { disruptsRunning: true });
  expect(plan()).toMatchObject({ evictions: [], unplaced: [] });
  expect(fleet.drain({ node: "a" })).toMatchObject({ moves: [], unplaced: [{ reasons: [{ reason: "rejected" }] }] });
});

test("a RuntimeClass adds its overhead, selector and tolerations", () => {
  const scheduling = { nodeSelector: { sandbox: "yes" }, tolerations: [{ key: "sandbox", operator: "Exists" }] };
  const sandboxed = node("b", { sandbox: "yes" }, { spec: { taints: [{ key: "sandbox", effect: "NoSchedule" }] } });
  const dump = [big, sandboxed, runtimeClass("kata", { overhead: { podFixed: { cpu: 1 } }, scheduling })];
  const { placements } = read(dump, [deployment(9, { runtimeClassName: "kata" })]).plan();
  expect(placements.map(({ node }) => node)).toEqual(["b", "b", "b", "b"]);
});

test.each([
  ["runtimeClassName", runtimeClass("other"), "runtime-class"],
  ["priorityClassName", priorityClass("other", { value: 1 }), "priority-class"],
])("a missing %s rejects where the dump lists the kind, and is unchecked elsewhere", (field, other, code) => {
  const outcome = (dump) => {
    const { plan, unchecked } = read(dump, [deployment(1, { [field]: "gone" })]);
    return [plan().unplaced[0]?.reasons[0].reason, unchecked];
  };
  expect([outcome([big, other]), outcome([big])]).toEqual([
    ["rejected", []],
    [undefined, [code]],
  ]);
});

test.each([
  [{ priorityClassName: "polite" }, 0],
  [{ priority: 9, preemptionPolicy: "Never" }, 0],
  [{ priorityClassName: "pushy" }, 1],
])("%o preempts %i", (spec, evictions) => {
  const classes = [
    priorityClass("polite", { value: 9, preemptionPolicy: "Never" }),
    priorityClass("pushy", { value: 9 }),
  ];
  const dump = [node("a"), running("db-0", { containers: [container({ cpu: 8 })] }, "db"), ...classes];
  expect(read(dump, [deployment(1, spec)]).plan({ preempt: true }).evictions).toHaveLength(evictions);
});

test.each([
  [0, 0],
  [9, 1],
])("a pod that needs a neighbour of priority %i preempts %i beside it", (priority, evictions) => {
  const db = pod("db", { nodeName: "a", priority }, { labels: { app: "db" } });
  const dump = [node("a"), db, running("batch-0", { containers: [container({ cpu: 7 })] }, "batch")];
  const plan = read(dump, [deployment(1, { priority: 9, ...near(term({ app: "db" })) })]).plan({ preempt: true });
  expect([plan.summary.placed, plan.evictions.length]).toEqual([evictions, evictions]);
});

describe("what was injected", () => {
  const withExtra = (name) => ({ containers: [container({ cpu: 1 }), container({ cpu: 1 }, { name })] });
  const outcome = (dump, release = [deployment(9)]) => {
    const { plan, unchecked } = read([node("a"), ...dump], release);
    return [plan().summary.placed, plan().evictions.length, unchecked];
  };

  test("a well-known sidecar is no change, and new replicas get it", () => {
    expect(outcome([running("web-0", withExtra("istio-proxy"))])).toEqual([3, 0, []]);
  });

  test("another container is injected if the live template lacks it, removed if it has it, and else unchecked", () => {
    const pods = [running("web-0", withExtra("helper"))];
    expect(outcome([...pods, deployment(1)])).toEqual([3, 0, []]);
    expect(outcome([...pods, deployment(1, withExtra("helper"))], [deployment(1)])).toEqual([1, 1, []]);
    expect(outcome(pods)).toEqual([3, 0, ["injection"]]);
  });

  test("a new workload beside injected ones is unchecked", () => {
    expect(outcome([running("db-0", withExtra("istio-proxy"), "db")], [deployment(1)])).toEqual([1, 0, ["injection"]]);
  });

  test("the toleration of an extended resource is kept, and no other", () => {
    const gpu = { containers: [container({ "nvidia.com/gpu": 1 })] };
    const tolerations = ["nvidia.com/gpu", "old"].map((key) => ({ key, operator: "Exists", effect: "NoSchedule" }));
    const { workloads } = read([big, running("web-0", { ...gpu, tolerations })], [deployment(2, gpu)]);
    expect(workloads[0].tolerations).toEqual([tolerations[0]]);
  });
});

test("a new node pays for a DaemonSet that has no pod yet, also after saving", () => {
  const agent = controller("DaemonSet", "driver", {}, { nodeSelector: { gpu: "yes" } });
  const types = [16, 32].map((cpu) => ({
    instanceType: `c${cpu}`,
    costPerHour: cpu,
    resources: { cpu },
    labels: { gpu: "yes" },
  }));
  const { fleet, workloads } = read([node("a"), agent], [deployment(1, { containers: [container({ cpu: 16 })] })]);
  const pools = [{ name: "cloud", tiers: [{ name: "gpu", candidateInstanceTypes: types }] }];
  const { provisions } = createFleet({ ...fleet.toJSON(), pools }).plan(workloads);
  expect(provisions).toMatchObject([{ instanceType: "c32", daemons: ["default/DaemonSet/driver"] }]);
});

test("a LimitRange that is newer than the pods rolls nothing out, until their template changes", () => {
  const bare = (image) => ({ containers: [{ name: "main", image }] });
  const dump = [node("a"), running("web-0", bare("app:1")), limitRange({ defaultRequest: { cpu: 9 } })];
  const [same, changed] = ["app:1", "app:2"].map((image) => read(dump, [deployment(1, bare(image))]));
  expect([same.plan().unplaced, same.unchecked]).toEqual([[], ["namespace-limits"]]);
  expect([changed.plan().unplaced.length, changed.unchecked]).toEqual([1, []]);
});

test("the surge pod of a rollout counts against the quota", () => {
  const versioned = (image) => ({ containers: [container({ cpu: 1 }, { image })] });
  const reasonsUnder = (pods) =>
    read([big, running("web-0", versioned("app:1")), quota({ pods })], [deployment(1, versioned("app:2"))])
      .plan()
      .unplaced.flatMap(({ reasons }) => reasons.map(({ reason }) => reason));
  expect([reasonsUnder(1), reasonsUnder(2)]).toEqual([["rollout-stalled", "over-quota"], []]);
});
