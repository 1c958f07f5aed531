import { expect, test } from "vitest";
import { simulate } from "../../sdk/simulate/index.js";
import { Runner } from "../../sdk/simulate/runner.js";
import { summarize } from "../../sdk/simulate/summarize.js";
import { expand } from "../../sdk/simulate/sweep.js";

const fleetOf = (cpu, count = 20) => ({ nodes: [{ id: "n", count, resources: { cpu }, gpus: [{ count: 4 }] }] });
const fleet = fleetOf(32);
const workloads = [0.2, 0.35, 0.6, 1].map((share, n) => ({
  id: `w${n}`,
  replicas: 12,
  resources: { cpu: 2 + 2 * n },
  gpu: { share },
  start: `${n}m`,
  duration: "5m",
}));
const KINDS = ["fill", "replay", "failures"];

test("there is a run for each set, fleet, policy and seed, and a range over the seeds", async () => {
  const { runs, policies } = await simulate({
    kind: "fill",
    fleets: [16, 64].map((cpu) => ({ name: `cpu ${cpu}`, fleet: fleetOf(cpu) })),
    workloadSets: [{ name: "__proto__", workloads }],
    policies: ["spread", "fgd"],
    seeds: [1, 2, 3],
  });
  expect(policies.map((each) => [each.workloads, each.fleet, each.policy].join())).toEqual([
    "__proto__,cpu 16,spread",
    "__proto__,cpu 16,fgd",
    "__proto__,cpu 64,spread",
    "__proto__,cpu 64,fgd",
  ]);
  const shares = runs.slice(3, 6).map(({ summary }) => summary.utilization.gpu);
  expect(new Set(shares).size).toBe(3);
  expect(policies[1].utilization.gpu).toEqual({
    mean: expect.closeTo((shares[0] + shares[1] + shares[2]) / 3, 9),
    min: Math.min(...shares),
    max: Math.max(...shares),
  });
  expect(policies[3].utilization.gpu.min).toBeGreaterThan(policies[1].utilization.gpu.max);
});

test.each(KINDS)("%s: runs are the same on either engine, in any order, and through JSON", async (kind) => {
  const options = { kind, fleet, workloads, policies: ["binpack", "fgd", "random"], seeds: [1, 2] };
  const throughJson = (data) => JSON.parse(JSON.stringify(data));
  const { config, scenarios } = throughJson(expand({ ...options, engine: "js" }));
  const runner = new Runner(config);
  const runs = scenarios.toReversed().map((scenario) => throughJson(runner.run(scenario)));
  expect(summarize(runs.toReversed())).toStrictEqual(await simulate({ ...options, engine: "wasm" }));
});

test("detail tells capacity stranded by cpu from slivers of cards, for the first seed", async () => {
  const options = { kind: "fill", fleet: fleetOf(3, 2), seeds: [1, 2], detail: true };
  const { runs } = await simulate({ ...options, workloads: [{ id: "a", resources: { cpu: 1 }, gpu: { share: 0.6 } }] });
  expect(runs[0].detail).toEqual({
    stranded: [
      { reason: "no-fitting-gpu", share: 0.3 },
      { reason: "insufficient-resource", resource: "cpu", share: 0.25 },
    ],
    nodes: ["n-0", "n-1"].map((id) => ({ id, utilization: 0.45 })),
  });
  expect(runs[1]).not.toHaveProperty("detail");
});

test("progress rises to the total", async () => {
  const seen = [];
  await simulate({ kind: "fill", fleet, workloads, seeds: [1, 2, 3], onProgress: (progress) => seen.push(progress) });
  expect(seen.at(-1)).toEqual({ done: 3, total: 3, fraction: 1 });
  expect(seen).toEqual(seen.toSorted((a, b) => a.fraction - b.fraction));
});

test("a signal stops it, before it begins or in the middle of a run", async () => {
  const options = { kind: "fill", fleet: fleetOf(32, 100_000), workloads };
  await expect(simulate({ ...options, signal: AbortSignal.abort() })).rejects.toMatchObject({ name: "AbortError" });
  const seen = [];
  const stopped = simulate({ ...options, signal: AbortSignal.timeout(1), onProgress: ({ done }) => seen.push(done) });
  await expect(stopped).rejects.toMatchObject({ name: "TimeoutError" });
  expect(new Set(seen)).toEqual(new Set([0]));
});

const variants = [
  { name: "a", fleet },
  { name: "b", fleet: { nodes: [{}] } },
];

test.each([
  [{ kind: "fil" }, 'kind: "fil" is not a choice here; did you mean "fill"?'],
  [{ policy: "fgd" }, "policy: unknown key"],
  [{ policies: [] }, "policies: the list is empty"],
  [{ seeds: [1, 1] }, "seeds[1]"],
  [{ seeds: [0.5] }, "seeds[0]: 0.5 is not a whole number"],
  [{ load: 0 }, "load: 0 is not a load"],
  [{ load: 130 }, "load: 130 is more than the limit of 100"],
  [{ by: "zone" }, "by: it is an option of failures, not of fill"],
  [{ fleet: undefined }, '"fleet" is missing'],
  [{ fleets: variants }, "not both"],
  [{ fleet: undefined, fleets: variants }, "b: nodes[0].id"],
  [{ workloads: { id: "a" } }, "workloads: a map is not a list"],
  [{ kind: "replay", workloads: [{ id: "a" }, { id: "a" }] }, "workloads[1].id"],
  [{ kind: "replay", workloads: [{ id: "a", start: "soon" }] }, "workloads[0].start"],
])("refuses %j", async (options, message) => {
  const refusal = simulate({ kind: "fill", fleet, workloads, ...options });
  await expect(refusal).rejects.toMatchObject({ name: "FleetfitError", message: expect.stringContaining(message) });
});
