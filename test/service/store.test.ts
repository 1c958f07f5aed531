import { readFileSync } from "node:fs";
import { sql } from "kysely";
import { describe, expect, onTestFinished, test } from "vitest";
import { Batch } from "../../service/store/batch.js";
import { openDatabase } from "../../service/store/database.js";
import { Deposed, Lease, readLease } from "../../service/store/lease.js";
import { checkVersion, MIGRATIONS, migrate, statements } from "../../service/store/migrations.js";
import { StoreReader } from "../../service/store/reader.js";
import { DATABASES, newDatabase, startController } from "./support/cluster.js";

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
});
