import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { createFleet } from "../../sdk/index.js";
import { simulate } from "../../sdk/simulate/index.js";

const node = (id, cpu, labels, more) => ({ id, resources: { cpu }, labels, ...more });
const cores = (id, cpu, more) => ({ id, resources: { cpu }, ...more });
const at = (...nodes) => ({ replicas: nodes.length, at: nodes.map((name) => ({ node: name })) });
const type = { instanceType: "small", costPerHour: 0.5, resources: { cpu: 4 } };

async function failures(options) {
  return (await simulate({ kind: "failures", ...options })).runs[0];
}

const nodes = [node("a1", 4, { zone: "a" }), node("a2", 4, { zone: "a" }), node("b1", 8, { zone: "b" })];

test("each node is lost in turn, and the worst comes first with its reasons", async () => {
  const running = [cores("small", 2, at("a1", "a2")), cores("large", 6, at("b1"))];
  const { summary, curve, cases } = await failures({ fleet: { nodes, running } });
  expect(summary).toMatchObject({ cases: 3, survived: 2, worstUnplaced: 1, utilization: { cpu: 0.625 } });
  expect(curve).toEqual([1, 0, 0]);
  expect(cases[0]).toMatchObject({
    lost: ["b1"],
    displaced: 1,
    workloads: [
      { workload: "large", unplaced: 1, reasons: [{ reason: "insufficient-resource", resource: "cpu", nodes: 2 }] },
    ],
  });
});

test("workloads are placed first, and those that never fitted are counted apart", async () => {
  const workloads = [cores("web", 4, { replicas: 5 })];
  const { summary, cases } = await failures({ fleet: { nodes }, workloads, by: "zone" });
  expect(summary.unplacedBefore).toBe(1);
  expect(cases.map(({ lost, nodes, unplaced }) => [lost[0], nodes, unplaced])).toEqual([
    ["a", 2, 2],
    ["b", 1, 2],
  ]);
});

test("a pinned replica is not placed again, and one that is on every node is not missed", async () => {
  const running = [
    cores("db", 1, { ...at("a1"), migrate: "never" }),
    cores("agent", 1, { ...at("a1"), replicas: "all" }),
  ];
  const [worst] = (await failures({ fleet: { nodes, running } })).cases;
  expect(worst).toMatchObject({ displaced: 1, workloads: [{ workload: "db", reasons: [{ reason: "pinned" }] }] });
});

test("a gang that loses a member starts again whole, in another domain if need be", async () => {
  const running = [cores("ring", 4, { ...at("a1", "a2"), gang: { topology: "zone" } })];
  const [worst] = (await failures({ fleet: { nodes, running } })).cases;
  expect(worst).toMatchObject({ lost: ["a1"], displaced: 2, unplaced: 0 });
});

test("with preempt, what is lost takes the room of lower priorities", async () => {
  const running = [cores("live", 4, { ...at("a1"), priority: 1 }), cores("batch", 4, at("a2", "b1", "b1"))];
  const lossOfA1 = async (preempt) =>
    (await failures({ fleet: { nodes, running }, preempt })).cases.find(({ lost }) => lost[0] === "a1");
  expect(await lossOfA1(false)).toMatchObject({ unplaced: 1, preempted: 0 });
  expect(await lossOfA1(true)).toMatchObject({ unplaced: 1, preempted: 1, workloads: [{ workload: "batch" }] });
});

test("a case is survived only if the victims find nodes too, even by preempting in their turn", async () => {
  const running = [
    cores("top", 4, { ...at("a"), priority: 2 }),
    cores("middle", 2, { ...at("b"), priority: 1 }),
    cores("low", 1, at("c")),
  ];
  const lossOfA = async (...spare) => {
    const fleet = { nodes: [node("a", 4), node("b", 4), node("c", 2), ...spare], running };
    return (await failures({ fleet, preempt: true })).cases.find(({ lost }) => lost[0] === "a");
  };
  expect(await lossOfA()).toMatchObject({ displaced: 1, preempted: 2, unplaced: 1, workloads: [{ workload: "low" }] });
  expect(await lossOfA(node("d", 1))).toMatchObject({ displaced: 1, preempted: 2, unplaced: 0 });
});

