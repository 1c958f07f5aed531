import { expect, test } from "vitest";
import { createFleet } from "../../sdk/index.js";
import { seededRandom } from "../../sdk/model/hash.js";
import { at, cores, elastic, livePool, machine, planFor, pluck, steps } from "../support/builders.js";

const nodes = [cores("a", 8), cores("b", 8)];
const on = (where, id, cpu, more = {}) => cores(id, cpu, { ...more, ...at(...where) });
const peer = (where) => on(where, "peer", 8, { priority: 10 });
const urgent = (cpu, more = {}) => cores("urgent", cpu, { priority: 10, ...more });
const victimsOf = (document, workload) =>
  planFor(document, workload, { preempt: true }).evictions.map(({ workload, replica }) => `${workload}/${replica}`);

test.each([
  ["nobody while there is room", [on("a", "low", 8)], urgent(8), []],
  [
    "one large replica rather than two small",
    [on("aa", "small", 1), on("a", "large", 6), peer("b")],
    urgent(2),
    ["large/0"],
  ],
  [
    "two of lower priority rather than one",
    [on("a", "mid", 8, { priority: 5 }), on("bb", "low", 4)],
    urgent(8),
    ["low/0", "low/1"],
  ],
  [
    "nobody when it would not be enough",
    [on("a", "low", 2), on("a", "high", 6, { priority: 11 }), peer("b")],
    urgent(4),
    [],
  ],
  ["nobody who is pinned", [on("a", "low", 8, { migrate: "never" }), peer("b")], urgent(1), []],
  ["all of a gang with one of it", [on("ab", "gang", 8, { gang: true })], urgent(1), ["gang/0", "gang/1"]],
  ["only the victim of a gang above its min", [on("ab", "gang", 8, { gang: { min: 1 } })], urgent(1), ["gang/0"]],
  [
    "whoever holds its port",
    [on("a", "web", 1, { ports: [{ port: 80 }] }), on("a", "other", 1), peer("b")],
    urgent(1, { ports: [{ port: 80 }] }),
    ["web/0"],
  ],
  [
    "nobody for a gang that stays incomplete",
    [on("a", "low", 8), peer("b")],
    urgent(8, { replicas: 2, gang: true }),
    [],
  ],
])("it evicts %s", (_, running, workload, expected) => {
  expect(victimsOf({ nodes, running }, workload)).toEqual(expected);
});

test("it happens only when asked for, and names whom it was for", () => {
  const document = { nodes: [nodes[0]], running: [on("a", "low", 8)] };
  expect(planFor(document, urgent(1)).evictions).toEqual([]);
  const { evictions } = planFor(document, urgent(1), { preempt: true });
  expect([steps(evictions), pluck(evictions, "for")]).toEqual([["low/0 a preempted"], ["urgent"]]);
});

test("a new node in any tier comes first", () => {
  const pools = livePool(elastic("cloud", [machine("m", 8, 99)]));
  expect(victimsOf({ nodes, pools, running: [on("ab", "low", 8)] }, urgent(1))).toEqual([]);
});

test("among more than 12 candidates, no victim could have been spared", () => {
  const running = Array.from({ length: 20 }, (_, index) => on("a", `low${index + 1}`, index + 1));
  const sizes = victimsOf({ nodes: [cores("a", 210)], running }, urgent(50)).map((victim) =>
    Number(victim.match(/\d+/)),
  );
  const freed = sizes.reduce((sum, cpu) => sum + cpu, 0);
  expect(freed).toBeGreaterThanOrEqual(50);
  expect(freed - Math.min(...sizes)).toBeLessThan(50);
});

test("a gang of a thousand preempts its way onto a full fleet", () => {
  const fleet = createFleet({ nodes: [cores("n", 8, { count: 2000 })] });
  fleet.place(cores("low", 8, { replicas: 2000 }));
  const { summary, evictions } = fleet.plan(urgent(8, { replicas: 1000, gang: true }), { preempt: true });
  expect([summary.placed, evictions.length]).toEqual([1000, 1000]);
});

test.each([4, 12, 13, 200])("among %i alike replicas, the highest numbers go first", (count) => {
  const running = [on("a".repeat(count), "low", 1)];
  expect(victimsOf({ nodes: [cores("a", count)], running }, urgent(2))).toEqual([
    `low/${count - 2}`,
    `low/${count - 1}`,
  ]);
});

