import type { CompiledQuery } from "kysely";
import { groupBy } from "../../sdk/model/group-by.js";
import type { QueryCache } from "./query-cache.js";
import type { EventRow, HistoryRow, RecordRow, SubmissionRow } from "./tables.js";

/** Both databases limit the parameters of one statement. */
const ROWS_PER_STATEMENT = 1000;
/** Old rows are deleted a few at a time, so that no commit takes long. */
const MAX_EXPIRED_ROWS = 10_000;
const KEYS_OF_EXPIRING = [
  ["events", "sequence"],
  ["history", "number"],
  ["submissions", "key"],
] as const;

type RecordTable = "records" | "settings";
type RecordWrite = Omit<RecordRow, "body"> & { body: string | undefined };

export function* chunksOf<T>(items: readonly T[]): Generator<T[]> {
  for (let start = 0; start < items.length; start += ROWS_PER_STATEMENT)
    yield items.slice(start, start + ROWS_PER_STATEMENT);
}

/** All the rows of a table are made in one place, and so have their columns in one order. */
function valuesOf(rows: readonly object[]): unknown[] {
  const values: unknown[] = [];
  for (const row of rows) values.push(...Object.values(row));
  return values;
}

/** A batch collects the writes of one transaction. */
export class Batch {
  readonly events: EventRow[] = [];
  readonly history: HistoryRow[] = [];
  readonly submissions: SubmissionRow[] = [];
  /** Events, ended jobs and idempotency keys from before this time are deleted. */
  expireBefore: number | undefined;
  private readonly writes = { records: new Map<string, RecordWrite>(), settings: new Map<string, RecordWrite>() };

  /** Takes a copy of the value. Without one, it deletes the row. */
  put(table: RecordTable, kind: string, key: string | number, value: object | undefined): void {
    this.writes[table].set(`${kind} ${key}`, { kind, key: String(key), body: value && JSON.stringify(value) });
  }

  *statements(cache: QueryCache): Generator<CompiledQuery> {
    for (const table of ["records", "settings"] as const) {
      if (this.writes[table].size === 0) continue;
      const writes = [...this.writes[table].values()];
      for (const rows of chunksOf(writes.filter((row): row is RecordRow => row.body !== undefined))) {
        yield cache.get(`put ${table}`, valuesOf(rows), (sql) =>
          sql
            .insertInto(table)
            .values(rows)
            .onConflict((row) =>
              row.columns(["kind", "key"]).doUpdateSet(({ ref }) => ({ body: ref("excluded.body") })),
            ),
        );
      }
      const deletions = writes.filter(({ body }) => body === undefined);
      for (const [kind, rows] of groupBy(deletions, (row) => row.kind)) {
        for (const keys of chunksOf(rows.map(({ key }) => key))) {
          yield cache.get(`delete ${table}`, [kind, ...keys], (sql) =>
            sql.deleteFrom(table).where("kind", "=", kind).where("key", "in", keys),
          );
        }
      }
    }
    for (const table of ["events", "history", "submissions"] as const) {
      for (const rows of chunksOf<EventRow | HistoryRow | SubmissionRow>(this[table]))
        yield cache.get(`insert ${table}`, valuesOf(rows), (sql) => sql.insertInto(table).values(rows));
    }
    const { expireBefore } = this;
    if (expireBefore === undefined) return;
    for (const [table, key] of KEYS_OF_EXPIRING) {
      yield cache.get(`expire ${table}`, [expireBefore, MAX_EXPIRED_ROWS], (sql) => {
        const expired = sql.selectFrom(table).select(key).where("time", "<", expireBefore);
        return sql.deleteFrom(table).where(key, "in", expired.orderBy("time").limit(MAX_EXPIRED_ROWS));
      });
    }
  }
}
