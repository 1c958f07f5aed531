import { mkdirSync, realpathSync } from "node:fs";
import { dirname, join } from "node:path";
import { FleetfitError, show } from "../../sdk/model/errors.js";
import { type ContainerRuntime, findRuntime } from "../../sdk/scheduler/local/container.js";
import { runAgent } from "../../service/agent/agent.js";
import { isLoopback } from "../../service/protocol/loopback.js";
import { fileError } from "../file-error.js";
import { interruptibly } from "../interrupt.js";
import { thisMachine } from "../machine/this-machine.js";
import { agentNode, type NodeFlags } from "../service/agent-node.js";
import { createLogger } from "../service/logger.js";
import { defaultFolder, serversOf, tokenFor } from "../service/settings.js";

interface Flags extends NodeFlags {
  server?: string[];
  data?: string;
  containers?: ContainerRuntime;
  grace: number;
  maxLog: number;
  history: number;
}

/** Tasks inherit the agent's variables, but not these, with which it or a controller beside it was started. */
const SECRETS = ["FLEETFIT_TOKEN", "FLEETFIT_DATABASE", "PGPASSWORD"];

function baseUrl(text: string): string {
  if (/^https?:\/\/[^@?#]+$/.test(text) && URL.canParse(text)) return text.replace(/\/+$/, "");
  throw new FleetfitError(
    "invalid-value",
    `${show(text)} is not a controller's URL, such as https://one.example.com:7070`,
  );
}

function enterFolder(folder: string): void {
  try {
    mkdirSync(folder, { recursive: true, mode: 0o700 });
    process.chdir(folder);
  } catch (error) {
    throw fileError(error, "write", folder);
  }
}

const keeperScript = (): string => join(dirname(realpathSync(process.argv[1])), "command", "keeper.js");

export async function agent(flags: Flags): Promise<void> {
  if (process.platform === "win32") throw new FleetfitError("not-allowed", "the agent needs Linux or macOS; use WSL");
  const logger = createLogger("info");
  const warn = (message: string): void => logger.warn(message);
  const servers = serversOf(flags).map(baseUrl);
  for (const { protocol, hostname, origin } of servers.map((server) => new URL(server))) {
    if (protocol === "http:" && !isLoopback(hostname)) warn(`${origin} has no TLS, so the network can read its tokens`);
  }
  const [machine, runtime] = await Promise.all([
    thisMachine(warn),
    findRuntime(flags.containers && [flags.containers]),
  ]);
  if (flags.containers && !runtime)
    throw new FleetfitError("invalid-value", `\`${flags.containers} version\` fails here`);
  const options = {
    node: await agentNode(flags, machine, runtime, warn),
    servers,
    joinToken: tokenFor(servers),
    env: Object.fromEntries(Object.entries(process.env).filter(([name]) => !SECRETS.includes(name))),
    devices: machine.devices,
    runtime,
    graceMs: flags.grace,
    maxLogBytes: flags.maxLog,
    keepMs: flags.history,
    // The time that a process takes to start another grows with its memory, so the keeper's heap is kept small. Its
    // work is nearly all in the kernel, and the optimizing compiler would cost more than it saves.
    keeperCommand: [process.execPath, "--max-semi-space-size=1", "--no-opt", keeperScript()],
    logger,
  };
  enterFolder(flags.data ?? defaultFolder("agent"));
  // Under `server --with-agent`, the agent ends with its controller.
  const orphaned = new AbortController();
  if (process.connected === false) orphaned.abort();
  process.once("disconnect", () => orphaned.abort());
  process.channel?.unref();
  await interruptibly((signal) => runAgent(options, AbortSignal.any([signal, orphaned.signal])));
}
