import { expect, test } from "vitest";
import { withOwnKinds } from "../../../sdk/formats/prices/own-kinds.js";
import { createFleet } from "../../../sdk/index.js";
import { errorOf, machine, pluck } from "../../support/builders.js";
import { at, carryOut, cores, follows, zone } from "../moves/support.js";

const type = (cpu, costPerHour, more?) => machine(`c${cpu}`, cpu, costPerHour, more);
const node = (id, cpu, zone = "a", more = {}) =>
  cores(id, cpu, { tier: "cloud", instanceType: `c${cpu}`, labels: { zone }, ...more });
const owned = (id, cpu, costPerHour, more = {}) => cores(id, cpu, { costPerHour, ...more });

function rented(types, nodes, running, { tier = {}, pool = {}, ...more } = {}, options?) {
  const tiers = [{ name: "cloud", zones: ["a", "b"], candidateInstanceTypes: types, ...tier }];
  return createFleet({ pools: [{ name: "default", tiers, ...pool }], nodes, running, ...more }, options);
}
const consolidated = (fleet, options?) => carryOut(fleet, (each) => each.consolidate(options));
const costAfter = (fleet, options?) => consolidated(fleet.fork(), options).summary.fleetCostPerHour.after;

test("one large node gives way to two small ones, and then there is nothing more to save", () => {
  const fleet = rented([type(4, 1), type(64, 16)], [node("big", 64)], [cores("web", 4, at("big", "big"))]);
  const plan = consolidated(fleet);
  expect([plan.removals, plan.summary.fleetCostPerHour]).toEqual([["big"], { before: 16, after: 2, lowerBound: 2 }]);
  expect(fleet.consolidate()).toMatchObject({ moves: [], removals: [], provisions: [], obstacles: [] });
});

test("of equal savings, it takes the fewest moves", () => {
  const running = [cores("web", 1, at("p", "q", "q", "q", "q", "r", "r"))];
  const plan = consolidated(
    rented(
      [type(8, 1)],
      ["p", "q", "r"].map((id) => node(id, 8)),
      running,
    ),
  );
  expect([plan.removals, plan.provisions, plan.moves.length]).toEqual([["p", "r"], [], 3]);
});

test("nodes that stay trade replicas if that frees another", () => {
  const running = [cores("small", 3, at("p", "q")), cores("large", 6, at("r"))];
  const nodes = [owned("p", 6, 1), owned("q", 6, 1), owned("r", 6, 5)];
  expect(consolidated(createFleet({ nodes, running })).removals).toEqual(["r"]);
});

test("a fleet that is too full for any move says what a spare node would save", () => {
  const running = [cores("small", 3, at("p", "q")), cores("large", 5, at("r"))];
  const nodes = [owned("p", 5, 1), owned("q", 5, 5), owned("r", 6, 1)];
  const full = consolidated(createFleet({ nodes, running }));
  expect([full.moves, full.obstacles]).toEqual([[], [{ reason: "no-room", nodes: [], costPerHour: 5 }]]);
  const roomy = consolidated(createFleet({ nodes: [...nodes, owned("spare", 5, 9)], running }));
  expect([roomy.summary.fleetCostPerHour.after, roomy.obstacles]).toEqual([2, []]);
});

test("each obstacle is named, with the nodes that it keeps and their price", () => {
  const nodes = [
    ...["pinned", "db-0", "db-1", "disk", "free"].map((id) => node(id, 8)),
    node("elsewhere", 8, "b"),
    node("marked", 8, "a", { doNotDisrupt: true }),
    cores("unpriced", 1, { tier: "cloud", labels: { zone: "a" } }),
  ];
  const running = [
    cores("cache", 1, { migrate: "never", ...at("pinned") }),
    cores("db", 1, at("db-0", "db-1")),
    cores("index", 1, { volumes: [{ require: { node: "disk" } }], ...at("disk") }),
    cores("web", 1, at("free")),
  ];
  const budgets = [{ name: "shop/db", workloads: { workload: "db" }, maxUnavailable: 0 }];
  const plan = consolidated(rented([type(8, 1)], nodes, running, { budgets }), { where: { zone: "a" } });
  expect([plan.removals, plan.summary.fleetCostPerHour]).toEqual([["free"], { before: 7, after: 6, lowerBound: 6 }]);
  expect(plan.obstacles).toEqual([
    { reason: "disruption-budget", name: "shop/db", nodes: ["db-0", "db-1"], costPerHour: 2 },
    { reason: "pinned", name: "cache", nodes: ["pinned"], costPerHour: 1 },
    { reason: "no-other-node", name: "index", nodes: ["disk"], costPerHour: 1 },
    { reason: "where", nodes: ["elsewhere"], costPerHour: 1 },
    { reason: "do-not-disrupt", nodes: ["marked"], costPerHour: 1 },
    { reason: "no-price", nodes: ["unpriced"], costPerHour: 0 },
  ]);
});

