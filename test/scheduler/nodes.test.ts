import { describe, expect, test } from "vitest";
import { cores, settle, stage } from "./support.js";

const tier = (name, more) => ({
  name,
  leadTime: 0,
  candidateInstanceTypes: [{ instanceType: "c8", resources: { cpu: 8 } }],
  ...more,
});
const poolOf = (...tiers) => ({ pools: [{ name: "p", tiers }] });
const provision = async () => {};

describe("a launch that fails", () => {
  const fleet = poolOf(tier("spot", { launchMode: "spot", zones: ["x", "y"] }), tier("od"));

  test.each(["submit", "reconcile"])("moves on to the next zone and tier, after %s", async (method) => {
    const tried = [];
    const failing = async (node) => {
      tried.push(node.zone ?? node.tier);
      if (node.tier === "spot") throw new Error("sold out");
    };
    const world = stage(fleet, { provision: failing });
    world[method](cores("news", 8));
    await settle();
    expect([tried, world.places()]).toEqual([["x", "y", "od"], { news: "p-od-0" }]);

    world.submit(cores("soon", 8));
    await world.clock.advance(60_000);
    world.submit(cores("later", 8));
    await settle();
    expect(tried.slice(3)).toEqual(["od", "x", "y", "od"]);
  });

  test("is the reason why a job waits that nothing else could hold", async () => {
    const { scheduler, reconcile } = stage(poolOf(tier("od")), { provision: () => Promise.reject("sold out") });
    reconcile({ id: "news" });
    await settle();
    expect(scheduler.job("news").waiting).toEqual({ reason: "back-off", until: 60_000 });
  });
});

describe("an idle new node", () => {
  test("is given back when its time is up, which work puts off", async () => {
    const gone = [];
    const deprovision = async ({ node }) => gone.push(`${node} at ${clock.now()}`);
    const { submit, running, clock, fleet } = stage(poolOf(tier("od")), { provision, deprovision, idleTimeout: "5s" });
    for (const id of ["first", "second"]) {
      submit({ id });
      await settle();
      await running.get(id).finish(0);
      await clock.advance(4000);
    }
    await clock.advance(1000);
    expect([gone, fleet.nodes()]).toEqual([["p-od-0 at 9000"], []]);
  });

  test("takes no work while it cannot be given back, and is tried again", async () => {
    let calls = 0;
    const deprovision = async () => calls++ > 0 || Promise.reject("busy");
    const { submit, running, clock, fleet } = stage(poolOf(tier("od")), { provision, deprovision, idleTimeout: 0 });
    submit({ id: "job" });
    await settle();
    await running.get("job").finish(0);
    expect(fleet.nodes()).toMatchObject([{ state: "cordoned" }]);
    await clock.advance(60_000);
    expect(fleet.nodes()).toEqual([]);
  });

  test("is given back before stop resolves", async () => {
    const { scheduler, submit, fleet } = stage(poolOf(tier("od")), { provision, deprovision: settle });
    submit({ id: "job" });
    await settle();
    await scheduler.stop();
    expect(fleet.nodes()).toEqual([]);
  });
});

test("a daemon starts on a new node before any job takes its room", async () => {
  const { reconcile, submit, places } = stage({ nodes: [cores("a", 2)], ...poolOf(tier("od")) }, { provision });
  reconcile(cores("agent", 2, { replicas: "all", daemon: true }));
  submit(cores("pair", 4, { replicas: 2, gang: true }));
  await settle();
  expect(places()).toEqual({
    agent: "a",
    "agent 1": "p-od-0",
    "agent 2": "p-od-1",
    pair: "p-od-0",
    "pair 1": "p-od-1",
  });
});

test("a daemon that waits for its first node is matched to a new one, as any service is", async () => {
  const { reconcile, submit, places, clock } = stage({ nodes: [cores("a", 1)], ...poolOf(tier("od")) }, { provision });
  reconcile(cores("agent", 2, { replicas: "all", daemon: true, priority: 1, start: 1000 }));
  submit(cores("job", 4, { start: 1000 }));
  await clock.advance(1000);
  expect(places()).toEqual({ agent: "p-od-0", job: "p-od-0" });
});

test("a job that a daemon kept off new nodes gets one when the daemon has gone", async () => {
  const { reconcile, submit, places } = stage(
    { nodes: [cores("a", 2), cores("b", 8)], ...poolOf(tier("od")) },
    { provision },
  );
  submit(cores("first", 8));
  reconcile(cores("agent", 2, { replicas: "all", daemon: true }));
  await settle();
  submit(cores("second", 8));
  await settle();
  expect(places()).toEqual({ first: "b", agent: "a" });
  reconcile([]);
  await settle();
  expect(places()).toEqual({ first: "b", second: "p-od-0" });
});

