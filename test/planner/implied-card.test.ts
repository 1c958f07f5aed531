// On a node with cards, the capability norsk.io/nvidia-gpu takes a whole one.
import { expect, test } from "vitest";
import { createFleet } from "../../sdk/index.js";

const capabilities = ["norsk.io/nvidia-gpu"];
const resources = { cpu: 4 };
const carded = (id, count) => ({ id, resources, gpus: [{ model: "L4", count }] });
const listing = { id: "listing", resources, capabilities };
const job = (more) => ({ id: "w", resources: { cpu: 1 }, capabilities, ...more });
const places = ({ placements }) => placements.map(({ node, gpus }) => `${node}:${gpus}`).sort();

test.each(["binpack", "spread", "least-stranding", "fgd", "gpu-packing", "random"])(
  "%s places it as it places a request for one card",
  (policy) => {
    const mix = [{ id: "m", gpu: {} }];
    const fleet = createFleet({ nodes: [carded("a", 3), { id: "plain", resources }, carded("b", 2)] }, { policy, mix });
    fleet.place({ id: "share", gpu: { share: 0.1 } });
    const plan = fleet.plan(job({ replicas: 6 }));
    expect(plan.summary.placed).toBe(4);
    expect(plan.placements).toEqual(fleet.plan(job({ replicas: 6, capabilities: [], gpu: {} })).placements);
  },
);

test.each(["wasm", "js"])("a node that lists it and has no cards is not used up (%s)", (engine) => {
  const fleet = createFleet({ nodes: [carded("a", 2), listing] }, { engine });
  expect(fleet.capacity(job({})).copies).toBe(6);
  const plan = fleet.place(job({ replicas: 7 }));
  expect(places(plan)).toEqual(["a:0", "a:1", ...Array(4).fill("listing:")]);
  expect(plan.unplaced[0].reasons.map(({ reason }) => reason)).toContain("no-fitting-gpu");
});

test("a task's own gpu request stands in for the card, and each other task takes its own", () => {
  const fleet = createFleet({ nodes: [carded("a", 3)] });
  expect(places(fleet.plan(job({ replicas: 2, gpu: { share: 0.5 } })))).toEqual(["a:0", "a:0"]);
  const tasks = [
    { name: "x", capabilities },
    { name: "y", gpu: { share: 0.5 } },
  ];
  expect(places(fleet.plan({ id: "w", replicas: 3, tasks }))).toEqual(["a:0", "a:1", "a:1", "a:2"]);
});

test("an instance type with cards is provisioned for it", () => {
  const candidateInstanceTypes = [
    { instanceType: "cpu", resources, costPerHour: 1 },
    { instanceType: "gpu", resources, costPerHour: 2, gpus: [{}] },
  ];
  const fleet = createFleet({ pools: [{ name: "cloud", tiers: [{ name: "t", candidateInstanceTypes }] }] });
  const { provisions } = fleet.plan(job({ replicas: 2, pools: ["cloud"] }));
  expect(provisions.map(({ instanceType }) => instanceType)).toEqual(["gpu", "gpu"]);
});

test("capacity counts the cards, and explain says what is missing", () => {
  const fleet = createFleet({ nodes: [carded("a", 2)] });
  expect(fleet.capacity({ id: "w", capabilities }).copies).toBe(2);
  fleet.place({ id: "all", gpu: { count: 2 } });
  expect(fleet.explain(job({})).attempts[0].filtered).toMatchObject([{ reason: "no-fitting-gpu", short: 1 }]);
});

test.each([[[]], [[{ ...listing, resources: { cpu: 0 } }]]])("it preempts for a card (other nodes: %j)", (others) => {
  const fleet = createFleet({ nodes: [carded("a", 1), ...others] });
  fleet.place([1, 2].map((index) => ({ id: `low${index}`, gpu: { share: 0.2 } })));
  const plan = fleet.plan(job({ priority: 1 }), { preempt: true });
  expect([places(plan), plan.evictions.length]).toEqual([["a:0"], 2]);
});

test("it gets a card when it is loaded without one, or when its node gains cards", () => {
  const running = [{ ...job({}), at: [{ node: "a" }] }];
  const loaded = createFleet({ nodes: [carded("a", 1)], running });
  const changed = createFleet({ nodes: [{ id: "a", resources }], running });
  changed.updateNode("a", { gpus: carded("a", 1).gpus });
  for (const fleet of [loaded, changed, createFleet(loaded.toJSON())]) {
    expect(fleet.running("w").at).toEqual([{ node: "a", gpus: [0] }]);
    expect(fleet.plan({ id: "other", gpu: {} }).summary.placed).toBe(0);
  }
  changed.updateNode("a", { gpus: [] });
  expect(changed.running("w").at).toEqual([{ node: "a" }]);
});

test("a plan that names no card, as those of version 1 do, takes one when it is applied", () => {
  const fleet = createFleet({ nodes: [carded("a", 2)] });
  const workload = job({ replicas: 2 });
  const plan = fleet.plan(workload);
  fleet.apply({ ...plan, placements: plan.placements.map((each) => ({ ...each, gpus: [] })) }, workload);
  expect(fleet.running("w").at.map(({ gpus }) => gpus)).toEqual([[0], [1]]);
});
