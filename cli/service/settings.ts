// Where the service's commands find their folders, their controllers and their token.
import { existsSync, readFileSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { isLoopback } from "../../service/protocol/loopback.js";
import { commaList } from "../flags.js";
import { type ClientFlags, DEFAULT_LISTEN } from "./flags.js";

export function defaultFolder(of: "server" | "agent"): string {
  return join(process.env.XDG_STATE_HOME || join(homedir(), ".local", "state"), "fleetfit", of);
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

export function serversOf(flags: ClientFlags): string[] {
  return flags.server ?? commaList(process.env.FLEETFIT_SERVER?.replace(/^[\s,]+/, "") || `http://${DEFAULT_LISTEN}`);
}

export function areLocal(servers: readonly string[]): boolean {
  return servers.every((url) => !URL.canParse(url) || isLoopback(new URL(url).hostname));
}

/** The saved token is this machine's own, and is sent to no other. */
export function tokenFor(servers: readonly string[]): string | undefined {
  return knownToken(areLocal(servers) ? defaultFolder("server") : undefined);
}
