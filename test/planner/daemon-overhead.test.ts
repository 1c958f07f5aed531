import fc from "fast-check";
import { expect, test } from "vitest";
import { createFleet } from "../../sdk/index.js";
import { at, cores, elastic, machine, pluck } from "../support/builders.js";
import { tasksOf } from "../support/fit.js";
import { anyWorkload, batchOf, checkProperty, fleetDocument, oneOf, plainWorkload } from "../support/generators.js";
import { refusal } from "../support/rules.js";
import { World } from "../support/world.js";

const daemon = (cpu, more = {}) => cores("agent", cpu, { replicas: "all", daemon: true, ...more });
const TYPES = [machine("c16", 16, 1), machine("c32", 32, 2.5, { labels: { size: "large" } })];

function fleetWith(agent, { types = TYPES, running = [] } = {}) {
  return createFleet({
    nodes: [cores("a", 4)],
    pools: [{ name: "default", tiers: [{ name: "own" }, elastic("cloud", types)] }],
    running: [...(agent ? [{ ...agent, at: [{ node: "a" }] }] : []), ...running],
  });
}

const bought = (plan) => pluck(plan.provisions, "instanceType");

test.each([
  ["resources", daemon(1.5), cores("big", 15), ["c32"]],
  ["nothing, if its rules refuse the node", daemon(1.5, { require: { node: "a" } }), cores("big", 15), ["c16"]],
  ["nothing, if it is no daemon", daemon(1.5, { daemon: false }), cores("big", 15), ["c16"]],
  ["amd64, if the type does not say", daemon(1.5, { require: { arch: "amd64" } }), cores("big", 15), ["c32"]],
  ["no other architecture", daemon(1.5, { require: { arch: "arm64" } }), cores("big", 15), ["c16"]],
  ["each of several nodes", daemon(1), cores("web", 8, { replicas: 2 }), ["c16", "c16"]],
  ["a gang", daemon(1.5), cores("job", 15, { replicas: 2, gang: true }), ["c32"]],
  [
    "host ports",
    daemon(0, { ports: [{ port: 80 }], avoid: { size: "large" } }),
    cores("web", 1, { ports: [{ port: 80 }] }),
    ["c32"],
  ],
  ["anti-affinity", daemon(0), cores("shy", 1, { apart: [{ workloads: { workload: "agent" } }] }), []],
  ["a type that is too small for it", daemon(20), { id: "tiny", require: { cloud: "aws" } }, ["c32"]],
])("a new node pays for a daemon: %s", (_, agent, workload, types) => {
  const fleet = fleetWith(agent);
  const plan = fleet.plan(workload);
  expect(bought(plan)).toEqual(types);
  fleet.apply(JSON.parse(JSON.stringify(plan)), workload);
  const placed = fleetWith(agent);
  placed.place(workload);
  expect(fleet.toJSON()).toEqual(placed.toJSON());
});

test("the daemon runs on the new node afterwards, and has taken one of its pods", () => {
  const pod = { optionalResources: { pods: 1 } };
  const fleet = fleetWith(daemon(0, pod), { types: [machine("c", 16, 1, { resources: { cpu: 16, pods: 2 } })] });
  const plan = fleet.place(cores("web", 5, { replicas: 2, ...pod }));
  expect([pluck(plan.provisions, "daemons"), plan.summary.placed]).toEqual([[["agent"], ["agent"]], 2]);
  expect(pluck(fleet.running("agent").at, "node")).toEqual(["a", "default-cloud-0", "default-cloud-1"]);
  expect(fleet.plan(daemon(0, pod)).placements).toEqual([]);
});

test("a daemon of the batch counts wherever it is listed, and for that batch only", () => {
  const fleet = fleetWith(undefined);
  const batch = [daemon(1.5), cores("big", 15)];
  for (const plan of [fleet.plan(batch), fleet.plan(batch.toReversed())])
    expect([bought(plan), plan.unplaced]).toEqual([["c32"], []]);
  expect(bought(fleet.plan(cores("big", 15)))).toEqual(["c16"]);
});

test("optimize and its lower bound count the daemons", () => {
  const plan = fleetWith(daemon(1)).plan(cores("web", 8, { replicas: 6 }), { optimize: true });
  expect([bought(plan), plan.summary.costPerHour, plan.summary.costLowerBound]).toEqual([["c32", "c32"], 5, 5]);
});

test("a drain buys a node that holds the daemon too", () => {
  const fleet = fleetWith(daemon(1.5), { running: [cores("db", 15, at("a"))] });
  const plan = fleet.drain({ node: "a" });
  expect(bought(plan)).toEqual(["c32"]);
  fleet.apply(plan);
  expect(fleet.nodes().at(-1).free.cpu).toBe(15.5);
});

test("on any fleet, a new node has the daemon if it admits it, holds all that is on it, and applies the same", () => {
  const agents = plainWorkload.map(({ resources, require, tolerations, ports }) =>
    JSON.parse(JSON.stringify(daemon(0, { resources, require, tolerations, ports }))),
  );
  let started = 0;
  checkProperty(250, fleetDocument(2), agents, batchOf(anyWorkload), fc.boolean(), oneOf(0, 9), (...values) => {
    const [document, agent, others, optimize, position] = values;
    const batch = others.toSpliced(position, 0, agent);
    const [fleet, twin] = [createFleet(document), createFleet(document)];
    const plan = fleet.place(batch, { optimize });
    twin.apply(plan, batch);
    expect(twin.toJSON()).toEqual(fleet.toJSON());

    const world = new World(fleet.toJSON());
    for (const { node: id, daemons = [] } of plan.provisions) {
      const node = world.nodes.get(id);
      started += daemons.length;
      const { reason } = refusal(world, node, { workload: agent, replica: -1, task: tasksOf(agent)[0] }) ?? {};
      expect(daemons).toEqual(["untolerated-taint", "selector-mismatch"].includes(reason) ? [] : ["agent"]);
      const { resources, free } = fleet.nodes().find((each) => each.id === id);
      for (const name of Object.keys(resources)) expect(free[name]).toBeGreaterThanOrEqual(0);
    }
  });
  expect(started).toBeGreaterThan(20);
});