test("nodes that no case loses are named as unchecked", async () => {
  const heard = [];
  const fleet = { nodes: [...nodes, node("bare", 1)] };
  const workloads = [cores("web", 1)];
  const { summary } = await failures({ fleet, workloads, by: "zone", onWarning: (warning) => heard.push(warning) });
  expect(summary.unlabelled).toBe(1);
  expect(heard).toMatchObject([{ code: "unlabelled-nodes", unchecked: true, objects: ["bare"] }]);
});

test("racks of one name in two zones are lost apart", async () => {
  const racked = (id, zone, rack) => node(id, 4, { zone, rack });
  const fleet = {
    nodes: [racked("a", "x", "r1"), racked("b", "y", "r1"), racked("c", "y", "r2"), node("d", 4, { rack: "r1" })],
    running: [cores("web", 4, at("a", "b"))],
  };
  const heard = [];
  const { cases } = await failures({ fleet, by: "rack", onWarning: (warning) => heard.push(warning) });
  expect(cases.map(({ lost, nodes, unplaced }) => [...lost, nodes, unplaced])).toEqual([
    ["r1 in zone x", 1, 0],
    ["r1 in zone y", 1, 0],
    ["r2", 1, 0],
    ["r1 in no zone", 1, 0],
  ]);
  expect(heard).toEqual([]);
});

describe("a Kubernetes workload whose spread would go on counting the lost nodes is named as unchecked", () => {
  const nodes = [..."aabb"].map((zone, index) => node(`n${index}`, 4, { zone, disk: index % 2 ? "ssd" : "hdd" }));
  const spread = (more) => ({ spread: [{ topology: "zone", ...more }] });
  test.each([
    ["when a zone is lost", { by: "zone" }, spread(), true],
    ["but not when one of a zone's nodes is", { by: "node" }, spread(), false],
    ["unless it may use no other there", { by: "node" }, { ...spread(), require: { disk: "ssd" } }, true],
    ["or both are lost at once", { by: "node", lose: 2 }, spread(), true],
    ["not if it honours taints", { by: "zone" }, spread({ nodeTaintsPolicy: "Honor" }), false],
    ["nor if it is soft", { by: "zone" }, spread({ hard: false }), false],
    ["nor if it is not from Kubernetes", { by: "zone" }, { ...spread(), labels: {} }, false],
  ])("%s", async (_, outages, rules, isNamed) => {
    const web = cores("web", 1, { replicas: 2, labels: { "k8s:namespace": "shop" }, ...rules });
    const running = [{ ...web, ...at("n1", "n3") }];
    for (const inputs of [{ fleet: { nodes }, workloads: [web] }, { fleet: { nodes, running } }]) {
      const heard = [];
      await failures({ ...inputs, ...outages, onWarning: (warning) => heard.push(warning) });
      expect(heard).toMatchObject(isNamed ? [{ code: "lingering-nodes", unchecked: true, objects: ["web"] }] : []);
    }
  });
});

test("a case is not survived by the nodes that an earlier case provisioned", async () => {
  // The 20 replacements of `batch` take the fleet past 256 slots, which makes every mask longer.
  const spare = Array.from({ length: 250 }, (_, index) => `n${index}`);
  const inRack = (id, rack, cpu = 1, pool = "fixed") => node(id, cpu, { rack }, { pool });
  const fixed = { pools: ["fixed"] };
  const ports = [{ port: 80 }];
  const fleet = {
    pools: [
      { name: "fixed", tiers: [{ name: "own" }] },
      { name: "cloud", tiers: [{ name: "rented", candidateInstanceTypes: [type] }] },
    ],
    nodes: [
      inRack("a", "r0"),
      { ...inRack("big", "r1", 80, "cloud"), tier: "rented" },
      inRack("b", "r2"),
      ...spare.map((id) => inRack(id, "r3")),
    ],
    running: [
      cores("web", 1, { ...fixed, ...at("a") }),
      cores("batch", 4, { pools: ["cloud"], apart: [{ workloads: { app: "none" } }], ...at(...Array(20).fill("big")) }),
      cores("edge", 1, { ...fixed, ports, ...at("b") }),
      { id: "proxy", ...fixed, ports, ...at(...spare) },
    ],
  };
  const { cases } = await failures({ fleet, by: "rack" });
  expect(cases.find(({ lost }) => lost[0] === "r2").unplaced).toBe(1);
});