test("a type with no price is never bought", () => {
  const types = [type(8, 1), { instanceType: "mystery", resources: { cpu: 8 } }];
  expect(rented(types, [node("p", 8)], [cores("web", 1, at("p"))]).consolidate().provisions).toEqual([]);
});

test("a pool's policy and its limits hold", () => {
  const fleetWith = (more) =>
    rented(
      [type(4, 1), type(64, 16)],
      [node("big", 64), node("idle", 4)],
      [cores("web", 4, at("big", "big", "big"))],
      more,
    );
  expect(consolidated(fleetWith({ pool: { disruption: { consolidate: "empty" } } }))).toMatchObject({
    removals: ["idle"],
    obstacles: [{ reason: "pool-policy", name: "default", nodes: ["big"] }],
  });
  expect([3, 4].map((maxNodes) => costAfter(fleetWith({ tier: { maxNodes } })))).toEqual([16, 3]);
  expect([72, 76].map((cpu) => costAfter(fleetWith({ pool: { limits: { cpu } } })))).toEqual([16, 3]);
  const pastItsLimit = rented(
    [type(4, 1)],
    [cores("p", 8, { tier: "cloud", costPerHour: 9, resources: { cpu: 8, fpga: 2 } })],
    [cores("web", 1, at("p"))],
    { pool: { limits: { fpga: 1 } } },
  );
  expect(pastItsLimit.consolidate()).toMatchObject({
    provisions: [],
    obstacles: [{ reason: "pool-limit", costPerHour: 8 }],
  });
  const obstaclesWith = (more) => fleetWith(more).consolidate().obstacles;
  const limit = { reason: "pool-limit", name: "default", nodes: [], costPerHour: 13 };
  expect([3, 4].map((maxNodes) => obstaclesWith({ tier: { maxNodes } }))).toEqual([[limit], []]);
  expect([0, 72].map((cpu) => obstaclesWith({ pool: { limits: { cpu } } }))).toEqual([[], [limit]]);
});

test.each(["node", "kubernetes.io/hostname"])(
  "the bound knows anti-affinity by %s, unless it is broken today",
  (topology) => {
    const boundWith = (...places) => {
      const nodes = ["p", "q", "r"].map((id) => node(id, 8, "a", { labels: { "kubernetes.io/hostname": id } }));
      const running = [cores("web", 1, { apart: [{ workloads: { workload: "web" }, topology }], ...at(...places) })];
      return rented([type(8, 1)], nodes, running).consolidate({ maxMoves: 0 }).summary.fleetCostPerHour.lowerBound;
    };
    expect(boundWith("p", "q", "r")).toBe(3);
    // The two that share a node may stay, so two nodes will do.
    expect(boundWith("p", "p", "q")).toBeLessThan(2);
  },
);

test("a plan that buys a burstable type says so", () => {
  const warningsWith = (instanceType) => {
    const warnings = [];
    const options = { onWarning: (warning) => warnings.push(warning) };
    rented(
      [type(2, 1, { instanceType }), type(8, 4)],
      [node("p", 8)],
      [cores("web", 1, at("p"))],
      {},
      options,
    ).consolidate();
    return warnings;
  };
  for (const name of ["t3a.small", "Standard_B2s", "e2-medium"])
    expect(warningsWith(name)).toMatchObject([{ code: "burstable-type", unchecked: true, objects: [name] }]);
  expect(["trn1.2xlarge", "t2d-standard-2", "e2-standard-2"].flatMap(warningsWith)).toEqual([]);
});

test("headroom, survive and maxMoves hold, and each has its price", () => {
  const nodes = [node("a0", 8), node("a1", 8), node("b0", 8, "b"), node("b1", 8, "b")];
  const fleet = rented([type(8, 1)], nodes, [cores("web", 2, at("a0", "a1", "b0", "b1"))]);
  expect(costAfter(fleet)).toBe(1);
  for (const [options, reason] of [
    [{ headroom: 0.25 }, "headroom"],
    [{ survive: "zone" }, "survive"],
    [{ maxMoves: 2 }, "max-moves"],
  ]) {
    expect(consolidated(fleet.fork(), options).obstacles).toEqual([{ reason, nodes: [], costPerHour: 1 }]);
  }
  consolidated(fleet, { survive: "zone" });
  expect(
    fleet
      .nodes()
      .map(({ labels }) => labels.zone)
      .sort(),
  ).toEqual(["a", "b"]);
});

