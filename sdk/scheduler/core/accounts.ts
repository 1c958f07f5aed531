// Decides who may submit what, and keeps each account within its quota.
import { checkUnique } from "../../model/consistency.js";
import { Definition } from "../../model/definition.js";
import { totalShare } from "../../model/demand.js";
import { FleetfitError, type Segments, show } from "../../model/errors.js";
import { describeAmount, fromUnits, scaleOf, toUnits } from "../../model/quantity.js";
import type { Account } from "../options.js";
import { precedes } from "../queue/priority-queue.js";
import { type QueuedJob, withDefaultCores } from "../queue/queued-job.js";
import type { Quotas } from "../queue/types.js";
import type { AccountStatus } from "../results.js";
import type { QuotaClaimRecord } from "./records.js";

/** One account's quota of one resource. Its usage is derived from the jobs, so it is not saved. */
interface Limit {
  readonly resource: string;
  readonly units: number;
  used: number;
  /** This part of `used` will not come free by itself. */
  usedByServices: number;
  /** This is kept for the successors of services that are being replaced. */
  setAside: number;
}

/** A claim is to quota what a reservation is to capacity. `QuotaClaimRecord` explains it. */
interface QuotaClaim {
  readonly job: QueuedJob;
  isInEffect: boolean;
}

function unitsPerReplica({ tasks }: Definition, resource: string): number {
  let total = 0;
  for (const { demand } of tasks) {
    if (resource === "gpu") total += totalShare(demand.onCards ?? demand);
    for (const amount of demand.amounts) if (amount.resource === resource) total += amount.units;
  }
  return total;
}

function unitsToStart({ definition, replicasToStart }: QueuedJob, resource: string): number {
  return replicasToStart * unitsPerReplica(definition, resource);
}

/** Returns how many replicas of the workload fit in this many units of the resource. */
function replicasWithin(units: number, definition: Definition, resource: string): number {
  const each = unitsPerReplica(definition, resource);
  return each > 0 ? Math.floor(units / each) : Number.POSITIVE_INFINITY;
}

function refuse(problem: string, ...segments: Segments): never {
  throw new FleetfitError("not-allowed", problem, { segments });
}

export class Accounts implements Quotas<unknown> {
  private readonly byUser = new Map<string, Account[]>();
  private readonly limits = new Map<string | undefined, Limit[]>();
  /** An account has at most one claim. */
  private readonly claims = new Map<string | undefined, QuotaClaim>();

  constructor(accounts: readonly Account[]) {
    this.configure(accounts);
  }

  /** Replaces the accounts. Their usage starts at nothing, so the caller must charge what runs again. */
  configure(accounts: readonly Account[]): void {
    const names = accounts.map(({ name }) => name);
    checkUnique(names, "account name", (index) => ["options", "accounts", index, "name"]);
    this.byUser.clear();
    this.limits.clear();
    for (const account of accounts) {
      for (const user of account.users) this.byUser.set(user, [...(this.byUser.get(user) ?? []), account]);
      const limits = Object.entries(account.quota ?? {}).map(([resource, quantity]) => ({
        resource,
        units: toUnits(quantity, scaleOf(resource), "down"),
        used: 0,
        usedByServices: 0,
        setAside: 0,
      }));
      this.limits.set(account.name, limits);
    }
  }

  claimRecords(): QuotaClaimRecord[] {
    return [...this.claims.values()].map(({ job, isInEffect }) => ({ job: job.id, isInEffect }));
  }

  restoreClaim(job: QueuedJob, { isInEffect }: QuotaClaimRecord): void {
    this.claims.set(job.definition.spec.account, { job, isInEffect });
  }

  /** Returns the workload with its account named, and kept to that account's pools. Throws if a rule forbids it. */
  admit(definition: Definition, user: string | undefined, at: Segments): Definition {
    const { spec } = definition;
    const { name, pools } = this.accountOf(spec.account, user, at);
    const forbidden = spec.pools?.find((pool) => pools && !pools.includes(pool));
    if (forbidden !== undefined || pools?.length === 0) {
      const what = forbidden === undefined ? "any pool" : `the pool ${show(forbidden)}`;
      refuse(
        `the account ${show(name)} may not use ${what}; its pools are [${pools?.map(show).join(", ")}]`,
        ...at,
        "pools",
      );
    }
    const confined = pools && !spec.pools?.length && { pools };
    const admitted = withDefaultCores(new Definition({ ...spec, account: name, ...confined }));
    for (const { resource, units } of this.limits.get(name) ?? []) {
      const needed = unitsPerReplica(admitted, resource) * Math.max(1, admitted.gangSize);
      if (needed <= units) continue;
      const [asked, quota] = [needed, units].map((amount) => describeAmount(fromUnits(amount, resource), resource));
      refuse(`it needs ${asked} ${resource} at once, but the quota of the account ${show(name)} is ${quota}`, ...at);
    }
    return admitted;
  }

