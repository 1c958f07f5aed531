import { describe, expect, test } from "vitest";
import { createFleet } from "../../../sdk/index.js";
import { batchOf, checkProperty } from "../../support/generators.js";
import { at, busyFleet, cores, routes, SCENES } from "./support.js";

const box = (id, count, model = "A100", labels = {}) => ({ id, gpus: [{ model, count }], labels });
const cards = (id, count, more = {}) => ({ id, gpu: { count }, ...more });

/** Applies the moves, and checks that `place` then leaves out just what the plan said. */
function madeRoom(fleet, workloads, options = {}) {
  const plan = fleet.rebalance({ workloads, ...options });
  fleet.apply(JSON.parse(JSON.stringify(plan)));
  expect(fleet.plan(workloads).unplaced).toEqual(plan.unplaced);
  return plan;
}

test("it clears the node that takes fewest moves, whatever the priorities", () => {
  const running = [cards("low", 1, at("p", "p")), cards("high", 2, { priority: 9, ...at("q") })];
  const fleet = createFleet({ nodes: [box("p", 4), box("q", 4)], running });
  expect(routes(madeRoom(fleet, cards("train", 4, { preempt: "never" })))).toEqual(["high#0 q>p"]);
});

test("each replica in turn gets the node that then takes fewest moves", () => {
  const nodes = [...["p", "q", "r", "s"].map((id) => cores(id, 8)), cores("small", 7)];
  const running = [cores("job", 1, at("p", "p", "p", "q", "r", "r", "s", "s", "s", "s"))];
  const budgets = [{ name: "job", workloads: { workload: "job" }, maxUnavailable: 9 }];
  const plan = madeRoom(createFleet({ nodes, running, budgets }), cores("large", 8, { replicas: 2 }));
  expect(plan.unplaced).toEqual([]);
  expect(plan.moves.map(({ from }) => from)).toEqual(["q", "r", "r"]);
});

test("it moves nothing if the workloads fit, or if no moves would help", () => {
  const fleet = createFleet({ nodes: [box("p", 4), box("q", 4)], running: [cards("job", 3, at("p", "q"))] });
  expect(madeRoom(fleet, cards("small", 1))).toMatchObject({ moves: [], unplaced: [] });
  expect(madeRoom(fleet, cards("large", 2))).toMatchObject({ moves: [], unplaced: [{ workload: "large" }] });
});

test("a replica changes its model of card only if it lists the other", () => {
  const movesWith = (models) => {
    const running = [{ id: "job", gpu: { models }, ...at("p") }];
    return routes(madeRoom(createFleet({ nodes: [box("p", 4), box("q", 2, "T4")], running }), cards("train", 4)));
  };
  expect([movesWith(undefined), movesWith(["A100", "T4"])]).toEqual([[], ["job#0 p>q"]]);
});

test("a share moves to another card of its own node", () => {
  const running = [
    {
      id: "job",
      replicas: 2,
      gpu: { share: 0.3 },
      at: [
        { node: "p", gpus: [0] },
        { node: "p", gpus: [1] },
      ],
    },
  ];
  expect(madeRoom(createFleet({ nodes: [box("p", 2)], running }), cards("train", 1))).toMatchObject({
    moves: [{ to: "p" }],
    unplaced: [],
  });
});

test("a gang gets the leaf that takes fewest moves, and passes over what cannot move", () => {
  const nodes = ["a", "b", "c"].flatMap((leaf) => [0, 1].map((index) => box(`${leaf}${index}`, 8, "A100", { leaf })));
  const running = [
    cards("pinned", 1, { migrate: "never", ...at("a0") }),
    cards("job", 1, at("b0", "b0", "b0", "c0", "c1")),
  ];
  const train = cards("train", 8, { replicas: 2, gang: { topology: ["leaf"] } });
  expect(madeRoom(createFleet({ nodes, running }), train).moves.map(({ from }) => from)).toEqual(["c0", "c1"]);
  expect(madeRoom(createFleet({ nodes, running }), train, { maxMoves: 1 }).moves).toEqual([]);
});

test("it chooses other victims if the first have nowhere to go", () => {
  const running = [
    cores("large", 7, at("p")),
    cores("small", 2, at("q", "q")),
    cores("fixed", 4, { migrate: "never", ...at("r") }),
  ];
  const fleet = createFleet({ nodes: ["p", "q", "r"].map((id) => cores(id, 8)), running });
  expect(routes(madeRoom(fleet, cores("new", 8)))).toEqual(["small#0 q>r", "small#1 q>r"]);
});

describe.each(SCENES)("on $name fleets", ({ busy, workload }) => {
  test("its moves are valid, and are made only if more then fits", () => {
    checkProperty(150, busy, batchOf(workload), (scene, batch) => {
      const { nodes, running } = busyFleet(scene).toJSON();
      const fleet = createFleet({ nodes: nodes.map(({ pool, tier, ...node }) => node), running });
      const workloads = batch.map((each, index) => ({ ...each, id: `new${index}` }));
      const before = fleet.plan(workloads).unplaced.length;
      const { moves, unplaced } = madeRoom(fleet, workloads);
      expect(unplaced.length < before).toBe(moves.length > 0);
    });
  });
});