test("racks of one name in two zones are survived apart, and named as unchecked", () => {
  const nodes = ["a", "b"].map((zone) => owned(zone, 8, 1, { count: 2, labels: { zone, rack: "r" } }));
  const heard = [];
  const fleet = createFleet(
    { nodes, running: [cores("web", 1, { resilience: ["rack"], ...at("a-0") })] },
    { onWarning: (each) => heard.push(each) },
  );
  const { removals, unplaced } = fleet.consolidate({ survive: "rack" });
  expect([removals.map(([zone]) => zone), unplaced]).toEqual([["a", "b"], []]);
  expect(heard).toMatchObject([{ code: "namesake-racks", unchecked: true }]);
});

test("a fleet that cannot survive is left as it is, and the plan says what would have no node", () => {
  const running = [cores("db", 1, { require: { zone: "a" }, ...at("p") })];
  const plan = rented([type(8, 1)], [node("p", 8), node("q", 8), node("r", 8, "b")], running).consolidate({
    survive: "zone",
  });
  expect([plan.removals, pluck(plan.unplaced, "workload")]).toEqual([[], ["db"]]);
});

test("a removed node is no domain of a spread", () => {
  const running = [cores("web", 1, { spread: [{ topology: "node" }], ...at("p", "q", "r", "p", "q", "r") })];
  const nodes = ["p", "q", "r"].map((id) => owned(id, 8, 1));
  expect(["plan", "cluster"].map((placedBy) => costAfter(createFleet({ nodes, running }), { placedBy }))).toEqual([
    1, 1,
  ]);
});

test("on a cluster, a replica may wait for its node to be deleted only if its budget does not wait for it", () => {
  const running = [cores("web", 1, { spread: [{ topology: "node" }], ...at("p", "q", "p", "q") })];
  const budgets = [{ name: "web", workloads: { workload: "web" }, maxUnavailable: 1 }];
  const fleet = createFleet({ nodes: [owned("p", 8, 1), owned("q", 8, 1)], running, budgets });
  expect(["plan", "cluster"].map((placedBy) => costAfter(fleet, { placedBy }))).toEqual([1, 2]);
});

test("on a cluster, a plan holds when replicas go to the least allocated node", () => {
  const nodes = [owned("p", 4, 1), owned("q", 4, 1), owned("big", 16, 4)];
  const fleet = createFleet({
    nodes,
    running: [cores("small", 1, at("big", "big", "big", "big")), cores("large", 4, at("big"))],
  });
  expect(costAfter(fleet)).toBe(2);
  const plan = consolidated(fleet, { placedBy: "cluster" });
  expect([plan.removals, plan.obstacles]).toEqual([["p", "q"], [{ reason: "placed-by", nodes: [], costPerHour: 2 }]]);
});

test.each([
  ["soft anti-affinity", { apart: [{ workloads: { workload: "web" }, hard: false }] }],
  [
    "soft spread over zones",
    {
      spread: [{ topology: "zone", hard: false }],
      apart: [{ workloads: { workload: "web" }, topology: "zone", hard: false }],
    },
  ],
  ["resilience", { resilience: ["node"] }],
])("%s that holds today is kept", (_, rule) => {
  const fleet = rented(
    [type(8, 1)],
    [node("p", 8), node("q", 8, "b"), node("r", 8)],
    [cores("web", 1, { ...rule, ...at("p", "q") })],
  );
  expect(["plan", "cluster"].map((placedBy) => costAfter(fleet, { placedBy }))).toEqual([2, 2]);
});

test("replicas that must share a node move together", () => {
  const running = [cores("db", 2, at("big")), cores("cache", 2, { ...follows("db"), ...at("big") })];
  expect(
    pluck(
      consolidated(rented([type(2, 0.4), type(4, 1), type(64, 16)], [node("big", 64)], running)).provisions,
      "instanceType",
    ),
  ).toEqual(["c4"]);
});

test("a new node pays for its daemons", () => {
  const running = [cores("agent", 1, { ...at("big"), replicas: "all", daemon: true }), cores("web", 4, at("big"))];
  const fleet = rented([type(4, 1), type(8, 2), type(64, 16)], [node("big", 64)], running);
  expect(fleet.consolidate().summary.fleetCostPerHour).toEqual({ before: 16, after: 2, lowerBound: 2 });
});

test("a workload goes to spot only if it allows that", () => {
  const tiers = [
    { name: "spot", launchMode: "spot", candidateInstanceTypes: [type(8, 0.3)] },
    { name: "cloud", candidateInstanceTypes: [type(8, 1)] },
  ];
  const running = [cores("db", 8, { require: { launchMode: "on-demand" }, ...at("p") }), cores("web", 8, at("q"))];
  const plan = consolidated(
    createFleet({ pools: [{ name: "default", tiers }], nodes: [node("p", 8), node("q", 8)], running }),
  );
  expect(pluck(plan.moves, "workload")).toEqual(["web"]);
});