test("a fleet on which nothing runs is not said to survive unremarked", async () => {
  const heard = [];
  await failures({ fleet: { nodes }, onWarning: (warning) => heard.push(warning) });
  expect(heard).toMatchObject([{ code: "nothing-runs", unchecked: true }]);
});

test("the loss of the last node has its reasons counted, and there are none", async () => {
  const { cases } = await failures({ fleet: { nodes: [node("only", 1)] }, workloads: [cores("web", 1)] });
  expect(cases[0].workloads).toEqual([{ workload: "web", unplaced: 1, reasons: [] }]);
});

describe("elastic tiers", () => {
  const fleetOf = (...tiers) => ({
    pools: [{ name: "p", tiers: tiers.map((tier) => ({ ...tier, candidateInstanceTypes: [type] })) }],
  });
  const workloads = [cores("web", 4, { replicas: 2 })];

  test("lost spot capacity is not replaced by more of it", async () => {
    const spot = { name: "spot", launchMode: "spot" };
    const loss = async (fleet) => (await failures({ fleet, workloads, by: "spot" })).cases[0];
    expect(await loss(fleetOf(spot))).toMatchObject({ nodes: 2, unplaced: 2, provisioned: 0 });
    expect(await loss(fleetOf(spot, { name: "sure", leadTime: "1m" }))).toMatchObject({
      unplaced: 0,
      provisioned: 2,
      costPerHour: 1,
      leadMs: 60_000,
    });
  });

  test("a lost zone provisions nothing, and no longer counts for a spread", async () => {
    const loss = async (zones, more) => {
      const fleet = fleetOf({ name: "t", zones });
      return (await failures({ fleet, workloads: [{ ...workloads[0], ...more }], by: "zone" })).curve;
    };
    expect(await loss(["a"])).toEqual([2]);
    expect(await loss(["a", "b"], { spread: [{ topology: "zone" }] })).toEqual([0, 0]);
  });
});

test("random sets are distinct, follow the seed, and end where there are no more", async () => {
  const fleet = { nodes: [{ id: "n", count: 6, resources: { cpu: 1 } }] };
  const sets = async (samples, seed) =>
    (await failures({ fleet, lose: 2, samples, seeds: [seed] })).cases.map(({ lost }) => lost.join());
  expect(new Set(await sets(10, 1)).size).toBe(10);
  expect(await sets(10, 1)).toEqual(await sets(10, 1));
  expect(await sets(10, 1)).not.toEqual(await sets(10, 2));
  expect(await sets(1000, 1)).toHaveLength(15);
});

test("every case agrees with removing the node from a fork and placing again", async () => {
  const rule = fc.constantFrom(
    {},
    { spread: [{ topology: "zone" }] },
    { ports: [{ port: 80 }] },
    { gpu: { share: 0.5 } },
  );
  const workload = fc.record({ cpu: fc.integer({ min: 1, max: 4 }), replicas: fc.integer({ min: 1, max: 4 }), rule });
  const sizes = fc.array(fc.integer({ min: 2, max: 10 }), { minLength: 2, maxLength: 7 });
  await fc.assert(
    fc.asyncProperty(sizes, fc.array(workload, { maxLength: 5 }), async (cpus, wanted) => {
      const fleet = createFleet({ nodes: cpus.map((cpu, n) => node(`n${n}`, cpu, { zone: n % 3 }, { gpus: [{}] })) });
      fleet.place(wanted.map(({ cpu, replicas, rule }, n) => cores(`w${n}`, cpu, { replicas, ...rule })));
      const document = fleet.toJSON();
      for (const { lost, displaced, unplaced } of (await failures({ fleet: document })).cases) {
        const fork = fleet.fork();
        expect(displaced).toBe(fork.removeNode(lost[0]).length);
        const again = document.running.map(({ at: places, ...spec }) => ({ ...spec, replicas: places.length }));
        expect(unplaced).toBe(fork.place(again).unplaced.length);
      }
    }),
    { seed: 1, numRuns: 60 },
  );
});

test.each([
  [{ by: "rack" }, /no node has the label "rack"/],
  [{ by: "zone", lose: 3 }, /3 is more than the 2/],
  [{ fleet: {} }, /no node to lose/],
])("refuses %o", async (options, message) => {
  await expect(failures({ fleet: { nodes }, ...options })).rejects.toThrow(message);
});
