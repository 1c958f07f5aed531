// A PostgreSQL server of the test file's own, on loopback.
import { afterAll } from "vitest";
import { type Postgres, startPostgres } from "../../../bench/support/service/postgres.js";
import { findProgram } from "../../support/programs.js";

export { freePort, query } from "../../../bench/support/service/postgres.js";

const initdb = findProgram("initdb");
export const hasPostgres = initdb !== undefined;

let running: Promise<Postgres> | undefined;
afterAll(async () => (await running)?.stop());

/** Returns the URL of an empty database. */
export async function newPostgresDatabase() {
  running ??= startPostgres(initdb);
  return (await running).newDatabase();
}
