import { describe, expect, test } from "vitest";
import { createFleet } from "../../sdk/index.js";
import { createScheduler } from "../../sdk/scheduler/index.js";
import { cores, settle, stage } from "./support.js";

const nodes = [
  cores("a", 2, { labels: { disk: "ssd", address: "10.0.0.1" } }),
  cores("b", 2, { labels: { disk: "hdd" } }),
];

async function tasksOf(workload) {
  const tasks = [];
  const run = async (task) => (tasks.push(task) ? 0 : 1);
  await createScheduler(createFleet({ nodes }), { executor: { run } }).submit(workload).done;
  return tasks;
}

describe("a task's own fields", () => {
  const reader = { name: "reader", avoid: { disk: "ssd" }, command: ["read"], env: { MODE: "r" } };
  const writer = { name: "writer", require: { disk: "ssd" } };
  const bundle = { id: "job", command: ["write"], env: { MODE: "w", SITE: "x" }, tasks: [reader, writer] };

  test("choose its node, its command and its variables", async () => {
    expect(await tasksOf({ ...bundle, together: "none" })).toMatchObject([
      { task: "reader", attempt: 0, node: "b", command: ["read"], env: { MODE: "r", SITE: "x" } },
      { task: "writer", attempt: 0, node: "a", command: ["write"], env: { MODE: "w", SITE: "x" } },
    ]);
  });

  test("all hold for the node that the tasks share, and a fix names the task", () => {
    const fleet = createFleet({ nodes });
    expect(fleet.plan(bundle).unplaced[0].reasons).toEqual([{ reason: "selector-mismatch", nodes: 2 }]);
    expect(JSON.stringify(fleet.explain(bundle))).toContain("drop avoid of the task reader");
  });

  test("are checked", () => {
    expect(() => createFleet({}).plan({ id: "job", env: { "A=B": "c" } })).toThrow(
      /env: .* a name cannot be empty or contain "="/,
    );
  });
});

test("a gang's tasks learn their rank and their peers' addresses", async () => {
  const tasks = await tasksOf(cores("gang", 2, { replicas: 2, gang: true }));
  const env = { FLEETFIT_SIZE: "2", FLEETFIT_LEADER: "10.0.0.1", FLEETFIT_PEERS: "10.0.0.1,b" };
  const peers = [{ node: "a", address: "10.0.0.1" }, { node: "b" }];
  expect(tasks).toMatchObject(
    [0, 1].map((rank) => ({ gang: { rank, peers }, env: { ...env, FLEETFIT_RANK: String(rank) } })),
  );
});

describe("retries", () => {
  test("run a failed replica again, ever more slowly, until none is left", async () => {
    const { submit, running, clock, events } = stage(nodes);
    const { done } = submit({ id: "job", retries: 2 });
    for (const exitCode of [1, 2, 3]) {
      await clock.advance(0);
      await running.get("job").finish(exitCode);
      if (exitCode === 2) await clock.advance(1000);
    }
    expect(await done).toMatchObject({ state: "exited", exitCode: 3 });
    const starts = events.filter(({ type }) => type === "started");
    expect(starts.map(({ attempt, time }) => `${attempt} at ${time}`)).toEqual(["0 at 0", "1 at 0", "2 at 1000"]);
  });

  test("cover a lost node and a time-out, and a later success is the job's", async () => {
    const { scheduler, submit, running, clock } = stage(nodes);
    const { done } = submit({ id: "job", retries: 2, duration: "10s" });
    await settle();
    scheduler.removeNode("a");
    await clock.advance(11_000);
    await running.get("job").finish(0);
    expect(await done).toMatchObject({ state: "exited", exitCode: 0, tasks: [{ node: "b" }] });
  });

  test("restart a gang whole, and count that once", async () => {
    const { submit, running, steps } = stage(nodes);
    const { done } = submit({ id: "gang", replicas: 2, gang: true, retries: 1 });
    await settle();
    await running.get("gang").finish(1);
    expect(steps("gang", 1).slice(4)).toEqual(["canceled", "queued", "matched", "created", "started"]);
    await running.get("gang 1").finish(2);
    expect(await done).toMatchObject({ exitCode: 2 });
  });
});
