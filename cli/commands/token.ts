import { type Command, Option } from "commander";
import { jsonFlag } from "../flags.js";
import { clientCommand } from "../service/flags.js";

const actions = () => import("../actions/token.js");

export function addToken(program: Command): void {
  const token = program.command("token").description("make and revoke a server's tokens");
  clientCommand(token, "create", "make a token and print it; it cannot be shown again", [
    new Option("--user <name>", "whose it is (default: yours)"),
    new Option("--join", "make one that can only let new nodes join").conflicts("user"),
    new Option("--description <text>", "what it is for"),
    jsonFlag(),
  ]).action(async (flags) => (await actions()).create(flags));
  clientCommand(token, "list", "list tokens, without their secrets").action(async (flags) =>
    (await actions()).list(flags),
  );
  clientCommand(token, "revoke <id>", "revoke a token", []).action(async (id, flags) =>
    (await actions()).revoke(id, flags),
  );
}
