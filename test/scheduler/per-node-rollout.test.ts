// An update of a service with `replicas: all` finishes, or says why it does not.
import { expect, onTestFinished, test, vi } from "vitest";
import { FleetState } from "../../sdk/handle/fleet-state.js";
import { Placer } from "../../sdk/handle/placer.js";
import { seededRandom } from "../../sdk/model/hash.js";
import { seeds } from "./random-cluster.js";
import { cores, settle, stage } from "./support.js";

const agent = (version, cpu = 2, more = {}) => cores("web", cpu, { replicas: "all", command: [version], ...more });
const nodesOf = (ids, group = "x") => [...ids].map((id) => cores(id, 4, { labels: { group } }));
const IN_X = { require: { group: "x" } };
const IN_Y = { require: { group: "y" } };

function cluster(nodes, { quota = 10_000, ...options } = {}) {
  const world = stage(nodes, { accounts: [{ name: "team", users: ["ann"], quota: { cpu: quota } }], ...options });
  const replicas = () => [...world.running.values()].filter(({ workload }) => workload === "web");
  return {
    ...world,
    replicas,
    declare: (workload) => world.scheduler.reconcile(workload, { user: "ann" }),
    on: (id) => replicas().find(({ node }) => node === id),
    status: () => world.scheduler.status().services[0],
    async versions() {
      await settle();
      return replicas()
        .map(({ node, command }) => `${node}:${command}`)
        .sort()
        .join(" ");
    },
  };
}

test("a node that lacks quota does not hold the update, and is covered once there is quota", async () => {
  const world = cluster(nodesOf("abc"), { quota: 6 });
  world.declare(agent("v1"));
  world.scheduler.addNodes(nodesOf("d"));
  world.declare(agent("v2", 1));
  expect(await world.versions()).toBe("a:v2 b:v2 c:v2 d:v2");
});

test("a node that joins in mid-update takes no quota from a successor, nor from a restart", async () => {
  const world = cluster(nodesOf("abc"), { quota: 6 });
  world.declare(agent("v1"));
  world.declare(agent("v2"));
  world.scheduler.addNodes(nodesOf("d"));
  expect(await world.versions()).toBe("a:v2 b:v2 c:v2");
  await world.on("b").finish(1);
  expect(await world.versions()).toBe("a:v2 b:v2 c:v2");
});

test.each([
  [12, "a:v1 b:v1 c:v1 d:v2 e:v2 f:v2"],
  [6, "a:v1 b:v1 c:v1"],
])("a service moves to other nodes under a quota of %i, which is kept for it", async (quota, meanwhile) => {
  const world = cluster([...nodesOf("abc"), ...nodesOf("def", "y")], { quota, stubborn: true });
  world.declare(agent("v1", 2, IN_X));
  world.declare(agent("v2", 2, IN_Y));
  world.submit(cores("rival", 2, { priority: 9 }), "ann");
  expect(await world.versions()).toBe(meanwhile);
  for (const old of [..."abc"].map(world.on)) {
    expect(old.signal.aborted).toBe(true);
    await old.finish(143);
  }
  expect(await world.versions()).toBe("d:v2 e:v2 f:v2");
});

test("an updated node that another job has taken holds the update until it serves again", async () => {
  const world = cluster(nodesOf("abc"), { stubborn: true });
  world.declare(agent("v1"));
  world.submit(cores("batch", 4, { require: { node: "a" } }), "ann");
  world.declare(agent("v2"));
  for (const code of [143, 1, 1]) await world.on("a").finish(code);
  await world.on("b").finish(143);
  expect(world.status().waiting.reason).toBe("back-off");
  await world.clock.advance(60_000);
  expect([await world.versions(), world.on("c").signal.aborted]).toEqual(["b:v2 c:v1", false]);
  const reasons = [{ reason: "insufficient-resource", resource: "cpu", nodes: 1 }];
  expect(world.status().waiting).toEqual({ reason: "no-capacity", reasons, node: "a" });
  await world.running.get("batch").finish(0);
  expect([await world.versions(), world.on("c").signal.aborted]).toEqual(["a:v2 b:v2 c:v1", true]);
});

test("an outgoing replica that is preempted keeps its number until it has stopped", async () => {
  const world = cluster(nodesOf("abc"), { stubborn: true, preempt: true });
  world.declare(agent("v1"));
  world.declare(agent("v2"));
  world.submit(cores("urgent", 4, { priority: 9, require: { node: "c" } }), "ann");
  world.scheduler.addNodes(nodesOf("d"));
  expect(await world.versions()).toBe("a:v1 b:v1 c:v1");
  await world.on("c").finish(143);
  expect(await world.versions()).toBe("a:v1 b:v1 d:v2");
});

