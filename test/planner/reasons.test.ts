import { describe, expect, test } from "vitest";
import { createFleet } from "../../sdk/index.js";
import { at, cores, elastic, labelled, livePool, machine, planFor, pluck, reasonsOf } from "../support/builders.js";

describe("a node is refused for the first reason that applies", () => {
  const good = { zone: "a", rack: "r1", row: "quiet", hall: "near", ok: true };
  const faults = {
    "wrong-pool": { pool: "live" },
    excluded: {},
    unreachable: { state: "unreachable" },
    cordoned: { state: "cordoned" },
    "untolerated-taint": { taints: [{ key: "closed" }] },
    "selector-mismatch": { labels: { ok: false } },
    "missing-capability": { capabilities: [] },
    "no-fitting-gpu": { gpus: [{ state: "cordoned" }] },
    "insufficient-resource": { resources: { cpu: 2.5 } },
    "port-in-use": {},
    "fails-together": { labels: { rack: undefined } },
    "fails-affinity": { labels: { hall: "far" } },
    "fails-anti-affinity": { labels: { row: "loud" } },
    "fails-spread": { labels: { zone: undefined } },
  };
  const reasons = Object.keys(faults);
  // Each node has the fault that it is named after, and all the later ones.
  const nodes = reasons.map((id, index) => {
    const layers = [
      labelled(id, good, { capabilities: ["cuda"], gpus: [{}] }),
      ...Object.values(faults).slice(index).reverse(),
    ];
    return Object.assign({}, ...layers, { labels: Object.assign({}, ...pluck(layers, "labels")) });
  });
  const running = [
    { id: "web", ports: [{ port: 80 }], ...at(...reasons.slice(0, reasons.indexOf("port-in-use") + 1)) },
    { id: "partner", ...at("fails-anti-affinity") },
  ];
  const workload = cores("w", 4, {
    pools: ["default"],
    require: { ok: true },
    capabilities: ["cuda"],
    gpu: {},
    ports: [{ port: 80 }],
    gang: { topology: "rack" },
    with: [{ workloads: { workload: "partner" }, topology: "hall" }],
    apart: [{ workloads: { workload: "partner" }, topology: "row" }],
    spread: [{ topology: "zone" }],
  });
  const fleet = createFleet({ nodes, running, pools: livePool({ name: "own" }) });
  const options = { exclude: reasons.slice(0, 2) };

  test("in a plan, which counts every node once", () => {
    const [unplaced] = fleet.plan(workload, options).unplaced;
    expect(pluck(unplaced.reasons, "reason")).toEqual([...reasons, "gang-incomplete"]);
    expect(pluck(unplaced.reasons, "nodes")).toEqual([...reasons.map(() => 1), 0]);
  });

  test("in an explanation, whose attempt lists only its own tier", () => {
    const [{ filtered }] = fleet.explain(workload, options).attempts;
    expect(filtered.map(({ node, reason }) => [node, reason])).toEqual(reasons.slice(1).map((id) => [id, id]));
    expect(filtered.find(({ resource }) => resource === "cpu").short).toBe(1.5);
  });
});

test("reasons come by resource, most nodes first", () => {
  const nodes = [cores("slow", 1), { id: "tight", count: 2, resources: { cpu: 8, memory: 1 } }];
  const plan = planFor({ nodes }, { id: "w", resources: { memory: 2, cpu: 2 } });
  expect(reasonsOf(plan)).toEqual(["insufficient-resource memory: 2", "insufficient-resource cpu: 1"]);
});

