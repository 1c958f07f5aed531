import fc from "fast-check";
import { expect, test } from "vitest";
import { readFleet, readWorkloads, writeFleet, writeWorkloads } from "../../../sdk/formats/index.js";
import { createFleet } from "../../../sdk/index.js";
import { withWarnings } from "../support.js";
import {
  awayFrom,
  controller,
  feasibleNodes,
  fleetOf,
  node,
  object,
  ownedBy,
  pod,
  spreadOver,
  term,
  workloadsOf,
  ZONE,
} from "./objects.js";

const format = "kubernetes";
const fleetAgain = (fleet, onWarning?) => readFleet(writeFleet(fleet, { format, onWarning }));
// A revision hashes the text of a template, which the writer spells in its own way.
const withoutRevisions = (workloads) => workloads.map(({ revision, ...workload }) => workload);
const workloadsAgain = (workloads, onWarning?) =>
  withoutRevisions(readWorkloads(writeWorkloads(workloads, { format, onWarning })));

const some = (fields) => fc.record(fields, { requiredKeys: [], noNullPrototype: true });
const few = (item, minLength = 0) => fc.array(item, { minLength, maxLength: 2 });
const oneOrTwo = (item) => fc.oneof(item, few(item));
const value = fc.constantFrom("1", "2", "3");
const condition = fc.oneof(value, few(value), some({ in: few(value), not: few(value), exists: fc.boolean() }));
const nodeIds = few(fc.constantFrom("n0", "n1", "n2"));
const nodeTerm = (gen) => some({ zone: condition, gen, node: fc.oneof(nodeIds, fc.record({ not: nodeIds })) });
const topology = fc.constantFrom("node", "zone", "gen");
const podTerm = some({ app: condition, workload: fc.constantFrom("r0", "r1", "new") });
const effect = fc.constantFrom("NoSchedule", "NoExecute");

const hardware = fc.tuple(
  fc.record({
    resources: fc.record({ cpu: fc.constantFrom(2.5, 8), memory: fc.constant("4Gi"), capacity: fc.nat(9) }),
  }),
  some({
    labels: some({ zone: value, gen: value }),
    gpus: fc.tuple(fc.record({ count: fc.constantFrom(1, 2), model: fc.constantFrom("T4", "L4") })),
    taints: fc.tuple(fc.record({ key: fc.constant("team"), value, effect })),
  }),
);
const shared = {
  labels: some({ app: value }),
  ports: fc.tuple(fc.record({ port: fc.constant(80), protocol: fc.constantFrom("TCP", "UDP") })),
  apart: few(fc.record({ workloads: oneOrTwo(podTerm), topology })),
  priority: fc.constantFrom(-3, 7, 2_000_000_000),
};
const resources = some({
  cpu: fc.constantFrom(0.001, 1.25),
  memory: fc.constantFrom(1, "2Gi"),
  capacity: fc.constantFrom(1, 4),
});
const workload = some({
  ...shared,
  replicas: fc.nat(5),
  resources,
  gpu: some({ count: fc.constantFrom(1, 2), models: fc.constant(["T4"]) }),
  require: oneOrTwo(nodeTerm(fc.oneof(condition, some({ gt: fc.constantFrom(0, 1.5), lt: fc.constantFrom(2.5, 4) })))),
  avoid: oneOrTwo(nodeTerm(condition)),
  tolerations: few(fc.record({ key: fc.constant("team"), value, effect })),
  with: fc.tuple(fc.record({ workloads: podTerm, topology })),
  spread: fc.uniqueArray(
    fc.record(
      { topology, workloads: podTerm, maxSkew: fc.constantFrom(1, 2), minDomains: fc.constantFrom(1, 3) },
      { requiredKeys: ["topology"] },
    ),
    { maxLength: 2, selector: ({ topology }) => topology },
  ),
}).map((fields) => ({ id: "new", ...fields }));
const fleet = fc
  .tuple(fc.array(hardware, { minLength: 3, maxLength: 5 }), few(fc.tuple(some({ ...shared, resources }), nodeIds)))
  .map(([nodes, running]) => ({
    nodes: nodes.map(([sizes, rest], index) => ({ id: `n${index}`, ...sizes, ...rest })),
    running: running.map(([fields, at], index) => ({ id: `r${index}`, ...fields, at: at.map((node) => ({ node })) })),
  }));

test("a round trip keeps the nodes that fit, for each rule alone and all together", { timeout: 30_000 }, () => {
  const property = fc.property(fleet, workload, (document, whole) => {
    const before = createFleet(document);
    const after = createFleet(fleetAgain(document, expect.unreachable));
    const { replicas: _, labels, ...rules } = whole;
    for (const part of [rules, ...Object.entries(rules).map(([key, rule]) => ({ [key]: rule }))]) {
      const original = { id: "new", labels, ...part };
      const [copy] = workloadsAgain([original], expect.unreachable);
      expect(feasibleNodes(after, copy)).toEqual(feasibleNodes(before, original));
    }
  });
  fc.assert(property, { seed: 1, numRuns: 60 });
});

