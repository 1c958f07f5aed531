import { describe, expect, test } from "vitest";
import { createFleet } from "../../sdk/index.js";
import { createScheduler } from "../../sdk/scheduler/index.js";
import { cores, elastic, errorOf, livePool, machine, planFor, pluck, reasonsOf, steps } from "../support/builders.js";
import { ENGINES, reload, Trial } from "../support/trial.js";

const HALVES = [{ cpu: 16 }, { cpu: 16 }];
const box = (more = {}, id = "box") => cores(id, 32, { numa: HALVES, ...more });
const single = (id, cpu, more = {}) => cores(id, cpu, { numa: "single", ...more });
const runs = (workload, location = {}) => ({ ...workload, at: [{ node: "box", ...location }] });
const domainsOf = (plan) => pluck(plan.placements, "numa");

function fleetOf(document) {
  const warnings = [];
  return { fleet: createFleet(document, { onWarning: ({ message }) => warnings.push(message) }), warnings };
}

describe("placing", () => {
  test.each(ENGINES)("cores, memory and cards come from one domain (%s)", (engine) => {
    const half = { cpu: 16, memory: "64Gi" };
    const nodes = [{ id: "box", resources: { cpu: 32, memory: "128Gi" }, numa: [half, half], gpus: [{ numa: 1 }] }];
    const fleet = createFleet({ nodes }, { engine });
    expect(reasonsOf(fleet.plan(single("w", 20)))).toEqual(["no-fitting-numa-domain cpu: 1"]);
    expect(domainsOf(fleet.plan(cores("w", 20)))).toEqual([undefined]);
    expect(domainsOf(fleet.place(single("w", 10, { gpu: {} })))).toEqual([1]);
    expect(reload(fleet).capacity(single("x", 10)).copies).toBe(1);
  });

  test("other workloads count against the node's total alone, and a single one needs room in both", () => {
    const document = { nodes: [box()], running: [runs(cores("loose", 20))] };
    expect(domainsOf(planFor(document, single("w", 12)))).toEqual([0]);
    expect(reasonsOf(planFor(document, single("w", 13)))).toEqual(["insufficient-resource cpu: 1"]);
  });

  test("a NIC that one domain lists is in no other, and a resource that none lists is the node's", () => {
    const nodes = [{ id: "box", resources: { cpu: 32, nic: 1, disk: 10 }, numa: [{ cpu: 16 }, { cpu: 16, nic: 1 }] }];
    expect(domainsOf(planFor({ nodes }, { id: "w", numa: "single", resources: { nic: 1, disk: 10 } }))).toEqual([1]);
  });

  test.each([
    [{}, [0, 0]],
    [{ policy: "spread" }, [0, 1]],
    [{ policy: "spread", numa: { mode: "single", pick: "lowest" } }, [0, 0]],
  ])("%o takes the domains %o", (fields, expected) => {
    expect(domainsOf(planFor({ nodes: [box()] }, single("w", 4, { replicas: 2, ...fields })))).toEqual(expected);
  });

  test("a node that lists no domains is one domain, with a warning if its cards say otherwise", () => {
    const { fleet, warnings } = fleetOf({ nodes: [cores("flat", 32, { gpus: [{ numa: 0 }, { numa: 1 }] })] });
    expect([domainsOf(fleet.plan(single("w", 32))), warnings]).toEqual([[undefined], []]);
    expect(fleet.plan(single("w", 1, { gpu: { count: 2 } })).summary.placed).toBe(1);
    expect(warnings).toEqual([expect.stringContaining('"flat" lists no NUMA domains')]);
  });

  test("a task without cards leaves the cores beside a free card", () => {
    expect(domainsOf(planFor({ nodes: [box({ gpus: [{ numa: 0 }] })] }, single("w", 4)))).toEqual([1]);
  });

  test("a card that a capability implies is in the domain too", () => {
    const fleet = createFleet({
      nodes: [box({ gpus: [{ numa: 1 }] }), cores("bare", 1, { capabilities: ["norsk.io/nvidia-gpu"] })],
    });
    const plan = fleet.plan(single("w", 4, { capabilities: ["norsk.io/nvidia-gpu"] }));
    expect(plan.placements).toMatchObject([{ numa: 1, gpus: [0] }]);
  });

  test("a new node's overhead comes off its first domain, and the node can be saved", () => {
    const pools = livePool(elastic("cloud", [machine("two", 32, 1, { numa: HALVES })], { overhead: { cpu: 1 } }));
    const trial = Trial.of({ pools });
    expect(domainsOf(trial.place([single("w", 16)]))).toEqual([1]);
    expect(pluck(reload(trial.fleets[0]).nodes()[0].numa, "free")).toEqual([{ cpu: 15 }, { cpu: 0 }]);
  });

  test("asking for a domain restarts only the replicas on nodes that have domains", () => {
    const at = [{ node: "box" }, { node: "flat" }];
    const document = { nodes: [box(), cores("flat", 4)], running: [cores("w", 4, { replicas: 2, at })] };
    for (const replicas of [2, "all"]) {
      const plan = createFleet(document).plan(single("w", 4, { replicas }));
      expect([pluck(plan.evictions, "node"), steps(plan.placements), domainsOf(plan)]).toEqual([
        ["box"],
        ["w/0 box"],
        [0],
      ]);
    }
  });
});

