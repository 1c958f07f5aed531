import { describe, expect, test } from "vitest";
import { cores, settle, stage } from "./support.js";

/** Returns a function that does something, and lists the starts and the exits that follow. */
function watching({ events }) {
  return async (act) => {
    events.length = 0;
    act();
    await settle();
    return events
      .filter(({ type }) => type === "started" || type === "exited")
      .map(({ job, replica, type }) => `${type === "started" ? "+" : "-"}${job}${replica}`)
      .join(" ");
  };
}

const web = (version, more) => cores("web", 2, { replicas: 3, command: [version], ...more });

describe("an update of a service on every node", () => {
  const nodes = ["a", "b", "c"].map((id) => cores(id, 4));
  const agent = (version, more) => web(version, { replicas: "all", ...more });
  const versions = ({ running }) => [...running.values()].map(({ node, command }) => `${node}:${command}`).sort();

  test.each([
    ["goes node by node", {}, "-web0 +web0 -web1 +web1 -web2 +web2"],
    ["keeps to maxUnavailable", { rollout: { maxUnavailable: "67%" } }, "-web0 -web1 +web0 +web1 -web2 +web2"],
    ["can be ordered", { rollout: { strategy: "ordered", partition: 1 } }, "-web2 +web2 -web1 +web1"],
    ["can recreate", { rollout: { strategy: "recreate" } }, "-web0 -web1 -web2 +web0 +web1 +web2"],
    ["leaves a node that it rules out", { avoid: { node: "c" } }, "-web2 -web0 +web0 -web1 +web1"],
  ])("%s", async (_, more, expected) => {
    const world = stage(nodes);
    const daemon = "rollout" in more;
    world.reconcile(agent("v1", { daemon }));
    expect(await watching(world)(() => world.reconcile(agent("v2", { daemon, ...more })))).toBe(expected);
  });

  test("keeps each node's room for the successor, and gives a new node the new revision", async () => {
    const world = stage(nodes, { stubborn: true });
    world.reconcile(agent("v1"));
    world.reconcile(agent("v2", { resources: { cpu: 3 } }));
    world.submit(cores("urgent", 2, { priority: 9, require: { node: "a" } }));
    await world.running.get("web").finish(143);
    expect(versions(world)).toEqual(["a:v2", "b:v1", "c:v1"]);
    world.scheduler.addNodes(cores("d", 4));
    await settle();
    expect(versions(world)).toEqual(["a:v2", "b:v1", "c:v1", "d:v2"]);
  });

  test("goes no further while a successor is down", async () => {
    const world = stage(nodes, { stubborn: true });
    world.reconcile(agent("v1"));
    world.reconcile(agent("v2"));
    await world.running.get("web").finish(143);
    // The first failure is followed by no back-off.
    for (const _ of [1, 2]) await world.running.get("web").finish(1);
    await world.running.get("web 1").finish(143);
    expect([versions(world), world.running.get("web 2").signal.aborted]).toEqual([["c:v1"], false]);
  });
});

