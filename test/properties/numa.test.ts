// NUMA domains against the oracle, on fleets whose domains are small enough to fill up.
import fc from "fast-check";
import { expect, test } from "vitest";
import { canPlace, lowestPreemptionCost, preemptionCostOf } from "../support/brute-force.js";
import { call, perform } from "../support/calls.js";
import { checkPlan } from "../support/check-plan.js";
import { checkProperty, fields, listOf, numbered, oneOf, rarely, upTo, WORKLOAD_IDS } from "../support/generators.js";
import { needsDomain } from "../support/numa.js";
import { reload, Trial } from "../support/trial.js";

const domain = fields({ cpu: upTo(6, 2), memory: rarely(2, upTo(8, 2)), nic: rarely(3, upTo(2, 1)) });
const card = fields({ count: rarely(3, oneOf(2)), numa: oneOf(0, 1, 2, undefined) });

/** A node has what its domains hold, and sometimes a core more. One node in six lists no domains. */
const hardware = fc
  .tuple(listOf(domain, 3, 2), listOf(card, 3, 0), upTo(1), upTo(5))
  .map(([numa, cards, spare, die]) => {
    const total = (name) => numa.reduce((sum, each) => sum + (each[name] ?? 0), 0);
    return {
      resources: { cpu: total("cpu") + spare, memory: total("memory") || 12, nic: total("nic") },
      gpus: cards.map((each) => (each.numa === undefined ? each : { ...each, numa: each.numa % numa.length })),
      ...(die > 0 && { numa }),
    };
  });
const nodes = (most) => listOf(hardware, most, 2).map(numbered("id", "n"));
const pools = fields({
  name: oneOf("cloud"),
  maxNodes: upTo(2),
  overhead: rarely(2, oneOf({ cpu: 1 }, { cpu: 3, memory: 1 })),
  candidateInstanceTypes: listOf(hardware, 2).map(numbered("instanceType", "type")),
}).map((tier) => [{ name: "live", tiers: [tier] }]);

const needs = {
  resources: fields({ cpu: upTo(4, 1), memory: rarely(2, upTo(4)) }),
  optionalResources: rarely(5, oneOf({ nic: 1 })),
  gpu: rarely(3, fields({ count: rarely(3, oneOf(2)), share: oneOf(1, 0.5, 0.4) })),
};
const common = {
  id: oneOf(...WORKLOAD_IDS),
  numa: oneOf("single", "single", "single", { mode: "single", except: ["cpu"] }, undefined),
  replicas: upTo(3, 1),
  priority: rarely(2, upTo(3)),
  policy: rarely(3, oneOf("spread")),
};
const plain = fields({ ...common, ...needs });
const lowestFirst = plain.map((workload) => ({ ...workload, numa: { mode: "single", pick: "lowest" } }));
const tasked = fields({
  ...common,
  replicas: upTo(2, 1),
  tasks: listOf(fields(needs), 2, 2).map(numbered("name", "t")),
  together: oneOf("node", "none"),
});
const gang = fc.oneof(plain, tasked).map((workload) => ({ ...workload, gang: true }));
const running = (workload) => listOf(workload, 5, 2).map(numbered("id", "old"));
const inDomains = (steps) => steps.filter(({ numa }) => numa !== undefined).length;

test("both engines and the oracle agree on nodes, domains and cards, call after call", () => {
  const calls = listOf(
    call(fc.oneof(plain, plain, lowestFirst, tasked, gang), { without: ["updateNode", "changeCardsInUse"] }),
    20,
    8,
  );
  let bound = 0;
  checkProperty(60, nodes(4), rarely(2, pools), calls, plain, (nodes, pools, calls, next) => {
    const trials = [Trial.of({ nodes, pools })];
    for (const [serial, each] of calls.entries()) perform(trials, each, serial);
    for (const trial of trials) trial.checkState();
    for (const { world } of trials) {
      for (const { node, workload, numa } of world.bindings)
        expect(numa !== undefined).toBe(needsDomain(world.nodes.get(node), workload));
    }
    trials[0].explain({ ...next, id: "next" });
    bound += inDomains(trials[0].world.bindings);
  });
  expect(bound).toBeGreaterThan(100);
});

