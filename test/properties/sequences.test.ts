// Model-based tests: random sequences of calls, each checked by the oracle.
import { expect, test } from "vitest";
import { Coverage, call, perform } from "../support/calls.js";
import {
  anyWorkload,
  batchOf,
  checkProperty,
  fields,
  fleetDocument,
  gpuList,
  listOf,
  numbered,
  oneOf,
  plainWorkload,
  upTo,
} from "../support/generators.js";
import { refusal } from "../support/rules.js";
import { Trial } from "../support/trial.js";

/** Returns the trial and its forks. */
function run(trial, calls, coverage?) {
  const trials = [trial];
  for (const [serial, each] of calls.entries()) perform(trials, each, serial, coverage);
  for (const each of trials) each.checkState();
  return trials;
}

// A call that the oracle cannot predict is only checked against the hard rules. These floors make the test fail if a
// change to the generators or the oracle quietly turns predictions into such checks.
test.each([
  ["plain workloads", plainWorkload, { place: 0.5, plan: 0.45, scale: 0.75, amend: 0.2, explain: 1 }],
  ["gangs, tasks and daemons", anyWorkload, { place: 0.15, plan: 0.12, scale: 0.5, amend: 0.15, explain: 1 }],
])("both engines and the oracle agree, call after call and fork after fork: %s", (_, workload, floors) => {
  const coverage = new Coverage();
  checkProperty(100, fleetDocument(), listOf(call(workload), 30, 10), (document, calls) => {
    run(Trial.of(document), calls, coverage);
  });
  for (const [type, made] of Object.entries(coverage.made)) expect(made, `calls of ${type}`).toBeGreaterThan(10);
  for (const [type, floor] of Object.entries(floors)) {
    expect(coverage.predictedShare(type), `predicted share of ${type}`).toBeGreaterThanOrEqual(floor);
  }
});

test("however workloads are redeclared, what runs keeps the rules that last, as long as no node changes", () => {
  const calls = listOf(call(anyWorkload, { without: ["updateNode", "changeCardsInUse"] }), 25);
  checkProperty(60, fleetDocument(), calls, (document, calls) => {
    for (const { world } of run(Trial.of(document), calls)) {
      for (const binding of world.bindings) {
        // A partner may leave, and a skew may grow, through no fault of this replica.
        const workload = { ...binding.workload, with: [], spread: [] };
        expect(
          refusal(world.without(binding), world.nodes.get(binding.node), { ...binding, workload }),
        ).toBeUndefined();
      }
    }
  });
});

test("when a node's cards change, its tasks keep those that remain, and none gets another without a warning", () => {
  const gpu = fields({ count: upTo(3, 1), share: oneOf(0.25, 0.5, 0.7, 1) });
  const batch = (prefix) => listOf(fields({ gpu, policy: oneOf("binpack", "spread") }), 5).map(numbered("id", prefix));
  let reassigned = 0;
  checkProperty(100, upTo(8, 4), batch("old"), listOf(gpuList, 3), batch("new"), (count, running, changes, next) => {
    const warnings = [];
    const onWarning = ({ code, message }) => code === "cards-changed" && warnings.push(message);
    const trial = Trial.of({ nodes: [{ id: "n", gpus: [{ count }] }] }, { onWarning });
    trial.place(running);
    trial.change("release", running[0].id);
    for (const gpus of changes) {
      const before = trial.world.copy();
      warnings.length = 0;
      trial.change("updateNode", "n", { gpus });
      for (const { workload, gpus: cards } of trial.world.bindings) {
        if (cards.join() === before.bindingsOf(workload.id)[0].gpus.join()) continue;
        reassigned++;
        expect(warnings).toContainEqual(expect.stringContaining(`"${workload.id}"`));
      }
      trial.checkState();
      trial.plan(next);
    }
  });
  expect(reassigned).toBeGreaterThan(30);
});

test("placing what was just placed in full changes nothing", () => {
  checkProperty(100, fleetDocument(), batchOf(anyWorkload), (document, workloads) => {
    const trial = Trial.of(document);
    const counted = workloads.filter(({ replicas }) => replicas !== "all");
    const { unplaced } = trial.place(counted);
    const again = trial.plan(counted);
    expect(again.evictions).toEqual([]);
    if (unplaced.length === 0) expect(again.placements).toEqual([]);
  });
});
