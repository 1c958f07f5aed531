// Long runs of alike replicas reuse scans, counts and screenings. A fleet that is loaded afresh has none of those.
import { expect, test } from "vitest";
import { createFleet } from "../../sdk/index.js";
import { seededRandom } from "../../sdk/model/hash.js";
import { SparseCounts } from "../../sdk/rules/sparse-counts.js";
import { at, cores, elastic, livePool, machine, nodesOf, planFor, pluck } from "../support/builders.js";
import { ENGINES, reload } from "../support/trial.js";

const times = (length, make) => Array.from({ length }, (_, index) => make(index));

function racked(count, seed) {
  const random = seededRandom(seed);
  return times(count, (index) =>
    cores(`n${index}`, 4 + Math.floor(40 * random()) / 8, {
      labels: { zone: `z${Math.floor(3 * random())}`, rack: `r${index >> 2}` },
    }),
  );
}

const own = { app: "web" };

test.each([
  ["a zone spread and host anti-affinity", { spread: [{ topology: "zone" }], apart: [{ workloads: own }] }],
  ["a spread over racks", { spread: [{ topology: "rack", workloads: own }] }],
  [
    "soft rules",
    { spread: [{ topology: "node", hard: false }], apart: [{ workloads: own, topology: "zone", hard: false }] },
  ],
  ["a preference besides", { apart: [{ workloads: own, topology: "rack" }], prefer: [{ where: { zone: "z1" } }] }],
])("every replica of a long run goes where a fresh fleet would put it, under %s", (_, rules) => {
  const fleet = createFleet({ nodes: racked(520, 1) });
  const web = (replicas) => ({ id: "web", replicas, labels: own, resources: { cpu: 1.5 }, ...rules });
  const run = nodesOf(fleet.plan(web(120)));
  for (let replicas = 0; replicas < 120; replicas += 7) {
    fleet.place(web(replicas));
    expect(nodesOf(reload(fleet).plan(web(replicas + 1)))).toEqual([run[replicas]]);
  }
});

test("a term repels from the workloads that state it, also those that it does not select", () => {
  const apart = [{ workloads: own }];
  const running = [{ id: "guard", resources: { cpu: 1 }, apart, ...at("a") }];
  const web = { id: "web", replicas: 2, labels: own, resources: { cpu: 1 }, apart };
  expect(nodesOf(planFor({ nodes: [cores("a", 4), cores("b", 8)], running }, web))).toEqual(["b"]);
});

test("sparse counts agree with a map, below and above the size at which they are indexed", () => {
  const random = seededRandom(3);
  const [counts, expected] = [new SparseCounts(), new Map()];
  for (let step = 0; step < 3000; step++) {
    const key = Math.floor(random() * (1 + step / 10));
    const before = expected.get(key) ?? 0;
    expect(counts.get(key)).toBe(before);
    const change = before > 0 && random() < 0.6 ? -1 : 1;
    expected.set(key, counts.add(key, change));
    expect(expected.get(key)).toBe(before + change);
  }
  const listed = new Map(counts.keys.map((key, index) => [key, counts.counts[index]]));
  expect(listed).toEqual(new Map([...expected].filter(([, count]) => count > 0)));
  expect(counts.size).toBeGreaterThan(100);
});

test.each([
  ["no rule", {}],
  ["a rule that names a new node", { avoid: { node: "live-cheap-1" } }],
])("replicas that fill new nodes go where single workloads would, under %s", (_, rules) => {
  const tiers = [
    elastic("cheap", [machine("small", 4, 1)], { maxNodes: 3 }),
    elastic("dear", [machine("large", 8, 5)]),
  ];
  const fleet = createFleet({ nodes: [cores("old", 3)], pools: livePool(...tiers) });
  const workload = { resources: { cpu: 2 }, ...rules };
  const together = fleet.plan({ id: "web", replicas: 14, ...workload });
  expect(nodesOf(together)).toEqual(nodesOf(fleet.plan(times(14, (index) => ({ id: `w${index}`, ...workload })))));
  expect(new Set(pluck(together.provisions, "tier")).size).toBe(2);
});

test("a gang that no rack could hold even when empty is refused for certain", () => {
  const nodes = times(4000, (index) => cores(`n${index}`, 2, { labels: { rack: `r${index >> 2}` } }));
  const fleet = createFleet({ nodes });
  fleet.place({ id: "low", replicas: 4000, resources: { cpu: 2 } });
  const gang = (replicas) => ({ id: "gang", replicas, gang: { topology: "rack" }, priority: 1, resources: { cpu: 2 } });
  expect(fleet.plan(gang(4), { preempt: true }).summary.placed).toBe(4);
  const [{ reasons }] = fleet.plan(gang(5), { preempt: true }).unplaced;
  expect(pluck(reasons, "reason")).toEqual(["insufficient-resource", "gang-incomplete"]);
});

test("in a drain, a replica is not refused because one that counts differently was", () => {
  const inZone = (id, zone) => cores(id, 8, { labels: { zone, old: id.startsWith("old") } });
  const nodes = [
    inZone("old1", "a"),
    inZone("old2", "a"),
    inZone("old3", "b"),
    inZone("new", "b"),
    inZone("full", "c"),
  ];
  const web = { id: "web", resources: { cpu: 1 }, spread: [{ topology: "zone" }] };
  const running = [
    { ...web, ...at("old1", "old2", "old3", "new", "full") },
    { id: "large", resources: { cpu: 7 }, ...at("full") },
  ];
  const plan = createFleet({ nodes, running }).drain({ old: true });
  expect(pluck(plan.moves, "from")).toEqual(["old3"]);
  expect(pluck(plan.unplaced, "from")).toEqual(["old1", "old2"]);
});