describe("what free capacity cannot cure comes first", () => {
  const reasonsFor = (nodes, workload, running = []) => planFor({ nodes, running }, workload).unplaced[0].reasons;

  test("a node with the wrong cards is not said to lack cores", () => {
    const nodes = [
      cores("t4", 8, { count: 3, gpus: [{ model: "T4" }] }),
      cores("a100", 8, { gpus: [{ model: "A100" }] }),
    ];
    expect(reasonsFor(nodes, cores("w", 12, { gpu: { models: ["A100"] } }))).toEqual([
      { reason: "no-fitting-gpu", nodes: 3, missing: [{ name: "A100", nodes: 3 }] },
      { reason: "insufficient-resource", resource: "cpu", nodes: 1 },
    ]);
  });

  test("a node that is too small is not said to be busy", () => {
    const nodes = [{ id: "n", resources: { cpu: 4, memory: "8Gi" } }];
    const reasons = reasonsFor(nodes, { id: "w", resources: { cpu: 1, memory: "9Gi" } }, [cores("full", 4, at("n"))]);
    expect(reasons).toEqual([{ reason: "insufficient-resource", resource: "memory", nodes: 1 }]);
  });

  test("a node whose cards are in use is not said to lack cores, unless it is too small", () => {
    const nodes = [cores("busy", 8, { gpus: [{}] }), cores("tiny", 2, { gpus: [{}] }), cores("plain", 8)];
    const running = [cores("big", 8, { gpu: {}, ...at("busy") }), cores("small", 2, { gpu: {}, ...at("tiny") })];
    expect(reasonsFor(nodes, cores("w", 4, { gpu: {} }), running)).toEqual([
      { reason: "no-fitting-gpu", nodes: 2, inUse: 1 },
      { reason: "insufficient-resource", resource: "cpu", nodes: 1 },
    ]);
  });

  test("cards that are too small are not said to be in use", () => {
    const nodes = [cores("n", 8, { gpus: [{ resources: { memory: "16Gi" } }] })];
    const running = [cores("full", 8, { gpu: {}, ...at("n") })];
    const workload = cores("w", 4, { gpu: { resources: { memory: "40Gi" } } });
    expect(reasonsFor(nodes, workload, running)).toEqual([{ reason: "no-fitting-gpu", nodes: 1 }]);
  });

  test("a missing capability is named", () => {
    const nodes = [
      { id: "plain", count: 2 },
      { id: "half", capabilities: ["av1"] },
    ];
    const missing = [
      { name: "av1", nodes: 2 },
      { name: "sdi", nodes: 1 },
    ];
    expect(reasonsFor(nodes, { id: "w", capabilities: ["av1", "sdi"] })).toEqual([
      { reason: "missing-capability", nodes: 3, missing },
    ]);
  });
});

test("a resource that no node has gets a suggestion, if it is near to one that some node has", () => {
  const heard = [];
  const fleet = createFleet(
    { nodes: [{ id: "n", resources: { memory: 8 } }] },
    { onWarning: (each) => heard.push(each) },
  );
  fleet.plan([
    { id: "slip", resources: { memroy: 1 } },
    { id: "absent", resources: { fpga: 1 } },
  ]);
  expect(heard).toEqual([
    { code: "unknown-resource", message: 'no node has the resource "memroy"; did you mean "memory"?' },
  ]);
});

test("an optional resource binds only on nodes that list it", () => {
  const nodes = [{ id: "metered", resources: { network: 5 } }, { id: "unmetered" }];
  const [{ filtered, scored }] = createFleet({ nodes }).explain({
    id: "w",
    optionalResources: { network: 6 },
  }).attempts;
  expect(filtered).toEqual([{ node: "metered", reason: "insufficient-resource", resource: "network", short: 1 }]);
  expect(scored).toEqual([{ node: "unmetered", score: 0, terms: {} }]);
});

test("limit cuts the lists of an explanation, which gives the winner's terms", () => {
  const fleet = createFleet({
    nodes: [cores("small", 1, { count: 3 }), cores("large", 16, { count: 3 }), cores("best", 8)],
  });
  const [attempt] = fleet.explain(cores("w", 2), { limit: 1 }).attempts;
  expect(attempt).toMatchObject({ initialCandidates: 7, filtered: [{ node: "small-0" }] });
  expect(attempt.scored).toEqual([
    { node: "best", score: expect.closeTo(-0.75), terms: { cpu: expect.closeTo(-0.75) } },
  ]);
});

describe("capacity", () => {
  const document = {
    nodes: [cores("a", 8), cores("b", 5)],
    pools: livePool(elastic("cloud", [machine("m", 8, 1)])),
    running: [cores("w", 1, at("b"))],
  };

  test.each([
    ["takes a running id as new, and provisions nothing", [cores("w", 2)], 6],
    ["counts whole copies of the replicas", [cores("x", 2, { replicas: 4 })], 1],
    ["counts whole copies of a set", [cores("x", 3), cores("y", 1)], 3],
  ])("%s", (_, workloads, copies) => {
    const limitedBy = [{ reason: "insufficient-resource", resource: "cpu", nodes: 2 }];
    expect(createFleet(document).capacity(workloads)).toEqual({ copies, limitedBy });
  });
});
