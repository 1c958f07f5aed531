import { once } from "node:events";
import { describe, expect, test } from "vitest";
import {
  DATABASES,
  eventually,
  job,
  newDatabase,
  startAgent,
  startController,
  TOKEN,
  textOf,
} from "./support/cluster.js";

async function take(count, items) {
  const taken = [];
  for await (const item of items) if (taken.push(item) === count) break;
  return taken;
}

describe.each(DATABASES)("on %s", (kind) => {
  test("a job waits for a node to join, runs there, and is then read from the history", async () => {
    const { url, admin } = await startController(await newDatabase(kind));
    const id = "team/ünï 100%";
    expect(await admin.submitJob(job(id, { env: { NUL: "\\u0000 \ud800" } }))).toMatchObject({
      id,
      number: 0,
      state: "queued",
    });
    expect(await admin.listQueue()).toMatchObject([{ id, waiting: { reason: "no-such-node" } }]);
    const agent = startAgent("a", url, { node: { labels: { zone: "z" } } });
    await agent.end(id, 3);
    const ended = await admin.waitForJob(id);
    expect(ended).toMatchObject({
      state: "exited",
      exitCode: 3,
      user: "admin",
      account: "default",
      tasks: [{ node: "a" }],
    });
    expect(ended.steps.map(({ type }) => type)).toEqual(["queued", "matched", "created", "started", "exited"]);
    expect([ended.key, ended.workload.env]).toEqual([agent.runs[0].jobKey, { NUL: "\\u0000 \ud800" }]);
    expect(await admin.getJobNodes(id)).toMatchObject({ nodes: ["a"], topology: [{ level: "zone", name: "z" }] });
    await eventually(() => expect(agent.forgotten).toHaveLength(1));

    await admin.submitJob(job(id));
    await eventually(() => expect(new Set(agent.runs.map(({ jobKey }) => jobKey)).size).toBe(2));
    expect((await admin.listJobs()).map(({ number }) => number)).toEqual([1, 0]);
    expect(await admin.listJobs({ before: 1 })).toMatchObject([{ number: 0, exitCode: 3 }]);
    expect(await admin.listJobs({ only: "live" })).toMatchObject([{ number: 1 }]);
  });

  test("a restart keeps waiting and running jobs, settings and idempotency keys, and starts nothing twice", async () => {
    const database = await newDatabase(kind);
    const first = await startController(database);
    const agent = startAgent("a", first.url, { node: { resources: { cpu: 2 } } });
    const ann = await first.addUser("ann");
    const submit = (id) => ann.submitJob(job(id), { idempotencyKey: id });
    const answers = [await submit("ends"), await submit("stays"), await submit("waits")];
    await agent.tell("stays", { type: "key", key: "step", value: 7 });
    await ann.watchKey("stays", "step", { version: 0 });
    await first.admin.updateNode("a", { labels: { rack: "r" } });
    const before = await ann.getJob("stays");
    await first.stop();
    await agent.end("ends", 9);

    await startController(database, { port: first.port });
    await eventually(async () => expect(await ann.waitForJob("ends")).toMatchObject({ exitCode: 9 }));
    await agent.runOf("waits");
    expect(await Promise.all(["ends", "stays", "waits"].map(submit))).toEqual(answers);
    expect(await ann.getJob("stays")).toEqual(before);
    expect(await ann.watchKey("stays", "step")).toEqual({ version: 1, value: 7 });
    expect(await ann.getNode("a")).toMatchObject({ connected: true, labels: { rack: "r" } });
    expect(agent.runs.map(({ task }) => task.workload)).toEqual(["ends", "stays", "waits"]);
  });

  test("submissions that race with one idempotency key make one job", async () => {
    const { admin, addUser } = await startController(await newDatabase(kind));
    const options = { idempotencyKey: "once" };
    const answers = await Promise.all(Array.from({ length: 8 }, () => admin.submitJob(job("a"), options)));
    expect(answers).toEqual(Array(8).fill(answers[0]));
    await expect(admin.submitJob(job("b"), options)).rejects.toMatchObject({ code: "contradiction" });
    await expect(admin.submitJob(job("a"))).rejects.toMatchObject({ code: "duplicate-id", status: 409 });
    expect(await (await addUser("ann")).submitJob(job("b"), options)).toMatchObject({ number: 1 });
  });

  test("events resume where a reader left off, also over a restart", async () => {
    const database = await newDatabase(kind);
    const first = await startController(database);
    await first.admin.submitJob(job("many", { replicas: 1500 }));
    const sequences = take(1001, first.clientOf(TOKEN, 30_000).followEvents({ after: 500 }));
    const response = await first.call("GET", "/v1/events", { headers: { "last-event-id": "1499" } });
    const { value } = await response.body.getReader().read();
    expect(Buffer.from(value).toString()).toMatch(/^id: 1500\ndata: {"sequence":1500,"type":"queued",.*}\n\n$/);
    await first.stop();
    const second = await startController(database, { port: first.port });
    await eventually(() => second.admin.submitJob(job("late")));
    expect((await sequences).map(({ sequence }) => sequence)).toEqual(Array.from({ length: 1001 }, (_, i) => 501 + i));
    expect(await take(1, second.admin.followEvents({ job: "late" }))).toMatchObject([{ sequence: 1501 }]);
  });

  test("ended jobs, events and idempotency keys expire, and live jobs do not", async () => {
    const { admin } = await startController(await newDatabase(kind), { history: 1 });
    await admin.submitJob(job("old"), { idempotencyKey: "key" });
    await admin.submitJob(job("live"));
    await admin.cancelJob("old").catch(() => {});
    await eventually(() => expect(admin.getJob("old")).rejects.toMatchObject({ code: "unknown-job", status: 404 }));
    await expect(take(1, admin.followEvents({ after: 0 }))).rejects.toThrow(/the events after 0 are not kept/);
    expect(await admin.submitJob(job("new"), { idempotencyKey: "key" })).toMatchObject({ number: 2 });
    expect((await admin.listJobs()).map(({ id }) => id)).toEqual(["new", "live"]);
  });
});

