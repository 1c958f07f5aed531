// Kysely takes longer to build a small statement than SQLite takes to run it, so those of every commit are built once.
import { type Compilable, CompiledQuery, type Kysely } from "kysely";
import { BoundedCache } from "../../sdk/model/bounded-cache.js";
import type { Tables } from "./tables.js";

const MAX_CACHED_SQL_LENGTH = 2 ** 17;

export class QueryCache {
  private readonly sql: Kysely<Tables>;
  private readonly queries = new BoundedCache<string, CompiledQuery>({ limit: MAX_CACHED_SQL_LENGTH });

  constructor(sql: Kysely<Tables>) {
    this.sql = sql;
  }

  /** The name and the number of parameters must decide the text. `build` must use the parameters in their order. */
  get<Row>(name: string, parameters: unknown[], build: (sql: Kysely<Tables>) => Compilable<Row>): CompiledQuery<Row> {
    const key = `${name} ${parameters.length}`;
    const known = this.queries.get(key);
    if (known) return { ...known, parameters };
    const query = build(this.sql).compile();
    if (query.parameters.length !== parameters.length || query.parameters.some((each, at) => each !== parameters[at]))
      throw new Error(`the statement "${name}" does not have the parameters that it was given`);
    // The query's tree holds the first values, which may be large.
    this.queries.set(key, CompiledQuery.raw(query.sql), query.sql.length);
    return query;
  }
}
