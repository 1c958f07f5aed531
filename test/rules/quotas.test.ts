import { expect, test } from "vitest";
import { createFleet } from "../../sdk/index.js";
import { at, cores, elastic, errorOf, machine, planFor } from "../support/builders.js";
import {
  anyWorkload,
  batchOf,
  checkProperty,
  fields,
  fleetDocument,
  listOf,
  numbered,
  oneOf,
  planOptions,
  rarely,
} from "../support/generators.js";
import { Trial } from "../support/trial.js";

const nodes = [cores("a", 8), cores("b", 8)];
const team = (max) => [{ name: "team", workloads: { team: "x" }, max }];
const member = (id, cpu, more = {}) => cores(id, cpu, { labels: { team: "x" }, ...more });
const OVER = { reason: "over-quota", quota: "team", resource: "cpu", nodes: 2 };

test("a quota counts what runs and what is placed, of the workloads that it selects", () => {
  const document = { nodes, quotas: team({ cpu: 5 }), running: [member("old", 2, at("a"))] };
  const { summary, unplaced } = planFor(document, [member("web", 1, { replicas: 4 }), cores("other", 4)]);
  expect([summary.placed, unplaced]).toMatchObject([4, [{ workload: "web", reasons: [OVER] }]]);
});

test.each([
  ["a gang", { replicas: 4, gang: true }, 0],
  ["one on every node", { replicas: "all", resources: { cpu: 2 } }, 1],
  ["a daemon", { replicas: "all", daemon: true, resources: { cpu: 2 } }, 1],
  ["charges", { replicas: 3, charges: { seats: 1 } }, 2],
])("a quota bounds %s", (_, more, placed) => {
  const plan = createFleet({ nodes, quotas: team({ cpu: 3, seats: 2 }) }).plan(member("web", 1, more));
  expect(plan.summary.placed).toBe(placed);
});

test("a quota bounds capacity, and no eviction gets past it", () => {
  const fleet = createFleet({ nodes, quotas: team({ cpu: 3 }), running: [member("old", 1, at("a"))] });
  expect(fleet.capacity(member("web", 1))).toEqual({ copies: 2, limitedBy: [OVER] });
  expect(fleet.plan(member("big", 3, { priority: 9 }), { preempt: true }).evictions).toEqual([]);
});

test("the fix raises the quota for all the missing replicas", () => {
  const fleet = createFleet({ nodes, quotas: team({ cpu: 1 }), running: [member("old", 1, at("a"))] });
  const { reasons, fixes } = fleet.explain(member("web", 2, { replicas: 3 }));
  expect([reasons, fixes[0].change]).toEqual([[OVER], "raise cpu in the quota team by 6"]);
  expect(fleet.plan(member("web", 2)).summary.placed).toBe(0);
});

test("replicas over a lowered quota may stay, but could not start again elsewhere", () => {
  const fleetWith = (cpu) => createFleet({ nodes, quotas: team({ cpu }), running: [member("web", 2, at("a"))] });
  expect(fleetWith(1).plan(member("web", 2, { priority: 1 }))).toMatchObject({ evictions: [], unplaced: [] });
  expect([2, 1].map((cpu) => fleetWith(cpu).drain({ node: "a" }).moves.length)).toEqual([1, 0]);
});

test("a new node's daemons count against the quota too", () => {
  const pools = [{ name: "cloud", tiers: [elastic("c", [machine("c8", 8, 1)])] }];
  const placed = (cpu) =>
    createFleet({ pools, quotas: team({ cpu }), daemons: [member("agent", 1)] }).plan(member("web", 2)).summary.placed;
  expect([placed(2), placed(3)]).toEqual([0, 1]);
});

test("apply refuses a plan that breaks a quota, and quotas are saved and change the basis", () => {
  const fleet = createFleet({ nodes, quotas: team({ cpu: 1 }) });
  const web = member("web", 2);
  const plan = createFleet({ nodes }).plan(web);
  const { basis } = createFleet(fleet.toJSON()).plan(web);
  expect(basis).not.toBe(plan.basis);
  expect(errorOf(() => fleet.apply({ ...plan, basis }, web)).message).toContain("over-quota");
});

test("on any fleet, plans keep every quota, agree with the oracle, and can be applied", () => {
  const quota = fields({
    workloads: rarely(2, oneOf({ app: "x" }, { app: { not: ["x"] } })),
    max: oneOf({ cpu: 3 }, { cpu: 8, memory: "4Gi" }, { gpu: 1.5 }, { network: 10 }),
  });
  let refused = 0;
  const quotas = listOf(quota, 2).map(numbered("name", "q"));
  checkProperty(
    150,
    fleetDocument(),
    quotas,
    batchOf(anyWorkload, 4),
    planOptions,
    (document, quotas, batch, options) => {
      const { unplaced } = Trial.of({ ...document, quotas }).plan(batch, options);
      if (unplaced.some(({ reasons }) => reasons.some(({ reason }) => reason === "over-quota"))) refused++;
    },
  );
  expect(refused).toBeGreaterThan(10);
});
