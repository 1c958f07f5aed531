import { expect, test } from "vitest";
import { inventedFleets } from "../../bench/support/mixes.js";
import { createFleet, type FleetDocument, type PolicyName, type Workload } from "../../sdk/index.js";
import { Catalog } from "../../sdk/model/catalog.js";
import { demandOf } from "../../sdk/model/demand.js";
import { shapeOf } from "../../sdk/model/shape.js";
import { LiveFleet } from "../../sdk/planner/fleet/live-fleet.js";
import { PlanningPolicyContext } from "../../sdk/planner/policy-context.js";
import { exp, log } from "../../sdk/policies/stranding/math.js";
import { summarizeFleet } from "../../sdk/policies/stranding/summary.js";
import { tunedTables } from "../../sdk/policies/stranding/tuning.js";
import { simulate } from "../../sdk/simulate/index.js";

const policy = "least-stranding";

test("our exp and log agree with the runtime's", () => {
  for (let x = -700; x <= 700; x += 0.37) {
    expect(exp(x) / Math.exp(x)).toBeCloseTo(1, 10);
    expect(log(Math.exp(x))).toBeCloseTo(x, 10);
  }
});

test("a share takes the card where what is left suits the mix, not the tightest", () => {
  const running = [0.5, 0.3].map((share, card) => ({
    id: `r${card}`,
    gpu: { share },
    at: [{ node: "n", gpus: [card] }],
  }));
  const mix = [0.5, 0.2].map((share) => ({ id: `m${share}`, gpu: { share } }));
  const fleet = createFleet({ nodes: [{ id: "n", gpus: [{ count: 2 }] }], running }, { mix });
  const card = (name: PolicyName) => fleet.plan({ id: "w", gpu: { share: 0.2 } }, { policy: name }).placements[0].gpus;
  expect([card("binpack"), card(policy)]).toEqual([[0], [1]]);
});

test("it does the same for requests of a card's memory", () => {
  const wanting = (id: string, memory: string) => ({ id, gpu: { resources: { memory } } });
  const running = ["10Gi", "6Gi"].map((size, card) => ({ ...wanting(size, size), at: [{ node: "n", gpus: [card] }] }));
  const nodes = [{ id: "n", gpus: [{ count: 2, resources: { memory: "20Gi" } }] }];
  const fleet = createFleet({ nodes, running }, { policy, mix: [wanting("a", "10Gi"), wanting("b", "4Gi")] });
  expect(fleet.plan(wanting("w", "4Gi")).placements[0].gpus).toEqual([1]);
});

test("a scarce model is left to the tasks that need it", () => {
  const nodes = ["scarce", "common"].map((model) => ({ id: model, count: 2, gpus: [{ model, count: 2 }] }));
  const batch = [
    { id: "any", replicas: 4, gpu: {} },
    { id: "picky", replicas: 4, gpu: { models: ["scarce"] } },
  ];
  expect(createFleet({ nodes }, { policy }).plan(batch).summary.unplaced).toBe(0);
  expect(createFleet({ nodes }).plan(batch).summary.unplaced).toBe(4);
});

test.each([{ gpu: {} }, {}])("memory is left to the tasks that need it, with %o", (cards) => {
  const gpus = "gpu" in cards ? [{ count: 4 }] : [];
  const nodes = [256, 32].map((memory) => ({ id: `n${memory}`, resources: { cpu: 16, memory }, gpus }));
  const batch = [7, 60].map((memory) => ({ id: `w${memory}`, replicas: 4, resources: { cpu: 4, memory }, ...cards }));
  expect(createFleet({ nodes }, { policy }).plan(batch).summary.unplaced).toBe(0);
  expect(createFleet({ nodes }, { policy: "fgd" }).plan(batch).summary.unplaced).toBeGreaterThan(0);
});

async function lead(fleet: FleetDocument, workloads: Workload[]) {
  const { policies } = await simulate({ kind: "fill", fleet, workloads, policies: [policy, "fgd"], seeds: [1, 2] });
  return policies[0].utilization.gpu.mean - policies[1].utilization.gpu.mean;
}

