import { describe, expect, test } from "vitest";
import { readFleet, readWorkloads } from "../../../sdk/formats/index.js";
import { createFleet } from "../../../sdk/index.js";
import { simulate } from "../../../sdk/simulate/index.js";
import { controller, feasibleNodes, HOSTNAME, is, listOf, node, object, ownedBy, pod, ZONE } from "./objects.js";

const EBS = "ebs.csi.aws.com";
const NODES = ["a1", "a2", "b1", "c1"].map((name) => node(name, { [ZONE]: name[0] }));
const ALL = ["a1", "a2", "b1", "c1"];

const inStorageGroup = (kind, name, rest, metadata?) => ({
  apiVersion: "storage.k8s.io/v1",
  ...object(kind, name, rest, metadata),
});
const storageClass = (name, rest = {}, metadata?) =>
  inStorageGroup(
    "StorageClass",
    name,
    { provisioner: EBS, volumeBindingMode: "WaitForFirstConsumer", ...rest },
    metadata,
  );
const csiNodes = (count) =>
  ALL.map((name) =>
    inStorageGroup("CSINode", name, {
      spec: { drivers: [{ name: EBS, topologyKeys: [ZONE], allocatable: { count } }] },
    }),
  );
const claimSpec = (rest = {}) => ({
  accessModes: ["ReadWriteOnce"],
  resources: { requests: { storage: "10Gi" } },
  ...rest,
});
const claim = (name, spec?, metadata?) => object("PersistentVolumeClaim", name, { spec: claimSpec(spec) }, metadata);
const at = (key, value) => ({
  nodeAffinity: { required: { nodeSelectorTerms: [{ matchExpressions: [is(key, "In", value)] }] } },
});
const volume = (name, spec, metadata?) =>
  object(
    "PersistentVolume",
    name,
    { spec: { accessModes: ["ReadWriteOnce"], capacity: { storage: "10Gi" }, ...spec } },
    metadata,
  );
const bound = (name, zone, accessModes = ["ReadWriteOnce"]) => [
  claim(name, { volumeName: `pv-${name}`, accessModes }),
  volume(`pv-${name}`, { ...at(ZONE, zone), accessModes, csi: { driver: EBS } }),
];
const mounts = (...claims) => ({
  volumes: claims.map((claimName) => ({ name: claimName, persistentVolumeClaim: { claimName } })),
});
const statefulSet = (replicas, storageClassName, rest = {}) =>
  controller("StatefulSet", "pg", { replicas, volumeClaimTemplates: [claim("data", { storageClassName })], ...rest });
const member = (ordinal, nodeName) =>
  pod(
    `pg-${ordinal}`,
    { nodeName, ...mounts(`data-pg-${ordinal}`) },
    { phase: "Running", ...ownedBy("StatefulSet", "pg", { app: "pg" }) },
  );
const allowing = (...values) => ({ allowedTopologies: [{ matchLabelExpressions: [{ key: ZONE, values }] }] });

function read(...objects) {
  const text = listOf([...NODES, ...objects.flat()]);
  const warnings = [];
  const document = readFleet(text);
  const workloads = readWorkloads(text, {
    onWarning: (warning) => /volumes|claim/.test(warning.code) && warnings.push(warning),
  });
  return { document, fleet: createFleet(document), workloads, warnings };
}

const where = ({ placements }) => placements.map(({ replica, node }) => `${replica}:${node}`);
const local = storageClass("local", { provisioner: "kubernetes.io/no-provisioner" });
const disk = (name, host, rest = {}) => volume(name, { storageClassName: "local", ...at(HOSTNAME, host), ...rest });
const labelled = (labels) => [claim("data", { volumeName: "pv" }), volume("pv", {}, { labels })];
const isDefault = (creationTimestamp) => ({
  creationTimestamp,
  annotations: { "storageclass.kubernetes.io/is-default-class": "true" },
});
const user = (nodeName, ...claims) => pod(`on-${nodeName}`, { nodeName, ...mounts(...claims) }, { phase: "Running" });

test.each([
  ["its volume's node affinity", bound("data", "a"), ["a1", "a2"]],
  ["a claim that a chart applies again", [...bound("data", "b"), claim("data")], ["b1"]],
  ["the old label of a regional disk", labelled({ "failure-domain.beta.kubernetes.io/zone": "b__c" }), ["b1", "c1"]],
  [
    "its class's topologies",
    [claim("data", { storageClassName: "x" }), storageClass("x", allowing("b", "c"))],
    ["b1", "c1"],
  ],
  [
    "the newest default class",
    [
      claim("data"),
      storageClass("x", allowing("b"), isDefault("2020")),
      storageClass("y", allowing("c"), isDefault("2021")),
    ],
    ["c1"],
  ],
  [
    "the local disks that are free and large enough",
    [
      claim("data", { storageClassName: "local" }),
      local,
      disk("small", "a1", { capacity: { storage: "1Gi" } }),
      disk("taken", "a2", { claimRef: { name: "other" } }),
      disk("free", "b1"),
    ],
    ["b1"],
  ],
  [
    "a volume of a class that has no object",
    [claim("data", { storageClassName: "local" }), disk("free", "c1")],
    ["c1"],
  ],
  ["the attach limit", [...bound("data", "a"), ...bound("old", "a"), user("a1", "old"), ...csiNodes(1)], ["a2"]],
  [
    "a shared volume counting once",
    [...bound("data", "a", ["ReadWriteMany"]), user("a1", "data"), ...csiNodes(1)],
    ["a1", "a2"],
  ],
  ["ReadWriteOnce", [...bound("data", "a"), user("a2", "data")], ["a2"]],
  ["ReadWriteOncePod", [...bound("data", "a", ["ReadWriteOncePod"]), user("a2", "data")], []],
])("a pod's nodes follow from %s, with no warning", (_, objects, expected) => {
  const { fleet, workloads, warnings } = read(objects, pod("new", mounts("data")));
  expect([feasibleNodes(fleet, workloads[0]), warnings]).toEqual([expected, []]);
});

