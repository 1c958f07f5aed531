import { mkdirSync, readFileSync } from "node:fs";
import { join, resolve } from "node:path";
import type { Logger } from "pino";
import * as v from "valibot";
import { FleetfitError } from "../../sdk/model/errors.js";
import { secretSchema } from "../../service/protocol/names.js";
import { writePrivateFile } from "../../service/protocol/private-file.js";
import { newSecret } from "../../service/protocol/secret.js";
import { type ServerOptions, startServer } from "../../service/server.js";
import { fileError } from "../file-error.js";
import { interruptibly } from "../interrupt.js";
import { runLocalAgent } from "../service/local-agent.js";
import { createLogger } from "../service/logger.js";
import { defaultFolder, knownToken, tokenFileIn } from "../service/settings.js";

interface Flags
  extends Pick<ServerOptions, "history" | "nodeTimeout" | "maxJobs" | "maxRate" | "advertise" | "behindProxy"> {
  listen: { host: string; port: number };
  data?: string;
  database?: string;
  tlsCert?: string;
  tlsKey?: string;
  withAgent?: boolean;
  preempt?: boolean;
  logLevel: string;
}

function onDisk<T>(action: "read" | "write", path: string, work: (path: string) => T): T {
  try {
    return work(path);
  } catch (error) {
    throw fileError(error, action, path);
  }
}

function tlsOf({ tlsCert, tlsKey }: Flags): ServerOptions["tls"] {
  if (tlsCert === undefined && tlsKey === undefined) return undefined;
  if (tlsCert === undefined || tlsKey === undefined)
    throw new FleetfitError("missing-key", "give both --tls-cert and --tls-key");
  const [cert, key] = [tlsCert, tlsKey].map((file) => onDisk("read", file, (path) => readFileSync(path, "utf8")));
  return { cert, key };
}

function databaseOf(url: string | undefined, folder: string): ServerOptions["database"] {
  if (url === undefined) return { file: join(folder, "fleetfit.db") };
  if (/^postgres(ql)?:\/\//.test(url)) return { url };
  throw new FleetfitError(
    "invalid-value",
    "--database takes a URL such as postgres://user@host/name; for SQLite, leave it out",
  );
}

/** The token is on disk before its hash is in the database, so a crash in between locks nobody out. */
function firstSecret(folder: string, logger: Logger): string {
  const known = knownToken(folder);
  if (known !== undefined && !v.is(secretSchema, known))
    throw new FleetfitError(
      "invalid-value",
      "the first token must be 16 to 256 ASCII characters with no spaces; or unset FLEETFIT_TOKEN",
    );
  if (known !== undefined) return known;
  const [secret, file] = [newSecret(), tokenFileIn(folder)];
  onDisk("write", file, (path) => writePrivateFile(path, `${secret}\n`));
  logger.info({ file }, "saved the first administrator's token");
  return secret;
}

export function server(flags: Flags): Promise<void> {
  const folder = resolve(flags.data ?? defaultFolder("server"));
  const logger = createLogger(flags.logLevel);
  const options: ServerOptions = {
    ...flags,
    ...flags.listen,
    preempt: flags.preempt ?? false,
    tls: tlsOf(flags),
    database: databaseOf(flags.database, folder),
    logger,
    firstSecret: () => firstSecret(folder, logger),
  };
  onDisk("write", folder, (path) => mkdirSync(path, { recursive: true, mode: 0o700 }));
  return interruptibly(async (signal) => {
    const { url, settled, stopped } = await startServer(options, signal);
    const ending = new AbortController();
    const server = options.tls ? (flags.advertise ?? url) : url;
    const agent = flags.withAgent && settled.then(() => runLocalAgent({ server, folder, logger }, ending.signal));
    await stopped.finally(() => {
      ending.abort();
      return agent;
    });
  });
}
