import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { readWorkloads } from "../../sdk/formats/index.js";
import { hashData } from "../../sdk/model/hash.js";
import { cores, settle, stage } from "./support.js";

test("a service is pending, degraded or running, and waits even where it can never fit", async () => {
  const { scheduler, reconcile } = stage([]);
  const states = [reconcile(cores("web", 2, { replicas: 2 }))[0]];
  for (const id of ["a", "b"]) {
    scheduler.addNodes(cores(id, 2));
    await settle();
    states.push(scheduler.status().services[0]);
  }
  const waiting = { reason: "no-capacity" };
  expect(states).toMatchObject([
    { state: "pending", waiting },
    { state: "degraded", running: 1, waiting },
    { state: "running", running: 2 },
  ]);
});

test("a lost node's service goes to a hot spare at once, and its job is lost", async () => {
  const nodes = [cores("a", 2), cores("b", 2), cores("spare", 2, { hotSpare: true })];
  const { scheduler, reconcile, submit, places, steps } = stage(nodes, { stubborn: true });
  reconcile({ id: "web" });
  const { done } = submit({ id: "job" });
  await settle();
  scheduler.updateNode("a", { state: "unreachable" });
  expect((await done).state).toBe("lost");
  await settle();
  expect([places().web, steps("web").slice(4)]).toEqual(["spare", ["lost", "queued", "matched", "created", "started"]]);
});

test("a node that comes straight back is the last choice, but is a choice", async () => {
  for (const [nodes, expected] of [
    [[cores("a", 1), cores("b", 9)], "b"],
    [[cores("a", 1)], "a"],
  ]) {
    const { scheduler, reconcile, places } = stage(nodes);
    reconcile({ id: "web" });
    for (const state of ["unreachable", "ready"]) scheduler.updateNode("a", { state });
    await settle();
    expect(places()).toEqual({ web: expected });
  }
});

test("failures in a row back off, and a steady run forgives them", async () => {
  const { scheduler, reconcile, running, clock, events } = stage([cores("a", 1)]);
  reconcile({ id: "web" });
  for (const pause of [0, 1000, 2000]) {
    await running.get("web").finish(1);
    if (pause > 0) expect(scheduler.job("web").waiting).toEqual({ reason: "back-off", until: clock.now() + pause });
    await clock.advance(pause);
  }
  await clock.advance(60_000);
  await running.get("web").finish(0);
  expect(events.filter(({ type }) => type === "started").map(({ time }) => time)).toEqual([0, 0, 1000, 3000, 63_000]);
});

test("reconciling restarts only what it must, and leaves jobs alone", async () => {
  const { reconcile, submit, places, events, running } = stage([cores("n", 4, { count: 2 })]);
  const changes = async (services) => {
    events.length = 0;
    reconcile(services);
    await settle();
    return events
      .filter(({ type }) => type === "started" || type === "exited")
      .map(({ job, replica, type }) => `${job} ${replica} ${type}`);
  };
  submit({ id: "job" });
  await changes([{ id: "web", replicas: 2 }, { id: "db" }]);
  expect(await changes([{ id: "web", replicas: 2 }, { id: "db" }])).toEqual([]);
  expect(await changes([{ id: "web", replicas: 3, labels: { new: true } }])).toEqual(["web 2 started", "db 0 exited"]);
  expect(await changes({ id: "web" })).toEqual(["web 1 exited", "web 2 exited"]);
  expect(await changes({ id: "web", avoid: { node: "n-0" } })).toEqual(["web 0 started", "web 0 exited"]);
  expect(places()).toEqual({ job: "n-0", web: "n-1" });
  expect(await changes({ id: "web", command: ["v2"] })).toEqual(["web 0 started", "web 0 exited"]);
  expect(() => reconcile([{ id: "other" }, { id: "job" }])).toThrow(/workloads\[1\].id: duplicate/);
  expect(running.get("web").command).toEqual(["v2"]);
});

test("a service on every node follows the nodes", async () => {
  const { scheduler, reconcile, places } = stage([cores("a", 1)]);
  reconcile({ id: "agent", replicas: "all" });
  scheduler.addNodes(cores("b", 1));
  await settle();
  scheduler.removeNode("a");
  await settle();
  expect([places(), scheduler.queue(), scheduler.status().services]).toMatchObject([
    { "agent 1": "b" },
    [],
    [{ state: "running", replicas: 1 }],
  ]);
});

test("a gang service starts anew, whole, when a replica fails", async () => {
  const { reconcile, running, steps } = stage([cores("a", 2)], { stubborn: true });
  reconcile({ id: "pair", replicas: 2, gang: true });
  await running.get("pair").finish(1);
  expect([...running.keys()]).toEqual(["pair 1"]);
  await running.get("pair 1").finish(143);
  expect([[...running.keys()], steps("pair", 1)[4]]).toEqual([["pair", "pair 1"], "canceled"]);
});

