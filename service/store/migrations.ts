// A released migration never changes. To change the tables, or the form of what their rows hold, add one.
import { type Kysely, sql } from "kysely";
import { FleetfitError } from "../../sdk/model/errors.js";
import type { Database } from "./database.js";
import type { Tables } from "./tables.js";

export type Migration = (transaction: Kysely<Tables>) => Promise<void>;

export function statements(...texts: string[]): Migration {
  return async (transaction) => {
    for (const text of texts) await sql.raw(text).execute(transaction);
  };
}

/** The schema's version is the number of these that have been applied. */
export const MIGRATIONS: readonly Migration[] = [
  statements(
    `create table lease (epoch bigint not null, renewals bigint not null, holder text not null, address text not null,
      duration bigint not null)`,
    "insert into lease values (0, 0, '', '', 0)",
    "create table records (kind text not null, key text not null, body text not null, primary key (kind, key))",
    "create table settings (kind text not null, key text not null, body text not null, primary key (kind, key))",
    `create table events (sequence bigint primary key, job bigint not null, account text not null, time bigint not null,
      body text not null)`,
    "create index events_by_job on events (job, sequence)",
    "create index events_by_time on events (time)",
    `create table history (number bigint primary key, id text not null, account text not null, time bigint not null,
      summary text not null, body text not null)`,
    "create index history_by_id on history (id, number)",
    "create index history_by_account on history (account, number)",
    "create index history_by_time on history (time)",
    "create table submissions (key text primary key, request text not null, time bigint not null, body text not null)",
    "create index submissions_by_time on submissions (time)",
  ),
];

/** Returns the schema's version. Throws if it is newer than this program's. */
export async function checkVersion(database: Kysely<Tables>, known = MIGRATIONS.length): Promise<number> {
  const latest = database.selectFrom("migrations").select("version").orderBy("version", "desc").limit(1);
  const { version = 0 } = (await latest.executeTakeFirst()) ?? {};
  if (version <= known) return version;
  const problem = `the database has version ${version} of the schema, but this release knows only up to ${known}`;
  throw new FleetfitError("unsupported-version", `${problem}; upgrade fleetfit`);
}

/** Applies all that are missing, or none. */
export function migrate(database: Database, migrations = MIGRATIONS): Promise<void> {
  return database.sql.transaction().execute(async (transaction) => {
    if (database.migrationLock) await statements(database.migrationLock)(transaction);
    await statements("create table if not exists migrations (version bigint primary key)")(transaction);
    const version = await checkVersion(transaction, migrations.length);
    // This deposes a primary of an older release, before it can write to tables that it does not understand.
    if (version > 0 && version < migrations.length)
      await statements("update lease set epoch = epoch + 1, holder = ''")(transaction);
    for (let next = version; next < migrations.length; next++) {
      await migrations[next](transaction);
      await transaction
        .insertInto("migrations")
        .values({ version: next + 1 })
        .execute();
    }
  });
}