/** Returns workloads of every kind that the search treats apart. */
function mixedWorkloads(seed: number, count: number, { name, priority, size, replicas }) {
  const random = seededRandom(seed);
  const upTo = (most) => 1 + Math.floor(most * random());
  const sometimes = (fields) => random() < 0.2 && fields;
  const app = () => ({ app: `app${upTo(4)}` });
  return Array.from({ length: count }, (_, index) => {
    const resources = { cpu: upTo(size), disk: upTo(2) };
    const tasks = ["a", "b"].map((task) => ({ name: task, resources }));
    return {
      id: `${name}${index}`,
      labels: app(),
      priority: priority + upTo(2),
      replicas: upTo(replicas),
      ...(sometimes({ tasks }) || { resources, ...(random() < 0.1 && { gpu: { share: 0.25 } }) }),
      ...sometimes({ numa: "single" }),
      ...(priority === 0
        ? sometimes({ gang: { min: 1 } })
        : { ...sometimes({ apart: [{ workloads: app() }] }), ...sometimes({ spread: [{ topology: "zone" }] }) }),
    };
  });
}

const SEEDS = [1, 2, 3, 4, 5, 6, 7, 8];

// A call of its own starts with no costs, classes or dry runs from the replicas before it.
test.each([
  ...SEEDS.map((seed) => ({ seed, count: 70, cpu: 8, size: 6 })),
  ...SEEDS.map((seed) => ({ seed, count: 2, cpu: 300, size: 30 })),
])("one batch evicts what a call for each replica does: %o", ({ seed, count, cpu, size }) => {
  const fleet = createFleet({
    nodes: Array.from({ length: count }, (_, index) => ({
      id: `n${index}`,
      resources: { cpu, disk: 2 * cpu },
      labels: { zone: Math.floor((3 * index) / count) },
      numa: [{ cpu: cpu / 2 }, { cpu: cpu / 2 }],
      gpus: [{ count: 2 }],
    })),
    budgets: [1, 2].map((number) => ({ name: `b${number}`, workloads: { app: `app${number}` }, minAvailable: 40 })),
  });
  fleet.place(mixedWorkloads(seed, 60, { name: "low", priority: 0, size: 2, replicas: 30 }), { policy: "spread" });
  const batch = mixedWorkloads(seed + 100, 8, { name: "high", priority: 5, size, replicas: 5 }).map((each) => ({
    ...each,
    priority: 9,
  }));
  const { evictions } = fleet.plan(batch, { preempt: true });
  expect(evictions.length).toBeGreaterThan(10);
  const singly = batch.flatMap((workload) =>
    Array.from({ length: workload.replicas }, (_, index) => ({ ...workload, replicas: index + 1 })),
  );
  expect(singly.flatMap((workload) => fleet.place(workload, { preempt: true }).evictions)).toEqual(evictions);
});

test("a preemptor evicts the holder of its volume, also after one that is alike but for the volume", () => {
  const volumes = [{ name: "data", access: "one-replica" }];
  const running = [on("a", "low", 8), on("b", "holder", 8, { priority: 1, volumes })];
  const first = urgent(8, { ports: [{ port: 80 }] });
  expect(victimsOf({ nodes, running }, [first, { ...first, id: "second", volumes }])).toEqual(["low/0", "holder/0"]);
});

test("preemptors of many priorities evict in one batch what they would one by one", () => {
  for (let seed = 0; seed < 30; seed++) {
    const random = seededRandom(seed);
    const below = (end) => Math.floor(random() * end);
    const many = (count, name, make) => Array.from({ length: count }, (_, index) => make(`${name}-${index}`));
    const fleet = createFleet({ nodes: many(12, "node", (id) => cores(id, 8)) });
    fleet.place(many(60, "low", (id) => cores(id, 1 + below(3), { priority: 25 * below(4) })));
    const batch = many(30, "high", (id) => cores(id, 2 + below(3), { priority: below(100) }));
    const together = fleet.plan(batch, { preempt: true }).evictions;
    const inTurn = batch.toSorted((a, b) => b.priority - a.priority);
    expect(together).toEqual(inTurn.flatMap((each) => fleet.place(each, { preempt: true }).evictions));
  }
});