test("an update that overtakes a move does not need the nodes that both rule out", async () => {
  const world = cluster([...nodesOf("ab"), ...nodesOf("c", "y")]);
  world.declare(agent("v1", 2, IN_X));
  world.declare(agent("v2", 2, IN_Y));
  world.declare(agent("v3", 2, IN_Y));
  expect(await world.versions()).toBe("c:v3");
});

test("a node that is cordoned in mid-update is passed over, and named", async () => {
  const world = cluster(nodesOf("abc"));
  world.declare(agent("v1"));
  world.declare(agent("v2"));
  world.scheduler.updateNode("b", { state: "cordoned" });
  expect(await world.versions()).toBe("a:v2 b:v1 c:v2");
  const reasons = [{ reason: "cordoned", nodes: 1 }];
  expect(world.status().waiting).toEqual({ reason: "no-capacity", reasons, node: "b" });
  world.scheduler.updateNode("b", { state: "ready" });
  expect(await world.versions()).toBe("a:v2 b:v2 c:v2");
});

test("a cycle of a stalled update does not ask the planner about each node", async () => {
  const ids = Array.from({ length: 64 }, (_, index) => `n${index}`);
  const world = cluster(nodesOf(ids));
  world.declare(agent("v1"));
  world.declare(agent("v2"));
  for (const id of ids.slice(1)) world.scheduler.updateNode(id, { state: "cordoned" });
  await settle();
  onTestFinished(() => void vi.restoreAllMocks());
  const masks = vi.spyOn(FleetState.prototype, "stillSuitable");
  const dryRuns = vi.spyOn(Placer.prototype, "place");
  world.scheduler.updateNode("n1", { state: "cordoned" });
  await settle();
  expect(world.status().waiting.reasons).toEqual([{ reason: "cordoned", nodes: 63 }]);
  expect(masks).toHaveBeenCalledTimes(1);
  expect(dryRuns.mock.calls.length).toBeLessThan(16);
});

// In these runs, the queue's cycle changes the reason for a stall, or ends a nomination without a start.
const RARE_SEEDS = [679, 852, 1027, 1488];

test.each([...seeds(60), ...RARE_SEEDS])("an update finishes or says why it waits (seed %i)", async (seed) => {
  const random = seededRandom(seed);
  const pick = (list) => list[Math.floor(random() * list.length)];
  const ids = [..."abcde"];
  const options = { quota: pick([6, 8, 12, 100]), stubborn: true, preempt: pick([false, true]) };
  const world = cluster([...nodesOf("abc"), ...nodesOf("de", "y")], options);
  const stopping = () => [...world.running.values()].find(({ signal }) => signal.aborted);
  const shape = () => pick([{}, {}, { daemon: true, rollout: { maxUnavailable: 2 } }]);
  let version = 1;
  const update = () =>
    world.declare(agent(`v${++version}`, pick([1, 2, 3]), { ...pick([{}, IN_X, IN_Y]), ...shape() }));
  const steps = [
    update,
    () => stopping()?.finish(143),
    () => stopping()?.finish(143),
    () => pick(world.replicas())?.finish(1),
    () => world.scheduler.updateNode(pick(ids), { state: pick(["cordoned", "ready"]) }),
    (step) => world.scheduler.addNodes(nodesOf([`new${step}`], pick(["x", "y"]))),
    (step) => world.submit(cores(`job${step}`, pick([2, 4]), { priority: pick([0, 1]) }), "ann"),
  ];
  const expectDoneOrExplained = async () => {
    do {
      await stopping()?.finish(143);
      if (!stopping()) await world.clock.advance(120_000);
    } while (stopping());
    const isDone = world.replicas().every(({ command }) => command[0] === `v${version}`);
    const { waiting } = world.status();
    if (!isDone) expect(waiting?.reason === "quota" || waiting?.job || waiting?.reasons?.length).toBeTruthy();
    return isDone;
  };
  world.declare(agent("v1", 2, IN_X));
  update();
  for (let step = 0; step < 10; step++) await pick(steps)(step);
  await expectDoneOrExplained();

  // With nothing in its way but the quota, it finishes.
  for (const id of ids) world.scheduler.updateNode(id, { state: "ready" });
  for (let step = 0; step < 10; step++) if (world.scheduler.job(`job${step}`)) world.scheduler.cancel(`job${step}`);
  const isDone = await expectDoneOrExplained();
  if (!isDone) expect([world.status().waiting, options.quota < 100]).toEqual([{ reason: "quota" }, true]);
});