test.each([
  [/claim does not exist/, [local]],
  [/StorageClass does not exist/, [local, claim("data", { storageClassName: "fast" })]],
  [/no StorageClass is the default/, [local, claim("data")]],
  [/no free PersistentVolume/, [local, claim("data", { storageClassName: "local" })]],
])("a pod stays Pending, and a warning says %s", (message, objects) => {
  const { fleet, workloads, warnings } = read(objects, pod("new", mounts("data")));
  expect(fleet.plan(workloads).unplaced[0].reasons).toEqual([{ reason: "volume-unreachable", nodes: 4 }]);
  expect(warnings.map(({ message }) => message)).toEqual([expect.stringMatching(message)]);
});

const ofClass = (rest) => [claim("data", { storageClassName: "x" }), storageClass("x", rest)];

test.each([
  [/not in the input/, []],
  [/not in the input/, [local, user("a1", "unlisted")]],
  [/not understood/, [claim("data", { volumeName: "pv" }), volume("pv", { nodeAffinity: { required: 1 } })]],
  [/Immediate/, ofClass({ volumeBindingMode: "Immediate" })],
  [/no CSINode lists it/, ofClass({ provisioner: "example.org/disks" })],
  [/CSIStorageCapacity/, [...ofClass({}), inStorageGroup("CSIDriver", EBS, { spec: { storageCapacity: true } })]],
])("what is not known is unchecked: %s", (message, objects) => {
  const { fleet, workloads, warnings } = read(objects, pod("new", mounts("data")));
  expect(feasibleNodes(fleet, workloads[0])).toEqual(ALL);
  expect(warnings).toMatchObject([
    { message: expect.stringMatching(message), unchecked: true, objects: ["default/Pod/new"] },
  ]);
});

describe("a StatefulSet", () => {
  const running = [member(0, "a1"), member(1, "b1"), ...bound("data-pg-0", "a"), ...bound("data-pg-1", "b")];

  test("keeps each pod with its volume in a drain and an outage", async () => {
    const { fleet, document } = read(running);
    expect(fleet.drain({ node: "a1" }).moves.map(({ to }) => to)).toEqual(["a2"]);
    expect(fleet.drain({ zone: "b" }).unplaced.map(({ replica }) => replica)).toEqual([1]);
    const { runs } = await simulate({ kind: "failures", by: "zone", fleet: document });
    expect(runs[0].summary.survived).toBe(1);
  });

  test("scales up onto the claim that a scale-down left, and then onto a new one", () => {
    const { fleet, workloads } = read(
      running,
      bound("data-pg-2", "c"),
      storageClass("x", allowing("b")),
      statefulSet(4, "x"),
    );
    const plan = fleet.plan(workloads);
    expect([where(plan), plan.evictions]).toEqual([["2:c1", "3:b1"], []]);
  });

  test("rolls out within each replica's zone, and not at all if one zone lacks the room", () => {
    const resized = (cpu) => {
      const manifest = statefulSet(2, "x");
      manifest.spec.template.spec.containers[0].resources.requests = { cpu };
      const neighbour = pod("other", { nodeName: "b1" }, { phase: "Running" });
      const { fleet, workloads } = read(running, neighbour, storageClass("x"), manifest);
      return fleet.plan(workloads);
    };
    expect(where(resized(7)).sort()).toEqual(["0:a1", "1:b1"]);
    expect(resized(8).unplaced.map(({ replica }) => replica)).toContain(1);
  });

  test("gets as many replicas as there are local disks", () => {
    const { fleet, workloads, warnings } = read(
      local,
      disk("x", "a2"),
      disk("y", "c1"),
      disk("z", "c1"),
      statefulSet(4, "local"),
    );
    const plan = fleet.place(workloads);
    expect([where(plan), plan.unplaced.length, warnings]).toEqual([["0:a2", "1:c1", "2:c1"], 1, []]);
    expect(fleet.drain({ node: "a2" }).moves).toEqual([]);
  });
});

test("an ephemeral volume counts towards the limit, and does not hold its pod in a zone", () => {
  const volumes = [
    { name: "scratch", ephemeral: { volumeClaimTemplate: { spec: claimSpec({ storageClassName: "x" }) } } },
  ];
  const { fleet, workloads } = read(
    storageClass("x"),
    csiNodes(1),
    controller("Deployment", "web", { replicas: 3 }, { volumes }),
  );
  expect(where(fleet.place(workloads))).toEqual(["0:a1", "1:a2", "2:b1"]);
  expect(fleet.drain({ zone: "b" }).moves.map(({ to }) => to)).toEqual(["c1"]);
});