test("a CRM media function that uses more than its manifest is flagged", () => {
  const [mixer] = readWorkloads(readFileSync("examples/formats/vision-mixer.yaml", "utf8"));
  const host = { id: "a", resources: { cpu: 8, memory: "16Gi" }, capabilities: mixer.capabilities };
  const { scheduler, reconcile, running } = stage([host]);
  reconcile(mixer);
  running.get(mixer.id).report({ usage: { cpu: 5.5, memory: "11Gi" } });
  const overuse = [{ replica: 0, task: "main", resource: "memory", used: 11 * 2 ** 30, declared: 10 * 2 ** 30 }];
  expect(scheduler.status().services).toMatchObject([{ state: "running", overuse }]);
});

const RECREATE = { strategy: "recreate" };
const pinned = { reason: "no-capacity", reasons: [{ reason: "pinned", nodes: 0 }] };

test.each([
  ["other needs", { resources: { cpu: 2 } }],
  ["another command", { command: ["v2"] }],
  ["a rule that its node breaks", { avoid: { node: "n-0" } }],
])("a pinned replica is not replaced for %s until it ends by itself", async (_, change) => {
  const { scheduler, reconcile, running, steps } = stage([cores("n", 4, { count: 2 })]);
  const web = { id: "web", migrate: "never" };
  reconcile(web);
  expect(reconcile({ ...web, ...change })).toMatchObject([{ state: "running", waiting: pinned }]);
  await settle();
  expect(steps("web").at(-1)).toBe("started");
  await running.get("web").finish(0);
  expect(scheduler.status().services).toEqual([{ id: "web", state: "running", replicas: 1, running: 1, overuse: [] }]);
});

test.each([
  ["other needs", cores("web", 3), cores("web", 6), "b"],
  ["a rule that its node breaks", cores("web", 3), cores("web", 3, { avoid: { node: "a" } }), "b"],
  ["a gang", cores("web", 2, { replicas: 2, gang: true }), cores("web", 3, { replicas: 2, gang: true }), "a"],
])("an update to %s that does not fit leaves the old running, and goes on when it fits", async (_, old, next, node) => {
  const { scheduler, reconcile, places, steps } = stage([cores("a", 4)]);
  reconcile(old);
  expect(reconcile(next)).toMatchObject([{ state: "running", waiting: { reason: "no-capacity" } }]);
  await settle();
  expect(steps("web").at(-1)).toBe("started");
  scheduler.addNodes(cores("b", 6));
  await settle();
  const restart = ["queued", "matched", "created", "started"];
  const expected = next.gang ? ["canceled", ...restart] : [...restart, "canceled"];
  expect([places().web, steps("web").slice(4)]).toEqual([node, expected]);
  expect(scheduler.status().services[0].waiting).toBeUndefined();
});

test("a per-node update must fit on every node that it does not rule out", async () => {
  const { reconcile, places } = stage([cores("large", 4), cores("small", 1)]);
  const agent = (cpu, more) => cores("agent", cpu, { replicas: "all", ...more });
  reconcile(agent(1));
  expect(reconcile(agent(2))).toMatchObject([{ running: 2, waiting: { reason: "no-capacity" } }]);
  reconcile(agent(2, { avoid: { node: "small" } }));
  await settle();
  expect(places()).toEqual({ agent: "large" });
});

test("no other job takes what a successor needs while the old replicas stop", async () => {
  const { scheduler, reconcile, submit, running, places } = stage([cores("a", 5)], { stubborn: true });
  reconcile(cores("web", 2, { replicas: 2 }));
  submit(cores("early", 2, { priority: 1 }));
  reconcile(cores("web", 2.5, { replicas: 2, rollout: RECREATE }));
  submit(cores("late", 1));
  await running.get("web").finish(143);
  expect([places(), scheduler.job("early").waiting]).toEqual([{ "web 1": "a" }, { reason: "behind", job: "web" }]);
  await running.get("web 1").finish(143);
  expect(places()).toEqual({ web: "a", "web 1": "a" });
});

test("an update must be within the quota, which is then kept for it", async () => {
  const accounts = [{ name: "team", users: ["ann"], quota: { cpu: 4 } }];
  const { scheduler, submit, running, places } = stage([cores("a", 16)], { accounts, stubborn: true });
  const declare = (cpu) => scheduler.reconcile(cores("web", cpu, { replicas: 2, rollout: RECREATE }), { user: "ann" });
  declare(1);
  expect(declare(3)).toMatchObject([{ state: "running", waiting: { reason: "quota" } }]);
  declare(2);
  submit(cores("job", 1), "ann");
  for (const name of ["web", "web 1"]) await running.get(name).finish(143);
  expect(Object.keys(places())).toEqual(["web", "web 1"]);
});

test("a change of command is seen even if the two commands hash alike", async () => {
  const byHash = new Map();
  let next = 0;
  for (; !byHash.has(hashData([`v${next}`])); next++) byHash.set(hashData([`v${next}`]), next);
  const { reconcile, running } = stage([cores("a", 1)]);
  for (const version of [byHash.get(hashData([`v${next}`])), next]) reconcile({ id: "web", command: [`v${version}`] });
  await settle();
  expect(running.get("web").command).toEqual([`v${next}`]);
});
