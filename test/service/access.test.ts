import { readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { allRoutes } from "../../service/http/routes/index.js";
import { eventually, job, newDatabase, startAgent, startController, TOKEN } from "./support/cluster.js";

const ROUTES = allRoutes({}).map(({ id, method, path }) => ({ id, method, path: path.replace(/{\w+}/g, "x") }));

test("each role reaches only its own routes", async () => {
  const { url, admin, call, addUser } = await startController();
  const agent = startAgent("a", url);
  await eventually(() => admin.getNode("a"));
  async function openTo(token, refusal) {
    const open = [];
    for (const { id, method, path } of ROUTES) {
      const response = await call(method, path, { token });
      await response.body?.cancel();
      if (response.status !== refusal) open.push(id);
    }
    return open;
  }
  expect(await openTo("", 401)).toEqual([]);
  expect(await openTo("a-token-that-nobody-has", 401)).toEqual([]);
  expect(await openTo((await admin.createToken({ kind: "join" })).secret, 403)).toEqual(["joinNode"]);
  expect(await openTo(agent.link.token, 403)).toEqual(["getJob", "getFile"]);
  const openToUsers = await openTo((await addUser("ann")).secret, 403);
  expect(openToUsers.filter((id) => !/^(get|list|watch|follow)/.test(id))).toEqual([
    "submitJob",
    "cancelJob",
    "sendCommand",
    "explain",
    "putService",
    "deleteService",
    "createToken",
    "deleteToken",
  ]);
});

test("to a user, another account's jobs do not exist", async () => {
  const { url, admin, addUser } = await startController();
  const agent = startAgent("a", url);
  const [ann, bob] = [await addUser("ann"), await addUser("bob")];
  await ann.submitJob(job("ended"));
  await agent.end("ended");
  await ann.submitJob(job("runs"));
  await ann.submitJob(job("waits", { resources: { cpu: 4 } }));
  await ann.putService(job("serves"));
  await bob.submitJob(job("own"));
  await ann.waitForJob("ended");
  for (const id of ["ended", "runs", "waits", "serves"]) {
    const calls = [
      () => bob.getJob(id),
      () => bob.cancelJob(id),
      () => bob.getLog(id),
      () => bob.getFile(id, "x"),
      () => bob.getJobNodes(id),
      () => bob.watchKey(id, "state"),
      () => bob.sendCommand(id, "key"),
      () => bob.deleteService(id),
      () => bob.followEvents({ job: id }).next(),
    ];
    for (const call of calls) await expect(call()).rejects.toMatchObject({ code: "unknown-job" });
  }
  const events = bob.followEvents();
  const seen = [
    bob.listJobs(),
    bob.listQueue(),
    bob.listNodes(),
    bob.getStatus(),
    bob.listAccounts(),
    bob.listUsers(),
    bob.listTokens(),
    events.next(),
  ];
  expect(JSON.stringify(await Promise.all(seen))).not.toMatch(/"(ann|ended|runs|waits|serves)"/);
  await events.return();
  await expect(bob.submitJob(job("x", { account: "ann" }))).rejects.toMatchObject({ status: 403 });
  await expect(bob.createToken({ user: "ann" })).rejects.toMatchObject({ status: 403 });
  await expect(bob.createToken({ kind: "join" })).rejects.toMatchObject({ status: 403 });
  await expect(bob.deleteToken(ann.tokenId)).rejects.toMatchObject({ status: 404 });
  expect([(await admin.listJobs({ only: "live" })).length, agent.stops]).toEqual([4, []]);
});

test("a quota holds a job back until it is raised", async () => {
  const { url, admin, addUser } = await startController();
  const agent = startAgent("a", url);
  const ann = await addUser("ann", { quota: { cpu: 1 } });
  for (const id of ["first", "second"]) await ann.submitJob(job(id));
  await agent.runOf("first");
  expect(await ann.listQueue()).toMatchObject([{ id: "second", waiting: { reason: "quota" } }]);
  await expect(admin.deleteAccount("ann")).rejects.toThrow("has live jobs");
  await admin.putAccount({ name: "ann", users: ["ann"], quota: { cpu: 2 } });
  await agent.runOf("second");
});

test("secrets are neither stored nor logged, a revoked one ends its stream, and one administrator stays", async () => {
  const database = await newDatabase();
  const { admin, addUser, logs } = await startController(database);
  const ann = await addUser("ann");
  const folder = dirname(database.file);
  const stored = readdirSync(folder)
    .map((name) => readFileSync(join(folder, name), "latin1"))
    .join();
  expect(stored).toContain(ann.tokenId);
  for (const secret of [TOKEN, ann.secret]) expect(stored + JSON.stringify(logs)).not.toContain(secret);

  await ann.submitJob(job("a"));
  const events = ann.followEvents();
  await events.next();
  await admin.deleteToken(ann.tokenId);
  await admin.cancelJob("a");
  await expect(events.next()).rejects.toMatchObject({ status: 401 });

  const [own] = await admin.listTokens();
  const lockOuts = [
    () => admin.deleteToken(own.id),
    () => admin.deleteUser("admin"),
    () => admin.putUser({ name: "admin", role: "user" }),
  ];
  for (const lockOut of lockOuts) await expect(lockOut()).rejects.toThrow("no administrator would be left");
});

test("an agent's token speaks only for its node", async () => {
  const { url, admin, addUser, clientOf } = await startController();
  const joinToken = (await admin.createToken({ kind: "join" })).secret;
  const a = startAgent("a", url, { joinToken });
  await (await addUser("ann")).submitJob(job("j"));
  const { id } = await a.runOf("j");

  const b = startAgent("b", url, { joinToken });
  await eventually(() => admin.getNode("b"));
  b.link.adopt(id);
  b.link.tell({ type: "key", id, key: "k", value: 1 });
  b.link.tell({ type: "ended", id, result: { exitCode: 1 } });
  await eventually(() => expect(b.forgotten).toEqual([id]));
  expect([(await admin.getJob("j")).endedAt, await admin.watchKey("j", "k")]).toEqual([undefined, { version: 0 }]);
  expect(await clientOf(a.link.token).getJob("j")).toMatchObject({ account: "ann" });
  await expect(clientOf(b.link.token).getJob("j")).rejects.toMatchObject({ status: 404 });

  await b.stop();
  expect(await startAgent("c", url, { folder: b.folder }).refused).toMatchObject({ code: "not-allowed" });
  expect(await startAgent("b", url, { joinToken }).refused).toMatchObject({ code: "duplicate-id" });
  expect(await startAgent("a", url).refused).toMatchObject({ code: "duplicate-id" });
  expect(await startAgent("d", url, { node: { pool: "none" } }).refused).toMatchObject({ code: "unknown-pool" });

  await admin.removeNode("a");
  expect([await a.refused, a.stops]).toMatchObject([{ code: "unauthenticated" }, ["lost"]]);
  expect(await admin.getJob("j")).toMatchObject({ state: "lost" });
});

test("overrides outlast what an agent reports, until they are dropped", async () => {
  const { url, admin } = await startController();
  const first = startAgent("a", url, { node: { labels: { zone: "x", old: "1" }, gpus: [{ model: "T4" }] } });
  await eventually(() =>
    admin.updateNode("a", { labels: { rack: "r", zone: null }, resources: { cpu: 2 }, state: "cordoned" }),
  );
  await first.stop();
  startAgent("a", url, { folder: first.folder, node: { labels: { zone: "y" }, resources: { cpu: 8, memory: 64 } } });
  await eventually(async () =>
    expect(await admin.getNode("a")).toMatchObject({
      state: "cordoned",
      resources: { cpu: 2, memory: 64 },
      gpus: [],
      usage: { cpu: 0.5 },
    }),
  );
  const own = ({ labels: { zone, rack, old } }) => ({ zone, rack, old });
  expect(own(await admin.getNode("a"))).toEqual({ rack: "r" });
  expect(own(await admin.resetNode("a"))).toEqual({ zone: "y" });
});
