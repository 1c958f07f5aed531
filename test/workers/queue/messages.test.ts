import { expect, test } from "vitest";
import { FleetfitError } from "../../../sdk/index.js";
import { Runner } from "../../../sdk/simulate/runner.js";
import { expand } from "../../../sdk/simulate/sweep.js";
import { readAnswer, readScenario } from "../../../workers/queue/messages.js";
import { QueueError } from "../../../workers/queue/queue-error.js";
import { reply } from "../../../workers/threads/wire.js";

const sweep = expand({
  kind: "fill",
  fleet: { nodes: [{ id: "n", resources: { cpu: 8 } }] },
  workloads: [{ id: "w", resources: { cpu: 1 } }],
  seeds: [1, 2],
});
const run = new Runner(sweep.config).run(sweep.scenarios[0]);

test("an answer is its run, or the error that the worker met", () => {
  expect(readAnswer({ value: run }, sweep, 0)).toEqual(run);
  const error = new FleetfitError("limit-exceeded", "too many", {
    segments: ["a", 1],
    file: "f",
    document: 2,
    line: 3,
  });
  const answer = reply(() => {
    throw error;
  });
  expect(() => readAnswer(JSON.parse(JSON.stringify(answer)), sweep, 0)).toThrow(error);
});

test.each([
  ["nothing", undefined],
  ["another run", { value: { ...run, seed: 2 } }],
  ["a run without its curve", { value: { ...run, curve: undefined } }],
  ["text for a number", { value: { ...run, summary: { ...run.summary, utilization: { cpu: "1" } } } }],
  ["half an error", { error: { code: "syntax" } }],
  ["a run and half an error", { value: run, error: null }],
])("%s is no answer", (_, answer) => {
  expect(() => readAnswer(answer, sweep, 0)).toThrow(QueueError);
});

test.each([null, {}, { position: 2 }, { position: -1 }, { position: "length" }])("%j is no task", (data) => {
  expect(() => readScenario(data, sweep)).toThrow(QueueError);
});
