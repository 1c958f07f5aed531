import { expect, test } from "vitest";
import { createFleet } from "../../sdk/index.js";
import { simulate } from "../../sdk/simulate/index.js";
import { at, cores, elastic, labelled, livePool, machine, planFor, pluck } from "../support/builders.js";

const HOSTNAME = "kubernetes.io/hostname";
const cloud = (more = {}) => ({
  pools: livePool(elastic("cloud", [machine("c8", 8, 1), machine("c16", 16, 2)], more)),
});

test.each([[{}], [{ optimize: true }]])("replicas that keep apart by hostname get a new node each: %o", (options) => {
  const zk = cores("zk", 1, { replicas: 3, apart: [{ workloads: { workload: "zk" }, topology: HOSTNAME }] });
  expect(planFor(cloud(), zk, options).provisions).toHaveLength(3);
});

test("a host that could be provisioned is no empty domain of a spread", () => {
  const plan = planFor(cloud(), cores("api", 1, { replicas: 3, spread: [{ topology: HOSTNAME }] }));
  expect([plan.summary.placed, plan.provisions.length]).toEqual([3, 1]);
});

test("a new node has the well-known labels, which are not saved", () => {
  const types = [machine("x86", 8, 1), machine("arm", 8, 2, { labels: { arch: "arm64" } })];
  const fleet = createFleet({ pools: livePool(elastic("cloud", types, { region: "eu", zones: ["a", "b"] })) });
  const require = {
    "kubernetes.io/os": "linux",
    "kubernetes.io/arch": "arm64",
    "node.kubernetes.io/instance-type": "arm",
    "topology.kubernetes.io/region": "eu",
    "topology.kubernetes.io/zone": "b",
  };
  expect(fleet.place(cores("web", 1, { require })).provisions).toMatchObject([{ instanceType: "arm", zone: "b" }]);
  expect(fleet.toJSON().nodes[0].labels).toEqual({ arch: "arm64", zone: "b" });
  expect(createFleet(fleet.toJSON()).plan(cores("api", 1, { require })).provisions).toEqual([]);
});

test("a type's own label wins, and a fixed node gets none of a kubelet's", () => {
  const windows = machine("w", 8, 1, { labels: { "kubernetes.io/os": "windows" } });
  const document = { nodes: [cores("own", 8)], pools: livePool(elastic("cloud", [windows])) };
  expect(planFor(document, cores("web", 1, { require: { "kubernetes.io/os": "linux" } })).summary.placed).toBe(0);
});

test.each([
  [{ avoid: { launchMode: "spot" } }, ["od", "od"]],
  [{ resilience: ["reliability"] }, ["spot", "od"]],
  [{ require: { "fleetfit:tier": "od" } }, ["od", "od"]],
])("a backup can be kept off spot by %o", (rule, tiers) => {
  const types = [machine("c8", 8, 1)];
  const pools = livePool(elastic("spot", types, { launchMode: "spot" }), elastic("od", types));
  expect(pluck(planFor({ pools }, cores("news", 4, { replicas: 2, ...rule })).placements, "tier")).toEqual(tiers);
});

test.each([
  [{ "karpenter.sh/capacity-type": "spot" }, 0],
  [{ "eks.amazonaws.com/capacityType": "SPOT" }, 0],
  [{ "cloud.google.com/gke-spot": true }, 0],
  [{ "cloud.google.com/gke-preemptible": true }, 0],
  [{ "kubernetes.azure.com/scalesetpriority": "spot" }, 0],
  [{ "kubernetes.azure.com/priority": "spot" }, 0],
  [{ "karpenter.sh/capacity-type": "on-demand" }, 1],
  [{ "eks.amazonaws.com/capacityType": "ON_DEMAND" }, 1],
])("the labels %o say whether a node is spot", async (labels, durable) => {
  const fleet = { nodes: [labelled("a", labels)], running: [cores("web", 1, at("a"))] };
  const { runs } = await simulate({ kind: "failures", fleet, by: "spot" });
  expect(runs[0].summary.survived).toBe(durable);
  expect(createFleet(fleet).plan(cores("db", 1, { require: { reliability: "durable" } })).summary.placed).toBe(durable);
});
