import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { simulate } from "../../sdk/simulate/index.js";
import { WaitHistogram } from "../../sdk/simulate/replay/wait-histogram.js";

const MINUTE = 60_000;
const job = (id, cpu, start, duration, more) => ({ id, resources: { cpu }, start, duration, ...more });
const server = { nodes: [{ id: "server", resources: { cpu: 4 }, costPerHour: 3 }] };

async function replay(workloads, options) {
  return (await simulate({ kind: "replay", fleet: server, workloads, ...options })).runs[0];
}

test("jobs wait their turn, and time weighs utilization and cost", async () => {
  const { summary } = await replay([job("c", 2, "5m", "20m"), job("a", 4, 0, "10m"), job("b", 4, 0, "10m")]);
  expect(summary).toMatchObject({
    durationMs: 40 * MINUTE,
    placed: 3,
    unplaced: 0,
    waitMs: { median: 10 * MINUTE, p99: 15 * MINUTE, max: 15 * MINUTE },
    utilization: { cpu: 0.75 },
    cost: 2,
  });
});

test("the earliest date is the beginning", async () => {
  const { summary } = await replay([
    job("a", 4, "2026-03-01T11:30:00+01:00", "1h"),
    job("b", 4, "2026-03-01T10:00Z", "1h"),
  ]);
  expect(summary).toMatchObject({ durationMs: 120 * MINUTE, waitMs: { max: 30 * MINUTE } });
});

test("what can never fit, and what waits behind a workload without end, is unplaced", async () => {
  const { summary } = await replay([job("vast", 5, 0, "1m"), job("service", 3), job("late", 2, "1m", "1m")]);
  expect(summary).toMatchObject({ placed: 1, unplaced: 2, utilization: { cpu: 0.75 } });
});

test("what is running stays, and a workload of its id is new", async () => {
  const fleet = { ...server, running: [{ id: "a", resources: { cpu: 2 }, at: [{ node: "server" }] }] };
  const { summary } = await replay([job("a", 2, 0, "1m", { replicas: 2 })], { fleet });
  expect(summary).toMatchObject({ placed: 2, durationMs: 2 * MINUTE, utilization: { cpu: 1 } });
});

test("no workloads make an empty history", async () => {
  expect(await replay([])).toMatchObject({ summary: { durationMs: 0, placed: 0, utilization: { cpu: 0 } }, curve: [] });
});

test("a preempted replica is queued again, and runs its whole duration", async () => {
  const workloads = [job("low", 4, 0, "60m"), job("high", 4, "10m", "5m", { priority: 1 })];
  expect((await replay(workloads)).summary).toMatchObject({ preempted: 0, waitMs: { max: 50 * MINUTE } });
  expect((await replay(workloads, { preempt: true })).summary).toMatchObject({
    preempted: 1,
    placed: 2,
    durationMs: 75 * MINUTE,
    waitMs: { max: 5 * MINUTE },
  });
});

const types = [{ instanceType: "small", costPerHour: 6, resources: { cpu: 4 } }];
const cloud = (tier, nodes = []) => ({
  nodes,
  pools: [{ name: "p", tiers: [{ name: "t", leadTime: "3m", maxNodes: 3, candidateInstanceTypes: types, ...tier }] }],
});

describe("elastic tiers", () => {
  test("a node is paid for while it comes up, works and idles", async () => {
    const { summary } = await replay([job("a", 4, 0, "17m")], { fleet: cloud() });
    expect(summary).toMatchObject({
      waitMs: { max: 3 * MINUTE },
      provisioned: 1,
      leadMs: 3 * MINUTE,
      scaledIn: 1,
      durationMs: 30 * MINUTE,
      cost: 3,
    });
  });

  test("an idle node serves the next job, unless it was given back", async () => {
    const workloads = [job("a", 4, 0, "7m"), job("b", 4, "15m", "30m")];
    const provisioned = async (scaleInAfter) => (await replay(workloads, { fleet: cloud(), scaleInAfter })).summary;
    expect(await provisioned("6m")).toMatchObject({ provisioned: 1, scaledIn: 1, durationMs: 51 * MINUTE });
    expect(await provisioned("4m")).toMatchObject({ provisioned: 2, scaledIn: 2 });
  });

  test("reserved nodes and spares are kept, and a workload on every node keeps none", async () => {
    const nodes = [{ id: "n", pool: "p", tier: "t", resources: { cpu: 4 } }];
    const scaledIn = async (fleet) =>
      (await replay([job("agent", 1, 0, undefined, { replicas: "all" })], { fleet })).summary.scaledIn;
    expect(await scaledIn(cloud({}, nodes))).toBe(1);
    expect(await scaledIn(cloud({ launchMode: "reserved" }, nodes))).toBe(0);
    expect(await scaledIn(cloud({}, [{ ...nodes[0], hotSpare: true }]))).toBe(0);
  });
});

const jobs = fc
  .array(
    fc.record({
      cpu: fc.integer({ min: 1, max: 5 }),
      start: fc.integer({ min: 0, max: 30 }),
      minutes: fc.integer({ min: 0, max: 20 }),
      replicas: fc.integer({ min: 1, max: 3 }),
      priority: fc.integer({ min: 0, max: 2 }),
      gang: fc.boolean(),
    }),
    { maxLength: 15 },
  )
  .map((list) =>
    list.map(({ cpu, start, minutes, ...more }, n) => job(`j${n}`, cpu, `${start}m`, minutes * MINUTE, more)),
  );

test("every replica ends placed or unplaced, and every rented node is given back", async () => {
  await fc.assert(
    fc.asyncProperty(jobs, fc.boolean(), async (workloads, preempt) => {
      const { summary, curve } = await replay(workloads, { fleet: cloud({}, server.nodes), preempt });
      const replicas = (list) => list.reduce((sum, each) => sum + each.replicas, 0);
      expect(summary.placed).toBe(replicas(workloads.filter(({ resources }) => resources.cpu <= 4)));
      expect(summary.placed + summary.unplaced).toBe(replicas(workloads));
      expect(summary.scaledIn).toBe(summary.provisioned);
      expect(curve.length).toBeLessThanOrEqual(256);
      expect(curve.every(({ waiting, nodes }) => waiting >= 0 && nodes >= 1 && nodes <= 4)).toBe(true);
    }),
    { seed: 1, numRuns: 150 },
  );
});

test("utilization over the duration adds up to the work that was done", async () => {
  const fleet = { nodes: [{ id: "n", count: 3, resources: { cpu: 5 } }] };
  await fc.assert(
    fc.asyncProperty(jobs, async (workloads) => {
      const { durationMs, utilization } = (await replay(workloads, { fleet })).summary;
      const work = workloads.reduce(
        (sum, { resources, duration, replicas }) => sum + resources.cpu * duration * replicas,
        0,
      );
      expect(utilization.cpu).toBeCloseTo(work / (15 * Math.max(1, durationMs)), 3);
    }),
    { seed: 2, numRuns: 60 },
  );
});

test("percentiles are within a thousandth of the exact ones", () => {
  const waits = new WaitHistogram();
  for (let wait = 1; wait <= 100_000; wait++) waits.add(wait);
  const { median, p99, max } = waits.percentiles();
  expect(median / 50_000).toBeCloseTo(1.0005, 3);
  expect(p99 / 99_000).toBeCloseTo(1.0005, 3);
  expect(max).toBe(100_000);
});