test("a job of no replicas has succeeded when it is acknowledged", async () => {
  const { admin } = await startController();
  expect(await admin.submitJob(job("none", { replicas: 0 }))).toMatchObject({
    id: "none",
    state: "exited",
    exitCode: 0,
  });
});

test("a cancel, a time limit, commands and keys reach the task", async () => {
  const { url, admin } = await startController();
  const agent = startAgent("a", url);
  await admin.submitJob(job("slow", { duration: "50ms" }));
  expect(await admin.waitForJob("slow")).toMatchObject({ state: "timed-out" });
  await admin.submitJob(job("talks"));
  const watched = admin.watchKey("talks", "loss", { version: 0 });
  await agent.tell("talks", { type: "key", key: "state", value: "not its own" });
  await agent.tell("talks", { type: "key", key: "loss", value: 0.5 });
  expect(await watched).toEqual({ version: 1, value: 0.5 });
  expect(await admin.watchKey("talks", "loss", { version: 1, timeout: 10 })).toEqual({ version: 1, value: 0.5 });
  expect(await admin.sendCommand("talks", "save", { to: "x" })).toEqual({ tasks: 1 });
  await admin.cancelJob("talks");
  expect(await admin.waitForJob("talks")).toMatchObject({ state: "canceled" });
  expect(await admin.watchKey("talks", "loss", { version: 5 })).toEqual({ version: 1, value: 0.5 });
  expect([agent.stops, agent.commands]).toEqual([["timed-out", "canceled"], [{ key: "save", payload: { to: "x" } }]]);
});

test("a file is read no faster than its reader takes it, and a read that is cut off does not look whole", async () => {
  const { url, admin, call } = await startController();
  const endless = { chunks: 0, isClosed: false };
  const files = {
    async *"a/b c"() {
      yield Buffer.alloc(3 * 2 ** 20, "x");
    },
    async *endless() {
      try {
        for (; ; endless.chunks++) yield Buffer.alloc(2 ** 18);
      } finally {
        endless.isClosed = true;
      }
    },
    async *log({ follow }, signal) {
      yield Buffer.from("hello\n");
      if (follow) await once(signal, "abort");
    },
  };
  await admin.submitJob(job("j"));
  await expect(admin.getLog("j")).rejects.toThrow('this task of the job "j" has not started');
  const following = admin.getLog("j", { follow: true });
  const agent = startAgent("a", url, { files });
  const followed = await following;
  expect((await textOf(admin.getFile("j", "a/b c"))).length).toBe(3 * 2 ** 20);
  expect((await (await call("GET", "/v1/jobs/j/files/a/b%20c")).text()).length).toBe(3 * 2 ** 20);
  await expect(admin.getFile("j", "other")).rejects.toMatchObject({ status: 404, message: "there is no such file" });
  await expect(admin.getLog("j", { replica: 1, follow: true })).rejects.toThrow("has no replica 1");

  const unread = await admin.getFile("j", "endless");
  await eventually(async () => {
    const { chunks } = endless;
    for (let turn = 0; turn < 10; turn++) expect(await textOf(admin.getLog("j"))).toBe("hello\n");
    expect(endless.chunks).toBe(chunks);
  });
  await unread.cancel();
  await eventually(() => expect(endless.isClosed).toBe(true));
  await agent.stop();
  await expect(textOf(followed)).rejects.toThrow();
});

