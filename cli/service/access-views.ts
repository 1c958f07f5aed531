// Words a cluster's users, accounts and pools for people.
import type { Pool } from "../../sdk/model/types.js";
import type { Account } from "../../sdk/scheduler/options.js";
import type { NodeStatus, User } from "../../service/protocol/api.js";
import { table } from "../output/table.js";

const FLUSH = { indent: "" };
const namesOf = (items: readonly { name: string }[]): string => items.map(({ name }) => name).join(",");

export function userTable(users: readonly User[], accounts: readonly Account[]): Iterable<string> {
  return table(
    users,
    [
      { title: "USER", cell: ({ name }) => name },
      { title: "ROLE", cell: ({ role }) => role },
      { title: "ACCOUNTS", cell: ({ name }) => namesOf(accounts.filter((account) => account.users.includes(name))) },
    ],
    FLUSH,
  );
}

export function accountTable(accounts: readonly Account[]): Iterable<string> {
  const quotaOf = ({ quota = {} }: Account): string[] => Object.entries(quota).map((entry) => entry.join("="));
  return table(
    accounts,
    [
      { title: "ACCOUNT", cell: ({ name }) => name },
      { title: "USERS", cell: ({ users }) => users.join(",") },
      { title: "POOLS", cell: ({ pools }) => pools?.join(",") ?? "all" },
      { title: "QUOTA", cell: (account) => quotaOf(account).join(",") },
    ],
    FLUSH,
  );
}

export function poolTable(pools: readonly Pool[], nodes: readonly NodeStatus[]): Iterable<string> {
  return table(
    pools,
    [
      { title: "POOL", cell: ({ name }) => name },
      { title: "TIERS", cell: ({ tiers }) => namesOf(tiers) },
      { title: "NODES", cell: ({ name }) => String(nodes.filter(({ pool }) => pool === name).length), align: "right" },
    ],
    FLUSH,
  );
}
