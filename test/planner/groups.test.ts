import { expect, test } from "vitest";
import { createFleet } from "../../sdk/index.js";
import {
  at,
  cores,
  elastic,
  labelled,
  livePool,
  machine,
  nodesOf,
  planFor,
  pluck,
  reasonsOf,
} from "../support/builders.js";

const tasksOf = (...sizes) => sizes.map((cpu, index) => ({ name: `t${index}`, resources: { cpu } }));
const alike = (count, cpu) => ({ nodes: [cores("n", cpu, { count })] });
const racks = {
  nodes: [cores("a", 4, { count: 3, labels: { rack: "r1" } }), cores("b", 8, { count: 2, labels: { rack: "r2" } })],
};

test("of two gangs that cannot both fit, the second holds nothing", () => {
  const gang = (id) => cores(id, 1, { replicas: 4, gang: true });
  const plan = planFor(alike(6, 1), [gang("first"), gang("second"), cores("small", 1, { replicas: 2 })]);
  expect(pluck(plan.unplaced, "workload")).toEqual(Array(4).fill("second"));
  expect(plan.summary.placed).toBe(6);
  expect(reasonsOf(plan)).toEqual(["insufficient-resource cpu: 6", "gang-incomplete: 0"]);
});

test.each([
  [3, 3],
  [4, 0],
])("a gang of 5 with min %i places %i where 3 fit", (min, placed) => {
  expect(planFor(alike(3, 1), cores("w", 1, { replicas: 5, gang: { min } })).summary.placed).toBe(placed);
});

test.each([undefined, 2])("with min %s, a gang finds the rack that holds all of it", (min) => {
  const plan = planFor(racks, cores("w", 4, { replicas: 4, gang: { min, topology: "rack" } }));
  expect(nodesOf(plan)).toEqual(["b-0", "b-0", "b-1", "b-1"]);
});

test("a gang grows in its own rack, even if one of its nodes has lost the label", () => {
  const gang = cores("w", 1, { gang: { min: 2, topology: "rack" } });
  const document = { nodes: [labelled("bare", {}), ...racks.nodes], running: [{ ...gang, ...at("bare", "b-0") }] };
  expect(
    nodesOf(planFor(document, { ...gang, replicas: 3, policy: "spread", prefer: [{ where: { rack: "r1" } }] })),
  ).toEqual(["b-1"]);
});

test("a gang gets a dearer type where the cheapest would use up maxNodes", () => {
  const pools = livePool(elastic("cloud", [machine("small", 4, 1), machine("large", 16, 5)], { maxNodes: 1 }));
  const { provisions } = planFor({ pools }, cores("w", 4, { replicas: 3, gang: true }));
  expect(pluck(provisions, "instanceType")).toEqual(["large"]);
});

test.each([[[4, 4, 3, 3, 6]], [[5, 4, 4, 3, 2, 2]]])("tasks of %j cores fill two nodes of 10", (sizes) => {
  expect(planFor(alike(2, 10), { id: "w", tasks: tasksOf(...sizes), together: "none" }).summary.placed).toBe(1);
});

test.each([
  [undefined, [2, 4], ["b-0", "b-0"]],
  [undefined, [5, 5], []],
  ["rack", [4, 4, 4, 4], ["b-0", "b-0", "b-1", "b-1"]],
  ["rack", [8, 8, 1], []],
  ["none", [8, 8, 1], ["b-0", "b-1", "a-0"]],
])("together %s puts tasks of %j cores on %j", (together, sizes, expected) => {
  expect(nodesOf(planFor(racks, { id: "w", tasks: tasksOf(...sizes), together }))).toEqual(expected);
});

test("a gang that is refused does not count the nodes that it would have provisioned", () => {
  const pools = livePool(elastic("cloud", [machine("m", 4, 1)], { maxNodes: 2 }));
  const plan = planFor({ ...alike(1, 4), pools }, cores("w", 4, { replicas: 4, gang: true }));
  expect([plan.provisions, reasonsOf(plan)]).toEqual([[], ["insufficient-resource cpu: 1", "gang-incomplete: 0"]]);
});

test("alike gangs are refused alike, until room comes free", () => {
  const gang = (id) => cores(id, 4, { replicas: 2, gang: true });
  const document = { ...alike(2, 4), running: [cores("old", 4, at("n-0"))] };
  const { unplaced, placements } = planFor(document, [
    gang("a"),
    gang("b"),
    cores("old", 4, { replicas: 0 }),
    gang("c"),
  ]);
  expect(unplaced.slice(2)).toEqual(unplaced.slice(0, 2).map((each) => ({ ...each, workload: "b" })));
  expect(pluck(placements, "workload")).toEqual(["c", "c"]);
});

test("a search that gives up says so", () => {
  // Even sizes can never fill odd nodes, which no bound on totals shows.
  const sizes = Array.from({ length: 24 }, (_, index) => 20 + 2 * index);
  const nodes = Array.from({ length: 8 }, (_, index) => cores(`n${index}`, 115 + 4 * index));
  const plan = planFor({ nodes }, { id: "w", tasks: tasksOf(...sizes), together: "none" });
  expect(reasonsOf(plan)[0]).toBe("search-limit: 0");
});

test("nodes that only a later task's own rules tell apart are both tried", () => {
  const tasks = [
    { name: "large", resources: { cpu: 4 } },
    { name: "small", resources: { cpu: 2 }, require: { disk: "ssd" } },
  ];
  const fleet = createFleet({ nodes: [cores("a", 4, { labels: { disk: "ssd" } }), cores("b", 4)] });
  expect(nodesOf(fleet.plan({ id: "job", tasks, together: "none" }))).toEqual(["b", "a"]);
});
