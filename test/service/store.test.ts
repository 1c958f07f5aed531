import { appendFileSync, copyFileSync, readFileSync } from "node:fs";
import { describe, expect, onTestFinished, test } from "vitest";
import { Batch } from "../../service/store/batch.js";
import { openDatabase } from "../../service/store/database.js";
import { Deposed, Lease, readLease } from "../../service/store/lease.js";
import { checkVersion, MIGRATIONS, migrate, statements } from "../../service/store/migrations.js";
import { StoreReader } from "../../service/store/reader.js";
import { DATABASES, eventually, job, newDatabase, startAgent, startController } from "./support/cluster.js";

async function open(address) {
  const database = await openDatabase(address);
  onTestFinished(() => database.sql.destroy());
  return database;
}

const take = async ({ sql }, seen) => Lease.take(sql, seen ?? (await readLease(sql)), "me", "http://here");

function batchOf(keys, value) {
  const batch = new Batch();
  for (const key of keys) batch.put("records", "kind", key, value);
  return batch;
}

async function keysIn({ sql }) {
  const keys = [];
  for await (const rows of new StoreReader(sql).records("records")) keys.push(...rows.map(({ key }) => key));
  return keys;
}

describe.each(DATABASES)("on %s", (kind) => {
  test("a write of an older epoch changes nothing, and a lease that was renewed cannot be taken", async () => {
    const database = await open(await newDatabase(kind));
    await migrate(database);
    const old = await take(database);
    const seen = await readLease(database.sql);
    await old.commit(batchOf(["kept"], {}));
    expect(await take(database, seen)).toBeUndefined();
    const vacant = await readLease(database.sql);
    const winners = (await Promise.all([take(database, vacant), take(database, vacant)])).filter(Boolean);
    expect(winners.map(({ epoch }) => epoch > old.epoch)).toEqual([true]);
    await expect(old.commit(batchOf(["fenced"], {}))).rejects.toThrow(Deposed);
    await old.release();
    expect([await keysIn(database), (await readLease(database.sql)).holder]).toEqual([["kept"], "me"]);
  });

  test("a batch and a table may be larger than a statement and a page", async () => {
    const database = await open(await newDatabase(kind));
    await migrate(database);
    const lease = await take(database);
    const keys = Array.from({ length: 12_500 }, (_, index) => `Key ${index}`);
    await lease.commit(batchOf(keys, {}));
    await lease.commit(batchOf(keys.slice(0, 1500)));
    expect((await keysIn(database)).sort()).toEqual(keys.slice(1500).sort());
  });

  test("a migration is all or nothing, deposes an older primary, and is refused by an older release", async () => {
    const address = await newDatabase(kind);
    const database = await open(address);
    await Promise.all([migrate(database), migrate(database)]);
    const older = await startController(address);
    const next = "create table later (a bigint)";
    await expect(migrate(database, [...MIGRATIONS, statements(next, "nonsense")])).rejects.toThrow("nonsense");
    expect([await checkVersion(database.sql), await older.role()]).toEqual([MIGRATIONS.length, "primary"]);
    await migrate(database, [...MIGRATIONS, statements(next)]);
    const refusal = { code: "unsupported-version", message: expect.stringContaining("upgrade fleetfit") };
    await expect(older.stopped).rejects.toMatchObject(refusal);
    await expect(startController(address)).rejects.toMatchObject(refusal);
  });

  test("a database of version 1 opens whole", async () => {
    const address = await newDatabase(kind);
    const dump = readFileSync(new URL("../fixtures/service/version-1.sql", import.meta.url), "utf8");
    await statements(...dump.trim().split(/;\n/))((await open(address)).sql);
    const { url, admin, clientOf } = await startController(address, { history: Number.MAX_SAFE_INTEGER });
    const ann = clientOf("the-token-of-ann-in-version-1");
    expect((await ann.listJobs()).map(({ id, state }) => `${id} ${state}`)).toEqual([
      "waits queued",
      "serves running",
      "runs running",
      "failed exited",
    ]);
    expect(await ann.getJob("failed")).toMatchObject({ exitCode: 3, tasks: [{ node: "box", gpus: [0] }] });
    expect(await ann.submitJob(job("runs"), { idempotencyKey: "key" })).toMatchObject({ number: 1 });
    expect(await ann.watchKey("runs", "step")).toEqual({ version: 1, value: 7 });
    expect((await ann.followEvents().next()).value).toMatchObject({ sequence: 1, job: "failed" });
    expect(await ann.getStatus()).toMatchObject({
      accounts: [{ name: "lab", used: { cpu: 2 } }],
      services: [{ running: 1 }],
    });
    expect(await ann.getNode("box")).toMatchObject({ pool: "lab", labels: { rack: "r" }, free: { cpu: 2 } });
    expect(await ann.listProfiles()).toMatchObject([{ type: "probe" }]);
    await admin.removeNode("box");
    const agent = startAgent("next", url, { node: { pool: "lab", resources: { cpu: 8 } } });
    await eventually(() => expect(agent.runs.map(({ task }) => task.workload).sort()).toEqual(["serves", "waits"]));
  });
});

test("SQLite can be written again after it was found locked", async () => {
  const address = await newDatabase();
  const [holder, other] = [await open(address), await open(address)];
  await migrate(holder);
  await holder.sql.transaction().execute(() => expect(take(other)).rejects.toThrow("locked"));
  await (await take(other)).commit(batchOf(["written"], {}));
  expect(await keysIn(holder)).toEqual(["written"]);
});

test("a controller starts from what a power cut leaves, with zeros at the end of the log", async () => {
  const [live, image] = [await newDatabase(), await newDatabase()];
  const { admin } = await startController(live);
  await admin.submitJob(job("acknowledged"));
  for (const suffix of ["", "-wal"]) copyFileSync(live.file + suffix, image.file + suffix);
  appendFileSync(`${image.file}-wal`, Buffer.alloc(100_000));
  const restarted = await startController(image);
  await eventually(async () => expect(await restarted.admin.listJobs()).toMatchObject([{ id: "acknowledged" }]));
});

test("after a backup is restored, an agent stops the tasks that it does not know, and takes new ones", async () => {
  const [live, backup] = [await newDatabase(), await newDatabase()];
  const { url, port, admin, stop } = await startController(live);
  const agent = startAgent("a", url);
  await admin.submitJob(job("known"));
  await agent.runOf("known");
  await statements(`vacuum into '${backup.file}'`)((await open(live)).sql);
  await admin.submitJob(job("unknown"));
  await agent.runOf("unknown");
  await stop();
  await startController(backup, { port });
  await eventually(() => expect(agent.forgotten).toEqual([agent.runs[1].id]));
  await admin.submitJob(job("new"));
  await agent.runOf("new");
  expect([agent.stops, new Set(agent.runs.map(({ jobKey }) => jobKey)).size]).toEqual([["lost"], 3]);
});

test("the manual's way back in, after the last administrator's token is lost, works", async () => {
  const address = await newDatabase();
  await (await startController(address)).stop();
  const [, statement] = /`(delete from settings.*?)`/.exec(readFileSync("docs/service.md", "utf8"));
  await statements(statement)((await open(address)).sql);
  const { admin, clientOf } = await startController(address, { firstSecret: () => "a-token-for-a-new-start" });
  await expect(admin.getStatus()).rejects.toMatchObject({ status: 401 });
  expect(await clientOf("a-token-for-a-new-start").submitJob(job("a"))).toMatchObject({ account: "default" });
});
