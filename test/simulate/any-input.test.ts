import fc from "fast-check";
import { expect, test } from "vitest";
import { createFleet, FleetfitError } from "../../sdk/index.js";
import { Runner } from "../../sdk/simulate/runner.js";
import { expand } from "../../sdk/simulate/sweep.js";
import { anyWorkload, batchOf, checkProperty, fleetDocument } from "../support/generators.js";

const timed = fc
  .tuple(anyWorkload, fc.nat(4), fc.option(fc.nat(12), { nil: undefined }))
  .map(([workload, start, minutes]) => ({ ...workload, start: `${3 * start}m`, duration: minutes && `${minutes}m` }));

function numbersIn(data) {
  return typeof data === "object" ? Object.values(data).flatMap(numbersIn) : typeof data === "number" ? [data] : [];
}

test.each([
  ["fill", { detail: true }],
  ["replay", { preempt: true, scaleInAfter: "1m" }],
  ["failures", { preempt: true }],
  ["failures", { by: "zone" }],
])("%s %j takes any fleet and workloads, and a run leaves nothing behind for the next", (kind, options) => {
  checkProperty(20, fleetDocument(), batchOf(anyWorkload), batchOf(timed, 6), (document, running, workloads) => {
    const fleet = createFleet(document);
    fleet.place(running);
    const { config, scenarios } = expand({ kind, fleet: fleet.toJSON(), workloads, ...options });
    const runner = new Runner(config);
    try {
      const run = runner.run(scenarios[0]);
      expect(numbersIn(run).filter((number) => !(number >= 0 && Number.isFinite(number)))).toEqual([]);
      expect(runner.run(scenarios[0])).toEqual(run);
    } catch (error) {
      if (!(error instanceof FleetfitError && /to fill|never fill|no node/.test(error.message))) throw error;
    }
  });
});

test("a fill takes only the cards that a replica of several tasks needs", () => {
  const tasks = ["a", "b"].map((name) => ({ name, gpu: { share: 0.25 } }));
  const fleet = { nodes: [{ id: "n", gpus: [{ count: 2 }] }] };
  const { config, scenarios } = expand({ kind: "fill", fleet, workloads: [{ id: "job", tasks }] });
  expect(new Runner(config).run(scenarios[0]).summary).toMatchObject({ placed: 4, utilization: { gpu: 1 } });
});
