// The API replaces a user, an account or a pool whole. So each `set` reads it first, and keeps what no flag names.
import type { Pool } from "../../sdk/model/types.js";
import type { Account } from "../../sdk/scheduler/options.js";
import type { User } from "../../service/protocol/api.js";
import { print, printNote } from "../output/streams.js";
import { safe } from "../output/text.js";
import { accountTable, poolTable, userTable } from "../service/access-views.js";
import { connect, printAnswer } from "../service/connect.js";
import type { ClientFlags } from "../service/flags.js";

interface AccountFlags extends ClientFlags, Partial<Omit<Account, "name">> {
  allPools?: boolean;
  resetQuota?: boolean;
}

function named<T extends { name: string }>(items: readonly T[], name: string): T | undefined {
  return items.find((item) => item.name === name);
}

export async function listUsers(flags: ClientFlags): Promise<void> {
  const client = await connect(flags);
  const users = await client.listUsers();
  await printAnswer(flags, { users }, userTable(users, await client.listAccounts()));
}

export async function setUser(name: string, flags: ClientFlags & Partial<Pick<User, "role">>): Promise<void> {
  const client = await connect(flags);
  const user = { name, role: flags.role ?? named(await client.listUsers(), name)?.role ?? "user" };
  await client.putUser(user);
  const accounts = await client.listAccounts();
  await printAnswer(flags, user, userTable([user], accounts));
  if (!accounts.some(({ users }) => users.includes(name)))
    printNote("to submit jobs, a user must be in an account; see fleetfit account set --users");
}

export async function listAccounts(flags: ClientFlags): Promise<void> {
  const accounts = await (await connect(flags)).listAccounts();
  await printAnswer(flags, { accounts }, accountTable(accounts));
}

export async function setAccount(name: string, flags: AccountFlags): Promise<void> {
  const client = await connect(flags);
  const before = named(await client.listAccounts(), name);
  const keptQuota = flags.resetQuota ? undefined : before?.quota;
  const account: Account = {
    name,
    users: flags.users ?? before?.users ?? [],
    pools: flags.allPools ? undefined : (flags.pools ?? before?.pools),
    quota: (keptQuota || flags.quota) && { ...keptQuota, ...flags.quota },
  };
  await client.putAccount(account);
  await printAnswer(flags, account, accountTable([account]));
}

export async function listPools(flags: ClientFlags): Promise<void> {
  const client = await connect(flags);
  const pools = await client.listPools();
  const implicit = named(pools, "default") ? [] : [{ name: "default", tiers: [] }];
  await printAnswer(flags, { pools }, poolTable([...pools, ...implicit], await client.listNodes()));
}

export async function setPool(name: string, flags: ClientFlags & { tiers?: string[] }): Promise<void> {
  const client = await connect(flags);
  const before = named(await client.listPools(), name);
  const known = before?.tiers ?? [];
  const names = flags.tiers ?? before?.tiers.map((tier) => tier.name) ?? ["default"];
  const pool: Pool = {
    ...before,
    name,
    tiers: names.map((tier) => named(known, tier) ?? { name: tier, kind: "local-servers" }),
  };
  await client.putPool(pool);
  await printAnswer(flags, pool, poolTable([pool], await client.listNodes()));
}

export async function remove(
  operation: "deleteUser" | "deleteAccount" | "deletePool",
  name: string,
  flags: ClientFlags,
): Promise<void> {
  await (await connect(flags))[operation](name);
  await print([safe(`${name} is removed`)]);
}
