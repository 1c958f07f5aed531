import { describe, expect, test } from "vitest";
import { createFleet } from "../../../sdk/index.js";
import { errorOf } from "../../support/builders.js";
import { at, cloud, cores, follows, stateOf } from "./support.js";

// "large" fits only on "b", which is also the least allocated node, and so is where a cluster would send "small".
const tight = (roomOnB = 4) => ({
  nodes: [cores("a", 6), cores("b", roomOnB), cores("c", 3)],
  running: [cores("large", 4, at("a")), cores("small", 2, at("a")), cores("fixed", 1, at("c"))],
});

function warningsOf(document, options) {
  const warnings = [];
  const plan = createFleet(document, { onWarning: (warning) => warnings.push(warning) }).drain({ node: "a" }, options);
  expect(plan.unplaced).toEqual([]);
  return warnings;
}

describe("a drain that the cluster places", () => {
  test("is unchecked if the order of eviction decides it", () => {
    expect(warningsOf(tight(), { placedBy: "cluster" })).toMatchObject([
      { code: "depends-on-scheduler", unchecked: true, objects: ["large"] },
    ]);
  });

  test("has no warning if any order will do, or if the plan picks the nodes", () => {
    expect(warningsOf(tight(6), { placedBy: "cluster" })).toEqual([]);
    expect(warningsOf(tight())).toEqual([]);
  });

  test("does not count on the scheduler to keep a replica off a node with cards", () => {
    const document = tight();
    document.nodes[1].gpus = [{ count: 1 }];
    expect(warningsOf(document, { placedBy: "cluster" })).toMatchObject([{ objects: ["large"] }]);
  });

  test("does not count on the scheduler to leave room beside a partner", () => {
    const document = {
      nodes: [cores("a", 4), cores("roomy", 8), cores("small", 2)],
      running: [cores("web", 2, at("a")), cores("cache", 2, { ...at("a"), ...follows("web") })],
    };
    expect(warningsOf(document, { placedBy: "cluster" })).toMatchObject([{ objects: ["cache"] }]);
    document.nodes.pop();
    expect(warningsOf(document, { placedBy: "cluster" })).toEqual([]);
  });

  test("counts on the nodes that the plan buys", () => {
    const document = { ...tight(), nodes: [cores("a", 6)], running: tight().running.slice(0, 2) };
    const pools = [{ name: "default", tiers: [{ name: "owned" }, cloud()] }];
    expect(warningsOf({ ...document, pools }, { placedBy: "cluster" })).toEqual([]);
  });

  test("refuses an unknown placer", () => {
    const error = errorOf(() => createFleet(tight()).drain({}, { placedBy: "me" }));
    expect(error.path).toBe("options.placedBy");
  });
});

describe("a rolling drain that the cluster places", () => {
  test("blocks a node whose drain depends on the scheduler, and changes nothing", () => {
    const fleet = createFleet(tight());
    const before = stateOf(fleet);
    expect(fleet.rollingDrain({ node: "a" }).blocked).toEqual([]);
    expect(fleet.rollingDrain({ node: "a" }, { placedBy: "cluster" })).toMatchObject({
      waves: [],
      blocked: [{ node: "a", dependsOnScheduler: true, unplaced: [{ workload: "large", from: "a" }] }],
    });
    expect(stateOf(fleet)).toEqual(before);
  });

  test("makes a wave smaller where that is enough", () => {
    const fleet = createFleet({
      nodes: [cores("a", 4), cores("a2", 2), cores("b", 4), cores("c", 3)],
      running: [cores("large", 4, at("a")), cores("small", 2, at("a2")), tight().running[2]],
    });
    const wavesOf = (placedBy) => fleet.rollingDrain({ node: ["a", "a2"] }, { maxUnavailable: 2, placedBy }).waves;
    expect(wavesOf("plan").map(({ nodes }) => nodes)).toEqual([["a", "a2"]]);
    expect(wavesOf("cluster").map(({ nodes }) => nodes)).toEqual([["a"], ["a2"]]);
  });

  test("buys a surge node to be safe, and gives it back", () => {
    const pools = [{ name: "default", tiers: [{ name: "owned" }, cloud()] }];
    const fleet = createFleet({ ...tight(), pools });
    const { waves, blocked, finish } = fleet.rollingDrain({ node: "a" }, { placedBy: "cluster", surge: 1 });
    expect(blocked).toEqual([]);
    expect(waves[0].plan.provisions).toHaveLength(1);
    for (const plan of [waves[0].plan, finish]) fleet.apply(plan);
    expect(fleet.nodes()).toHaveLength(3);
  });
});
