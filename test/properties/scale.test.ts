// These tests reach what small fleets never do: block boundaries, full caches, rings that wrap, copies and compaction.
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { createFleet } from "../../sdk/index.js";
import { call, perform } from "../support/calls.js";
import { anyWorkload, checkProperty, fleetDocument, listOf } from "../support/generators.js";
import { ENGINES, reload, Trial } from "../support/trial.js";

const times = (length, make) => Array.from({ length }, (_, index) => make(index));
const integers = (count, max, seed) => fc.sample(fc.noBias(fc.integer({ min: 0, max })), { numRuns: count, seed });

/** Makes nodes whose sizes differ by a few bytes, or a few 32-bit steps, so the SIMD screen sees false ties. */
function nearlyAlike(count, seed) {
  const draws = integers(count, 2 ** 20, seed);
  return draws.map((draw, index) => ({
    id: `n${index}`,
    resources: { cpu: 8 + (draw % 3) / 1000, memory: 2 ** 34 + ((draw >> 2) % 5) + 2048 * ((draw >> 5) % 3) },
    labels: { zone: `z${draw % 7}` },
    ...(draw % 11 === 0 && { gpus: [{ count: 2 }] }),
  }));
}

const nearlyFilling = (id, draw) => ({
  id,
  resources: { cpu: [1, 8.001, 4][draw % 3], memory: 2 ** (33 + ((draw >> 2) % 2)) + ((draw >> 3) % 4) },
  policy: draw & 64 ? "spread" : "binpack",
  ...(draw % 5 === 0 && { gpu: { share: 0.4 } }),
  ...(draw % 7 === 0 && { require: { zone: "z1" } }),
});

describe("around lanes and blocks", () => {
  test.each([15, 16, 17, 31, 32, 33, 63, 64, 65, 255, 256, 257, 513])("%i nodes that nearly tie", (count) => {
    const trial = Trial.of({ nodes: nearlyAlike(count, count) });
    trial.place(integers(20, 999, count).map((draw, index) => nearlyFilling(`w${index}`, draw)));
    trial.checkState();
  });

  test("a fleet that grows past 16,384 nodes, where blocks change size and memory grows", () => {
    const trial = Trial.of({ nodes: nearlyAlike(16_383, 1) });
    for (const [step, draw] of integers(3, 999, 2).entries()) {
      const resources = { cpu: 8, memory: 2 ** 40 + step };
      trial.place([nearlyFilling(`w${step}`, draw)]);
      trial.change("addNodes", [{ id: `last${step}`, resources }]);
      expect(trial.place([{ id: `large${step}`, resources }]).placements[0].node).toBe(`last${step}`);
    }
  });

  test.each([2 ** 24, 2 ** 31, 2 ** 44, 2 ** 53 - 4])("one byte decides at %d bytes", (bytes) => {
    const trial = Trial.of({ nodes: times(3, (extra) => ({ id: `n${extra}`, resources: { memory: bytes + extra } })) });
    const wanting = (extra) => ({ id: `w${extra}`, resources: { memory: bytes + extra } });
    const { placements } = trial.place([3, 2, 1, 0].map(wanting));
    expect(placements.map(({ node }) => node)).toEqual(["n2", "n1", "n0"]);
  });
});

describe.each(ENGINES)("%s: what a fleet has cached never shows", (engine) => {
  const probes = integers(12, 999, 3).map((draw, index) => ({
    ...nearlyFilling(`probe${index}`, draw),
    replicas: 2,
    ...(index % 3 === 0 && { spread: [{ topology: "zone", workloads: { app: "filler" } }] }),
    ...(index % 4 === 0 && { apart: [{ workloads: { app: "filler" } }] }),
  }));
  const filler = (replicas) => ({ id: "filler", replicas, labels: { app: "filler" }, resources: { cpu: 0.5 } });
  const expectAsIfFresh = (fleet) => expect(fleet.plan(probes)).toEqual(reload(fleet, { engine }).plan(probes));

  test("after any number of changes, also more than the logs hold", () => {
    const fleet = createFleet({ nodes: nearlyAlike(600, 4) }, { engine });
    let running = 0;
    for (const change of [1, 500, 470, -960, 1023, 1024, -1025, 4095, -4097, 5000]) {
      running += change;
      fleet.place(filler(running), { policy: change % 2 ? "spread" : "binpack" });
      expectAsIfFresh(fleet);
    }
  });

  test("after more shapes, selectors and relations than the caches hold", () => {
    const fleet = createFleet({ nodes: nearlyAlike(300, 5) }, { engine });
    expectAsIfFresh(fleet);
    const workloads = times(9000, (index) => ({
      id: `w${index}`,
      resources: { memory: 2 ** 20 + index },
      avoid: { [`key${index % 300}`]: index },
      ...(index % 2 && { apart: [{ workloads: { workload: `w${index - 1}` } }] }),
    }));
    const { placements } = fleet.place(workloads);
    expect(placements.filter(({ node }, index) => index % 2 && node === placements[index - 1].node)).toEqual([]);
    expectAsIfFresh(fleet);
  });

  test("after so many removals that the columns are compacted", () => {
    const fleet = createFleet({ nodes: nearlyAlike(3000, 6) }, { engine });
    fleet.place(filler(900), { policy: "spread" });
    const [fork, before] = [fleet.fork(), fleet.plan(probes)];
    for (let index = 0; index < 3000; index++) {
      if (index % 10 > 0) fleet.removeNode(`n${index}`);
      if (index % 1000 === 999) expectAsIfFresh(fleet);
    }
    expect(fork.plan(probes)).toEqual(before);
  });
});

describe("forks", () => {
  test("forks that drift far enough apart to take copies stay true to their own history", () => {
    const calls = listOf(call(anyWorkload, { without: ["reload"] }), 40, 25);
    checkProperty(8, fleetDocument(), calls, (document, calls) => {
      const trials = [Trial.of(document)];
      for (const [serial, each] of calls.entries()) {
        perform(trials, each, serial);
        for (const fleet of trials[each.fleet % trials.length].fleets) {
          fleet.place({ id: "churn", replicas: 150 });
          fleet.release("churn");
        }
      }
      for (const trial of trials) trial.checkState();
    });
  });

  test("more fleets than there are Wasm instances take turns", () => {
    const trials = times(40, (index) => Trial.of({ nodes: nearlyAlike(5 + index, index) }));
    for (const [round, draw] of integers(3, 999, 7).entries()) {
      for (const trial of trials) trial.place([nearlyFilling(`w${round}`, draw), nearlyFilling(`again${round}`, 0)]);
    }
    for (const trial of trials) trial.checkState();
  });
});
