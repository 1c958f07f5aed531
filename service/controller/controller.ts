// A controller watches the lease, and leads whenever it can take it.
import { randomUUID } from "node:crypto";
import { once, setMaxListeners } from "node:events";
import { hostname } from "node:os";
import { setTimeout as sleep } from "node:timers/promises";
import { FleetfitError } from "../../sdk/model/errors.js";
import type { Database } from "../store/database.js";
import { Lease, readLease, readOnlyFence } from "../store/lease.js";
import { checkVersion } from "../store/migrations.js";
import { StoreReader } from "../store/reader.js";
import type { LeaseRow } from "../store/tables.js";
import { loadCluster } from "./load.js";
import { Term, type TermOptions } from "./term.js";

const POLL_INTERVAL = 100;
/** A controller whose term has failed waits this long, so that a healthy one gets its turn. */
const PAUSE_AFTER_FAILURE = 1000;

/** This is another controller's term. */
export interface Primary {
  readonly address: string;
  /** This is aborted when that term is over. */
  readonly signal: AbortSignal;
}

export class Controller {
  /** This is the term that it leads, if any. */
  term: Term | undefined;
  /** While nobody can take the lease, this holds what was last committed. It schedules nothing, and loses no node. */
  private readOnly: Term | undefined;
  private readonly database: Database;
  private readonly options: TermOptions;
  private readonly holder = `${hostname()} ${randomUUID()}`;
  /** A lease is timed on this process's monotonic clock, so the controllers' dates need not agree. */
  private seen: { lease: LeaseRow; since: number; over: AbortController } | undefined;
  private lastProblem: string | undefined;
  private transition: Promise<unknown> | undefined;

  constructor(database: Database, options: TermOptions) {
    this.database = database;
    this.options = options;
  }

  get primary(): Primary | undefined {
    if (!this.seen) return undefined;
    const { lease, over } = this.seen;
    const isOther = lease.holder !== "" && lease.address !== this.options.address;
    // Every request that is passed on listens for the end.
    setMaxListeners(0, over.signal);
    return isOther ? { address: lease.address, signal: over.signal } : undefined;
  }

  /** Returns a term that can answer one read, if the database can be read but not written. */
  termForReading(): Term | undefined {
    if (this.readOnly?.journal.signal.aborted) this.readOnly = undefined;
    // The answer then waits for a look at the lease.
    this.readOnly?.journal.touch();
    return this.readOnly;
  }

  /** It is starting or taking over, so a request had better wait than be refused. */
  get isSettling(): boolean {
    return this.transition !== undefined;
  }

  async settled(): Promise<void> {
    while (this.transition) await this.transition;
  }

  /** Resolves after the signal is aborted. Rejects if this release can never lead on this database. */
  async run(signal: AbortSignal): Promise<void> {
    while (!signal.aborted) {
      let pause = POLL_INTERVAL;
      try {
        await this.contend(signal);
        this.lastProblem = undefined;
      } catch (error) {
        if (error instanceof FleetfitError) {
          this.closeReadOnly();
          throw error;
        }
        this.complain(error as Error);
        pause = PAUSE_AFTER_FAILURE;
      }
      await sleep(pause, undefined, { signal }).catch(() => {});
    }
    this.closeReadOnly();
  }

  private async contend(signal: AbortSignal): Promise<void> {
    const isFirstLook = !this.seen && !this.lastProblem;
    const looking = this.vacantLease();
    const vacant = await (isFirstLook ? this.settle(looking) : looking);
    const won = vacant && (await this.settle(this.takeOver(vacant)));
    if (won) await this.lead(won.term, won.lease, signal);
  }

  private settle<T>(work: Promise<T>): Promise<T> {
    const transition = work
      .catch(() => {})
      .then(() => {
        if (this.transition === transition) this.transition = undefined;
      });
    this.transition = transition;
    return work;
  }

  /** Returns the lease if its holder is gone. */
  private async vacantLease(): Promise<LeaseRow | undefined> {
    const { seen, options } = this;
    const lease = await readLease(this.database.sql);
    const now = performance.now();
    const isSameTerm = seen?.lease.epoch === lease.epoch;
    const since = isSameTerm && seen.lease.renewals === lease.renewals ? seen.since : now;
    this.seen = { lease, since, over: isSameTerm ? seen.over : new AbortController() };
    if (!isSameTerm) seen?.over.abort();
    // This process has the port that the holder had, so it is that controller's restart.
    const isPredecessor = !seen && lease.address === options.address && lease.holder.startsWith(`${hostname()} `);
    if (isPredecessor || lease.holder === "" || lease.holder === this.holder || now - since >= lease.duration)
      return lease;
    if (!isSameTerm) options.logger.info({ epoch: lease.epoch, primary: lease.address }, "standing by");
    return undefined;
  }

  private async takeOver(vacant: LeaseRow): Promise<{ term: Term; lease: Lease } | undefined> {
    const { sql } = this.database;
    // A migration raises the epoch, so none can come between this check and the takeover.
    await checkVersion(sql);
    const lease = await Lease.take(sql, vacant, this.holder, this.options.address).catch(async (error) => {
      if (!this.termForReading()) this.readOnly = await this.loadReadOnly(vacant).catch(() => undefined);
      throw error;
    });
    this.closeReadOnly();
    if (!lease) return undefined;
    this.seen?.over.abort();
    this.seen = { lease: { ...vacant, holder: "" }, since: performance.now(), over: new AbortController() };
    const reader = new StoreReader(sql);
    const term = new Term(await loadCluster(reader, lease), lease, reader, this.options);
    term.journal.guard(() => term.scheduler.send({ type: "resume" }));
    await term.journal.committed().catch(() => term.journal.signal.throwIfAborted());
    this.term = term;
    return { term, lease };
  }

  private async loadReadOnly(seen: LeaseRow): Promise<Term> {
    const { sql } = this.database;
    const [reader, fence] = [new StoreReader(sql), readOnlyFence(sql, seen)];
    const options = { ...this.options, nodeTimeout: Number.POSITIVE_INFINITY, onCommit() {} };
    return new Term(await loadCluster(reader, fence), fence, reader, options);
  }

  private closeReadOnly(): void {
    this.readOnly?.journal.close(new Error("it is no longer needed"));
    this.readOnly = undefined;
  }

  private async lead({ journal, epoch }: Term, lease: Lease, signal: AbortSignal): Promise<void> {
    this.options.logger.info({ epoch }, "leading");
    this.lastProblem = undefined;
    if (!journal.signal.aborted) await once(journal.signal, "abort", { signal }).catch(() => {});
    this.term = undefined;
    if (!signal.aborted)
      throw new Error(`the term has ended: ${journal.signal.reason?.message}`, { cause: journal.signal.reason });
    await journal.committed().catch(() => {});
    journal.close(signal.reason);
    await lease.release();
  }

  private complain(error: Error): void {
    if (error.message !== this.lastProblem) this.options.logger.error({ err: error }, "cannot lead or follow");
    this.lastProblem = error.message;
  }
}
