import { describe, expect, test } from "vitest";
import { Identity } from "../../service/agent/link/identity.js";
import { createClient } from "../../service/client/index.js";
import {
  DATABASES,
  eventually,
  job,
  newDatabase,
  startAgent,
  startCable,
  startController,
  TOKEN,
  textOf,
} from "./support/cluster.js";
import { hasPostgres, query } from "./support/postgres.js";

const hasRole = (controller, role) => eventually(async () => expect(await controller.role()).toBe(role));

describe.each(DATABASES)("on %s", (kind) => {
  test("a standby passes requests and agents on, and each takeover raises the epoch and goes on scheduling", async () => {
    const database = await newDatabase(kind);
    let primary = await startController(database);
    let standby = await startController(database);
    const agent = startAgent("a", [standby.url, primary.url]);
    let lastEpoch = 0;
    for (const id of ["first", "second", "third"]) {
      await hasRole(primary, "primary");
      expect(await standby.role()).toBe("standby");
      const client = standby.clientOf(TOKEN, 30_000);
      await client.submitJob(job(id));
      await agent.runOf(id);
      const status = await client.getStatus();
      expect([status.primary, status.epoch > lastEpoch]).toEqual([primary.url, true]);
      expect((await standby.call("GET", "/v1/status", { token: "" })).status).toBe(401);
      lastEpoch = status.epoch;
      await primary.stop();
      await agent.end(id);
      expect(await client.waitForJob(id)).toMatchObject({ exitCode: 0 });
      [primary, standby] = [standby, await startController(database, { port: primary.port })];
    }
    expect(agent.runs).toHaveLength(3);
  });
});

describe.skipIf(!hasPostgres)("behind a cable to PostgreSQL", () => {
  test("a primary whose writes hang acknowledges nothing, and is replaced", async () => {
    const database = await newDatabase("PostgreSQL");
    const cable = await startCable(database.url);
    const first = await startController({ url: cable.url });
    const second = await startController(database);
    const agent = startAgent("a", [first.url, second.url]);
    await first.admin.submitJob(job("runs"));
    await agent.runOf("runs");
    cable.freeze();
    const refusal = await first.call("POST", "/v1/jobs", { body: job("unsure") });
    expect([refusal.status, refusal.headers.get("retry-after"), await first.role()]).toEqual([503, "1", "standby"]);
    await hasRole(second, "primary");
    cable.mend();
    await first.clientOf(TOKEN, 30_000).submitJob(job("later"));
    await agent.runOf("later");
    expect((await second.admin.listJobs()).map(({ id }) => id)).toEqual(["later", "runs"]);
    expect([agent.runs.length, agent.stops]).toEqual([2, []]);
  });

  test("a lost database refuses new work and stops no job, however long it is gone", async () => {
    const cable = await startCable((await newDatabase("PostgreSQL")).url);
    const { url, admin, clientOf } = await startController({ url: cable.url }, { nodeTimeout: 4000 });
    const agent = startAgent("a", url);
    await admin.submitJob(job("runs"));
    await agent.runOf("runs");
    cable.cut();
    await expect(clientOf(TOKEN, 5500).submitJob(job("refused"))).rejects.toMatchObject({ status: 503 });
    cable.mend();
    await agent.end("runs", 5);
    expect(await clientOf(TOKEN, 30_000).waitForJob("runs")).toMatchObject({ state: "exited", exitCode: 5 });
    expect([agent.runs.length, agent.stops]).toEqual([1, []]);
  });

  test("a job whose commit fails is neither acknowledged nor dispatched", async () => {
    const database = await newDatabase("PostgreSQL");
    const { url, admin, clientOf } = await startController(database);
    const agent = startAgent("a", url);
    await eventually(() => admin.getNode("a"));
    await query(database.url, "alter table events add constraint full_disk check (body not like '%doomed%')");
    await expect(admin.submitJob(job("doomed"))).rejects.toMatchObject({ status: 503 });
    await clientOf(TOKEN, 30_000).submitJob(job("next"));
    await agent.runOf("next");
    expect([agent.runs.length, (await admin.listJobs()).length]).toEqual([1, 1]);
  });
});

test("a silent node is lost, and its stale tasks are stopped before it gets new ones", async () => {
  const { url, admin } = await startController(undefined, { nodeTimeout: 3000 });
  const cable = await startCable(url);
  const agent = startAgent("a", cable.url);
  await admin.submitJob(job("once"));
  await admin.submitJob(job("again", { retries: 1 }));
  await agent.runOf("again");
  cable.cut();
  expect(await admin.waitForJob("once")).toMatchObject({ state: "lost" });
  expect(await admin.getNode("a")).toMatchObject({ state: "unreachable", connected: false });
  cable.mend();
  await eventually(() => expect(agent.runs.map(({ task }) => task.workload)).toEqual(["once", "again", "again"]));
  expect([agent.stops, agent.forgotten.length]).toEqual([["lost", "lost"], 2]);
});

test("an agent refuses an epoch below one that it has seen", async () => {
  const { url, admin } = await startController();
  const first = startAgent("a", url);
  await eventually(() => admin.getNode("a"));
  await first.stop();
  const identity = new Identity(first.folder);
  identity.setEpoch(identity.epoch + 1);
  await admin.submitJob(job("j"));
  const second = startAgent("a", url, { folder: first.folder });
  await eventually(() => expect(second.problems).toEqual([expect.stringMatching(/but epoch \d+ has begun/)]));
  expect(second.runs).toEqual([]);
});

test("an agent that has lost its primary does not wait out its heartbeats on a controller that never answers", async () => {
  const { url, admin } = await startController();
  const [live, paused] = [await startCable(url), await startCable(url)];
  paused.freeze();
  const agent = startAgent("n1", [live.url, paused.url]);
  await eventually(async () => expect((await admin.getNode("n1")).connected).toBe(true));
  live.cut();
  await eventually(() => expect(agent.problems).toContain("it does not answer"));
  live.mend();
  await admin.submitJob(job("after"));
  await agent.runOf("after");
});

test("a client leaves a controller that never answers once another leads, also in a wait that has no time limit", async () => {
  const { url, admin } = await startController();
  const paused = await startCable(url);
  const agent = startAgent("a", url, { files: { log: () => [Buffer.from("hello")] } });
  await admin.submitJob(job("j"));
  await agent.runOf("j");
  paused.freeze();
  const client = createClient({ server: [paused.url, url], token: TOKEN });
  expect(await textOf(client.getLog("j", { follow: true }))).toBe("hello");
});

test.skipIf(!hasPostgres)("a controller that can only read answers reads, until another has written", async () => {
  const database = await newDatabase("PostgreSQL");
  const first = await startController(database);
  await first.admin.submitJob(job("before"));
  await first.stop();
  await query(database.url, "alter table lease add constraint full_disk check (holder = '')");
  const { admin, clientOf } = await startController(database);
  const idsOf = async (client) => (await client.listJobs()).map(({ id }) => id);
  expect(await idsOf(clientOf(TOKEN, 30_000))).toEqual(["before"]);
  await expect(admin.submitJob(job("refused"))).rejects.toMatchObject({ status: 503 });
  await query(
    database.url,
    "delete from records where kind in ('jobs', 'queuedJobs'); update lease set renewals = renewals + 1",
  );
  expect(await idsOf(clientOf(TOKEN, 30_000))).toEqual([]);
});
