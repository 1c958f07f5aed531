import { type Client, createClient } from "../../service/client/client.js";
import { ServiceError } from "../../service/protocol/errors.js";
import { jsonLines } from "../output/json.js";
import { print } from "../output/streams.js";
import type { ClientFlags } from "./flags.js";
import { serversOf, tokenFor } from "./settings.js";

export function connect(flags: ClientFlags): Client {
  const server = serversOf(flags);
  const token = tokenFor(server);
  if (token) return createClient({ server, token });
  const hint = "a controller saves its first token in the file `token` of its data folder";
  throw new ServiceError("unauthenticated", `there is no token; set FLEETFIT_TOKEN (${hint})`);
}

export function printAnswer({ json }: ClientFlags, answer: object, lines: Iterable<string>): Promise<void> {
  return print(json ? jsonLines(answer) : lines);
}