test("each user's services are declared on their own, and a drain moves them", async () => {
  const { url, admin, addUser } = await startController();
  const first = startAgent("a", url);
  const ann = await addUser("ann");
  await admin.putService(job("web"));
  await ann.putService(job("mixer"));
  await expect(ann.putService(job("web"))).rejects.toMatchObject({ code: "duplicate-id" });
  await first.runOf("mixer");
  const second = startAgent("b", url);
  await eventually(() => admin.getNode("b"));
  expect(await admin.drainNode("a")).toMatchObject({ state: "cordoned" });
  await Promise.all([second.runOf("web"), second.runOf("mixer")]);
  await eventually(async () => expect((await admin.getNode("a")).replicas).toEqual([]));
  expect(await ann.listServices()).toMatchObject([{ id: "mixer", state: "running" }]);
  await ann.deleteService("mixer");
  expect(await admin.listServices()).toMatchObject([{ id: "web" }]);
});

test("pools and profiles change under running jobs, and are kept", async () => {
  const database = await newDatabase();
  const { url, port, admin, addUser, stop } = await startController(database);
  const agent = startAgent("a", url);
  await admin.submitJob(job("old"));
  await agent.runOf("old");
  const pool = { name: "lab", tiers: [{ name: "own", kind: "local-servers" }] };
  const profile = { type: "probe", rules: [{ name: "any" }], challenger: { rules: [{ name: "new" }], share: 1 } };
  await admin.putPool(pool);
  await admin.putProfile(profile);
  const ann = await addUser("ann", { pools: ["lab"] });
  expect(await ann.explain({ id: "x" })).toMatchObject({ decision: "failure" });
  await ann.submitJob(job("new", { intent: { type: "probe", deadline: "1h" } }));
  await admin.updateNode("a", { pool: "lab" });
  expect(await ann.explain({ id: "x" })).toMatchObject({ decision: "place" });
  await agent.runOf("new");
  await expect(admin.deletePool("lab")).rejects.toMatchObject({ code: "unknown-pool" });
  await stop();

  await startController(database, { port });
  await agent.end("new");
  await eventually(async () =>
    expect((await ann.getStatus()).trials).toMatchObject([{ challenger: { jobs: 1, met: 1 } }]),
  );
  expect([await ann.listPools(), await ann.listProfiles(), agent.runs.length]).toEqual([[pool], [profile], 2]);
});

test("a task with an image waits for a node that can run it, and keeps its other requirements", async () => {
  const { url, admin } = await startController();
  const plain = startAgent("plain", url, { node: { labels: { rack: "a" } } });
  await eventually(() => admin.getNode("plain"));
  await admin.submitJob(job("whole", { image: "app", require: [{ rack: "a" }, { rack: "b" }] }));
  await admin.submitJob(job("docker", { image: "app", require: { containers: "docker" } }));
  const tasks = [
    { name: "boxed", image: "app" },
    { name: "bare", require: { node: "plain" } },
  ];
  await admin.submitJob(job("mixed", { tasks, together: "none" }));
  startAgent("box", url, { node: { labels: { rack: "b", containers: "podman" } } });
  await plain.runOf("mixed");
  const nodesOf = async (id) => (await admin.getJob(id)).tasks.map(({ node }) => node);
  expect(await Promise.all(["whole", "docker", "mixed"].map(nodesOf))).toEqual([["box"], [], ["box", "plain"]]);
});

test("the log of a service can be read after it is cancelled", async () => {
  const { url, admin } = await startController();
  startAgent("a", url, { files: { log: () => [Buffer.from("last words")] } });
  await admin.putService(job("web"));
  await eventually(async () => expect((await admin.getService("web")).running).toBe(1));
  await admin.cancelJob("web");
  await admin.waitForJob("web");
  expect(await textOf(admin.getLog("web"))).toBe("last words");
});
