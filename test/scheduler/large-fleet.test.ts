// One step of the scheduler must not visit every replica, service or node. These tests count visits, at two sizes.
import { afterEach, expect, test, vi } from "vitest";
import { FleetView } from "../../sdk/handle/fleet-view.js";
import { Placer } from "../../sdk/handle/placer.js";
import { createFleet } from "../../sdk/index.js";
import { Inventory } from "../../sdk/inventory/inventory.js";
import { ActiveWorkload } from "../../sdk/inventory/running.js";
import { defineAll } from "../../sdk/model/define.js";
import { SchedulerCore } from "../../sdk/scheduler/core/core.js";
import { Attempt } from "../../sdk/scheduler/core/job.js";
import { cores, settle, stage } from "./support.js";

const times = (count, make) => Array.from({ length: count }, (_, index) => make(index));

afterEach(() => vi.restoreAllMocks());

/** `prepare` returns the action whose calls are counted. */
async function expectLinear(prepare) {
  const counts = [];
  for (const size of [20, 100]) {
    const act = await prepare(size);
    const spies = [
      vi.spyOn(Attempt.prototype, "isActive", "get"),
      vi.spyOn(ActiveWorkload.prototype, "bindings"),
      vi.spyOn(Inventory.prototype, "bind"),
      vi.spyOn(FleetView.prototype, "isIdle"),
      vi.spyOn(Placer.prototype, "place"),
    ];
    await act();
    counts.push(spies.map(({ mock }) => mock.calls.length));
    vi.restoreAllMocks();
  }
  expect(Math.max(...counts[0])).toBeGreaterThanOrEqual(20);
  for (const [index, count] of counts[1].entries()) expect(count).toBeLessThanOrEqual(7 * counts[0][index]);
}

async function until(isDone) {
  for (let turn = 0; turn < 10_000 && !isDone(); turn++) await settle();
  expect(isDone()).toBe(true);
}

test.each([
  ["a service with room to surge", (replicas) => [cores("web", 1, { replicas })]],
  ["a service that fills the fleet", (replicas) => [cores("web", 4, { replicas })]],
  ["an ordered service", (replicas) => [cores("web", 1, { replicas, rollout: { strategy: "ordered" } })]],
  ["a daemon", () => [cores("agent", 1, { replicas: "all", daemon: true })]],
  ["many services", (size) => times(size, (index) => cores(`web-${index}`, 1))],
])("the update of %s", (_, servicesOf) =>
  expectLinear(async (size) => {
    const { reconcile, events } = stage([cores("n", 4, { count: size })]);
    const declare = (revision) => {
      events.length = 0;
      reconcile(servicesOf(size).map((service) => ({ ...service, revision })));
      return until(() => events.filter(({ type }) => type === "started").length === size);
    };
    await declare("old");
    return () => declare("new");
  }),
);

test("a drain of many nodes at once", () =>
  expectLinear(async (size) => {
    const core = new SchedulerCore(createFleet({ nodes: [cores("n", 1, { count: 2 * size })] }), { provisions: false });
    const started = [];
    function run(inputs) {
      for (const input of inputs) {
        for (const { type, batch, id, node, task } of core.step(input, 0)) {
          if (type === "needs-cycle") inputs.push({ type: "schedule" });
          if (type === "launchable") inputs.push({ type: "launch", batch });
          if (type === "stop-task") inputs.push({ type: "task-ended", task: id, node, result: { exitCode: 0 } });
          if (type !== "run-task") continue;
          started.push(task.node);
          inputs.push({ type: "task-started", task: id });
        }
      }
    }
    run([{ type: "reconcile", definitions: defineAll([cores("web", 1, { replicas: size })]) }]);
    return () => {
      run(started.map((node) => ({ type: "drain", node })));
      expect([new Set(started).size, core.snapshot().drains]).toEqual([2 * size, []]);
    };
  }));

test("nodes that join while unlike jobs wait", () =>
  expectLinear(async (size) => {
    const node = (id) => ({ id, resources: { cpu: 1, memory: 1000 } });
    const { scheduler, submit, running } = stage([node("first")]);
    times(size + 1, (index) => submit({ id: `job-${index}`, resources: { cpu: 1, memory: 500 - index } }));
    await settle();
    return async () => {
      for (let index = 0; index < size; index++) {
        scheduler.addNodes(node(`n${index}`));
        await until(() => running.size === index + 2);
      }
    };
  }));

test("jobs that end one by one on provisioned nodes, which are then given back", () =>
  expectLinear(async (size) => {
    const tiers = [
      { name: "cloud", maxNodes: size, candidateInstanceTypes: [{ instanceType: "m", resources: { cpu: 1 } }] },
    ];
    const deprovision = vi.fn(async () => {});
    const { submit, running, clock } = stage(
      { pools: [{ name: "default", tiers }] },
      { provision: async () => {}, deprovision },
    );
    times(size, (index) => submit(cores(`job-${index}`, 1)));
    await until(() => running.size === size);
    return async () => {
      for (const task of [...running.values()]) await task.finish(0);
      expect(deprovision).not.toHaveBeenCalled();
      await clock.advance(86_400_000);
      expect(deprovision).toHaveBeenCalledTimes(size);
    };
  }));

test("a daemon finds its nodes and numbers after the fleet has grown and many tasks have come and gone", async () => {
  const { scheduler, reconcile, submit, running, places } = stage([cores("n", 2, { count: 250 })]);
  reconcile(cores("agent", 1, { replicas: "all", daemon: true }));
  await until(() => running.size === 250);
  scheduler.addNodes(cores("more", 2, { count: 10 }));
  await until(() => running.size === 260);
  scheduler.removeNode("n-7");
  const batch = submit(cores("batch", 0.001, { replicas: 2100 }));
  await settle();
  scheduler.cancel("batch");
  await batch.done;
  scheduler.addNodes([cores("x", 2), cores("y", 2)]);
  await until(() => running.size === 261);
  expect([places()["agent 7"], places()["agent 260"]]).toEqual(["x", "y"]);
});
