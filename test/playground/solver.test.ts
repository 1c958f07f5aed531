import { readFileSync } from "node:fs";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { comparePolicies } from "../../examples/playground/solver/compare.js";
import { load } from "../../examples/playground/solver/load.js";
import { pictureOf, positionsIn, usageOf } from "../../examples/playground/solver/picture.js";
import { rolesOf } from "../../examples/playground/solver/roles.js";
import { sampleByKind } from "../../examples/playground/solver/sample.js";
import { findSaving, planWaves } from "../../examples/playground/solver/upkeep.js";
import { whatIf } from "../../examples/playground/solver/what-if.js";
import { explainReplica } from "../../examples/playground/solver/why.js";
import { POLICY_NAMES } from "../../sdk/model/types.js";
import { simulate } from "../../sdk/simulate/index.js";

const PROJECTS = {
  "playground/presets": ["fleet", "workloads"],
  "gpu-training": ["fleet", "jobs", "urgent"],
  "live-video": ["fleet", "channels", "final"],
};

async function solve(folder, policy = "binpack") {
  const read = (name) => ({ name, text: readFileSync(`examples/${folder}/${name}.yaml`, "utf8") });
  const { solved } = await load({ files: PROJECTS[folder].map(read), settings: { policy } });
  const usages = solved.fleet.nodes().map((view) => usageOf(view, false));
  return { solved, usages, positions: positionsIn(pictureOf(usages)) };
}

describe.each(Object.keys(PROJECTS))("%s", (folder) => {
  test.each(POLICY_NAMES)("each replica's explanation leads to where it is, under %s", async (policy) => {
    const { solved, positions } = await solve(folder, policy);
    for (const { workload, replica, node } of solved.plan.placements) {
      const outcomes = explainReplica(solved, positions, workload, replica).tiers.map(({ outcome }) => outcome.node);
      expect(outcomes, `${workload} ${replica}`).toContain(node);
    }
  });

  test("failing a node strands what `simulate failures` says it does", async () => {
    const { solved, usages } = await solve(folder);
    const { runs } = await simulate({ kind: "failures", by: "node", fleet: solved.fleet.toJSON(), workloads: [] });
    expect(runs[0].cases).toHaveLength(usages.length);
    for (const { lost, displaced, unplaced } of runs[0].cases) {
      const [step] = whatIf(solved, usages, [{ action: "fail", label: "node", name: lost[0] }]).steps;
      const stranded = step.stranded.reduce((sum, { count }) => sum + count, 0);
      expect([step.moves.length, stranded]).toEqual([displaced - unplaced, unplaced]);
    }
  });
});

test.each(["fail", "drain"])("a replica that a %s sends to a node that is down is named", async (action) => {
  const dead = machine("dead", 4, { taints: [{ key: "node.kubernetes.io/unreachable", effect: "NoSchedule" }] });
  const running = [machine("web", 4, { tolerations: [{ operator: "Exists" }], at: [{ node: "live" }] })];
  const solved = await solvedFleet({ nodes: [machine("live", 4), dead], running });
  const usages = solved.fleet.nodes().map((view) => usageOf(view, false));
  const [step] = whatIf(solved, usages, [{ action, label: "node", name: "live" }]).steps;
  expect(step.warnings).toMatchObject([{ code: "node-down", unchecked: true, objects: ["web"] }]);
});

test("failing a rack loses and strands what `simulate failures` says, though two zones have a rack of its name", async () => {
  const places = [
    ["x", "r1"],
    ["y", "r1"],
    ["y", "r2"],
  ];
  const nodes = places.map(([zone, rack], index) =>
    machine(zone + rack, 4, { count: index + 1, labels: { zone, rack } }),
  );
  const solved = await solvedFleet({ nodes, workloads: [machine("web", 4, { replicas: 5 })] });
  const usages = solved.fleet.nodes().map((view) => usageOf(view, false));
  const { runs } = await simulate({ kind: "failures", by: "rack", fleet: solved.fleet.toJSON(), workloads: [] });
  const onPage = places.map(([zone, name]) => {
    const [step] = whatIf(solved, usages, [{ action: "fail", label: "rack", name, zone }]).steps;
    return [step.nodes, step.stranded.at(0)?.count ?? 0, step.warnings.length];
  });
  expect(onPage).toEqual([
    [1, 0, 0],
    [2, 1, 0],
    [3, 2, 0],
  ]);
  const simulated = runs[0].cases.map(({ nodes: lost, unplaced }) => [lost, unplaced]);
  expect(simulated.toReversed()).toEqual(onPage.map((each) => each.slice(0, 2)));
});