test("a round trip keeps the amounts, and a second one changes nothing", { timeout: 30_000 }, () => {
  const property = fc.property(fleet, workload, (document, original) => {
    const [copy] = workloadsAgain([original]);
    expect(copy).toMatchObject({
      id: "default/Deployment/new",
      replicas: original.replicas ?? 1,
      labels: original.labels ?? {},
    });
    expect([copy.resources ?? {}, copy.priority]).toEqual([original.resources ?? {}, original.priority]);
    const once = fleetAgain(document);
    expect(once.nodes).toMatchObject(document.nodes);
    expect(workloadsAgain([copy])).toEqual([copy]);
    expect(fleetAgain(once)).toEqual(once);
  });
  fc.assert(property, { seed: 2, numRuns: 60 });
});

test("what came from a cluster goes back without loss", () => {
  const rules = { ...awayFrom(term({ workload: "x" }, { namespaces: ["a", "b"] })), ...spreadOver({ app: "db" }) };
  const document = fleetOf([
    node("a", { zone: "own", [ZONE]: "1" }, { spec: { unschedulable: true } }),
    object("Namespace", "default", {}, { labels: { team: "x" } }),
    pod("db-3", { nodeName: "a", ...rules }, ownedBy("StatefulSet", "db", { app: "db" })),
    pod("agent-1", { nodeName: "a" }, ownedBy("DaemonSet", "agent")),
    pod("etcd", { nodeName: "a" }, ownedBy("Node", "a")),
    pod("old", { nodeName: "a" }, { deletionTimestamp: "2030-01-01T00:00:00Z" }),
  ]);
  expect(fleetAgain(document, expect.unreachable)).toMatchObject(document);
  const workloads = workloadsOf([
    pod("p"),
    ...["Job", "StatefulSet", "DaemonSet"].map((kind) => controller(kind, "w", {}, rules)),
  ]);
  expect(workloadsAgain(workloads, expect.unreachable)).toMatchObject(withoutRevisions(workloads));
});

test.each([
  [{ rollout: { strategy: "recreate" } }, {}],
  [{ rollout: {} }, { rollout: { maxSurge: 0, maxUnavailable: 1 } }],
  [{ rollout: { maxSurge: "50%", maxUnavailable: 2 } }, {}],
  [{ id: "default/StatefulSet/w", rollout: { strategy: "ordered", partition: 2 } }, {}],
  [{ replicas: "all", daemon: true, rollout: { maxSurge: 1, maxUnavailable: 0 } }, {}],
  [{ replicas: "all", daemon: true, rollout: { partition: "100%" } }, {}],
  [{ replicas: 2, autoscale: { min: 2, max: 5 } }, {}],
])("%j is written without loss", (fields, respelt) => {
  expect(workloadsAgain([{ id: "w", ...fields }], expect.unreachable)).toMatchObject([{ ...fields, ...respelt }]);
});

test.each([
  [{ gang: true }, "gang"],
  [{ capabilities: ["cuda"] }, "capabilities"],
  [{ gpu: { share: 0.5 } }, "a part of a card"],
  [{ resources: { licence: 0.5 } }, "fractions"],
  [{ require: { "resources.cpu": { gt: 4 } } }, "require"],
  [{ avoid: { gen: { gt: 4 } } }, "avoid"],
  [{ prefer: [{ where: { zone: "a" }, weight: -1 }] }, "prefer"],
  [{ with: [{ workloads: { app: "a" } }, { workloads: { app: "b" } }] }, "several partners"],
  [{ tasks: [{ name: "a" }, { name: "b" }], together: "zone" }, "tasks on several nodes"],
  [{ labels: { "two words": "x" } }, "labels"],
  [{ priority: 1_500_000_000 }, "priority"],
  [{ id: "My Job" }, "renamed"],
])("%j is reported", (fields, what) => {
  const { warnings } = withWarnings((warn) => workloadsAgain([{ id: "w", ...fields }], warn));
  expect(warnings).toEqual([expect.stringContaining(what)]);
});

test("a fleet's losses are counted", () => {
  const nodes = [
    { id: "a", count: 2, hotSpare: true },
    { id: "b", hotSpare: true, gpus: [{ model: "T4" }, { model: "L4" }] },
  ];
  const { result, warnings } = withWarnings((warn) =>
    fleetAgain({ nodes, pools: [{ name: "p", tiers: [{ name: "t" }] }] }, warn),
  );
  expect(result.nodes.map(({ id }) => id)).toEqual(["a-0", "a-1", "b"]);
  expect(warnings).toEqual(
    [/pools.* 1 pool/, /hotSpare.* 2 nodes/, /different cards.* 1 node/].map((words) => expect.stringMatching(words)),
  );
});