test("on a node that is over its volume limit, the replica that has attached the preemptor's volume is no victim", () => {
  const mounting = (name) => ({ volumes: [{ name, driver: "block" }] });
  const running = [
    on("a", "sharer", 4, mounting("shared")),
    on("a", "plain", 4, { priority: 1 }),
    on("a", "keeper", 0, { priority: 10, ...mounting("other") }),
  ];
  const document = { nodes: [cores("a", 8, { volumeLimits: { block: 1 } })], running };
  expect(victimsOf(document, urgent(4, mounting("shared")))).not.toContain("sharer/0");
});

test("a victim frees none of an optional resource that its node lacks", () => {
  const document = {
    nodes: [cores("a", 8), { id: "b", resources: { cpu: 1, fpga: 1 } }],
    running: [on("a", "low", 8, { optionalResources: { fpga: 1 } })],
  };
  const plan = planFor(document, { id: "urgent", priority: 1, resources: { cpu: 8, fpga: 1 } }, { preempt: true });
  expect([plan.placements, plan.evictions]).toEqual([[], []]);
});

/** Returns a full fleet with gangs, budgets and relations, and pods that differ in size and in priority. */
function contendedFleet(seed: number) {
  const random = seededRandom(seed);
  const below = (end) => Math.floor(random() * end);
  const sometimes = (fields) => random() < 0.15 && fields;
  const many = (length, make) => Array.from({ length }, (_, index) => make(index));
  const app = () => ({ app: `app${below(6)}` });
  const nodes = many(12, (index) => ({
    id: `n${index}`,
    resources: { cpu: 12, disk: 12 },
    labels: { rack: index >> 1 },
    volumeLimits: { block: 2 },
  }));
  const budgets = many(seed % 4, (index) => ({ name: `b${index}`, workloads: app(), maxUnavailable: below(6) }));
  const claims = () => ({ ...sometimes({ ports: [{ port: 80 }] }), ...sometimes({ volumes: [{ driver: "block" }] }) });
  const running = many(40, (index) => ({
    id: `low${index}`,
    labels: app(),
    priority: below(seed % 2 ? 3 : 30),
    replicas: 2 + below(3),
    resources: { cpu: 0.5 + below(5) / 2, disk: below(4) },
    ...(sometimes({ gang: { min: 2 } }) || claims()),
  }));
  const pods = many(30, (index) => ({
    id: `high${index}`,
    priority: 35 - index,
    resources: seed % 3 ? { cpu: 1 + below(40) / 10, disk: below(5) } : { cpu: 3, disk: 1 },
    ...claims(),
    ...sometimes({ apart: [{ workloads: app(), topology: below(2) ? "node" : "rack" }] }),
  }));
  const fleet = createFleet({ nodes, budgets });
  fleet.place(running, { policy: "spread" });
  return { fleet, nodes, running, pods };
}

// A pod that requires one node has no bounds to trust, so its plan says what preempting there really costs.
test.each([...SEEDS, 9, 10, 11, 12])("each pod of a batch preempts on the cheapest of all nodes: seed %i", (seed) => {
  const { fleet, nodes, running, pods } = contendedFleet(seed);
  const { evictions } = fleet.plan(pods, { preempt: true });
  expect(evictions.length).toBeGreaterThan(10);
  const priorities = new Map(running.map(({ id, priority }) => [id, priority]));
  const costOf = (victims) => [
    victims.filter(({ budget }) => budget).length,
    Math.max(...victims.map(({ workload }) => priorities.get(workload))),
    victims.length,
  ];
  for (const pod of pods) {
    const [cheapest = []] = nodes
      .map(({ id }) => fleet.plan({ ...pod, require: { node: id } }, { preempt: true }))
      .filter(({ unplaced }) => unplaced.length === 0)
      .map((plan) => plan.evictions)
      .sort((a, b) => costOf(a).reduce((order, value, at) => order || value - costOf(b)[at], 0));
    expect(evictions.filter((eviction) => eviction.for === pod.id)).toEqual(cheapest);
    fleet.place(pod, { preempt: true });
  }
});