describe("an update", () => {
  test.each([1, 2, 3, 5, 7, 8])("surges into all the room that there is, for %i of 8 replicas", async (room) => {
    const world = stage([cores("a", 16 + 2 * room)]);
    const revision = (version) => web(version, { replicas: 8, rollout: { maxSurge: 8 } });
    world.reconcile(revision("v1"));
    const steps = (await watching(world)(() => world.reconcile(revision("v2")))).split(" ");
    expect(steps.findIndex((step) => step.startsWith("-"))).toBe(room);
    expect(steps.filter((step) => step.startsWith("+")).sort()).toEqual([..."01234567"].map((each) => `+web${each}`));
  });

  test.each([
    ["starts new before old where there is room", 8, undefined, "+web0 -web0 +web1 -web1 +web2 -web2"],
    ["goes one at a time where there is none", 6, undefined, "-web0 +web0 -web1 +web1 -web2 +web2"],
    ["can be blue-green", 12, { strategy: "blue-green" }, "+web0 +web1 +web2 -web0 -web1 -web2"],
    ["can be ordered", 12, { strategy: "ordered", partition: 1 }, "-web2 +web2 -web1 +web1"],
    ["can recreate", 12, { strategy: "recreate" }, "-web0 -web1 -web2 +web0 +web1 +web2"],
    ["keeps to maxUnavailable", 6, { maxUnavailable: 2 }, "-web0 -web1 +web0 -web2 +web1 +web2"],
  ])("%s", async (_, cpu, rollout, expected) => {
    const world = stage([cores("a", cpu)]);
    world.reconcile(web("v1"));
    expect(await watching(world)(() => world.reconcile(web("v2", { rollout })))).toBe(expected);
    expect(world.fleet.nodes()[0].free.cpu).toBe(cpu - 6);
  });

  test.each([
    ["a port", { ports: [{ port: 80 }] }],
    ["anti-affinity", { apart: [{ workloads: { workload: "web" } }] }],
    ["a volume", { volumes: [{}] }],
  ])("does not overlap on %s", async (_, more) => {
    const world = stage([cores("a", 8)]);
    world.reconcile(web("v1", { replicas: 1, ...more }));
    expect(await watching(world)(() => world.reconcile(web("v2", { replicas: 1, ...more })))).toBe("-web0 +web0");
  });

  test("that may take nothing down stalls without room, says why, and goes on when it can", async () => {
    const { scheduler, reconcile, running } = stage([cores("a", 6)]);
    reconcile(web("v1"));
    const stalled = { state: "running", running: 3, outgoing: 3, waiting: { reason: "no-capacity" } };
    expect(reconcile(web("v2", { rollout: { maxSurge: 1 } }))).toMatchObject([stalled]);
    scheduler.addNodes(cores("b", 2));
    await settle();
    expect([...running.values()].map(({ command }) => command[0])).toEqual(["v2", "v2", "v2"]);
    expect(scheduler.status().services).toEqual([
      { id: "web", state: "running", replicas: 3, running: 3, overuse: [] },
    ]);
  });

  test("keeps the old replica's room for its successor", async () => {
    const { reconcile, submit, running, places } = stage([cores("a", 6)], { stubborn: true });
    reconcile(web("v1"));
    submit(cores("urgent", 2, { priority: 9 }));
    reconcile(web("v2"));
    for (const name of ["web", "web 1", "web 2"]) await running.get(name).finish(143);
    expect(Object.keys(places())).toEqual(["web", "web 1", "web 2"]);
  });
});

describe("a drain", () => {
  const nodes = [cores("a", 8), cores("b", 8)];

  test("moves services one replica at a time, and lets jobs run on", async () => {
    const world = stage(nodes);
    world.reconcile(web("v1", { replicas: 2 }));
    world.submit({ id: "job" });
    await settle();
    expect(await watching(world)(() => world.scheduler.drain({ node: "a" }))).toBe("+web0 -web0 +web1 -web1");
    expect(world.places()).toEqual({ web: "b", "web 1": "b", job: "a" });
  });

  test("moves one replica at a time under a budget that services share", async () => {
    const world = stage({ nodes, budgets: [{ name: "all", workloads: {}, maxUnavailable: 1 }] });
    world.reconcile([{ id: "x" }, { id: "y" }]);
    expect(await watching(world)(() => world.scheduler.drain({ node: "a" }))).toBe("+x0 -x0 +y0 -y0");
  });

  test.each([
    ["disruption-budget", { budgets: [{ name: "all", workloads: {}, minAvailable: 3 }] }, {}],
    ["pinned", {}, { migrate: "never" }],
    ["insufficient-resource", { nodes: [cores("a", 8), cores("b", 1)] }, {}],
  ])("leaves a service where it is for the reason %s, until the node is ready again", async (reason, fleet, more) => {
    const world = stage({ nodes, ...fleet });
    world.reconcile(web("v1", more));
    expect(await watching(world)(() => world.scheduler.drain({ node: "a" }))).toBe("");
    expect(world.scheduler.status().services[0].waiting.reasons.map((each) => each.reason)).toContain(reason);
    world.scheduler.updateNode("a", { state: "ready" });
    await settle();
    expect(world.scheduler.status().services[0].waiting).toBeUndefined();
  });

  test("moves a gang whole", async () => {
    const world = stage(nodes);
    world.reconcile(web("v1", { replicas: 2, gang: true }));
    expect(await watching(world)(() => world.scheduler.drain({ node: "a" }))).toBe("-web0 -web1 +web0 +web1");
  });
});
