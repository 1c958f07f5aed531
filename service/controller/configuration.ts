// The changes to accounts, pools and profiles, each of which the scheduler must hear of.
import { FleetfitError, show } from "../../sdk/model/errors.js";
import type { Profile } from "../../sdk/model/intent/profile.js";
import type { Pool } from "../../sdk/model/types.js";
import type { Account } from "../../sdk/scheduler/options.js";
import { ServiceError } from "../protocol/errors.js";
import { type Access, notFound } from "./access.js";
import type { DurableScheduler } from "./durable-scheduler.js";
import type { Journal } from "./journal.js";
import { rebuildTime } from "./load.js";
import type { Settings } from "./settings.js";

export interface ConfigurationParts {
  readonly scheduler: DurableScheduler;
  readonly access: Access;
  readonly journal: Journal;
  readonly profiles: Settings<Profile>;
  readonly preempt: boolean;
}

/** Replaces the item in its place, since the order of pools is the order in which they are tried. */
function replaced<T>(items: readonly T[], isOld: (item: T) => boolean, item: T | undefined): T[] {
  const index = items.findIndex(isOld);
  return items.toSpliced(index < 0 ? items.length : index, 1, ...(item ? [item] : []));
}

export class Configuration {
  private readonly parts: ConfigurationParts;

  constructor(parts: ConfigurationParts) {
    this.parts = parts;
  }

  profiles(): Profile[] {
    return this.parts.profiles.all();
  }

  putAccount(account: Account): void {
    const { access, scheduler } = this.parts;
    for (const [index, user] of account.users.entries())
      if (!access.users.get(user))
        throw new ServiceError("invalid-value", `there is no user ${show(user)}`, `users[${index}]`);
    for (const [index, pool] of (account.pools ?? []).entries()) {
      if (pool === "default" || scheduler.pools.some(({ name }) => name === pool)) continue;
      throw new FleetfitError("unknown-pool", `there is no pool ${show(pool)}`, { segments: ["pools", index] });
    }
    access.accounts.set(account.name, account);
    this.accountsChanged();
  }

  deleteAccount(name: string): void {
    const { access, scheduler } = this.parts;
    if (!access.accounts.get(name)) throw notFound("account", name);
    if (scheduler.core.read.liveJobs().some(({ workload }) => workload.account === name))
      throw new ServiceError("contradiction", `the account ${show(name)} has live jobs; cancel them first`);
    access.accounts.set(name, undefined);
    this.accountsChanged();
  }

  deleteUser(name: string): void {
    this.parts.access.deleteUser(name);
    this.accountsChanged();
  }

  /** Without a pool, it deletes the one of this name. */
  async setPool(name: string, pool: Pool | undefined): Promise<void> {
    const { scheduler } = this.parts;
    await this.announceRebuild();
    const isOld = (each: Pool): boolean => each.name === name;
    if (!pool && !scheduler.pools.some(isOld)) throw notFound("pool", name);
    this.rebuild(replaced(scheduler.pools, isOld, pool), this.profiles());
  }

  /** Without a profile, it deletes the one for this type. */
  async setProfile(type: string, profile: Profile | undefined): Promise<void> {
    const { scheduler, profiles } = this.parts;
    await this.announceRebuild();
    if (!profile && !profiles.get(type)) throw notFound("profile", type);
    this.rebuild(
      scheduler.pools,
      replaced(profiles.all(), (each) => each.type === type, profile),
    );
    profiles.set(type, profile);
  }

  private accountsChanged(): void {
    this.parts.scheduler.send({ type: "set-accounts", accounts: this.parts.access.accounts.all() });
  }

  private announceRebuild(): Promise<void> {
    return this.parts.journal.announcePause(rebuildTime(this.parts.scheduler.core.read.liveCount));
  }

  private rebuild(pools: readonly Pool[], profiles: readonly Profile[]): void {
    const { scheduler, access, preempt } = this.parts;
    scheduler.rebuild(pools, { accounts: access.accounts.all(), profiles, preempt });
  }
}
