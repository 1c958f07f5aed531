// Opens SQLite or PostgreSQL. This is the only file that knows how they differ.
import {
  CompiledQuery,
  type DatabaseConnection,
  type Dialect,
  Kysely,
  PostgresDialect,
  PostgresDriver,
  SqliteDialect,
  SqliteDriver,
  type SqliteStatement,
} from "kysely";
import type Sqlite from "libsql";
import { BoundedCache } from "../../sdk/model/bounded-cache.js";
import type { Tables } from "./tables.js";

export type DatabaseAddress = { file: string } | { url: string };

export interface Database {
  readonly sql: Kysely<Tables>;
  /** This statement makes other controllers' migrations wait until the transaction ends, where that needs one. */
  readonly migrationLock?: string;
}

/** SQLite blocks the whole process while it waits for a lock. */
const SQLITE_LOCK_TIMEOUT = 1000;
const MAX_CACHED_SQL_LENGTH = 2 ** 17;
/** A controller that is paused inside a transaction holds the lease's row, so PostgreSQL must cut it off. */
const IDLE_TRANSACTION_TIMEOUT = 3000;
const CONNECT_TIMEOUT = 3000;
const QUERY_TIMEOUT = 10_000;
/** This number is arbitrary. */
const MIGRATION_LOCK = 70_707_070;

class ImmediateSqliteDriver extends SqliteDriver {
  private readonly database: Sqlite.Database;

  constructor(database: Sqlite.Database) {
    // A statement's text depends only on how many rows it has, so few are in common use.
    const statements = new BoundedCache<string, SqliteStatement>({ limit: MAX_CACHED_SQL_LENGTH });
    super({
      database: {
        prepare: (text) => statements.get(text) ?? statements.set(text, database.prepare(text), text.length),
        close: () => database.close(),
        get inTransaction() {
          return database.inTransaction;
        },
      },
    });
    this.database = database;
  }

  /**
   * libsql leaves a prepared statement running if it finds the database locked, and every later commit then fails. So
   * the lock is taken by `exec`, and every write must be in a transaction.
   */
  override async beginTransaction(): Promise<void> {
    this.database.exec("begin immediate");
  }
}

class ImpatientPostgresDriver extends PostgresDriver {
  /** The setting is local to the transaction, so that it holds behind a pooler such as PgBouncer too. */
  override async beginTransaction(connection: DatabaseConnection): Promise<void> {
    const begin = `begin isolation level read committed; set local idle_in_transaction_session_timeout = ${IDLE_TRANSACTION_TIMEOUT}`;
    await connection.executeQuery(CompiledQuery.raw(begin));
  }
}

function connect(dialect: Dialect, createDriver: Dialect["createDriver"]): Kysely<Tables> {
  return new Kysely({ dialect: Object.assign(dialect, { createDriver }) });
}

async function openSqlite(file: string): Promise<Database> {
  const { default: SqliteDatabase } = await import("libsql");
  const database = new SqliteDatabase(file, { timeout: SQLITE_LOCK_TIMEOUT });
  database.exec("pragma journal_mode = wal; pragma synchronous = full");
  return { sql: connect(new SqliteDialect({ database }), () => new ImmediateSqliteDriver(database)) };
}

async function openPostgres(url: string): Promise<Database> {
  const { default: pg } = await import("pg");
  const types = new pg.TypeOverrides();
  types.setTypeParser(pg.types.builtins.INT8, Number);
  const pool = new pg.Pool({
    connectionString: url,
    types,
    keepAlive: true,
    connectionTimeoutMillis: CONNECT_TIMEOUT,
    query_timeout: QUERY_TIMEOUT,
    fallback_application_name: "fleetfit",
  });
  // A connection that breaks also fails its query, which is where that is handled.
  pool.on("error", () => {});
  pool.on("connect", (client) => client.on("error", () => {}));
  const sql = connect(new PostgresDialect({ pool }), () => new ImpatientPostgresDriver({ pool }));
  return { sql, migrationLock: `select pg_advisory_xact_lock(${MIGRATION_LOCK})` };
}

export function openDatabase(address: DatabaseAddress): Promise<Database> {
  return "file" in address ? openSqlite(address.file) : openPostgres(address.url);
}