  allowance(job: QueuedJob): number {
    const claimant = this.claimantAheadOf(job);
    let replicas = Number.POSITIVE_INFINITY;
    for (const { resource, units, used, setAside } of this.limitsOf(job.definition)) {
      const claimed = claimant ? unitsToStart(claimant, resource) : 0;
      replicas = Math.min(replicas, replicasWithin(units - used - setAside - claimed, job.definition, resource));
    }
    return replicas;
  }

  allowanceAfter(stopped: readonly Definition[], declared: Definition): number {
    const returning = stopped.filter(({ spec }) => spec.account === declared.spec.account);
    let replicas = Number.POSITIVE_INFINITY;
    for (const { resource, units, used, setAside } of this.limitsOf(declared)) {
      const left = units - used - setAside + returning.reduce((sum, each) => sum + unitsPerReplica(each, resource), 0);
      replicas = Math.min(replicas, replicasWithin(left, declared, resource));
    }
    return replicas;
  }

  charge({ definition, isService }: QueuedJob, replicas: number): void {
    for (const limit of this.limitsOf(definition)) {
      const units = replicas * unitsPerReplica(definition, limit.resource);
      limit.used += units;
      if (isService) limit.usedByServices += units;
    }
    const claim = this.claims.get(definition.spec.account);
    if (claim && replicas < 0) claim.isInEffect = true;
  }

  setAside(definition: Definition, replicas: number): void {
    for (const limit of this.limitsOf(definition))
      limit.setAside += replicas * unitsPerReplica(definition, limit.resource);
  }

  claim(job: QueuedJob): boolean {
    const { account } = job.definition.spec;
    const claimant = this.claims.get(account)?.job;
    const isFirst = !claimant || precedes(job, claimant) || !this.canEverStart(claimant);
    if (!isFirst || !this.canEverStart(job)) return false;
    this.claims.set(account, { job, isInEffect: false });
    return claimant !== undefined;
  }

  hasClaim(job: QueuedJob): boolean {
    return this.claims.get(job.definition.spec.account)?.job === job;
  }

  dropClaim({ definition }: QueuedJob): void {
    this.claims.delete(definition.spec.account);
  }

  status(): AccountStatus[] {
    return [...this.limits].map(([name = "", limits]) => ({
      name,
      used: Object.fromEntries(limits.map(({ resource, used }) => [resource, fromUnits(used, resource)])),
    }));
  }

  private limitsOf({ spec }: Definition): Limit[] {
    return this.limits.get(spec.account) ?? [];
  }

  /** Returns the job whose claim this one must respect, if there is one. */
  private claimantAheadOf(job: QueuedJob): QueuedJob | undefined {
    const claim = this.claims.get(job.definition.spec.account);
    return claim?.isInEffect && precedes(claim.job, job) && this.canEverStart(claim.job) ? claim.job : undefined;
  }

  /** Says whether the job is within the quota that services leave. If it is not, holding others back cannot help it. */
  private canEverStart(job: QueuedJob): boolean {
    return this.limitsOf(job.definition).every(
      ({ resource, units, usedByServices }) => unitsToStart(job, resource) <= units - usedByServices,
    );
  }

  /** Returns the named account or, by default, the first that lists the user. */
  private accountOf(name: string | undefined, user: string | undefined, at: Segments): Account {
    if (user === undefined) refuse("only the users of an account may submit; say who you are", "options", "user");
    const accounts =
      this.byUser.get(user) ?? refuse(`no account lists ${show(user)} among its users`, "options", "user");
    const account = accounts.find((each) => name === undefined || each.name === name);
    const theirs = accounts.map((each) => show(each.name)).join(" or ");
    return (
      account ??
      refuse(`${show(user)} is not among the users of the account ${show(name)}; use ${theirs}`, ...at, "account")
    );
  }
}