describe.each(ENGINES)("with cards' own rules (%s)", (engine) => {
  const placed = (node, gpu, running?) =>
    createFleet({ nodes: [box(node)], running }, { engine }).plan(single("w", 1, { gpu })).placements[0];

  test("cards that are together must be in one domain too", () => {
    const card = (numa, nvlink) => ({ numa, labels: { nvlink } });
    const crossed = [card(0, "a"), card(0, "b"), card(1, "a"), card(1, "b")];
    const pair = { count: 2, together: "nvlink" };
    expect(placed({ gpus: crossed }, pair)).toBeUndefined();
    expect(placed({ gpus: [...crossed, card(1, "b")] }, pair)).toMatchObject({ numa: 1, gpus: [3, 4] });
  });

  test("the domain with the best-linked cards wins", () => {
    const gpus = [0, 1].map((numa) => ({ count: 2, numa }));
    const gpuLinks = [
      { cards: [1, 2], link: "NV4" },
      { cards: [2, 3], link: "NV1" },
    ];
    expect(placed({ gpus, gpuLinks }, { count: 2 })).toMatchObject({ numa: 1, gpus: [2, 3] });
  });

  test("a MIG instance is on a card of a domain that has the cores", () => {
    const gpus = [0, 1].map((numa) => ({ model: "A100-SXM4-80GB", mig: "dynamic", numa }));
    const full = [runs(single("old", 16), { numa: 0 })];
    expect(placed({ gpus }, { profile: "3g.40gb" }, full)).toMatchObject({
      numa: 1,
      gpus: [1],
      mig: { profile: "3g.40gb" },
    });
    const fleet = createFleet({ nodes: [box({ gpus })], running: full }, { engine });
    expect(fleet.capacity(single("w", 1, { gpu: { profile: "3g.40gb" } })).copies).toBe(2);
  });

  test("a shared card that is in use takes another task of its domain", () => {
    const running = [runs(single("old", 1, { gpu: {} }))];
    expect(placed({ gpus: [{ numa: 1, shared: true, maxTasks: 2 }] }, {}, running)).toMatchObject({
      numa: 1,
      gpus: [0],
    });
  });
});

test("a new node's daemons take their room in its domains", () => {
  const pools = livePool(
    elastic("cloud", [machine("small", 32, 1, { numa: [{ cpu: 24 }, { cpu: 8 }] }), machine("large", 64, 2)]),
  );
  const running = [runs(single("agent", 10, { replicas: "all", daemon: true }))];
  const fleet = createFleet({ nodes: [cores("box", 10)], pools, running });
  expect(pluck(fleet.plan(single("w", 20)).provisions, "instanceType")).toEqual(["large"]);
  fleet.place(single("w", 14));
  expect(pluck(fleet.nodes()[1].numa, "free")).toEqual([{ cpu: 0 }, { cpu: 8 }]);
});

test("an explanation says what the nearest domain lacks, and what would help", () => {
  const fleet = createFleet({ nodes: [box({ gpus: [{ numa: 0 }, { numa: 1 }] })] });
  const { attempts, fixes } = fleet.explain(single("w", 20));
  expect(attempts[0].filtered).toEqual([{ node: "box", reason: "no-fitting-numa-domain", resource: "cpu", short: 4 }]);
  expect(pluck(fixes, "change")).toEqual(["ask for 4 fewer cores", "let it span NUMA domains (drop numa)"]);
  expect(pluck(fleet.explain(single("w", 1, { gpu: { count: 2 } })).fixes, "change")).toContain("ask for 1 fewer card");
});

