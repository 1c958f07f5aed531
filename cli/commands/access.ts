// The commands for a server's users, accounts and pools.
import { type Command, Option } from "commander";
import { commaList, jsonFlag } from "../flags.js";
import { clientCommand, keysAndValues } from "../service/flags.js";

const actions = () => import("../actions/access.js");

export function addUser(program: Command): void {
  const user = program.command("user").description("list, add and remove a server's users");
  clientCommand(user, "list", "list the users, with their accounts").action(async (flags) =>
    (await actions()).listUsers(flags),
  );
  clientCommand(user, "set <name>", "add a user, or change the role", [
    new Option("--role <role>", "(default: as it is, else user)").choices(["user", "administrator"]),
    jsonFlag(),
  ]).action(async (name, flags) => (await actions()).setUser(name, flags));
  clientCommand(user, "remove <name>", "remove a user, and revoke that user's tokens", []).action(async (name, flags) =>
    (await actions()).remove("deleteUser", name, flags),
  );
}

export function addAccount(program: Command): void {
  const account = program.command("account").description("say who may submit to a server, where, and how much");
  clientCommand(account, "list", "list the accounts").action(async (flags) => (await actions()).listAccounts(flags));
  clientCommand(account, "set <name>", "add an account, or change what the flags name", [
    new Option("--users <names>", "who may submit to it, as a,b").argParser(commaList),
    new Option("--pools <names>", "where its jobs may run, as a,b").argParser(commaList),
    new Option("--all-pools", "let them run in every pool, as at first").conflicts("pools"),
    new Option("--quota <name=amount>", "the most that its jobs may hold, as gpu=4; may repeat").argParser(
      keysAndValues,
    ),
    new Option("--reset-quota", "first drop its quota"),
    jsonFlag(),
  ]).action(async (name, flags) => (await actions()).setAccount(name, flags));
  clientCommand(account, "remove <name>", "remove an account that has no live jobs", []).action(async (name, flags) =>
    (await actions()).remove("deleteAccount", name, flags),
  );
}

export function addPool(program: Command): void {
  const pool = program.command("pool").description("list, add and remove a server's pools of nodes");
  clientCommand(pool, "list", "list the pools, with how many nodes each has").action(async (flags) =>
    (await actions()).listPools(flags),
  );
  clientCommand(pool, "set <name>", "add a pool, or change its tiers", [
    new Option("--tiers <names>", "in the order in which they are tried, as a,b (default: one)").argParser(commaList),
    jsonFlag(),
  ]).action(async (name, flags) => (await actions()).setPool(name, flags));
  clientCommand(pool, "remove <name>", "remove a pool that has no nodes", []).action(async (name, flags) =>
    (await actions()).remove("deletePool", name, flags),
  );
}