test("outages add up, provision outside the failed zone, and leave the plan alone", async () => {
  const { solved, usages } = await solve("live-video");
  const before = solved.fleet.toJSON();
  const { picture, steps } = whatIf(solved, usages, [
    { action: "fail", label: "zone", name: "eu-west-1a" },
    { action: "drain", label: "node", name: "studio-b" },
  ]);
  const sizeOf = (zones) => zones.find(({ name }) => name === "eu-west-1a").count;
  expect(steps.map(({ provisions }) => provisions.length > 0)).toEqual([true, true]);
  expect(sizeOf(picture.zones)).toBe(sizeOf(pictureOf(usages).zones));
  expect(solved.fleet.toJSON()).toEqual(before);
});

test("after any outages, names are unique and no node is bought in a zone that was taken away", async () => {
  const { solved, usages } = await solve("live-video");
  const zones = ["eu-west-1a", "eu-west-1b", "eu-west-1c"];
  const group = fc.oneof(
    fc.record({ label: fc.constant("zone"), name: fc.constantFrom(...zones) }),
    fc.record({ label: fc.constant("node"), name: fc.constantFrom(...usages.map(({ id }) => id)) }),
  );
  const outage = fc.tuple(fc.constantFrom("fail", "drain"), group).map(([action, where]) => ({ action, ...where }));
  let bought = 0;
  const check = (outages) => {
    const { picture, steps } = whatIf(solved, usages, outages);
    expect(new Set(picture.ids).size).toBe(picture.ids.length);
    const lost = new Set();
    for (const { outage, provisions } of steps) {
      if (outage.label === "zone") lost.add(outage.name);
      expect(provisions.filter(({ zone }) => lost.has(zone))).toEqual([]);
      bought += provisions.length;
    }
  };
  fc.assert(fc.property(fc.array(outage, { maxLength: 8 }), check), { seed: 1, numRuns: 150 });
  expect(bought).toBeGreaterThan(0);
});

test.each([
  ["formats/cluster.yaml", "fleet"],
  ["formats/deployment.yaml", "workloads"],
  ["formats/inventory.csv", "fleet"],
  ["formats/jobs.csv", "workloads"],
  ["formats/metrics.csv", "workloads"],
  ["gpu-machines/box.txt", "fleet"],
  ["savings/node-pool.yaml", "fleet"],
  ["savings/prices.csv", "prices"],
])("%s is taken for %s by its text alone", (path, role) => {
  const file = { name: `a.${path.split(".")[1]}`, text: readFileSync(`examples/${path}`, "utf8") };
  expect(rolesOf([file], undefined)[0].role).toBe(role);
});

test("an inventory with costs is no price list", () => {
  const text = "id,cpu,instance_type,cost_per_hour\na,4,m5.xlarge,0.2\n";
  expect(rolesOf([{ name: "a.csv", text }], undefined)[0].role).toBe("fleet");
});

test("a sample keeps each kind of node, in proportion", () => {
  const kindAt = (index) => (index === 777 ? "rare" : index % 10 === 9 ? "tenth" : "usual");
  const nodes = Array.from({ length: 1000 }, (_, index) => ({
    id: `n${index}`,
    labels: { rack: `r${index >> 3}` },
    gpus: [{ model: kindAt(index) }],
  }));
  const models = sampleByKind(nodes, 100).map(({ gpus }) => gpus[0].model);
  const counts = ["rare", "tenth", "usual"].map((kind) => models.filter((model) => model === kind).length);
  expect(counts).toEqual([1, 10, 90]);
});