test("where large tasks without cards would use up the CPU, it still fills more cards than fgd", async () => {
  const nodes = [{ id: "n", count: 100, resources: { cpu: 128 }, gpus: [{ count: 8 }] }];
  const workloads = [
    { id: "batch", replicas: 16, resources: { cpu: 34 } },
    { id: "train", replicas: 30, resources: { cpu: 12 }, gpu: {} },
    { id: "serve", replicas: 30, resources: { cpu: 3 }, gpu: { share: 0.5 } },
  ];
  expect(await lead({ nodes }, workloads)).toBeGreaterThan(0.01);
});

test("a fleet and a mix with more shapes and models than the tables hold are placed all the same", () => {
  const nodes = Array.from({ length: 200 }, (_, index) => ({
    id: `n${index}`,
    resources: { cpu: 32 + index / 10 },
    gpus: [{ model: `m${index % 40}`, count: 4 }],
  }));
  const batch = Array.from({ length: 700 }, (_, index) => ({
    id: `w${index}`,
    resources: { cpu: 1 + index / 500 },
    gpu: { share: (1 + ((index * 37) % 999)) / 1000, ...(index % 5 === 0 && { models: [`m${index % 39}`] }) },
  }));
  for (const name of [policy, "fgd"] as const) {
    const [js, wasm] = (["js", "wasm"] as const).map((engine) =>
      createFleet({ nodes }, { policy: name, engine }).plan(batch),
    );
    expect(js.summary.placed).toBeGreaterThan(0.95 * batch.length);
    expect(wasm).toEqual(js);
  }
});

test("where no setting keeps up with fgd, it does not fall behind", async () => {
  const [{ nodes, workloads }] = inventedFleets(1, 22).filter(({ name }) => name.startsWith("with cpu nodes"));
  expect(await lead({ nodes }, workloads)).toBeGreaterThan(-0.003);
});

// Fleets share their tables, so comparing plans would not show this.
test("tuning comes out the same on both engines", () => {
  const [{ nodes, workloads }] = inventedFleets(1).filter(({ name }) => name.startsWith("short of cpu"));
  const summary = LiveFleet.stateOf(createFleet({ nodes }, { mix: workloads })).peek((solver) => {
    const policyContext = new PlanningPolicyContext(solver, {}, []);
    return summarizeFleet(policyContext.hardware(), policyContext.mix(), { rough: false });
  });
  const tables = tunedTables(summary, "wasm");
  expect(tables).not.toEqual(tunedTables({ ...summary, rough: true }, "wasm"));
  expect(tunedTables(summary, "js")).toEqual(tables);
});

test("the summary does not change when cards gain a field that it does not read", () => {
  const nodes = [8, 16, 32, 64, 96].map((cpu) => ({ id: `n${cpu}`, resources: { cpu }, gpus: [{ model: "T4" }] }));
  const catalog = new Catalog([]);
  const shapes = nodes.map((node) => shapeOf(node, catalog, []));
  const extended = shapes.map((shape) => ({ ...shape, cards: shape.cards.map((card) => ({ ...card, serial: 7 })) }));
  const mix = [{ demand: demandOf({ resources: { cpu: 1 } }), count: 1 }];
  const [before, after] = [shapes, extended].map((list) =>
    summarizeFleet(new Map(list.map((shape) => [shape, 1])), mix, { rough: false }),
  );
  expect(after).toEqual(before);
});

test.each([policy, "fgd"] as const)("%s copes with an empty mix and an empty fleet", (name) => {
  const workload = { id: "w", replicas: 2, resources: { cpu: 1 }, gpu: { share: 0.4 } };
  const nodes = [{ id: "n", count: 20, resources: { cpu: 4 }, gpus: [{ count: 2 }] }];
  expect(createFleet({ nodes }, { policy: name, mix: [] }).plan(workload).summary.placed).toBe(2);
  expect(createFleet({}, { policy: name }).plan(workload).summary.unplaced).toBe(2);
});
