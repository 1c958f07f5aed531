import type { Kysely } from "kysely";
import { groupBy } from "../../sdk/model/group-by.js";
import type { EventRow, HistoryRow, RecordRow, SubmissionRow, Tables } from "./tables.js";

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

  *statements(sql: Kysely<Tables>): Generator<{ execute(): Promise<unknown> }> {
    for (const table of ["records", "settings"] as const) {
      const writes = [...this.writes[table].values()];
      for (const rows of chunksOf(writes.filter((row): row is RecordRow => row.body !== undefined))) {
        yield sql
          .insertInto(table)
          .values(rows)
          .onConflict((row) => row.columns(["kind", "key"]).doUpdateSet(({ ref }) => ({ body: ref("excluded.body") })));
      }
      const deletions = writes.filter(({ body }) => body === undefined);
      for (const [kind, rows] of groupBy(deletions, (row) => row.kind)) {
        for (const keys of chunksOf(rows.map(({ key }) => key)))
          yield sql.deleteFrom(table).where("kind", "=", kind).where("key", "in", keys);
      }
    }
    for (const rows of chunksOf(this.events)) yield sql.insertInto("events").values(rows);
    for (const rows of chunksOf(this.history)) yield sql.insertInto("history").values(rows);
    for (const rows of chunksOf(this.submissions)) yield sql.insertInto("submissions").values(rows);
    if (this.expireBefore === undefined) return;
    for (const [table, key] of KEYS_OF_EXPIRING) {
      const expired = sql.selectFrom(table).select(key).where("time", "<", this.expireBefore);
      yield sql.deleteFrom(table).where(key, "in", expired.orderBy("time").limit(MAX_EXPIRED_ROWS));
    }
  }
}
