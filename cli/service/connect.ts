import { existsSync, readFileSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { type Client, createClient } from "../../service/client/client.js";
import { ServiceError } from "../../service/protocol/errors.js";
import { isLoopback } from "../../service/protocol/loopback.js";
import { commaList } from "../flags.js";
import { jsonLines } from "../output/json.js";
import { print } from "../output/streams.js";
import { type ClientFlags, DEFAULT_LISTEN } from "./flags.js";

export function defaultServerFolder(): string {
  return join(process.env.XDG_STATE_HOME || join(homedir(), ".local", "state"), "fleetfit", "server");
}

export function tokenFileIn(folder: string): string {
  return join(folder, "token");
}

/** Returns FLEETFIT_TOKEN, or else the token that a controller has saved in this folder. */
export function knownToken(folder: string | undefined): string | undefined {
  const given = process.env.FLEETFIT_TOKEN?.trim();
  if (given || folder === undefined) return given || undefined;
  return existsSync(tokenFileIn(folder)) ? readFileSync(tokenFileIn(folder), "utf8").trim() : undefined;
}

export function connect(flags: ClientFlags): Client {
  const server =
    flags.server ?? commaList(process.env.FLEETFIT_SERVER?.replace(/^[\s,]+/, "") || `http://${DEFAULT_LISTEN}`);
  // The saved token is this machine's own, and is sent to no other.
  const isLocal = server.every((url) => !URL.canParse(url) || isLoopback(new URL(url).hostname));
  const token = knownToken(isLocal ? defaultServerFolder() : undefined);
  if (token) return createClient({ server, token });
  const hint = "a controller saves its first token in the file `token` of its data folder";
  throw new ServiceError("unauthenticated", `there is no token; set FLEETFIT_TOKEN (${hint})`);
}

export function printAnswer({ json }: ClientFlags, answer: object, lines: Iterable<string>): Promise<void> {
  return print(json ? jsonLines(answer) : lines);
}
