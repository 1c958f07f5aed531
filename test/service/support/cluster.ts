// Controllers in this process, and agents that speak the real protocol but only pretend to run tasks.
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { connect, createServer } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { pino } from "pino";
import { onTestFinished, vi } from "vitest";
import { Link } from "../../../service/agent/link/link.js";
import { createClient } from "../../../service/client/index.js";
import { ServiceError } from "../../../service/protocol/errors.js";
import { startServer } from "../../../service/server.js";
import { hasPostgres, newPostgresDatabase } from "./postgres.js";

export const TOKEN = "the-first-administrator";
export const DATABASES = hasPostgres ? ["SQLite", "PostgreSQL"] : ["SQLite"];

export const eventually = (check) => vi.waitFor(check, { timeout: 30_000, interval: 20 });
export const job = (id, more) => ({ id, command: ["true"], ...more });
export const textOf = async (stream) => new Response(await stream).text();

export function newFolder() {
  const folder = mkdtempSync(join(tmpdir(), "fleetfit-service-"));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

export async function newDatabase(kind = "SQLite") {
  return kind === "SQLite" ? { file: join(newFolder(), "fleetfit.db") } : { url: await newPostgresDatabase() };
}

export async function startController(database, options = {}) {
  const logs = [];
  const ending = new AbortController();
  const { url, settled, stopped } = await startServer(
    {
      host: "127.0.0.1",
      port: 0,
      database: database ?? (await newDatabase()),
      logger: pino({}, { write: (line) => logs.push(JSON.parse(line)) }),
      history: 3_600_000,
      nodeTimeout: 60_000,
      maxJobs: 1000,
      maxRate: 100_000,
      preempt: false,
      firstSecret: () => TOKEN,
      ...options,
    },
    ending.signal,
  );
  const stop = () => {
    ending.abort();
    return stopped.catch(() => {});
  };
  onTestFinished(stop);
  await settled;
  const clientOf = (token, patience = 0) => createClient({ server: url, token, patience });
  const admin = clientOf(TOKEN);
  const call = (method, path, { body, token = TOKEN, headers, ...init } = {}) =>
    fetch(url + path, {
      method,
      body: body?.constructor === Object ? JSON.stringify(body) : body,
      headers: { authorization: `Bearer ${token}`, ...headers },
      ...init,
    });
  const role = async () => (await (await fetch(`${url}/healthz`)).json()).role;
  /** Makes a user with an account of the same name. */
  async function addUser(name, account) {
    await admin.putUser({ name, role: "user" });
    await admin.putAccount({ name, users: [name], ...account });
    const { secret, id } = await admin.createToken({ user: name });
    return Object.assign(clientOf(secret), { secret, tokenId: id });
  }
  return { url, port: Number(new URL(url).port), logs, stop, stopped, admin, clientOf, call, role, addUser };
}

/** Its tasks run until `end` is called, or they are told to stop. */
export function startAgent(id, servers, { node, folder = newFolder(), joinToken = TOKEN, files = {} } = {}) {
  const ending = new AbortController();
  const agent = { folder, runs: [], stops: [], commands: [], forgotten: [], problems: [] };
  const host = {
    node: { id, resources: { cpu: 4 }, ...node },
    run(assignment) {
      agent.runs.push(assignment);
      link.tell({ type: "started", id: assignment.id });
    },
    stop(task, reason) {
      agent.stops.push(reason);
      link.tell({ type: "ended", id: task, result: { exitCode: 143 } });
    },
    command: (_, key, payload) => agent.commands.push({ key, payload }),
    forget: (task) => agent.forgotten.push(task),
    async read(request, signal) {
      const source = files[request.kind === "log" ? "log" : request.path];
      if (!source) throw new ServiceError("not-found", "there is no such file");
      return source(request, signal);
    },
    usage: () => ({ cpu: 0.5 }),
  };
  const onChange = (_, problem) => agent.problems.push(problem);
  const link = new Link(host, { servers: [servers].flat(), folder, joinToken, onChange });
  const refused = link.run(ending.signal).catch((error) => error);
  const stop = () => {
    ending.abort();
    return refused;
  };
  onTestFinished(stop);
  const runOf = (name) =>
    eventually(
      () =>
        agent.runs.findLast(({ task }) => task.workload === name) ?? Promise.reject(new Error(`${name} has not run`)),
    );
  const tell = async (name, news) => link.tell({ ...news, id: (await runOf(name)).id });
  const end = (name, exitCode = 0) => tell(name, { type: "ended", result: { exitCode } });
  return Object.assign(agent, { link, refused, stop, runOf, tell, end });
}

/** Stands between a URL and its users. `cut` breaks every connection, and `freeze` silently holds all bytes back. */
export async function startCable(url) {
  const target = new URL(url);
  const sockets = new Set();
  let state = "open";
  const server = createServer((near) => {
    if (state === "cut") return near.destroy();
    const far = connect(Number(target.port), "127.0.0.1");
    for (const [from, to] of [
      [near, far],
      [far, near],
    ]) {
      sockets.add(from);
      from.on("data", (bytes) => to.write(bytes)).on("error", () => {});
      from.on("close", () => sockets.delete(from) && to.destroy());
      if (state === "frozen") from.pause();
    }
  }).listen(0, "127.0.0.1");
  await once(server, "listening");
  const become = (next, action) => () => {
    state = next;
    for (const socket of sockets) socket[action]();
  };
  const cut = become("cut", "destroy");
  onTestFinished(() => void server.close(cut()));
  return {
    url: url.replace(`:${target.port}`, `:${server.address().port}`),
    cut,
    freeze: become("frozen", "pause"),
    mend: become("open", "resume"),
  };
}
