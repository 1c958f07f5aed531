// Puts a controller together: its database, its listener and its part in the election.
import { once } from "node:events";
import http from "node:http";
import https from "node:https";
import type { AddressInfo, Socket } from "node:net";
import { hostname } from "node:os";
import type { Logger } from "pino";
import { FleetfitError } from "../sdk/model/errors.js";
import { Backlog } from "./controller/backlog.js";
import { Controller } from "./controller/controller.js";
import type { TermOptions } from "./controller/term.js";
import { Api } from "./http/api.js";
import { FrontDoor } from "./http/front-door.js";
import { Metrics } from "./http/metrics.js";
import { ServiceError } from "./protocol/errors.js";
import { isLoopback } from "./protocol/loopback.js";
import { type Database, type DatabaseAddress, openDatabase } from "./store/database.js";
import { migrate } from "./store/migrations.js";

/** Many agents dial at once after a takeover. */
const BACKLOG = 4096;
/** This is longer than clients and proxies keep an idle connection, so that it is they who close it. */
const KEEP_ALIVE_TIMEOUT = 75_000;
const REQUEST_TIMEOUT = 30_000;
const WILDCARDS = ["0.0.0.0", "::"];

export interface ServerOptions
  extends Pick<TermOptions, "history" | "nodeTimeout" | "maxJobs" | "preempt" | "firstSecret"> {
  readonly host: string;
  readonly port: number;
  readonly database: DatabaseAddress;
  readonly logger: Logger;
  readonly maxRate: number;
  readonly tls?: { cert: string; key: string };
  readonly behindProxy?: boolean;
  /** The other controllers reach this one at this URL. The default is made from where it listens. */
  readonly advertise?: string;
}

export interface RunningServer {
  readonly url: string;
  /** This resolves when it has first tried to lead. */
  readonly settled: Promise<void>;
  /** This resolves when it has stopped, and rejects if it had to. */
  readonly stopped: Promise<void>;
}

async function prepareDatabase(address: DatabaseAddress): Promise<Database> {
  let database: Database | undefined;
  try {
    database = await openDatabase(address);
    await migrate(database);
    return database;
  } catch (error) {
    await database?.sql.destroy();
    if (error instanceof FleetfitError) throw error;
    const { message, code } = error as NodeJS.ErrnoException;
    throw new ServiceError(
      "unavailable",
      `cannot use the database${"file" in address ? ` ${address.file}` : ""}: ${message || code}`,
    );
  }
}

async function listen({ host, port, tls, behindProxy }: ServerOptions): Promise<http.Server> {
  if (!tls && !behindProxy && !isLoopback(host)) {
    const advice = "give --tls-cert and --tls-key, or --behind-proxy if a proxy provides TLS";
    throw new ServiceError(
      "not-allowed",
      `tokens would cross the network in the clear; to listen on ${host}, ${advice}`,
    );
  }
  try {
    const options = { keepAliveTimeout: KEEP_ALIVE_TIMEOUT, requestTimeout: REQUEST_TIMEOUT };
    const server = tls ? https.createServer({ ...options, ...tls }) : http.createServer(options);
    await once(server.listen({ host, port, backlog: BACKLOG }), "listening");
    return server;
  } catch (error) {
    throw new ServiceError(
      "unavailable",
      `cannot listen${tls ? " with TLS" : ""} on ${host}:${port}: ${(error as Error).message}`,
    );
  }
}

function urlOf(server: http.Server, { host, tls }: ServerOptions): string {
  const name = WILDCARDS.includes(host) ? hostname() : host;
  return `${tls ? "https" : "http"}://${name.includes(":") ? `[${name}]` : name}:${(server.address() as AddressInfo).port}`;
}

/** Resolves once it listens. It runs until the signal is aborted. */
export async function startServer(options: ServerOptions, signal: AbortSignal): Promise<RunningServer> {
  const database = await prepareDatabase(options.database);
  const server = await listen(options).catch(async (error) => {
    await database.sql.destroy();
    throw error;
  });
  const url = urlOf(server, options);
  const metrics = new Metrics();
  const onCommit = (seconds: number): void => metrics.commits.observe(seconds);
  const backlog = new Backlog();
  const controller = new Controller(database, { ...options, address: options.advertise ?? url, backlog, onCommit });
  const door = new FrontDoor(controller, new Api({ ...options, metrics }));
  const complain = (error: unknown): void => options.logger.error({ err: error }, "a connection has failed");
  const sockets = new Set<Socket>();
  server.on("connection", (socket) => sockets.add(socket.once("close", () => sockets.delete(socket))));
  server.on("connection", () => backlog.accepted());
  server.on("request", (request, response) => door.request(request, response).catch(complain));
  server.on("upgrade", (request, socket, head) => door.upgrade(request, socket, head).catch(complain));
  server.on("error", complain);
  options.logger.info({ url }, "listening");
  const stopped = controller.run(signal).finally(async () => {
    server.close();
    for (const socket of sockets) socket.destroy();
    await database.sql.destroy();
  });
  return { url, settled: controller.settled(), stopped };
}
