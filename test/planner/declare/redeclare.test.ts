import fc from "fast-check";
import { expect, test } from "vitest";
import { at, cores, labelled, pluck, reasonsOf, steps } from "../../support/builders.js";
import { checkProperty, listOf } from "../../support/generators.js";
import { sortByKeys } from "../../support/sort.js";
import { Trial } from "../../support/trial.js";

const nodes = [..."abc"].map((id) => labelled(id, { zone: id }));
const web = (cpu, replicas, more = {}) => cores("web", cpu, { replicas, ...more });
const running = (where, more = {}) => Trial.of({ nodes, running: [web(4, 0, { ...more, ...at(...where) })] });
const changesOf = ({ evictions, placements }) => [...steps(evictions), ...steps(placements)];
const spread = { spread: [{ topology: "zone" }] };

test.each([
  ["the same needs, spelt otherwise, change nothing", "ab", web("4000m", 2), []],
  ["other fields change in place", "ab", web(4, 2, { priority: 3, labels: { team: "x" } }), []],
  [
    "a replica that then breaks a rule is replaced",
    "ab",
    web(4, 2, { avoid: { zone: "a" } }),
    ["web/0 a replaced", "web/0 b"],
  ],
  ["as few as need be, for a relation", "aab", web(4, 3, spread), ["web/1 a replaced", "web/1 c"]],
  [
    "a replacement may use the old room",
    "abc",
    web(8, 3),
    [..."abc"].map((id, n) => `web/${n} ${id} replaced`).concat("web/0 a", "web/1 b", "web/2 c"),
  ],
  ["if one replacement does not fit, all the old ones stay", "aabc", web(8, 4), []],
  ["scaling down takes the highest numbers", "aab", web(4, 1), ["web/2 b scaled-down", "web/1 a scaled-down"]],
  ["a count of 0 removes it", "a", web(4, 0), ["web/0 a scaled-down"]],
  ["replicas: all fills the other nodes", "b", web(4, "all"), ["web/1 a", "web/2 c"]],
])("%s", (_, where, workload, expected) => {
  const trial = running(where);
  expect(changesOf(trial.place([workload]))).toEqual(expected);
  trial.checkState();
});

test("a failed replacement leaves the old declaration, and lists every replica", () => {
  const trial = running("aabc");
  expect(pluck(trial.place([web(8, 4)]).unplaced, "replica")).toEqual([0, 1, 2, 3]);
  expect(trial.fleets[0].running("web").resources).toEqual({ cpu: 4 });
});

test("a pinned replica stays, and is listed as pinned", () => {
  const plan = running("a", { migrate: "never" }).place([web(2, 1, { migrate: "never" })]);
  expect([changesOf(plan), reasonsOf(plan)]).toEqual([[], ["pinned: 0"]]);
});

test("replicas keep their numbers, and scaling up fills the lowest gap", () => {
  const trial = running("abc");
  trial.change("release", "web", 1);
  expect(pluck(trial.place([web(4, 4)]).placements, "replica")).toEqual([1, 3]);
});

test("a replica on an unreachable node is replaced under its number; one on a cordoned node stays", () => {
  const trial = running("abc");
  trial.change("updateNode", "a", { state: "cordoned" });
  trial.change("updateNode", "b", { state: "unreachable" });
  expect(changesOf(trial.place([web(4, 3)]))).toEqual(["web/1 b node-lost", "web/1 c"]);
});

test("a lost replica is evicted even if it has nowhere to go", () => {
  const trial = running("aabbcc");
  trial.change("updateNode", "c", { state: "unreachable" });
  const plan = trial.place([web(4, 6)]);
  expect([pluck(plan.evictions, "reason"), pluck(plan.unplaced, "replica")]).toEqual([
    ["node-lost", "node-lost"],
    [4, 5],
  ]);
});

test("a node that was relabelled since evicts nobody while the rule stays the same", () => {
  const require = { zone: "a" };
  const trial = running("a", { require });
  trial.change("updateNode", "a", { labels: {} });
  expect(changesOf(trial.place([web(4, 1, { require, priority: 1 })]))).toEqual([]);
});

test("scaling down takes from the most crowded domain, and among equals the highest number", () => {
  const grid = Array.from({ length: 12 }, (_, n) => labelled(`n${n}`, { zone: n % 3, rack: n >> 2 }));
  const where = listOf(fc.constantFrom(...pluck(grid, "id")), 20);
  const topologies = fc.shuffledSubarray(["zone", "rack", "node"]);
  checkProperty(100, where, topologies, fc.nat(2), fc.nat(5), (where, topologies, spreads, replicas) => {
    const workload = {
      id: "web",
      spread: topologies.slice(0, spreads).map((topology) => ({ topology })),
      resilience: topologies.slice(spreads),
    };
    const trial = Trial.of({ nodes: grid, running: [{ ...workload, ...at(...where) }] });
    const world = trial.world.copy();
    const crowding = (binding, key) =>
      world.bindings.filter((each) => world.labelOf(each, key) === world.labelOf(binding, key));
    for (const { replica } of trial.plan([{ ...workload, replicas }]).evictions) {
      const order = (binding) => [...topologies.map((key) => -crowding(binding, key).length), -binding.replica];
      expect(replica).toBe(sortByKeys(world.bindings, order)[0].replica);
      world.release("web", replica);
    }
  });
});