test("long masks, which the kernel subtracts, give the nodes that short ones do", () => {
  const nodes = racked(300, 2);
  const idle = times(9000, (index) => cores(`idle${index}`, 1, { labels: { zone: `z${index % 3}`, rack: "none" } }));
  const rules = { spread: [{ topology: "zone" }], apart: [{ workloads: own }] };
  const web = { id: "web", replicas: 240, labels: own, resources: { cpu: 1.5 }, ...rules };
  const expected = nodesOf(createFleet({ nodes }).plan(web));
  expect(expected).toHaveLength(240);
  for (const engine of ENGINES)
    expect(nodesOf(createFleet({ nodes: [...idle, ...nodes] }, { engine }).plan(web))).toEqual(expected);
});

const old = (id, labels, more = {}) => cores(id, 8, { labels: { ...labels, old: true }, ...more });

test.each([
  {
    difference: "its rack",
    nodes: [old("first", { rack: "r1" }), old("second", { rack: "r2" }), cores("new", 8, { labels: { rack: "r2" } })],
    web: { apart: [{ workloads: own, topology: "rack" }], ...at("first", "second") },
  },
  {
    difference: "how many share its node",
    nodes: [old("first", {}), old("second", {}), cores("new", 8)],
    web: { spread: [{ topology: "node" }], ...at("first", "second", "second", "new") },
  },
  {
    difference: "whether a spread counts its node",
    nodes: [
      old("first", { zone: "a" }, { taints: [{ key: "dedicated" }] }),
      old("second", { zone: "a" }),
      cores("new", 8, { labels: { zone: "a" } }),
      cores("small", 0.5, { labels: { zone: "b" } }),
    ],
    web: { spread: [{ topology: "zone", nodeTaintsPolicy: "Honor" }], ...at("first", "second") },
  },
])("in a drain, a replica moves though one that differs only in $difference is stuck", ({ nodes, web }) => {
  const running = [{ id: "web", labels: own, resources: { cpu: 1 }, ...web }];
  const plan = createFleet({ nodes, running }).drain({ old: true });
  expect(pluck(plan.moves, "from")).toEqual(["second"]);
  expect(plan.unplaced[0].from).toBe("first");
});

test("in a drain, a stuck replica's reasons count the nodes as the last move has left them", () => {
  const running = [
    cores("web", 3, { labels: own, priority: 1, apart: [{ workloads: own }], ...at("first", "first", "new") }),
    cores("small", 1, at("first")),
  ];
  const reasonsWith = (cpu) =>
    createFleet({ nodes: [old("first", {}), cores("new", cpu)], running })
      .drain({ old: true })
      .unplaced.map(({ reasons }) => pluck(reasons, "reason"));
  expect(reasonsWith(6)).toEqual(times(2, () => ["cordoned", "insufficient-resource"]));
  expect(reasonsWith(7)).toEqual(times(2, () => ["cordoned", "fails-anti-affinity"]));
});

test.each([1, 2, 3, 4, 5, 6])("a long run preempts on crowded nodes as single replicas would (seed %i)", (seed) => {
  const random = seededRandom(seed);
  const amounts = (most) => ({ cpu: 1 + Math.floor(most * random()), disk: Math.floor(most * random()) });
  const nodes = ["a", "b"].map((id) => ({ id, resources: { cpu: 600, disk: 500 } }));
  const budgets = [{ name: "few", workloads: { workload: "low0" }, maxUnavailable: 5 }];
  const fleet = createFleet({ nodes, budgets });
  const low = (index) => ({ id: `low${index}`, priority: index >> 2, replicas: index < 2 ? 20 : 140 });
  fleet.place(
    times(7, (index) => ({ ...low(index), resources: amounts(3), ...(index === 1 && { gang: { min: 18 } }) })),
    { policy: "spread" },
  );
  const resources = amounts(seed % 2 === 0 ? 60 : 20);
  const urgent = (replicas) => ({
    id: "urgent",
    replicas,
    priority: 9,
    resources: { ...resources, cpu: 9 + resources.cpu },
  });
  const { evictions } = fleet.plan(urgent(15), { preempt: true });
  expect(evictions.length).toBeGreaterThan(20);
  const singly = times(15, (index) => fleet.place(urgent(index + 1), { preempt: true }).evictions);
  expect(singly.flat()).toEqual(evictions);
});

test.each([
  [{ cpu: 1 }, 1],
  [{ cpu: 40 }, 20],
  [{ cpu: 41, disk: 3 }, 21],
  [{ cpu: 500 }, 250],
])("on a crowded node, %o evicts the %i replicas that it needs", (resources, count) => {
  const fleet = createFleet({ nodes: [{ id: "large", resources: { cpu: 600, disk: 300 } }] });
  fleet.place({ id: "low", replicas: 300, resources: { cpu: 2, disk: 1 } });
  const { evictions } = fleet.plan({ id: "urgent", priority: 1, resources }, { preempt: true });
  expect(pluck(evictions, "replica")).toEqual(times(count, (index) => 300 - count + index));
});