const solvedFleet = async (fleet) =>
  (await load({ files: [{ name: "fleet.json", text: JSON.stringify(fleet) }], settings: {} })).solved;
const machine = (id, cpu, more) => ({ id, resources: { cpu }, ...more });

test("on Kubernetes, waves must hold when the cluster's scheduler picks the nodes", async () => {
  const blockedWith = async (labels) => {
    const running = [machine("large", 4), machine("small", 2)].map((each) => ({
      ...each,
      labels,
      at: [{ node: "a" }],
    }));
    const solved = await solvedFleet({ nodes: [machine("a", 6), machine("b", 4), machine("c", 2)], running });
    return planWaves(solved, {}).blocked.map(({ node }) => node);
  };
  expect(await blockedWith({})).not.toContain("a");
  expect(await blockedWith({ "k8s:namespace": "shop" })).toContain("a");
});

test("a saving comes with what was not checked about it", async () => {
  const candidateInstanceTypes = [{ instanceType: "t3a.small", resources: { cpu: 2 }, costPerHour: 1 }];
  const solved = await solvedFleet({
    pools: [{ name: "default", tiers: [{ name: "own" }, { name: "cloud", candidateInstanceTypes }] }],
    nodes: [machine("dear", 8, { costPerHour: 9 })],
    running: [machine("web", 1, { at: [{ node: "dear" }] })],
  });
  expect(findSaving(solved).warnings).toMatchObject([{ code: "burstable-type", unchecked: true }]);
});

test("a comparison of policies says that it leaves the quotas out", async () => {
  const quotas = [{ name: "team", workloads: {}, max: { cpu: 1 } }];
  const solved = await solvedFleet({ nodes: [machine("n", 8)], quotas, workloads: [machine("web", 1)] });
  expect((await comparePolicies(solved, () => {})).warnings).toMatchObject([{ code: "no-quotas", unchecked: true }]);
});

test("the page advises its own controls, and no flag", async () => {
  const messagesFor = async (files) => {
    const named = Object.entries(files).map(([name, text]) => ({ name, text }));
    return (await load({ files: named, settings: {} })).problems.map(({ message }) => message).join("\n");
  };
  const read = (name) => readFileSync(`examples/savings/${name}`, "utf8");
  const unpriced = {
    "a.yaml": read("cluster.yaml"),
    "b.yaml": read("node-pool.yaml"),
    "w.yaml": "{ id: w, resources: { cpu: 99 } }",
  };
  expect(await messagesFor(unpriced)).toMatch(/with no price list.*; open one$/m);
  expect(await messagesFor({ "a.csv": "id,cpu,Mem Size\nn,1,2\n" })).toMatch(/type mem size=memory_gib under Columns$/);
});

test("a workload's reason is the command's, and a node is the nearest only if it is nearer than others", async () => {
  const nodes = [machine("n", 4, { count: 2 }), machine("large", 6, { labels: { size: "large" } })];
  const workloads = [
    machine("lost", 1, { pools: ["moon"] }),
    machine("any", 7),
    machine("small", 7, { avoid: { size: "large" } }),
  ];
  const solved = await solvedFleet({ nodes, workloads });
  const positions = positionsIn(pictureOf(solved.fleet.nodes().map((view) => usageOf(view, false))));
  const [lost, any, small] = workloads.map(({ id }) => explainReplica(solved, positions, id));
  expect(lost.cause).toBe("no such pool");
  expect([any, small].map(({ refusals }) => refusals[0].nearest)).toEqual(["large, short by 1 core", undefined]);
});

test("a policy is called as good as the best only if it is so in the same order of arrival", async () => {
  const { solved } = await solve("playground/presets");
  const { verdict, policies } = await comparePolicies(solved, () => {});
  const random = policies.find(({ policy }) => policy === "random");
  expect(random.utilization.gpu.max).toBeGreaterThan(policies[0].utilization.gpu.mean);
  expect(verdict).toMatch(/As good in some orders of arrival: (?!.*random)/);
});
