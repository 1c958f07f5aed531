import { type Command, InvalidArgumentError, Option } from "commander";
import { addFlags, durationArgument, examples, fileToWrite, preemptFlag, wholeNumber } from "../flags.js";
import { DEFAULT_LISTEN, withDefault } from "../service/flags.js";

/** An agent takes up to this long to find a new primary, so a shorter timeout would lose healthy nodes. */
const MIN_NODE_TIMEOUT = 3000;

function hostAndPort(text: string): { host: string; port: number } {
  const [, bracketed, plain, port] = /^(?:\[([^\]]+)\]|([^:/]+)):(\d{1,5})$/.exec(text) ?? [];
  if (port === undefined || Number(port) > 65_535)
    throw new InvalidArgumentError("Write it as HOST:PORT, such as 0.0.0.0:7070.");
  return { host: bracketed ?? plain, port: Number(port) };
}

function origin(text: string): string {
  if (/^https?:\/\/[^/@]+\/?$/.test(text) && URL.canParse(text)) return new URL(text).origin;
  throw new InvalidArgumentError("Use a URL with no path, such as https://one.example.com:7070.");
}

function nodeTimeout(text: string): number {
  const milliseconds = durationArgument(text);
  if (milliseconds < MIN_NODE_TIMEOUT) throw new InvalidArgumentError("Use 3s or more.");
  return milliseconds;
}

export function addServer(program: Command): void {
  const command = program
    .command("server")
    .summary("run a controller, which queues jobs for agents")
    .description(
      "Run a controller, which keeps the queue in a database and hands tasks to agents. Of the controllers on one " +
        "database, one leads and the others stand by. On an empty database, $FLEETFIT_TOKEN becomes the first " +
        "administrator's token; if it is unset, one is made and saved in the data folder.",
    )
    .addHelpText(
      "after",
      examples(
        "fleetfit server --with-agent",
        "fleetfit server --listen 0.0.0.0:7070 --tls-cert cert.pem --tls-key key.pem",
      ),
    )
    .action(async (flags) => {
      const { server } = await import("../actions/server.js");
      await server(flags);
    });
  addFlags(command, {
    Storage: [
      new Option("--data <folder>", "for its database and token (default: ~/.local/state/fleetfit/server)").argParser(
        fileToWrite,
      ),
      // It has no parser, since commander would quote a refused value, password and all.
      new Option("--database <url>", "use PostgreSQL, as postgres://user@host/name").env("FLEETFIT_DATABASE"),
      withDefault(
        new Option("--history <duration>", "how long ended jobs and events are kept"),
        "7d",
        durationArgument,
      ),
    ],
    Network: [
      withDefault(new Option("--listen <host:port>", "where it listens"), DEFAULT_LISTEN, hostAndPort),
      new Option("--advertise <url>", "where other controllers reach it (default: where it listens)").argParser(origin),
      new Option("--tls-cert <file>", "its certificate chain, as PEM"),
      new Option("--tls-key <file>", "its private key, as PEM"),
      new Option("--behind-proxy", "listen beyond loopback without TLS, since a proxy provides it"),
    ],
    Scheduler: [
      new Option("--with-agent", "also run an agent for this machine"),
      preemptFlag(),
      withDefault(
        new Option("--node-timeout <duration>", "a node that is silent this long is lost"),
        "15s",
        nodeTimeout,
      ),
      withDefault(new Option("--max-jobs <n>", "how many jobs may wait or run"), "200000", wholeNumber(1)),
      withDefault(new Option("--max-rate <n>", "requests a second, for each user"), "5000", wholeNumber(1)),
    ],
    Output: [
      new Option("--log-level <level>", "of the JSON log on standard error")
        .choices(["error", "warn", "info", "debug"])
        .default("info"),
    ],
  });
}