describe("what runs", () => {
  test("an entry that names no domain gets that of its cards, or one with room", () => {
    const running = [
      runs(single("a", 10)),
      runs(single("b", 10, { gpu: {} }), { gpus: [1] }),
      runs(single("c", 4, { gpu: {} })),
    ];
    const { fleet } = fleetOf({ nodes: [box({ gpus: [{ numa: 1 }, { numa: 0 }] })], running });
    expect(pluck(fleet.toJSON().running, "at").flat()).toMatchObject([
      { numa: 1 },
      { numa: 0 },
      { numa: 1, gpus: [0] },
    ]);
  });

  test("the basis tells domains apart", () => {
    const basisIn = (numa) => createFleet({ nodes: [box()], running: [runs(single("w", 1), { numa })] }).plan([]).basis;
    expect(basisIn(0)).not.toBe(basisIn(1));
  });

  test.each([
    [{ numa: [{ cpu: 32 }] }, 0, "had NUMA domain 1, and now has NUMA domain 0"],
    [{ numa: [] }, undefined, "had NUMA domain 1, and now has no NUMA domain"],
    [{ numa: [{ cpu: 28 }, { cpu: 4 }] }, 1, 'over-committed on "cpu" of NUMA domain 1'],
    [{ gpus: [{ numa: 0 }] }, 1, "has a card outside its NUMA domain 1"],
  ])("a node that changes to %j says so", (change, numa, words) => {
    const running = [runs(single("w", 8, { gpu: {} }), { numa: 1 })];
    const { fleet, warnings } = fleetOf({ nodes: [box({ gpus: [{}] })], running });
    fleet.updateNode("box", change);
    expect(warnings).toContainEqual(expect.stringContaining(words));
    expect(reload(fleet).running("w").at[0].numa).toBe(numa);
  });
});

test.each([
  [{ nodes: [box({ numa: [{ cpu: 16 }, { cpu: 17 }] })] }, "nodes[0].numa[1].cpu", "hold 33"],
  [{ nodes: [box({ numa: [{ cpus: 16 }] })] }, "nodes[0].numa[0].cpus", 'has no "cpus"'],
  [{ nodes: [box({ gpus: [{ numa: 2 }] })] }, "nodes[0].gpus[0].numa", "no NUMA domain 2"],
  [
    { pools: livePool(elastic("t", [machine("m", 8, 1, { numa: HALVES })])) },
    "pools[0].tiers[0].candidateInstanceTypes[0].numa[0].cpu",
    "hold 16",
  ],
  [{ nodes: [box()], running: [runs(single("w", 1), { numa: 2 })] }, "running[0].at[0].numa", "the node has 2"],
  [{ nodes: [box()], running: [runs(cores("w", 1, { numa: "singel" }))] }, "running[0].numa", "single"],
])("bad input names its place: %#", (document, path, words) => {
  expect(errorOf(() => createFleet(document))).toMatchObject({ path, message: expect.stringContaining(words) });
});

test.each([
  [{ numa: 0 }, 'too little "cpu" is free in NUMA domain 0'],
  [{ numa: undefined }, "it needs a NUMA domain"],
  [{ numa: 2 }, "no NUMA domain 2"],
  [{ gpus: [0] }, "card 0 does not take it"],
])("apply refuses a plan that was changed to %o", (change, words) => {
  const nodes = [box({ gpus: [{ numa: 0 }, { numa: 1 }] })];
  const fleet = createFleet({ nodes, running: [runs(single("old", 10), { numa: 0 })] });
  const workload = single("w", 10, { gpu: {} });
  const plan = fleet.plan(workload);
  Object.assign(plan.placements[0], change);
  expect(errorOf(() => fleet.apply(plan, workload)).message).toContain(words);
});

test("the scheduler tells the executor a task's domain, and a job waits until one is free", async () => {
  const started = [];
  const finish = [];
  const executor = {
    run: ({ workload, numa }) => {
      started.push([workload, numa]);
      return new Promise((resolve) => finish.push(resolve));
    },
  };
  const scheduler = createScheduler(createFleet({ nodes: [box()] }), { executor });
  for (const id of ["a", "b", "c"]) scheduler.submit(single(id, 10));
  await expect
    .poll(() => started)
    .toEqual([
      ["a", 0],
      ["b", 1],
    ]);
  finish[1](0);
  await expect.poll(() => started.at(-1)).toEqual(["c", 1]);
  for (const resolve of finish) resolve(0);
  await scheduler.stop();
});
