import { describe, expect, test } from "vitest";
import { createFleet } from "../../../sdk/index.js";
import { at, cloud, cores, follows, stateOf, zone } from "./support.js";

const tasks = [{ name: "in" }, { name: "out" }];
const document = {
  nodes: [
    cores("a", 8, { gpus: [{ count: 2 }], ...zone("x") }),
    cores("b", 8, zone("y")),
    cores("tainted", 8, { taints: [{ key: "live" }] }),
  ],
  pools: [{ name: "live", tiers: [cloud({ maxNodes: 1 })] }],
  running: [
    cores("db", 2, { ports: [{ port: 80 }], gpu: { share: 0.6 }, ...at("a") }),
    cores("cache", 1, at("a")),
    cores("reader", 1, { ...follows("cache"), ...at("a") }),
    cores("pinned", 1, { migrate: "never", ...at("b") }),
    cores("gang", 1, { gang: { topology: "zone" }, ...at("b", "b") }),
    { id: "pair", tasks, ...at("b") },
  ],
};

const ref = (workload, more = {}) => ({ workload, replica: 0, task: "main", ...more });
const put = (node, more = {}) => ref("w", { node, ...more });
const move = (workload, from, to, more = {}) => ({ moves: [ref(workload, { from, to, ...more })] });
const evict = (workload, node, more = {}) => ref(workload, { node, reason: "preempted", ...more });
const add = (node, more = {}) => ({ node, pool: "live", tier: "cloud", instanceType: "m", ...more });
const second = { replica: 1 };

describe("a plan is refused whole if it", () => {
  test.each([
    [
      "overfills a node",
      { placements: [put("a"), put("a", second)] },
      cores("w", 3, { replicas: 2 }),
      /placements\[1\].*"cpu"/,
    ],
    ["overfills a card", { placements: [put("a", { gpus: [0] })] }, { gpu: { share: 0.5 } }, /card 0/],
    ["names a card that is not there", { placements: [put("a", { gpus: [2] })] }, { gpu: {} }, /card 2/],
    [
      "names one card twice",
      { placements: [put("a", { gpus: [1, 1] })] },
      { gpu: { count: 2, share: 0.1 } },
      /2 distinct/,
    ],
    ["ignores a taint", { placements: [put("tainted")] }, {}, /untolerated-taint/],
    ["ignores a pool", { placements: [put("a")] }, { pools: ["live"] }, /wrong-pool/],
    ["takes a port twice", { placements: [put("a")] }, { ports: [{ port: 80 }] }, /port-in-use/],
    ["misses a partner", { placements: [put("b")] }, follows("db"), /fails-affinity/],
    [
      "skews a spread",
      { placements: [put("a"), put("a", second)] },
      { replicas: 2, spread: [{ topology: "zone" }] },
      /fails-spread/,
    ],
    ["names no node", { placements: [put("c")] }, {}, /no such node/],
    ["places a replica twice", { placements: [put("a"), put("b")] }, { replicas: 2 }, /running already/],
    ["places too many", { placements: [put("a"), put("b", second)] }, {}, /more than its workload/],
    ["places part of a gang", { placements: [put("a")] }, { replicas: 2, gang: true }, /too few replicas/],
    ["places part of a replica", { placements: [put("a", { task: "in" })] }, { tasks }, /just the tasks/],
    [
      "parts a replica's tasks",
      { placements: [put("a", { task: "in" }), put("b", { task: "out" })] },
      { tasks },
      /one "node"/,
    ],
    ["comes without its workload", { placements: [put("a")] }, undefined, /pass apply the workloads/],
    ["keeps a replica whose needs changed", {}, cores("cache", 2), /cannot stay/],
    ["keeps a replica that breaks a new rule", {}, cores("cache", 1, { require: { zone: "y" } }), /cannot stay/],
    ["evicts what is not there", { evictions: [evict("db", "b")] }, undefined, /no task "main" running on "b"/],
    ["evicts twice", { evictions: [evict("db", "a"), evict("db", "a")] }, undefined, /twice/],
    ["preempts a pinned replica", { evictions: [evict("pinned", "b")] }, undefined, /is pinned/],
    ["preempts a peer", { evictions: [evict("db", "a", { for: "w" })] }, {}, /lower priority/],
    ["preempts part of a gang", { evictions: [evict("gang", "b")] }, undefined, /too few replicas/],
    ["evicts part of a replica", { evictions: [evict("pair", "b", { task: "in" })] }, undefined, /only some tasks/],
    ["moves a pinned replica", move("pinned", "b", "a"), undefined, /is pinned/],
    ["moves onto room that it has yet to give up", move("db", "a", "a", { gpus: [0] }), undefined, /card 0/],
    ["moves a partner away", move("cache", "a", "b"), undefined, /parts replica 0 of "reader"/],
    ["moves a follower away", move("reader", "a", "b"), undefined, /parts replica 0 of "reader"/],
    ["moves half a gang", move("gang", "b", "a"), undefined, /one "zone"/],
    ["moves half a replica", move("pair", "b", "a", { task: "in" }), undefined, /one "node"/],
    ["moves onto a node that it cordons", { ...move("cache", "a", "b"), cordons: ["b"] }, undefined, /cordoned/],
    ["passes maxNodes", { provisions: [add("x"), add("y")] }, undefined, /provisions\[1\].*maxNodes/],
    ["provisions an unknown type", { provisions: [add("x", { instanceType: "xl" })] }, undefined, /offers no "xl"/],
    ["provisions under a name that is taken", { provisions: [add("a")] }, undefined, /"a" already/],
  ])("%s", (_, steps, workload, message) => {
    const fleet = createFleet(document);
    const before = stateOf(fleet);
    expect(() => fleet.apply({ ...fleet.plan([]), ...steps }, workload && { id: "w", ...workload })).toThrow(
      expect.objectContaining({ code: "invalid-plan", message: expect.stringMatching(message) }),
    );
    expect(stateOf(fleet)).toEqual(before);
  });
});

