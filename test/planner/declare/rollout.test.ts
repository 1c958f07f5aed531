import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { createFleet } from "../../../sdk/index.js";
import { at, cores, elastic, errorOf, machine, nodesOf, pluck, reasonsOf, steps } from "../../support/builders.js";
import { checkRollout, outcomesOf } from "../../support/rollouts.js";

const nodesWith = (...sizes) => sizes.map((cpu, index) => cores("abcdef"[index], cpu));
const web = (more = {}, cpu = 1) => cores("web", cpu, { revision: "2", ...more });
const old = (nodes, more = {}, cpu = 1) => cores("web", cpu, { revision: "1", ...at(...nodes), ...more });
const apart = (workloads = { workload: "web" }) => ({ apart: [{ workloads }] });

/** Plans, and checks that `apply` reaches the state that `place` does, and that this state can be saved. */
function planOf(document, workloads, options?) {
  const [placed, applied] = [createFleet(document), createFleet(document)];
  const plan = placed.place(workloads, options);
  applied.apply(JSON.parse(JSON.stringify(plan)), workloads);
  expect(applied.toJSON()).toEqual(placed.toJSON());
  expect(createFleet(placed.toJSON()).plan([]).basis).toBe(placed.plan([]).basis);
  return { ...plan, fleet: placed };
}

const stalls = (document, workload) =>
  planOf(document, workload).unplaced.at(0)?.reasons[0].reason === "rollout-stalled";

describe("a rolling update", () => {
  test.each([
    [3, { maxSurge: "25%", maxUnavailable: "25%" }, true],
    [4, { maxSurge: "25%", maxUnavailable: "25%" }, false],
    [3, { maxSurge: 0, maxUnavailable: "25%" }, false],
    [3, { strategy: "recreate" }, false],
    [3, { strategy: "ordered" }, false],
  ])("of %i replicas on a full node, under %j, stalls: %s", (replicas, rollout, expected) => {
    const document = { nodes: nodesWith(replicas), running: [old("a".repeat(replicas))] };
    expect(stalls(document, web({ replicas, rollout }))).toBe(expected);
  });

  test("that stalls changes nothing, and says why", () => {
    const document = { nodes: nodesWith(2), running: [old("aa")] };
    const workload = web({ replicas: 2, rollout: { maxSurge: 1 } });
    const plan = planOf(document, workload);
    expect([plan.evictions, plan.placements, pluck(plan.unplaced, "replica")]).toEqual([[], [], [0, 1]]);
    expect(reasonsOf(plan)).toEqual(["rollout-stalled: 0", "insufficient-resource cpu: 1"]);
    const { decision, reasons, attempts, fixes } = createFleet(document).explain(workload);
    expect([decision, reasons, attempts[0].filtered[0].short]).toEqual(["failure", plan.unplaced[0].reasons, 1]);
    expect(fixes[0].change).toBe("roll out with maxSurge 0 and maxUnavailable 1");
  });

  test("is no rollout if the revision is the same, or a part is known on one side only", () => {
    const running = [old("a", { revision: { image: "1", sidecar: "1" } })];
    const workload = web({ revision: { image: "1", env: "1" }, rollout: { maxSurge: 1 } });
    expect(planOf({ nodes: nodesWith(1), running }, workload)).toMatchObject({ evictions: [], unplaced: [] });
  });

  test.each([
    ["ports", { ports: [{ port: 80 }] }, true],
    ["anti-affinity", apart(), true],
    ["anti-affinity within a revision", apart({ "fleetfit:revision": "web" }), false],
  ])("meets the old replicas' %s", (_, rule, expected) => {
    const document = { nodes: nodesWith(8, 8), running: [old("ab", rule)] };
    expect(stalls(document, web({ replicas: 2, rollout: { maxSurge: 1 }, ...rule }))).toBe(expected);
  });

  test("does not count on the controller stopping the old replica that makes room", () => {
    const document = { nodes: nodesWith(2, 2), running: [old("ab", {}, 2)] };
    for (const node of "ab") expect(stalls(document, web({ replicas: 2, require: { node }, rollout: {} }))).toBe(true);
  });

  test("must finish also if the old revision is scaled up first", () => {
    const document = { nodes: nodesWith(6), running: [old("a", {}, 3)] };
    expect(stalls(document, web({ replicas: 2, rollout: { maxSurge: 1 } }))).toBe(true);
  });

  test("buys a node only if no old replica may make room", () => {
    const pools = [{ name: "default", tiers: [{ name: "own" }, elastic("cloud", [machine("m", 2, 1)])] }];
    const bought = (rollout) =>
      planOf({ nodes: nodesWith(2), pools, running: [old("aa")] }, web({ replicas: 2, rollout })).provisions.length;
    expect([bought({ maxSurge: 1, maxUnavailable: 1 }), bought({ maxSurge: 1 })]).toEqual([0, 1]);
  });

  test("may preempt its own old replicas", () => {
    const workload = web({ replicas: 2, priority: 1, rollout: { maxSurge: 1 } });
    const plan = planOf({ nodes: nodesWith(2), running: [old("aa")] }, workload, { preempt: true });
    expect([pluck(plan.evictions, "workload"), plan.unplaced]).toEqual([["web", "web"], []]);
  });
});

