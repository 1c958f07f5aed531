// The lease decides who may write. Its safety rests on the epoch alone: clocks only decide when a takeover is tried.
import type { Kysely } from "kysely";
import type { Batch } from "./batch.js";
import { QueryCache } from "./query-cache.js";
import type { LeaseRow, Tables } from "./tables.js";

/** A standby takes over from a primary that has not written for this many milliseconds. */
export const LEASE_DURATION = 3000;

export class Deposed extends Error {
  constructor() {
    super("another controller has taken the lease");
  }
}

export function readLease(sql: Kysely<Tables>): Promise<LeaseRow> {
  return sql.selectFrom("lease").selectAll().executeTakeFirstOrThrow();
}

/** A term's commits go through this, and fail once another controller may have written. */
export interface Fence {
  readonly epoch: number;
  /** This counts the statements that have been answered, and so tells a long commit from one that hangs. */
  readonly progress: number;
  commit(batch: Batch | undefined, duration?: number): Promise<void>;
}

/** This stores nothing. Every write changes the lease's row, so what has been read is current while that is as it was. */
export function readOnlyFence(sql: Kysely<Tables>, seen: LeaseRow): Fence {
  return {
    epoch: seen.epoch,
    progress: 0,
    async commit(): Promise<void> {
      const { epoch, renewals } = await readLease(sql);
      if (epoch !== seen.epoch || renewals !== seen.renewals) throw new Deposed();
    },
  };
}

/** This is the right to write, for one epoch. */
export class Lease implements Fence {
  readonly epoch: number;
  progress = 0;
  private readonly sql: Kysely<Tables>;
  private readonly cache: QueryCache;

  /** Returns undefined if the row is no longer as it was seen. */
  static async take(sql: Kysely<Tables>, seen: LeaseRow, holder: string, address: string): Promise<Lease | undefined> {
    // A database that is restored from a backup has forgotten epochs that agents remember. The date is past those.
    const epoch = Math.max(seen.epoch + 1, Math.floor(Date.now() / 1000));
    const { numUpdatedRows } = await sql
      .transaction()
      .execute((transaction) =>
        transaction
          .updateTable("lease")
          .set({ epoch, holder, address, duration: LEASE_DURATION })
          .where("epoch", "=", seen.epoch)
          .where("renewals", "=", seen.renewals)
          .executeTakeFirstOrThrow(),
      );
    return numUpdatedRows > 0 ? new Lease(sql, epoch) : undefined;
  }

  private constructor(sql: Kysely<Tables>, epoch: number) {
    this.sql = sql;
    this.cache = new QueryCache(sql);
    this.epoch = epoch;
  }

  /** Writes the batch and renews the lease, or does neither. The renewal locks the row, so a takeover must wait. */
  commit(batch: Batch | undefined, duration = LEASE_DURATION): Promise<void> {
    const { cache, epoch } = this;
    const renewal = cache.get("renew", [1, duration, epoch], (sql) =>
      sql
        .updateTable("lease")
        .set((row) => ({ renewals: row("renewals", "+", 1), duration }))
        .where("epoch", "=", epoch),
    );
    return this.sql.transaction().execute(async (transaction) => {
      const { numAffectedRows } = await transaction.executeQuery(renewal);
      if (numAffectedRows !== 1n) throw new Deposed();
      this.progress++;
      for (const statement of batch?.statements(cache) ?? []) {
        await transaction.executeQuery(statement);
        this.progress++;
      }
    });
  }

  /** Lets a standby take over at once. */
  async release(): Promise<void> {
    await this.sql
      .transaction()
      .execute((transaction) =>
        transaction.updateTable("lease").set({ holder: "" }).where("epoch", "=", this.epoch).execute(),
      );
  }
}
