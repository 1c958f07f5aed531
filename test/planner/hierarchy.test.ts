import fc from "fast-check";
import { expect, test } from "vitest";
import { createFleet } from "../../sdk/index.js";
import { cores, elastic, errorOf, livePool, machine, nodesOf, planFor, pluck } from "../support/builders.js";
import { listOf, upTo } from "../support/generators.js";
import { fewestSwitches, network, switchesOf } from "../support/network.js";

const networks = listOf(listOf(upTo(6, 1), 3), 4);
const LEVELS = ["leaf", "spine"];
const train = (replicas, more = {}) => ({
  id: "train",
  replicas,
  gpu: { count: 8 },
  gang: { topology: LEVELS },
  ...more,
});
const leavesOf = (nodes) => [...new Set(nodes.map((node) => node.split("-")[0]))].sort();

test("a gang uses as few spines, and then leaves, as brute force finds", () => {
  const property = fc.property(networks, fc.integer({ min: 1, max: 24 }), fc.boolean(), (spines, replicas, isOpen) => {
    const topology = isOpen ? [...LEVELS, "none"] : LEVELS;
    const plan = planFor({ nodes: network(spines) }, train(replicas, { gang: { topology } }));
    expect(switchesOf(nodesOf(plan))).toEqual(fewestSwitches(spines, replicas, isOpen ? Infinity : 1));
  });
  fc.assert(property, { seed: 1, numRuns: 150 });
});

test("of the leaves that hold it, a gang takes the tightest", () => {
  expect(
    leavesOf(
      nodesOf(
        planFor(
          {
            nodes: network([
              [8, 2],
              [5, 3],
            ]),
          },
          train(3),
        ),
      ),
    ),
  ).toEqual(["s1l1"]);
  expect(leavesOf(nodesOf(planFor({ nodes: network([[6, 5, 2, 1]]) }, train(8))))).toEqual(["s0l0", "s0l2"]);
});

test("a gang that does not fit says how near each level came", () => {
  const plan = planFor(
    {
      nodes: network([
        [2, 2, 3],
        [1, 4],
      ]),
    },
    train(8),
  );
  expect(plan.unplaced[0].reasons.at(-1).nearest).toEqual([
    { topology: "leaf", domain: "l1", fits: 4, needs: 8 },
    { topology: "spine", domain: "s0", fits: 7, needs: 8 },
  ]);
});

test("the fix that widens a gang keeps its levels, and lowering its minimum does too", () => {
  const { fixes } = createFleet({ nodes: network([[3], [3]]) }).explain(train(4));
  expect(pluck(fixes, "change")).toEqual(
    expect.arrayContaining(["let the gang span more than one spine", "lower gang.min to 3"]),
  );
});

test("replicas that keep apart are counted by node, not by card", () => {
  const apart = [{ workloads: { workload: "train" }, topology: "host" }];
  const nodes = network([[...Array(40).fill(2), 4]]);
  expect(leavesOf(nodesOf(planFor({ nodes }, train(4, { gpu: {}, apart }))))).toEqual(["s0l40"]);
});

test("a leaf that holds less than its count promises is passed over", () => {
  const tasks = [
    { name: "large", gpu: { count: 6 } },
    { name: "small", gpu: { count: 3 } },
  ];
  const plan = planFor({ nodes: network([[2, 3]]) }, train(2, { gpu: undefined, tasks, together: "none" }));
  expect(leavesOf(nodesOf(plan))).toEqual(["s0l1"]);
});

test("a gang above its minimum takes as many replicas as one spine holds", () => {
  const plan = planFor({ nodes: network([[2], [3, 3]]) }, train(8, { gang: { min: 2, topology: LEVELS } }));
  expect(plan.summary.placed).toBe(6);
});

test("a gang grows in its own leaf first, and then by the fewest leaves", () => {
  const fleet = createFleet({ nodes: network([[1, 1, 3, 4]]) });
  const gang = { min: 2, topology: LEVELS };
  fleet.place(train(2, { gang }));
  expect(leavesOf(nodesOf(fleet.place(train(6, { gang }))))).toEqual(["s0l2", "s0l3"]);
});

test("a drained replica stays in its gang's leaf, and a rebalance does not widen the gang", () => {
  const nodes = network([[2, 3]]);
  const running = [
    { id: "other", gpu: { count: 4 }, migrate: "never", at: [{ node: "s0l0-0" }] },
    train(2, { gpu: { count: 3 }, at: [{ node: "s0l1-0" }, { node: "s0l1-1" }] }),
  ];
  const fleet = createFleet({ nodes, running });
  expect(leavesOf(pluck(fleet.drain({ node: "s0l1-0" }).moves, "to"))).toEqual(["s0l1"]);
  expect(leavesOf(pluck(fleet.rebalance().moves, "to"))).not.toContain("s0l0");
});

test("a gang does not provision to save a leaf, and provisions in one zone when it must", () => {
  const pools = livePool({ name: "own" }, elastic("cloud", [machine("m", 8, 1)], { region: "r", zones: ["a", "b"] }));
  const nodes = ["a", "b"].map((zone) => cores(zone, 8, { pool: "live", labels: { zone, region: "r" } }));
  const job = (replicas) => cores("job", 8, { replicas, gang: { topology: ["zone", "region"] } });
  expect(planFor({ nodes, pools }, job(2)).provisions).toEqual([]);
  expect(pluck(planFor({ nodes, pools }, job(3)).provisions, "zone")).toEqual(["a", "a"]);
});

test.each([
  [[], /list is empty/],
  [["leaf", "leaf"], /duplicate level "leaf"/],
  [["none", "leaf"], /nothing is wider than "none"/],
])("the levels %j are refused", (topology, message) => {
  const error = errorOf(() => createFleet({}).plan(train(1, { gang: { topology } })));
  expect(error.message).toMatch(message);
  expect(error.path).toMatch(/^gang\.topology/);
});

test("a label by which replicas keep apart twice over still supplies one for each value", () => {
  const rackOf = (rack, hosts) =>
    Array.from({ length: 2 * hosts }, (_, index) =>
      cores(`${rack}-${index}`, 4, { labels: { host: rack + (index >> 1), rack, zone: "z" } }),
    );
  const apart = [{ app: "g" }, { workload: "g" }].map((workloads) => ({ workloads, topology: "host" }));
  const gang = cores("g", 1, { labels: { app: "g" }, replicas: 3, gang: { topology: ["rack", "zone"] }, apart });
  const plan = createFleet({ nodes: [...rackOf("small", 2), ...rackOf("large", 4)] }).plan(gang);
  expect(leavesOf(nodesOf(plan))).toEqual(["large"]);
});