describe.each([{}, { optimize: true }])("in a batch, with %j", (options) => {
  const rolling = web({ replicas: 2, rollout: { maxSurge: 1 } });
  const unplacedOn = (cpu, running, workloads) =>
    pluck(planOf({ nodes: nodesWith(cpu), running }, workloads, options).unplaced, "workload");

  test("a rollout cannot surge into the room that a new workload takes", () => {
    expect(unplacedOn(3, [old("aa")], [rolling, cores("new", 1)])).not.toEqual([]);
  });

  test("a new workload may wait for the room that a rollout frees", () => {
    expect(unplacedOn(5, [old("aa", {}, 2)], [cores("new", 3), rolling])).toEqual([]);
  });
});

test("blue-green needs room for both revisions", () => {
  const workload = web({ replicas: 2, rollout: { strategy: "blue-green" } });
  expect([3, 4].map((cpu) => stalls({ nodes: nodesWith(cpu), running: [old("aa")] }, workload))).toEqual([true, false]);
});

test("an ordered rollout goes down to its partition, and a later one goes on from there", () => {
  const ordered = (partition) => web({ replicas: 3, rollout: { strategy: "ordered", partition } });
  const first = planOf({ nodes: nodesWith(3), running: [old("aaa")] }, ordered(1));
  expect(steps(first.evictions)).toEqual(["web/2 a replaced", "web/1 a replaced"]);
  expect(planOf(first.fleet.toJSON(), ordered(1))).toMatchObject({ evictions: [], placements: [] });
  const second = planOf(first.fleet.toJSON(), ordered(0));
  expect([steps(second.evictions), steps(second.placements)]).toEqual([["web~2/0 a replaced"], ["web/0 a"]]);
});

test("apply refuses a rollout that leaves an old replica", () => {
  const fleet = createFleet({ nodes: nodesWith(2), running: [old("a")] });
  const workload = web({ rollout: { maxSurge: 1 } });
  const plan = fleet.plan(workload);
  const edited = { ...plan, evictions: [], stepOrder: plan.stepOrder.filter((run) => !("evictions" in run)) };
  expect(errorOf(() => fleet.apply(edited, workload)).code).toBe("invalid-plan");
});

describe("a daemon", () => {
  const daemon = { replicas: "all", daemon: true };
  const document = { nodes: nodesWith(1, 2, 1), running: [cores("job", 1, at("c"))] };

  test("is unplaced on each node that admits it and has no room, unless it preempts", () => {
    const { placements, unplaced } = planOf(document, web({ ...daemon, avoid: { node: "a" } }));
    expect([pluck(placements, "node"), pluck(unplaced, "node")]).toEqual([["b"], ["c"]]);
    expect(nodesOf(planOf(document, web({ ...daemon, priority: 1 }), { preempt: true }))).toEqual(["a", "b", "c"]);
    const { decision, node, fixes } = createFleet(document).explain(web({ ...daemon, priority: 1 }));
    expect([decision, node]).toEqual(["failure", "c"]);
    expect(pluck(fixes, "change")).toContain("preempt replicas of lower priority");
  });

  test.each([
    [{}, 2, []],
    [{ maxSurge: "1%" }, 0, ["a"]],
    [{ partition: "100%" }, 0, []],
  ])("under %j replaces %i, and stalls on %j", (rollout, replaced, stalled) => {
    const plan = planOf({ nodes: nodesWith(1, 2), running: [old("ab", daemon)] }, web({ ...daemon, rollout }));
    expect([plan.evictions.length, pluck(plan.unplaced, "node")]).toEqual([replaced, stalled]);
  });
});