test.each([
  [() => null, "invalid-value", "plan"],
  [({ basis, ...plan }) => plan, "missing-key", "plan.basis"],
  [(plan) => ({ ...plan, version: 2 }), "unsupported-version", "plan.version"],
  [(plan) => ({ ...plan, move: [] }), "unknown-key", "plan.move"],
  [(plan) => ({ ...plan, placements: [put("a", { gpus: [-1] })] }), "invalid-value", "plan.placements[0].gpus[0]"],
  [(plan) => ({ ...plan, cordons: ["c"] }), "unknown-node", "plan.cordons[0]"],
])("what is not a plan of this release is refused with its place (%#)", (spoil, code, path) => {
  const fleet = createFleet(document);
  expect(() => fleet.apply(spoil(fleet.plan([])))).toThrow(expect.objectContaining({ code, path }));
});

test("a plan is stale while the fleet differs, and good for any equal fleet", () => {
  const fleet = createFleet(document);
  const workload = cores("w", 1);
  const plan = fleet.plan(workload);
  fleet.place(cores("other", 1));
  expect(() => fleet.apply(plan, workload)).toThrow(expect.objectContaining({ code: "stale-plan" }));
  fleet.release("other");
  for (const equal of [createFleet(fleet.toJSON()), fleet]) {
    equal.apply(plan, workload);
    expect(equal.running("w").at).toEqual([{ node: plan.placements[0].node }]);
  }
});

test("a plan in which optimize let a later workload give up its room first is applied", () => {
  const start = { nodes: [cores("a", 8)], running: [cores("old", 4, at("a", "a"))] };
  const workloads = [cores("new", 3), cores("old", 4)];
  const [placed, applied] = [createFleet(start), createFleet(start)];
  const plan = placed.place(workloads, { optimize: true });
  applied.apply(plan, workloads);
  expect([plan.unplaced, stateOf(applied)]).toEqual([[], stateOf(placed)]);
});

test.each([
  ["takes new fields in place", [cores("cache", 1, { priority: 3 })]],
  ["leaves all as it was when a replacement does not fit", [cores("cache", 1, { require: { zone: "z" } })]],
  ["leaves a pinned replica as it was", [cores("pinned", 1, { migrate: "never", require: { zone: "x" } })]],
  [
    "follows a partner that is then scaled away",
    [cores("w", 1, { priority: 1, ...follows("db") }), { id: "db", replicas: 0 }],
  ],
  ["preempts and provisions", [cores("w", 8, { priority: 1, replicas: 2 })]],
])("applying, like placing, %s", (_, workloads) => {
  const [placed, applied] = [createFleet(document), createFleet(document)];
  applied.apply(placed.place(workloads, { preempt: true }), workloads);
  expect(stateOf(applied)).toEqual(stateOf(placed));
});

describe("a plan that reopens and removes nodes", () => {
  const spreadFleet = () =>
    createFleet({
      nodes: [cores("a", 8), cores("b", 8, { state: "cordoned" })],
      running: [
        cores("web", 1, { spread: [{ topology: "node" }], ...at("a", "b") }),
        cores("agent", 1, { ...at("a", "b"), replicas: "all" }),
      ],
    });
  const moves = [{ workload: "web", replica: 0, task: "main", from: "a", to: "b" }];
  const applyTo = (fleet, steps) => fleet.apply({ basis: fleet.plan([]).basis, ...steps });

  test("leaves a removed node out of a spread, and ends its per-node replicas", () => {
    const fleet = spreadFleet();
    applyTo(fleet, { uncordons: ["b"], moves, removals: ["a"] });
    expect(fleet.nodes().map(({ id, state, replicas }) => [id, state, replicas.length])).toEqual([["b", "ready", 3]]);
    expect(stateOf(createFleet(fleet.toJSON()))).toEqual(stateOf(fleet));
  });

  test.each([
    [{ uncordons: ["b"], moves, cordons: ["a"] }, "plan.moves[0]"],
    [{ moves, removals: ["a"] }, "plan.moves[0]"],
    [{ uncordons: ["b"], moves, removals: ["a", "b"] }, "plan.removals[1]"],
    [{ removals: ["a"] }, "plan.removals[0]"],
    [{ removals: ["c"] }, "plan.removals[0]"],
  ])("%j is refused", (steps, path) => {
    const fleet = spreadFleet();
    expect(() => applyTo(fleet, steps)).toThrow(expect.objectContaining({ path }));
    expect(stateOf(fleet)).toEqual(stateOf(spreadFleet()));
  });
});
