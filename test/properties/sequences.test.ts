import { expect, test } from "vitest";
import {
  anyWorkload,
  batchOf,
  call,
  checkProperty,
  fleetDocument,
  listOf,
  plainWorkload,
} from "../support/generators.js";
import { refusal } from "../support/rules.js";
import { perform, reload, Trial } from "../support/trial.js";

function run(trials, calls, firstSerial = 0) {
  for (const [index, each] of calls.entries()) perform(trials, each, firstSerial + index);
  for (const trial of trials) trial.checkState();
}

test("both engines and the oracle agree, call after call and fork after fork", () => {
  checkProperty(100, fleetDocument(), listOf(call(plainWorkload), 25), (document, calls) => {
    run([Trial.of(document)], calls);
  });
});

test("with gangs, several tasks and daemons too, the engines agree and every plan keeps every hard rule", () => {
  checkProperty(100, fleetDocument(), listOf(call(anyWorkload), 25), (document, calls) => {
    run([Trial.of(document)], calls);
  });
});

test("however workloads are redeclared, what runs keeps the rules that last, as long as no node changes", () => {
  const calls = listOf(call(anyWorkload), 25).map((all) => all.filter(({ type }) => type !== "updateNode"));
  checkProperty(60, fleetDocument(), calls, (document, calls) => {
    const trials = [Trial.of(document)];
    run(trials, calls);
    for (const { world } of trials) {
      for (const binding of world.bindings) {
        const others = Object.assign(world.copy(), { bindings: world.bindings.filter((each) => each !== binding) });
        // A partner may leave, and a skew may grow, through no fault of this replica.
        const workload = { ...binding.workload, with: [], spread: [] };
        expect(refusal(others, world.nodes.get(binding.node), { ...binding, workload })).toBeUndefined();
      }
    }
  });
});

test("a saved and reloaded fleet has the same basis, and goes on as the original does", () => {
  const calls = listOf(call(anyWorkload), 12);
  checkProperty(50, fleetDocument(), calls, calls, (document, past, future) => {
    const trials = [Trial.of(document)];
    run(trials, past);
    for (const trial of trials) {
      trial.fleets[1] = reload(trial.fleets[0]);
      trial.ask((fleet) => [fleet.plan([]), JSON.stringify(fleet)]);
    }
    run(trials, future, past.length);
  });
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