test.each(["plan", "cluster"])(
  "with placedBy %s, only a pool with a spot tier lets a replica onto spot",
  (placedBy) => {
    const spot = { labels: { "eks.amazonaws.com/capacityType": "SPOT" } };
    const nodes = [owned("p", 8, 1), owned("s", 8, 0.3, spot), owned("t", 8, 0.2, spot)];
    const fleet = { nodes, running: [cores("db", 2, at("p")), cores("web", 4, at("s", "t"))] };
    const movedIn = (document) => pluck(consolidated(createFleet(document), { placedBy }).moves, "workload");
    const tiers = [{ name: "own" }, { name: "spot", launchMode: "spot", candidateInstanceTypes: [type(8, 0.3)] }];
    expect(movedIn(fleet)).toEqual(["web"]);
    expect(movedIn(withOwnKinds(fleet))).toEqual(["web"]);
    expect(movedIn({ ...fleet, pools: [{ name: "default", tiers }] })).toEqual(["db"]);
  },
);

test("with placedBy cluster, a plan does not rest on how the scheduler breaks a tie", () => {
  // If `web` goes to the node in zone b, which is as empty as the one in zone a, `db` has no place.
  const nodes = [owned("a", 4, 1, zone("a")), owned("b", 4, 1, zone("b")), owned("old", 8, 9, zone("b"))];
  const running = [cores("web", 3, at("old")), cores("db", 3, { require: { zone: "b" }, ...at("old") })];
  const fleet = createFleet({ nodes, running });
  expect([costAfter(fleet), costAfter(fleet, { placedBy: "cluster" })]).toEqual([2, 9]);
});

test("a move to another architecture is named as unchecked", () => {
  const warnings = [];
  const types = [type(4, 1, { labels: { arch: "arm64" } }), type(8, 2, { labels: { arch: "amd64" } })];
  const nodes = [node("p", 8, "a", { labels: { arch: "amd64" } })];
  rented(
    types,
    nodes,
    [cores("web", 1, at("p"))],
    {},
    { onWarning: (warning) => warnings.push(warning) },
  ).consolidate();
  expect(warnings).toMatchObject([{ code: "other-architecture", unchecked: true, objects: ["web"] }]);
});

test("no replica leaves a node outside `where`, not even with its gang", () => {
  const nodes = [owned("a", 4, 1, zone("x")), owned("b", 4, 1, zone("x")), owned("c", 8, 0.5, zone("y"))];
  const running = [cores("gang", 4, { gang: { topology: "zone" }, ...at("a", "b") })];
  expect(createFleet({ nodes, running }).consolidate({ where: { node: "a" } }).moves).toEqual([]);
});

test("a hot spare stays empty, and a reserved node stays", () => {
  const nodes = [
    owned("p", 8, 1),
    owned("spare", 8, 1, { hotSpare: true }),
    owned("paid", 1, 2, { labels: { launchMode: "reserved" } }),
  ];
  const { removals, obstacles } = createFleet({ nodes, running: [cores("web", 2, at("p"))] }).consolidate();
  expect([removals, pluck(obstacles, "reason")]).toEqual([[], ["reserved", "hot-spare"]]);
});

test("room that no workload may use is no headroom, and too little headroom is said", () => {
  const nodes = [owned("p", 8, 1), owned("q", 8, 1), owned("tainted", 8, 0.1, { taints: [{ key: "db" }] })];
  const warnings = [];
  const fleet = createFleet(
    { nodes, running: [cores("web", 4, at("p", "q"))] },
    { onWarning: ({ code }) => warnings.push(code) },
  );
  expect([0.5, 0.9].map((headroom) => fleet.consolidate({ headroom }).removals)).toEqual([["tainted"], []]);
  expect(warnings).toEqual(["too-little-headroom"]);
});

test("progress rises to 1", () => {
  const shares = [];
  rented([type(8, 1)], [node("p", 8)], []).consolidate({ headroom: 0.1, onProgress: (share) => shares.push(share) });
  expect([shares.at(-1), shares]).toEqual([1, shares.toSorted()]);
});

test.each([
  [{ headroom: 25 }, "options.headroom"],
  [{ searchBudget: 0 }, "options.searchBudget"],
  [{ survive: "zoen" }, "options.survive"],
])("%j is refused", (options, path) => {
  expect(errorOf(() => rented([type(8, 1)], [node("p", 8)], []).consolidate(options)).path).toBe(path);
});
