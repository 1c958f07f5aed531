import { describe, expect, test } from "vitest";
import { container, controller, HOSTNAME, node, object, ownedBy, pod } from "./objects.js";
import { readTogether } from "./together.js";

/** Both blocks have a rack r1, and a pod fills a node. */
const NODES = ["b1-r1-0", "b1-r1-1", "b1-r2-0", "b2-r1-0"].map((name) => {
  const [block, rack] = name.split("-");
  return node(name, { block, rack });
});
const WHOLE_NODE = { containers: [container({ cpu: 8 })] };
const nodesOf = ({ plan }) => plan.placements.map(({ node }) => node).sort();

function job(parallelism, annotations, kind = "Job") {
  const made = controller(kind, "train", { parallelism, replicas: parallelism }, WHOLE_NODE);
  made.spec.template.metadata.annotations = annotations;
  return made;
}

describe("Kueue", () => {
  const levels = ["block", "rack", HOSTNAME].map((nodeLabel) => ({ nodeLabel }));
  const dump = [
    ...NODES,
    node("outside"),
    object("Topology", "net", { apiVersion: "kueue.x-k8s.io/v1beta2", spec: { levels } }),
  ];
  const asks = (mode, level) => ({ [`kueue.x-k8s.io/podset-${mode}-topology`]: level });

  test.each([
    ["required", "rack", 2, ["b1-r1-0", "b1-r1-1"]],
    ["required", "rack", 3, []],
    ["required", "block", 3, ["b1-r1-0", "b1-r1-1", "b1-r2-0"]],
    ["required", "row", 1, []],
    ["preferred", "rack", 3, ["b1-r1-0", "b1-r1-1", "b1-r2-0"]],
    ["preferred", "rack", 4, ["b1-r1-0", "b1-r1-1", "b1-r2-0", "b2-r1-0"]],
    ["preferred", "rack", 5, []],
    ["unconstrained", "true", 6, []],
  ])("%s %s, for %i pods", (mode, level, pods, nodes) => {
    const answer = readTogether(dump, [job(pods, asks(mode, level))]);
    expect([nodesOf(answer), answer.unchecked]).toEqual([nodes, []]);
  });

  test("a drained pod stays in its domain", () => {
    const metadata = { ...ownedBy("Job", "train"), annotations: asks("required", "rack") };
    const pods = [0, 1].map((n) => pod(`train-${n}`, { nodeName: `b1-r1-${n}`, ...WHOLE_NODE }, metadata));
    const { fleet } = readTogether([...dump, ...pods], [], { disruptsRunning: true });
    expect(fleet.drain({ node: "b1-r1-0" }).moves).toEqual([]);
  });

  test("the pods of a Deployment are admitted one by one", () => {
    expect(nodesOf(readTogether(dump, [job(5, asks("required", "rack"), "Deployment")]))).toHaveLength(4);
  });

  test.each([
    [NODES, job(2, asks("required", "rack"))],
    [dump, job(2, asks("slice-required", "rack"))],
    [dump, job(2, asks("required", "rack"), "StatefulSet")],
    [dump, job(2, { "kai.scheduler/topology-required-placement": "rack" })],
  ])("what is left out is unchecked (%#)", (objects, manifest) => {
    expect(readTogether(objects, [manifest]).unchecked).toEqual(["topology"]);
  });
});

describe("Volcano", () => {
  const hyperNode = (name, tier, type, ...selectors) =>
    object("HyperNode", name, {
      apiVersion: "topology.volcano.sh/v1alpha1",
      spec: { tier, members: selectors.map((selector) => ({ type, selector })) },
    });
  const dump = [
    ...NODES,
    hyperNode("spine", 2, "HyperNode", { exactMatch: { name: "s0" } }, { exactMatch: { name: "s1" } }),
    hyperNode("s0", 1, "Node", { regexMatch: { pattern: "^b1-r1-\\d+$" } }),
    hyperNode("s1", 1, "Node", { labelMatch: { matchLabels: { rack: "r2" } } }),
    hyperNode("s2", 1, "Node", { exactMatch: { name: "b2-r1-0" } }),
  ];
  const volcanoJob = (replicas, networkTopology) =>
    object("Job", "train", {
      apiVersion: "batch.volcano.sh/v1alpha1",
      spec: { networkTopology, tasks: [{ name: "worker", replicas, template: { spec: WHOLE_NODE } }] },
    });

  test.each([
    [{ mode: "hard", highestTierAllowed: 1 }, 2, 2],
    [{ mode: "hard", highestTierAllowed: 1 }, 3, 0],
    [{ mode: "hard", highestTierAllowed: 2 }, 3, 3],
    [{ mode: "hard", highestTierAllowed: 3 }, 4, 0],
    [{ mode: "soft" }, 4, 4],
  ])("%j, for %i pods", (networkTopology, pods, placed) => {
    expect(nodesOf(readTogether(dump, [volcanoJob(pods, networkTopology)]))).toHaveLength(placed);
  });

  test("a PodGroup gives its topology to the pods that name it", () => {
    const spec = { minMember: 2, networkTopology: { highestTierAllowed: 1 } };
    const group = object("PodGroup", "pair", { apiVersion: "scheduling.volcano.sh/v1beta1", spec });
    const manifests = [group, job(3, { "scheduling.k8s.io/group-name": "pair" })];
    expect(nodesOf(readTogether(dump, manifests))).toEqual(["b1-r1-0", "b1-r1-1"]);
  });

  test("a pattern that could backtrack for long, and a missing tree, are unchecked", () => {
    const slow = hyperNode("slow", 1, "Node", { regexMatch: { pattern: "(.*)*x" } });
    expect(readTogether([...NODES, slow]).unchecked).toEqual(["topology"]);
    expect(readTogether(NODES, [volcanoJob(1, { mode: "hard" })]).unchecked).toContain("topology");
  });
});
