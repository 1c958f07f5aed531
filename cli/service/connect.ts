import { setTimeout as sleep } from "node:timers/promises";
import { type Client, createClient } from "../../service/client/client.js";
import { roleOf } from "../../service/client/lookout.js";
import { ServiceError } from "../../service/protocol/errors.js";
import { jsonLines } from "../output/json.js";
import { print } from "../output/streams.js";
import type { ClientFlags } from "./flags.js";
import { areLocal, serversOf, tokenFor } from "./settings.js";

const START_TIME = 10_000;
const POLL_INTERVAL = 100;

/** A controller that was started on this machine a moment ago saves its first token just before it leads. */
async function awaitToken(servers: readonly string[]): Promise<string | undefined> {
  const giveUpAt = performance.now() + START_TIME;
  while (!tokenFor(servers) && areLocal(servers) && performance.now() < giveUpAt) {
    if ((await Promise.all(servers.map(roleOf))).includes("primary")) break;
    await sleep(POLL_INTERVAL);
  }
  return tokenFor(servers);
}

export async function connect(flags: ClientFlags): Promise<Client> {
  const server = serversOf(flags);
  const token = await awaitToken(server);
  if (token) return createClient({ server, token });
  const hint = "a controller saves its first token in the file `token` of its data folder";
  throw new ServiceError("unauthenticated", `there is no token; set FLEETFIT_TOKEN (${hint})`);
}

export function printAnswer({ json }: ClientFlags, answer: object, lines: Iterable<string>): Promise<void> {
  return print(json ? jsonLines(answer) : lines);
}
