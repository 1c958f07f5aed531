// A PostgreSQL server of the test file's own, on loopback.
import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { chownSync, existsSync, mkdtempSync, readdirSync, realpathSync, rmSync } from "node:fs";
import { createServer } from "node:net";
import { tmpdir } from "node:os";
import { delimiter, dirname, join } from "node:path";
import { promisify } from "node:util";
import pg from "pg";
import { afterAll, vi } from "vitest";
import { findProgram } from "../../support/programs.js";

/** Debian keeps the server's programs off PATH. */
const DEBIAN = "/usr/lib/postgresql";
if (existsSync(DEBIAN))
  process.env.PATH += readdirSync(DEBIAN)
    .map((version) => `${delimiter}${DEBIAN}/${version}/bin`)
    .join("");
const initdb = findProgram("initdb");
export const hasPostgres = initdb !== undefined;

/** PostgreSQL refuses to run as root. */
const NOBODY = process.getuid?.() === 0 ? { uid: 65534, gid: 65534 } : undefined;

export async function freePort() {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address();
  await once(server.close(), "close");
  return port;
}

export async function query(url, text) {
  const client = new pg.Client(url).on("error", () => {});
  await client.connect();
  return (await client.query(text).finally(() => client.end())).rows;
}

let running: Promise<{ port: number; stop(): Promise<void> }> | undefined;
let databases = 0;
afterAll(async () => (await running)?.stop());

async function start() {
  const folder = mkdtempSync(join(tmpdir(), "fleetfit-postgres-"));
  if (NOBODY) chownSync(folder, NOBODY.uid, NOBODY.gid);
  const options = { ...NOBODY, cwd: folder };
  await promisify(execFile)(
    initdb,
    ["-D", "data", "-U", "test", "-A", "trust", "-E", "UTF8", "--no-locale", "--no-sync"],
    options,
  );
  const port = await freePort();
  const flags = ["-D", "data", "-h", "127.0.0.1", "-p", String(port), "-k", folder];
  const server = spawn(join(dirname(realpathSync(initdb)), "postgres"), flags, { ...options, stdio: "ignore" });
  await vi.waitFor(() => query(`postgres://test@127.0.0.1:${port}/postgres`, "select 1"), { timeout: 60_000 });
  async function stop() {
    if (server.kill("SIGQUIT")) await once(server, "exit");
    rmSync(folder, { recursive: true, force: true });
  }
  return { port, stop };
}

/** Returns the URL of an empty database. */
export async function newPostgresDatabase() {
  running ??= start();
  const base = `postgres://test@127.0.0.1:${(await running).port}`;
  const name = `test${databases++}`;
  await query(`${base}/postgres`, `create database ${name}`);
  return `${base}/${name}`;
}