test("a daemon that misses its first node leaves no replica queued for ever", async () => {
  const { scheduler, reconcile, submit, events } = stage([cores("a", 2), cores("b", 2)], { preempt: true });
  submit(cores("high", 2, { priority: 9, require: { node: "a" } }));
  submit(cores("low", 2, { require: { node: "b" } }));
  await settle();
  reconcile(cores("agent", 2, { replicas: "all", daemon: true, priority: 1 }));
  await settle();
  const ofReplica = (number) => events.filter(({ job, replica }) => job === "agent" && replica === number);
  expect(scheduler.job("agent").tasks).toMatchObject([{ replica: 1, node: "b" }]);
  expect(ofReplica(0).map(({ type }) => type)).toEqual(["queued", "exited"]);
});

test("a replica that is started again stays in the zone of its volume", async () => {
  const inZone = (id, zone) => cores(id, 1, { labels: { zone } });
  const { scheduler, reconcile, places } = stage([inZone("a", "x"), inZone("b", "y")]);
  reconcile({ id: "db", volumes: [{ topology: "zone" }] });
  scheduler.removeNode("a");
  await settle();
  expect([places(), scheduler.job("db").waiting.reason]).toEqual([{}, "no-capacity"]);
  scheduler.addNodes(inZone("c", "x"));
  await settle();
  expect(places()).toEqual({ db: "c" });
});

test("a fleet's quota holds a job back until another has ended", async () => {
  const { submit, running, places } = stage({ nodes: [cores("a", 8)], quotas: [{ name: "all", max: { cpu: 2 } }] });
  for (const id of ["first", "second"]) submit(cores(id, 2));
  await settle();
  expect(places()).toEqual({ first: "a" });
  await running.get("first").finish(0);
  expect(places()).toEqual({ second: "a" });
});

test.each([
  ["its own anti-affinity", { apart: [{ workloads: { kind: "noisy" } }] }, {}],
  [
    "its anti-affinity for a rack",
    { require: { node: "b" }, apart: [{ workloads: { kind: "noisy" }, topology: "rack" }] },
    {},
  ],
  ["the anti-affinity of others", {}, { apart: [{ workloads: { workload: "quiet" }, topology: "rack" }] }],
])("a job that only %s holds back does not starve", async (_, own, theirs) => {
  const rack = { labels: { rack: "r" } };
  const { submit, running } = stage([
    cores("a", 8, rack),
    cores("b", 1, { ...rack, taints: own.require ? [] : [{ key: "k" }] }),
  ]);
  const noisy = (number) =>
    submit({ id: `noisy-${number}`, labels: { kind: "noisy" }, require: { node: "a" }, ...theirs });
  for (const number of [0, 1]) noisy(number);
  submit({ id: "quiet", ...own });
  await settle();
  for (let number = 2; number < 12 && !running.has("quiet"); number++) {
    noisy(number);
    await settle();
    await [...running.values()][0].finish(0);
  }
  expect(running.has("quiet")).toBe(true);
});

test("a service's backup goes on durable capacity", async () => {
  const fleet = poolOf(tier("spot", { launchMode: "spot" }), tier("od"));
  const { reconcile, places } = stage(fleet, { provision });
  reconcile({ id: "news", replicas: 2, resilience: ["reliability"] });
  await settle();
  expect(places()).toEqual({ news: "p-spot-0", "news 1": "p-od-0" });
});

test("a node can be added to a large fleet while jobs wait", async () => {
  const { scheduler, submit, places } = stage([cores("n", 1, { count: 300 })]);
  submit({ id: "many", replicas: 301 });
  await settle();
  scheduler.addNodes(cores("late", 1));
  await settle();
  expect(places()["many 300"]).toBe("late");
});

test("a job starts beside a daemon of the fleet, once another job has bought a node for that", async () => {
  const agent = cores("agent", 1, { replicas: "all", daemon: true, require: { "fleetfit:tier": "cloud" } });
  const world = stage({ nodes: [cores("own", 2)], daemons: [agent], ...poolOf(tier("cloud")) }, { provision });
  world.submit(cores("follower", 1, { with: [{ workloads: { workload: "agent" } }] }));
  await settle();
  expect(world.places()).toEqual({});
  world.submit(cores("large", 4));
  await settle();
  expect(world.places()).toEqual({ large: "p-cloud-0", follower: "p-cloud-0" });
});
