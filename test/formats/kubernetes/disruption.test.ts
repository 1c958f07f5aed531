import { describe, expect, test } from "vitest";
import { readFleet, writeFleet } from "../../../sdk/formats/index.js";
import { createFleet } from "../../../sdk/index.js";
import { fleetfit } from "../../cli/support.js";
import { controller, fleetOf, listOf, node, object, ownedBy, pod, workloadsOf } from "./objects.js";

const NODES = [node("a"), node("b")];
const budget = (spec, more = {}, metadata = {}) =>
  object(
    "PodDisruptionBudget",
    "web",
    { spec: { selector: { matchLabels: { app: "web" } }, ...spec }, ...more },
    metadata,
  );
const withStatus = (object, status) => ({ ...object, status });
const unready = (object) => withStatus(object, { phase: "Running", conditions: [{ type: "Ready", status: "False" }] });

/** The first pod is on `a`, and the others on `b`. */
function pods(count, { kind = "StatefulSet", spec = {}, ...metadata } = {}) {
  const owner = kind ? ownedBy(kind, "web", { app: "web" }) : { labels: { app: "web" } };
  return Array.from({ length: count }, (_, index) =>
    pod(`web-${index}`, { nodeName: index === 0 ? "a" : "b", ...spec }, { ...owner, ...metadata }),
  );
}

/** Says what a drain of `a` does with its pod, after the fleet has been saved in our own format. */
function drained(...objects) {
  const saved = readFleet(writeFleet(createFleet(fleetOf([NODES, objects].flat(2))).toJSON()));
  const { moves, unplaced } = createFleet(saved).drain({ node: "a" });
  expect([...moves, ...unplaced].map(({ name }) => name)).toEqual(["default/web-0"]);
  return moves.length > 0 ? "moves" : unplaced[0].reasons[0].reason;
}

function uncheckedCodes(read, objects) {
  const codes = [];
  read(objects.flat(), ({ code, unchecked }) => unchecked && codes.push(code));
  return codes;
}

describe("a PodDisruptionBudget", () => {
  const HELD = "disruption-budget";
  const [first, second, third] = pods(3);
  const waiting = pod("web-9", {}, { ...ownedBy("StatefulSet", "web", { app: "web" }), phase: "Pending" });
  const terminating = { ...second, metadata: { ...second.metadata, deletionTimestamp: "2030-01-01T00:00:00Z" } };
  const scaledTo = (replicas) => controller("StatefulSet", "web", { replicas });
  const one = budget({ maxUnavailable: 1 });

  test.each([
    ["that is spent", [pods(2), budget({ minAvailable: 2 })], HELD],
    ["that has room", [pods(2), budget({ minAvailable: 1 })], "moves"],
    ["in percent", [pods(3), budget({ minAvailable: "67%" })], HELD],
    ["with no limit", [pods(2), budget({})], HELD],
    ["of another namespace", [pods(2), budget({ minAvailable: 2 }, {}, { namespace: "other" })], "moves"],
    ["with an empty selector", [pods(2), budget({ minAvailable: 2, selector: {} })], HELD],
    ["with no selector", [pods(2), budget({ minAvailable: 2, selector: undefined })], "moves"],
    ["beside another", [pods(2), one, budget({ minAvailable: 0 }, {}, { name: "too" })], "overlapping-budgets"],
    ["with an unready pod elsewhere", [first, unready(second), one], HELD],
    ["over an unready pod", [unready(first), second, budget({ minAvailable: 2 })], HELD],
    [
      "that lets unready pods go",
      [unready(first), second, budget({ minAvailable: 2, unhealthyPodEvictionPolicy: "AlwaysAllow" })],
      "moves",
    ],
    ["over a Pending pod", [withStatus(first, { phase: "Pending" }), second, budget({ minAvailable: 2 })], "moves"],
    ["with a terminating pod", [first, terminating, budget({ minAvailable: 1 })], HELD],
    ["whose controller is not listed", [pods(2), one], "moves"],
    ["whose controller has a waiting pod", [pods(2), waiting, one], HELD],
    ["whose controller asks for more", [pods(2), scaledTo(3), one], HELD],
    ["whose controller has an unready pod to spare", [first, second, unready(third), scaledTo(2), one], "moves"],
    ["whose status expects more", [pods(2), budget({ maxUnavailable: 1 }, { status: { expectedPods: 3 } })], HELD],
    ["whose controller has no scale", [pods(2, { kind: "Job" }), one], HELD],
    ["that needs no scale", [pods(2, { kind: "Job" }), budget({ minAvailable: 1 })], "moves"],
  ])("%s", (_, objects, outcome) => {
    expect(drained(...objects)).toBe(outcome);
  });

  test("is unchecked only where it cannot be honoured", () => {
    const POD_NAME = "statefulset.kubernetes.io/pod-name";
    const named = pods(2).map((each) => ({
      ...each,
      metadata: { ...each.metadata, labels: { [POD_NAME]: each.metadata.name } },
    }));
    const byName = budget({ minAvailable: 1, selector: { matchLabels: { [POD_NAME]: "web-0" } } });
    expect(uncheckedCodes(fleetOf, [NODES, pods(2), one])).toEqual([]);
    expect(uncheckedCodes(fleetOf, [NODES, named, byName])).toEqual(["kubernetes-disruption-budgets"]);
    expect(uncheckedCodes(fleetOf, [NODES, pods(2), budget({ minAvailable: "many" })])).toEqual([
      "kubernetes-unreadable",
    ]);
    expect(uncheckedCodes(workloadsOf, [scaledTo(2), one])).toEqual(["kubernetes-disruption-budgets"]);
  });

  test("holds when it comes in a file of its own, and the command names it and the pod", () => {
    const files = { "n.json": listOf(NODES), "p.json": listOf([...pods(2), waiting]), "b.json": listOf([one]) };
    const { status, stdout } = fleetfit("drain -f n.json -f p.json -f b.json --nodes a", { files });
    expect([status, stdout]).toEqual([1, expect.stringMatching(/by the budget default\/web\n +default\/web-0\n/)]);
  });

  test("of a chart is saved with the fleet that the chart is placed on", () => {
    const files = { "n.json": listOf(NODES), "chart.json": listOf([scaledTo(2), budget({ minAvailable: "100%" })]) };
    const { cwd } = fleetfit("place -f n.json -w chart.json --save saved.yaml", { files });
    const { unplaced } = fleetfit("drain -f saved.yaml --nodes a --json", { cwd }).json();
    expect(unplaced[0].reasons).toEqual([{ reason: HELD, budget: "default/web", nodes: 0 }]);
  });
});

