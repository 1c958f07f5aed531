// A throwaway PostgreSQL server on loopback.
import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { chownSync, existsSync, mkdtempSync, readdirSync, realpathSync, rmSync } from "node:fs";
import { type AddressInfo, createServer } from "node:net";
import { tmpdir } from "node:os";
import { delimiter, dirname, join } from "node:path";
import { promisify } from "node:util";
import pg from "pg";
import { until } from "./wait.js";

/** Debian keeps the server's programs off PATH. */
const DEBIAN = "/usr/lib/postgresql";
if (existsSync(DEBIAN))
  process.env.PATH += readdirSync(DEBIAN)
    .map((version) => `${delimiter}${DEBIAN}/${version}/bin`)
    .join("");

/** PostgreSQL refuses to run as root. */
export const NOBODY = process.getuid?.() === 0 ? { uid: 65534, gid: 65534 } : undefined;

export interface Postgres {
  /** Returns the URL of an empty database. */
  newDatabase(): Promise<string>;
  stop(): Promise<void>;
}

export function onPath(program: string): string | undefined {
  return process.env.PATH?.split(delimiter)
    .map((folder) => join(folder, program))
    .find(existsSync);
}

export async function freePort(): Promise<number> {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address() as AddressInfo;
  await once(server.close(), "close");
  return port;
}

export async function query(url: string, text: string): Promise<pg.QueryResultRow[]> {
  const client = new pg.Client(url).on("error", () => {});
  await client.connect();
  return (await client.query(text).finally(() => client.end())).rows;
}

export async function startPostgres(initdb: string): Promise<Postgres> {
  const folder = mkdtempSync(join(tmpdir(), "fleetfit-postgres-"));
  if (NOBODY) chownSync(folder, NOBODY.uid, NOBODY.gid);
  const options = { ...NOBODY, cwd: folder };
  await promisify(execFile)(
    initdb,
    ["-D", "data", "-U", "test", "-A", "trust", "-E", "UTF8", "--no-locale", "--no-sync"],
    options,
  );
  const port = await freePort();
  const base = `postgres://test@127.0.0.1:${port}`;
  const flags = ["-D", "data", "-h", "127.0.0.1", "-p", String(port), "-k", folder];
  const server = spawn(join(dirname(realpathSync(initdb)), "postgres"), flags, { ...options, stdio: "ignore" });
  await until("PostgreSQL", () => query(`${base}/postgres`, "select 1"));
  let databases = 0;
  return {
    async newDatabase() {
      const name = `test${databases++}`;
      await query(`${base}/postgres`, `create database ${name}`);
      return `${base}/${name}`;
    },
    async stop() {
      if (server.kill("SIGQUIT")) await once(server, "exit");
      rmSync(folder, { recursive: true, force: true });
    },
  };
}
