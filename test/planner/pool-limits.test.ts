import { describe, expect, test } from "vitest";
import { createFleet } from "../../sdk/index.js";
import { nodeDisruptionsAllowed } from "../../sdk/inventory/node-budgets.js";
import { seededRandom } from "../../sdk/model/hash.js";
import { loadInventory } from "../../sdk/planner/fleet/create-fleet.js";

const type = (cpu, more = {}) => ({ instanceType: `c${cpu}`, costPerHour: cpu, resources: { cpu }, ...more });
const pool = (name, types, more = {}, tier = {}) => ({
  name,
  tiers: [{ name: "cloud", candidateInstanceTypes: types, ...tier }],
  ...more,
});
const web = (replicas, cpu, more = {}) => ({ id: "web", replicas, resources: { cpu }, ...more });
const bought = ({ provisions }) => provisions.map(({ instanceType }) => instanceType);

describe("a pool's limits", () => {
  test("drop the types that would pass them, and keep the smaller ones", () => {
    const types = [type(8, { costPerHour: 1 }), type(2)];
    const plan = createFleet({ pools: [pool("p", types, { limits: { cpu: 11 } })] }).plan([web(6, 2)]);
    expect([bought(plan), plan.summary.unplaced]).toEqual([["c8", "c2"], 1]);
  });

  test.each([
    ["a tier's overhead", type(4), { overhead: { cpu: 1 } }],
    ["a stated capacity", type(3, { capacity: { cpu: 4 } }), {}],
  ])("count what %s keeps back, also after saving", (_, offered, tier) => {
    const fleet = createFleet({ pools: [pool("p", [offered], { limits: { cpu: 11 } }, tier)] });
    expect(fleet.place([web(3, 3)]).provisions).toHaveLength(2);
    expect(createFleet(fleet.toJSON()).plan([web(3, 3)]).provisions).toEqual([]);
  });

  test("count cards, nodes, and members in other pools", () => {
    const nodes = [{ id: "old", labels: { team: "ml" }, gpus: [{ count: 2 }], state: "cordoned" as const }];
    const buys = (more) =>
      createFleet({ nodes, pools: [pool("p", [type(1, { gpus: [{}] })], more)] }).plan([web(9, 1)]).provisions.length;
    const members = { team: "ml" };
    expect(buys({ limits: { gpu: 5 } })).toBe(5);
    expect(buys({ limits: { gpu: 5 }, members })).toBe(3);
    expect(buys({ limits: { nodes: 5 }, members })).toBe(4);
  });

  test("make apply refuse a plan that passes them", () => {
    const fleet = createFleet({ pools: [pool("p", [type(4)], { limits: { cpu: 4 } })] });
    const plan = fleet.plan([web(1, 4)]);
    const provisions = [...plan.provisions, { ...plan.provisions[0], node: "extra" }];
    expect(() => fleet.apply({ ...plan, provisions }, [web(1, 4)])).toThrow(/past its limit of cpu/);
  });

  test("hold in every way of provisioning", () => {
    let provisions = 0;
    for (let seed = 0; seed < 60; seed++) {
      const random = seededRandom(seed);
      const upTo = (most) => 1 + Math.floor(random() * most);
      const limit = upTo(40);
      const types = [2, 4, 16].map((cpu) => type(cpu, { costPerHour: upTo(9) }));
      const tiers = ["spot", "on-demand"].map((name) => ({ name, zones: ["a", "b"], candidateInstanceTypes: types }));
      const document = {
        nodes: [{ id: "old", resources: { cpu: 40 } }],
        pools: [{ name: "p", tiers, limits: { cpu: limit } }],
        running: [{ id: "db", replicas: 10, resources: { cpu: 4 }, at: Array(10).fill({ node: "old" }) }],
      };
      const asked = web(upTo(12), upTo(4));
      const ways = [
        (fleet) => [fleet.plan([asked]), [asked]],
        (fleet) => [fleet.plan([asked], { optimize: true }), [asked]],
        (fleet) => [fleet.plan([{ ...asked, gang: { topology: "zone" } }]), [{ ...asked, gang: { topology: "zone" } }]],
        (fleet) => [fleet.drain({ node: "old" }), []],
      ];
      for (const way of ways) {
        const fleet = createFleet(document);
        const [plan, workloads] = way(fleet);
        const cores = bought(plan).reduce((sum, name) => sum + Number(name.slice(1)), 0);
        expect(cores, `seed ${seed}`).toBeLessThanOrEqual(limit);
        fleet.apply(plan, workloads);
        provisions += plan.provisions.length;
      }
    }
    expect(provisions).toBeGreaterThan(200);
  });
});

test("the heaviest pool that can take a replica wins, whatever the price", () => {
  const pools = [pool("light", [type(2)]), pool("heavy", [type(8)], { weight: 10, limits: { nodes: 1 } })];
  expect(bought(createFleet({ pools }).plan([web(5, 2)]))).toEqual(["c8", "c2"]);
});

test("a type is bought where it is cheapest, and only where it has a price", () => {
  const types = [type(2, { costByZone: { b: 3, c: 1 } })];
  const fleet = createFleet({ pools: [pool("p", types, {}, { zones: ["a", "b", "c"] })] });
  expect(fleet.plan([web(1, 1, { require: { zone: "a" } })]).provisions).toEqual([]);
  expect(fleet.place([web(1, 1)]).provisions).toMatchObject([{ zone: "c", costPerHour: 1 }]);
  expect(fleet.toJSON().nodes[0].costPerHour).toBe(1);
});

test("a new node has its tier's labels and taints", () => {
  const fleet = createFleet({ pools: [pool("p", [type(2)], {}, { labels: { team: "ml" }, taints: [{ key: "ml" }] })] });
  const picky = web(1, 1, { require: { team: "ml" } });
  expect(bought(fleet.plan([picky]))).toEqual([]);
  expect(bought(fleet.plan([{ ...picky, tolerations: [{ key: "ml" }] }]))).toEqual(["c2"]);
});

test.each([
  [{}, "underutilized", Number.POSITIVE_INFINITY, []],
  [{ budgets: [{ nodes: "20%" }, { nodes: 5 }] }, "underutilized", 2, []],
  [{ budgets: [{ nodes: 0, reasons: ["drifted"] }, { nodes: 5 }] }, "empty", 4, []],
  [{ budgets: [{ nodes: 0, schedule: "@daily", duration: "8h" }, { nodes: 2 }] }, "empty", 1, ["@daily"]],
  [{ consolidate: "empty" }, "underutilized", 0, []],
  [{ consolidate: "never" }, "empty", 0, []],
] as const)("of 11 nodes, one unreachable, %j lets go as %s: %d", (disruption, reason, atOnce, stricterAt) => {
  const labels = { team: "ml" };
  const inventory = loadInventory(
    {
      nodes: [
        { id: "n", count: 10, labels },
        { id: "down", labels, state: "unreachable" },
        { id: "other", count: 9 },
      ],
      pools: [pool("p", [type(2)], { members: labels, disruption })],
    },
    undefined,
  );
  expect(nodeDisruptionsAllowed(inventory, inventory.catalog.adopting[0], reason)).toEqual({ atOnce, stricterAt });
});