describe("a pod", () => {
  const SAFE = "cluster-autoscaler.kubernetes.io/safe-to-evict";
  const annotated = (key, value, more = {}) => pods(1, { annotations: { [key]: value }, ...more });
  const scratch = (emptyDir = {}) => ({ spec: { volumes: [{ name: "tmp", emptyDir }] } });

  test.each([
    ["that Karpenter must not disrupt", [annotated("karpenter.sh/do-not-disrupt", "true")], "do-not-disrupt"],
    ["that is not safe to evict", [annotated(SAFE, "false")], "do-not-disrupt"],
    ["with no controller", [pods(1, { kind: "" })], "no-controller"],
    ["with no controller that is safe to evict", [annotated(SAFE, "true", { kind: "" })], "no-controller"],
    [
      "of a Job that allows no failure",
      [pods(1, { kind: "Job" }), controller("Job", "web", { backoffLimit: 0 })],
      "no-controller",
    ],
    ["of an unknown operator", [pods(1, { kind: "Shard" })], "unknown-controller"],
    ["of an unknown operator that is safe to evict", [annotated(SAFE, "true", { kind: "Shard" })], "moves"],
    ["of an unknown operator with a budget", [pods(2, { kind: "Shard" }), budget({ maxUnavailable: 1 })], "moves"],
    ["whose template names the node", [pods(1), controller("StatefulSet", "web", {}, { nodeName: "a" })], "cordoned"],
    ["with scratch space", [pods(1, scratch())], "moves"],
  ])("%s, in a drain", (_, objects, outcome) => {
    expect(drained(...objects)).toBe(outcome);
  });

  test.each([
    [pods(1, scratch()), {}, "local-storage"],
    [pods(1, { spec: { volumes: [{ name: "logs", hostPath: { path: "/var/log" } }] } }), {}, "local-storage"],
    [pods(1, scratch({ medium: "Memory" })), {}, undefined],
    [annotated(SAFE, "true", scratch()), {}, undefined],
    [annotated(`${SAFE}-local-volumes`, "cache,tmp", scratch()), {}, undefined],
    [pods(1, scratch()), { "karpenter.sh/nodepool": "general" }, undefined],
  ])("has local storage as its autoscaler sees it: %#", (objects, labels, protection) => {
    expect(fleetOf([node("a", labels), ...objects]).running[0].at[0].protection).toBe(protection);
  });

  test("is marked by itself, and not for its siblings", () => {
    const [{ at }] = fleetOf([...NODES, ...annotated(SAFE, "false"), pods(2)[1]]).running;
    expect(at.map(({ protection }) => protection)).toEqual(["do-not-disrupt", undefined]);
  });

  test("gets the mark of its template", () => {
    const deployment = controller("Deployment", "web");
    deployment.spec.template.metadata.annotations = { [SAFE]: "false" };
    expect(workloadsOf([deployment, pod("lone")]).map(({ protection }) => protection)).toEqual([
      "do-not-disrupt",
      "no-controller",
    ]);
  });
});

test.each(["karpenter.sh/do-not-disrupt", "cluster-autoscaler.kubernetes.io/scale-down-disabled"])(
  "%s marks a node",
  (key) => {
    const marked = { ...NODES[0], metadata: { name: "a", annotations: { [key]: "true" } } };
    expect(fleetOf([marked, NODES[1]]).nodes.map(({ doNotDisrupt }) => doNotDisrupt)).toEqual([true, undefined]);
  },
);

test("a saved budget's numbers may be in quotes", () => {
  const { budgets } = readFleet('budgets: [{ name: 7, workloads: {}, minAvailable: "2", expected: "3" }]');
  expect(budgets).toEqual([{ name: "7", workloads: {}, minAvailable: 2, expected: 3 }]);
});