test.each([
  [{}, "aaa", 3],
  [{ min: 4 }, "aaa", 4],
  [{ max: 2 }, "aaa", 2],
  [{ max: 9 }, "", 5],
])("autoscale %j with replicas on %j ends with %i", (autoscale, nodes, count) => {
  const document = { nodes: nodesWith(8), running: nodes ? [old(nodes)] : [] };
  const { fleet } = planOf(document, web({ revision: "1", replicas: 5, autoscale }));
  expect(fleet.running("web").at).toHaveLength(count);
});

test.each([
  [{ daemon: true }, "daemon"],
  [{ gang: true, rollout: {} }, "rollout"],
  [{ rollout: { maxSurge: "a third" } }, "rollout.maxSurge"],
  [{ rollout: { strategy: "recreate", maxSurge: 1 } }, "rollout.maxSurge"],
  [{ autoscale: { min: 3, max: 2 } }, "autoscale.min"],
])("%j is refused at %s", (fields, path) => {
  expect(errorOf(() => createFleet({}).plan(web(fields))).path).toBe(path);
});

describe("on random fleets", () => {
  const upTo = (max, min = 0) => fc.integer({ min, max });
  const limit = fc.constantFrom(0, 0, 1, 2, "25%", "50%");
  const rolling = fc.record({ maxSurge: limit, maxUnavailable: limit }, { noNullPrototype: true });
  const spread = { spread: [{ topology: "node", workloads: { workload: "web" } }] };
  const rule = fc.constantFrom({}, {}, apart(), { ports: [{ port: 80 }] }, { avoid: { node: "a" } }, spread);
  const scene = fc
    .tuple(fc.array(fc.constantFrom(..."abcd"), { minLength: 1, maxLength: 5 }), upTo(2, 1), rule)
    .chain(([nodes, cpu, oldRule]) =>
      fc.array(upTo(2), { minLength: 4, maxLength: 4 }).map((spare) => ({
        nodes: nodesWith(...spare.map((free, index) => free + cpu * nodes.filter((id) => id === "abcd"[index]).length)),
        running: [old(nodes, oldRule, cpu)],
      })),
    );

  test("a rollout that fits keeps every rule and limit at each step", () => {
    const strategy = fc.constantFrom("ordered", "blue-green", "recreate").map((name) => ({ strategy: name }));
    let finished = 0;
    const property = fc.property(
      scene,
      upTo(5),
      fc.oneof(rolling, strategy),
      rule,
      (document, replicas, rollout, more) => {
        const workload = web({ replicas, rollout, ...more });
        const plan = planOf(document, workload);
        if (plan.unplaced.length > 0) return;
        checkRollout(document, plan, workload);
        finished++;
      },
    );
    fc.assert(property, { seed: 1, numRuns: 250 });
    expect(finished).toBeGreaterThan(100);
  });

  test("a rolling update ends in one of the ways that trying every order finds", () => {
    const tally = { finishes: 0, stalls: 0 };
    const property = fc.property(scene, upTo(3, 1), rolling, rule, (document, cpu, rollout, more) => {
      const workload = web({ replicas: document.running[0].replicas, rollout, ...more }, cpu);
      const outcome = stalls(document, workload) ? "stalls" : "finishes";
      expect([...outcomesOf(document, workload)]).toContain(outcome);
      tally[outcome]++;
    });
    fc.assert(property, { seed: 2, numRuns: 200 });
    expect(Math.min(tally.finishes, tally.stalls)).toBeGreaterThan(40);
  });
});
