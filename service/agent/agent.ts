// Puts an agent together: the link to the controllers, this machine as its host, and the keeper that runs the tasks.
import { mkdirSync, realpathSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import type { Logger } from "pino";
import { JOBS } from "./data-folder.js";
import { fetchOutput } from "./fetch.js";
import { KeeperClient } from "./keeper-client.js";
import { Link } from "./link/link.js";
import { type HostSettings, LocalHost } from "./local-host.js";
import { sweep } from "./sweep.js";

const SWEEP_MS = { least: 1000, most: 3_600_000 };

export interface AgentOptions extends Omit<HostSettings, "data"> {
  /** These are the controllers' URLs, with no slash at the end. */
  servers: readonly string[];
  joinToken: string | undefined;
  /** A job's logs and files are deleted this long after its last task here has ended. */
  keepMs: number;
  /** This runs `serveKeeper` in a process of its own. */
  keeperCommand: readonly string[];
  logger: Logger;
}

async function sweepOften(
  data: string,
  host: LocalHost,
  { keepMs, logger }: AgentOptions,
  signal: AbortSignal,
): Promise<void> {
  const onError = (folder: string, { message }: Error): void =>
    logger.warn({ folder, problem: message }, "cannot delete");
  const pause = Math.min(Math.max(keepMs / 4, SWEEP_MS.least), SWEEP_MS.most);
  while (!signal.aborted) {
    await sweep({ data, keepMs, isInUse: (folder) => host.hasTaskIn(folder), onError, signal }).catch((error) =>
      onError(data, error),
    );
    await sleep(pause, undefined, { signal }).catch(() => {});
  }
}

/**
 * Runs an agent whose data folder is the current one, until the signal is aborted. Its tasks go on running after that.
 * Rejects with a ServiceError if the cluster refuses the agent.
 */
export async function runAgent(options: AgentOptions, stopping: AbortSignal): Promise<void> {
  const { node, servers, joinToken, logger } = options;
  const data = realpathSync(".");
  mkdirSync(JOBS, { recursive: true });
  const failure = new AbortController();
  const signal = AbortSignal.any([stopping, failure.signal]);
  let server = servers[0];

  const host: LocalHost = new LocalHost(
    { ...options, data },
    {
      toKeeper: (message) => keeper.send(message),
      adopt: (id) => link.adopt(id),
      tell: (news) => link.tell(news),
      fetch: (asker, request, cancel) =>
        fetchOutput(asker, request, { data, node: node.id, token: link.token, server: () => server }, cancel),
    },
  );
  const link = new Link(host, {
    servers,
    folder: data,
    joinToken,
    onChange(url, problem) {
      if (problem) return logger.warn({ server: url, problem }, "not connected");
      server = url;
      logger.info({ server }, "connected");
    },
  });
  const keeper = new KeeperClient({
    command: options.keeperCommand,
    env: options.env,
    receive: (message) => host.receive(message),
    onLost() {
      logger.error("the keeper has gone, and is started again");
      host.abortFetches();
      keeper.attach(signal).catch((error) => failure.abort(error));
    },
  });
  try {
    // The first hello to a controller must name every task that the keeper holds.
    await keeper.attach(signal);
    sweepOften(data, host, options, signal);
    await link.run(signal);
    failure.signal.throwIfAborted();
  } finally {
    failure.abort();
    host.abortFetches();
    keeper.detach();
  }
}
