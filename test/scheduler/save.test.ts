import { expect, test } from "vitest";
import { createFleet } from "../../sdk/index.js";
import { define } from "../../sdk/model/define.js";
import { SchedulerCore } from "../../sdk/scheduler/core/core.js";
import { restoreScheduler } from "../../sdk/scheduler/index.js";
import { cores, settle, stage } from "./support.js";

async function saved() {
  const { scheduler, submit } = stage([cores("a", 1)]);
  for (const id of ["running", "waiting"]) submit({ id });
  await settle();
  return JSON.parse(JSON.stringify(scheduler.save()));
}

test("a restored scheduler adopts what ran, runs what waited, and numbers its events on", async () => {
  const [calls, sequences] = [[], []];
  const executor = Object.fromEntries(
    ["run", "adopt"].map((method) => [
      method,
      async (task) => calls.push(`${method} ${task.workload} ${task.attempt}`),
    ]),
  );
  const scheduler = restoreScheduler(await saved(), { executor, onEvent: ({ sequence }) => sequences.push(sequence) });
  await scheduler.wait("waiting");
  expect([calls, sequences]).toEqual([
    ["adopt running 0", "run waiting 1"],
    [6, 7, 8, 9],
  ]);
  const { exitCode, steps } = await scheduler.wait("running");
  expect([exitCode, steps.map(({ sequence }) => sequence)]).toEqual([1, [1, 3, 4, 5, 6]]);
});

test("a task that the executor cannot adopt is lost, and is not run twice", async () => {
  const scheduler = restoreScheduler(await saved(), { executor: { run: async () => 0 } });
  expect(await scheduler.wait("running")).toMatchObject({
    state: "lost",
    error: expect.stringMatching(/cannot adopt/),
  });
});

test("a state that was changed, or is of a later version, is refused", async () => {
  const options = { executor: { run: async () => 0 } };
  const text = JSON.stringify(await saved());
  expect(() => restoreScheduler(JSON.parse(text.replace("waiting", "waited")), options)).toThrow(/have been changed/);
  expect(() => restoreScheduler({ ...JSON.parse(text), version: 2 }, options)).toThrow(/saved.version/);
});

/** A core whose driver sends at once what it owes. */
function driven(nodes) {
  const options = { provisions: false, tracksChanges: true, waitsForNodes: true, history: 0 };
  const core = new SchedulerCore(createFleet({ nodes }), options);
  const send = (input) =>
    core.step(input, 0).flatMap((effect) => {
      if (effect.type === "needs-cycle") return send({ type: "schedule" });
      if (effect.type === "launchable") return send({ type: "launch", batch: effect.batch });
      return effect.type.endsWith("-task") ? [`${effect.type} ${effect.id.attempt}`] : [];
    });
  return { core, send, submit: (workload) => send({ type: "submit", definition: define(workload) }) };
}

const task = (attempt) => ({ attempt, index: 0 });

test("a job that no known node could hold can wait for one, and says so", () => {
  const { core, send, submit } = driven([cores("small", 1)]);
  submit(cores("job", 4));
  expect(core.read.job("job", 0).waiting).toMatchObject({ reason: "no-such-node", reasons: [{ resource: "cpu" }] });
  expect(send({ type: "add-nodes", nodes: cores("large", 4) })).toEqual(["run-task 0"]);
});

test("a node that returns runs nothing new until its stale tasks have stopped", () => {
  const { send, submit } = driven([cores("a", 1)]);
  submit({ id: "job", retries: 1 });
  send({ type: "task-started", task: task(0) });
  send({ type: "node-lost", node: "a" });
  expect(send({ type: "node-reported", node: "a", tasks: [task(0)] })).toEqual(["stop-task 0"]);
  expect(send({ type: "task-ended", task: task(0), node: "a", result: { exitCode: 143 } })).toEqual(["run-task 1"]);
});

test("of the tasks that a node lacks, the unconfirmed are sent again and the others are lost", () => {
  const { core, send, submit } = driven([cores("a", 2)]);
  for (const id of ["confirmed", "unconfirmed"]) submit({ id });
  send({ type: "task-created", task: task(0) });
  expect(send({ type: "node-reported", node: "a", tasks: [] })).toEqual(["run-task 1"]);
  expect(core.read.liveIds()).toEqual(["unconfirmed"]);
});

test("a job changes as many records in a large fleet as in a small one, and leaves only its events", () => {
  const tablesOf = (count) => {
    const { core, send, submit } = driven([cores("n", 1, { count })]);
    core.takeChanges();
    submit({ id: "job" });
    send({ type: "task-ended", task: task(0), node: "n-0", result: { exitCode: 0 } });
    return core.takeChanges().flatMap(({ table, record }) => (record ? table : []));
  };
  for (const count of [1, 500]) expect(tablesOf(count)).toEqual(["events", "events", "events", "scheduler"]);
});
