// The queries. None needs the lease.
import type { Kysely } from "kysely";
import { ServiceError } from "../protocol/errors.js";
import { chunksOf } from "./batch.js";
import { QueryCache } from "./query-cache.js";
import type { EventRow, HistoryRow, RecordRow, SubmissionRow, Tables } from "./tables.js";

const RECORDS_PER_PAGE = 10_000;

/** A reader may see the rows of these accounts or, if there is no list, of all. */
export type Scope = readonly string[] | undefined;

export interface EventFilter {
  scope: Scope;
  after: number;
  upTo: number;
  job: number | undefined;
}

async function rowsOf<Row>(query: { execute(): Promise<Row[]> }): Promise<Row[]> {
  try {
    return await query.execute();
  } catch (cause) {
    throw Object.assign(new ServiceError("unavailable", "the database cannot be read"), { cause });
  }
}

/** No account has the empty name, and PostgreSQL refuses an empty list. */
const listOf = (scope: Scope): string[] => ["", ...(scope ?? [])];

export class StoreReader {
  private readonly sql: Kysely<Tables>;
  private readonly cache: QueryCache;

  constructor(sql: Kysely<Tables>) {
    this.sql = sql;
    this.cache = new QueryCache(sql);
  }

  /** Yields the whole table, a page at a time. */
  async *records(table: "records" | "settings"): AsyncGenerator<RecordRow[]> {
    for (let last: Omit<RecordRow, "body"> | undefined = { kind: "", key: "" }; last; ) {
      const { kind, key } = last;
      const rows: RecordRow[] = await rowsOf(
        this.sql
          .selectFrom(table)
          .selectAll()
          .where((row) => row(row.refTuple("kind", "key"), ">", row.tuple(kind, key)))
          .orderBy("kind")
          .orderBy("key")
          .limit(RECORDS_PER_PAGE),
      );
      yield rows;
      last = rows.at(RECORDS_PER_PAGE - 1);
    }
  }

  async *eventsOfJobs(jobs: readonly number[]): AsyncGenerator<Pick<EventRow, "job" | "body">[]> {
    for (const some of chunksOf(jobs))
      yield await rowsOf(this.sql.selectFrom("events").select(["job", "body"]).where("job", "in", some));
  }

  events({ scope, after, upTo, job }: EventFilter, limit: number): Promise<Pick<EventRow, "sequence" | "body">[]> {
    return rowsOf(
      this.sql
        .selectFrom("events")
        .select(["sequence", "body"])
        .where("sequence", ">", after)
        .where("sequence", "<=", upTo)
        .$if(scope !== undefined, (query) => query.where("account", "in", listOf(scope)))
        .$if(job !== undefined, (query) => query.where("job", "=", job as number))
        .orderBy("sequence")
        .limit(limit),
    );
  }

  async firstEvent(): Promise<number | undefined> {
    const [first] = await rowsOf(this.sql.selectFrom("events").select("sequence").orderBy("sequence").limit(1));
    return first?.sequence;
  }

  /** Returns the latest job of this id that has ended. */
  async endedJob(id: string, scope: Scope): Promise<HistoryRow | undefined> {
    const [row] = await rowsOf(this.history(scope).selectAll().where("id", "=", id).limit(1));
    return row;
  }

  endedJobs(scope: Scope, before: number, limit: number): Promise<Pick<HistoryRow, "summary">[]> {
    return rowsOf(this.history(scope).select("summary").where("number", "<", before).limit(limit));
  }

  async submission(key: string): Promise<SubmissionRow | undefined> {
    const query = this.cache.get("submission", [key], (sql) =>
      sql.selectFrom("submissions").selectAll().where("key", "=", key),
    );
    const [row] = await rowsOf({ execute: async () => (await this.sql.executeQuery(query)).rows });
    return row;
  }

  private history(scope: Scope) {
    const all = this.sql.selectFrom("history").orderBy("number", "desc");
    return scope ? all.where("account", "in", listOf(scope)) : all;
  }
}
