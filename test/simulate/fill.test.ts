import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { createFleet } from "../../sdk/index.js";
import { Curve } from "../../sdk/simulate/fill/curve.js";
import { simulate } from "../../sdk/simulate/index.js";

const fleet = { nodes: [{ id: "gpu", count: 50, resources: { cpu: 16 }, gpus: [{ model: "T4", count: 2 }] }] };

async function fill(options) {
  return (await simulate({ kind: "fill", fleet, ...options })).runs[0];
}

describe("what arrives", () => {
  test("copies arrive until the load is reached, and what does not fit is dropped", async () => {
    const { summary, curve } = await fill({ workloads: [{ id: "a", resources: { cpu: 1 }, gpu: { share: 0.4 } }] });
    // 130 cards' worth is 325 pods, and each of 100 cards holds two.
    expect(summary).toEqual({
      measure: "gpu",
      placed: 200,
      unplaced: 125,
      utilization: { cpu: 0.25, gpu: 0.8 },
      atFullLoad: 0.8,
      nodes: 50,
      capacity: 100,
    });
    expect([curve.length, curve[50], curve[130]]).toEqual([131, 0.5, 0.8]);
  });

  test("a set that is too large is thinned", async () => {
    const { summary } = await fill({ workloads: [{ id: "a", replicas: 500, gpu: {} }], load: 0.6 });
    expect(summary).toMatchObject({ measure: "gpu", placed: 60, unplaced: 0, utilization: { cpu: 0, gpu: 0.6 } });
  });

  test("the last pod of several cards may overshoot", async () => {
    const { summary } = await fill({ workloads: [{ id: "a", gpu: { count: 2 } }], load: 0.11 });
    expect(summary.placed).toBe(6);
  });

  test("load is in cpu where the workloads take no share of a card", async () => {
    const { summary } = await fill({ workloads: [{ id: "a", resources: { cpu: 5 } }] });
    expect(summary).toMatchObject({ measure: "cpu", placed: 150, unplaced: 58, utilization: { cpu: 0.9375 } });
  });

  test("what is running counts as load, and a workload of the same id is new", async () => {
    const running = [{ id: "a", gpu: { count: 2 }, at: [{ node: "gpu-0" }, { node: "gpu-1" }] }];
    const { summary } = await fill({ fleet: { ...fleet, running }, workloads: [{ id: "a", gpu: {} }], load: 1 });
    expect(summary).toMatchObject({ placed: 96, unplaced: 0, utilization: { gpu: 1 } });
  });

  test("a gang arrives whole, and each copy is a gang of its own", async () => {
    const { summary } = await fill({ workloads: [{ id: "a", replicas: 30, gang: true, gpu: {} }] });
    expect(summary).toMatchObject({ placed: 90, unplaced: 30 });
  });

  test("copies keep the workload's relations", async () => {
    const workloads = [{ id: "a", gpu: {}, apart: [{ workloads: { workload: "a" } }] }];
    expect((await fill({ workloads })).summary).toMatchObject({ placed: 50, unplaced: 80 });
  });

  test("a workload on every node is placed once, first", async () => {
    const workloads = [
      { id: "a", resources: { cpu: 8 }, gpu: {} },
      { id: "agent", replicas: "all", resources: { cpu: 1 } },
    ];
    expect((await fill({ workloads })).summary).toMatchObject({ placed: 50, utilization: { gpu: 0.5 } });
  });

  test("alike pods fill a fleet as far as `capacity` says", async () => {
    const node = fc.record({ cpu: fc.integer({ min: 1, max: 32 }), cards: fc.integer({ min: 1, max: 4 }) });
    const pod = fc.record({ cpu: fc.integer({ min: 1, max: 8 }), share: fc.constantFrom(0.25, 0.3, 0.7, 1) });
    await fc.assert(
      fc.asyncProperty(fc.array(node, { minLength: 1, maxLength: 8 }), pod, async (sizes, { cpu, share }) => {
        const nodes = sizes.map((size, index) => ({
          id: `n${index}`,
          resources: { cpu: size.cpu },
          gpus: [{ count: size.cards }],
        }));
        const workloads = [{ id: "a", resources: { cpu }, gpu: { share } }];
        const { summary } = await fill({ fleet: { nodes }, workloads });
        expect(summary.placed).toBe(createFleet({ nodes }).capacity(workloads).copies);
      }),
      { seed: 1, numRuns: 40 },
    );
  });
});

test("a curve's value is the mean of its percent, else of its neighbours, else the last sample", () => {
  const curve = new Curve(1000, 0.07, 0);
  for (const [arrived, allocated] of [
    [15, 10],
    [20, 14],
    [25, 24],
    [70, 30],
  ])
    curve.sample(arrived, allocated);
  expect(curve.values()).toEqual([0, 0.016, 0.016, 0.016, 0.024, 0.024, 0.03, 0.03]);
});

test.each([
  ["an empty fleet", { fleet: {}, workloads: [{ id: "a", gpu: {} }] }, /nothing to fill/],
  ["no workloads", { workloads: [] }, /never fill/],
  ["workloads that take only memory", { workloads: [{ id: "a", resources: { memory: 1 } }] }, /never fill/],
  [
    "specks in a vast fleet",
    { fleet: { nodes: [{ id: "n", resources: { cpu: 1e6 } }] }, workloads: [{ id: "a", resources: { cpu: "1m" } }] },
    /more than the limit/,
  ],
])("refuses %s", async (_, options, message) => {
  await expect(fill(options)).rejects.toThrow(message);
});