test("a gang that is refused has no place in any domains", () => {
  let refused = 0;
  checkProperty(150, nodes(2), running(plain), gang, (nodes, others, workload) => {
    const trial = Trial.of({ nodes });
    trial.place(others.slice(0, 2));
    if (trial.plan([workload]).unplaced.length === 0) return;
    refused++;
    expect(canPlace(trial.world, workload, workload.replicas)).toBe(false);
  });
  expect(refused).toBeGreaterThan(20);
});

test("preemption frees one domain at the lowest cost, as brute force does", () => {
  let preempted = 0;
  checkProperty(150, nodes(2), running(plain), fields(needs), (nodes, others, asked) => {
    const trial = Trial.of({ nodes });
    trial.place(others);
    const { world } = trial;
    const workload = { ...asked, id: "urgent", numa: "single", priority: 3 };
    const { evictions } = trial.plan([workload], { preempt: true });
    const victims = evictions.flatMap(({ workload, replica }) => world.bindingsOf(workload, replica));
    const expected = canPlace(world, workload, 1) ? undefined : lowestPreemptionCost(world, workload);
    expect(victims.length > 0 ? preemptionCostOf(victims) : undefined).toEqual(expected);
    if (expected) preempted++;
  });
  expect(preempted).toBeGreaterThan(15);
});

test("capacity counts what placing copy after copy would fit", () => {
  checkProperty(100, nodes(4), running(plain), plain, (nodes, others, workload) => {
    const trial = Trial.of({ nodes });
    trial.place(others.slice(0, 2));
    const capacity = trial.ask((fleet) => fleet.capacity(workload));
    for (let copies = 0; ; copies++) {
      const { unplaced } = trial.fleets[0].place({ ...workload, id: `copy${copies}` });
      if (unplaced.length === 0) continue;
      expect(capacity.copies).toBe(copies);
      return;
    }
  });
});

test("drains, rebalances and optimized plans keep to the domains, and apply to a saved fleet", () => {
  let moved = 0;
  checkProperty(30, nodes(5), pools, running(fc.oneof(plain, tasked)), plain, (nodes, pools, others, next) => {
    const trial = Trial.of({ nodes, pools });
    trial.place(others, { policy: "spread" });
    const questions = [
      [(fleet) => fleet.drain({ node: "n0" }), []],
      [(fleet) => fleet.rebalance(), []],
      [(fleet) => fleet.plan([next], { optimize: true }), [next]],
    ];
    for (const [question, workloads] of questions) {
      const plan = trial.ask(question);
      const after = checkPlan(trial.world, plan, workloads);
      const fleets = trial.fleets.map((fleet) => reload(fleet));
      for (const fleet of fleets) fleet.apply(plan, workloads);
      new Trial(fleets, after, {}).checkState();
      moved += inDomains(plan.moves);
    }
  });
  expect(moved).toBeGreaterThan(20);
});

test("when a node changes, no task gets another domain without a warning, and the fleet can still be saved", () => {
  let reassigned = 0;
  checkProperty(100, nodes(2), running(fc.oneof(plain, tasked)), hardware, (nodes, others, change) => {
    const warnings = [];
    const trial = Trial.of(
      { nodes },
      { onWarning: ({ code, message }) => code === "numa-changed" && warnings.push(message) },
    );
    trial.place(others);
    const tasks = () => trial.ask((fleet) => fleet.nodes()[0].replicas);
    const before = tasks();
    trial.ask((fleet) => fleet.updateNode("n0", { numa: [], ...change }));
    for (const [index, { workload, replica, numa }] of tasks().entries()) {
      if (numa === before[index].numa) continue;
      reassigned++;
      expect(warnings).toContainEqual(expect.stringContaining(`replica ${replica} of "${workload}"`));
    }
    trial.reload("js");
    trial.ask((fleet) => fleet.nodes());
  });
  expect(reassigned).toBeGreaterThan(20);
});
