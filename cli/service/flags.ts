// What the commands that talk to a controller share. This loads at every start.
import { type Command, InvalidArgumentError, Option } from "commander";
import { commaList, jsonFlag } from "../flags.js";

export const DEFAULT_LISTEN = "127.0.0.1:7070";

export interface ClientFlags {
  server?: string[];
  json?: boolean;
}

export function serverFlag(): Option {
  const help = `the controllers, as URL,URL (default: $FLEETFIT_SERVER, else http://${DEFAULT_LISTEN})`;
  return new Option("--server <urls>", help).argParser(commaList);
}

/** The help shows the default as a user would write it. */
export function withDefault(flag: Option, text: string, parse: (text: string) => unknown): Option {
  return flag.argParser(parse).default(parse(text), text);
}

/** Adds a subcommand that talks to a controller. */
export function clientCommand(parent: Command, usage: string, summary: string, flags = [jsonFlag()]): Command {
  const command = parent.command(usage).description(summary);
  for (const flag of [...flags, serverFlag()]) command.addOption(flag);
  return command;
}

/** Collects the values of a flag that repeats and takes `KEY=VALUE`. */
export function keysAndValues(text: string, earlier: Record<string, string> = {}): Record<string, string> {
  const [, key, value] = /^([^=]+)=(.*)$/s.exec(text) ?? [];
  if (key === undefined) throw new InvalidArgumentError("Write it as KEY=VALUE.");
  return { ...earlier, [key]: value };
}
