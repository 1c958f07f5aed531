// Group commit. What has changed during one turn of the event loop, or during the commit before, is one transaction.
// Whatever would let the outside world see a change waits for that transaction.
import { setMaxListeners } from "node:events";
import { ServiceError } from "../protocol/errors.js";
import { Batch } from "../store/batch.js";
import { type Fence, LEASE_DURATION } from "../store/lease.js";

const RENEWAL_INTERVAL = 500;
/** A change that nobody waits for may wait this long for another to share its commit. */
const MAX_LAZY_DELAY = 10;
const MAX_YIELD_TIME = 50;

export interface JournalHooks {
  /** A commit makes a turn of the event loop slow, so it gives way for a while to work that needs many turns. */
  shouldYield(): boolean;
  /** This is the last chance to add to the batch. */
  beforeCommit(): void;
  onCommit(seconds: number): void;
}

function leaderless(): ServiceError {
  const advice = "the request may or may not have taken effect, so repeat it with the same Idempotency-Key";
  return new ServiceError("unavailable", `this controller could not write to the database; ${advice}`);
}

export class Journal {
  /** This takes the writes of the next commit. Whoever adds to it must call `touch`. */
  batch = new Batch();
  private readonly lease: Fence;
  private readonly hooks: JournalHooks;
  private readonly controller = new AbortController();
  private readonly timer: NodeJS.Timeout;
  private readonly rejections = new Set<(error: ServiceError) => void>();
  /** These follow the next commit, and the one that is under way. */
  private actions: (() => void)[] = [];
  private actionsUnderWay: (() => void)[] | undefined;
  private isDirty = false;
  /** The next commit is to start as soon as it can. */
  private isDue = false;
  private lazyTimer: NodeJS.Timeout | undefined;
  private pause = 0;
  private renewedAt = performance.now();
  private lastProgress = 0;
  private stalledFor = 0;

  constructor(lease: Fence, hooks: JournalHooks) {
    // Every open stream listens for the end.
    setMaxListeners(0, this.signal);
    this.lease = lease;
    this.hooks = hooks;
    this.timer = setInterval(() => this.renew(), RENEWAL_INTERVAL);
  }

  /** This is aborted when nothing more can be committed. Memory may then be ahead of the database, and must go. */
  get signal(): AbortSignal {
    return this.controller.signal;
  }

  /** While this is true, no other controller has had reason to take over. */
  get isFresh(): boolean {
    return !this.signal.aborted && performance.now() - this.renewedAt < LEASE_DURATION;
  }

  checkOpen(): void {
    if (this.signal.aborted) throw leaderless();
  }

  touch(): void {
    if (!this.isDue && !this.actionsUnderWay) this.flushSoon();
    this.isDirty = true;
    this.isDue = true;
  }

  /** This is for a change from which nothing follows. Whoever asks for `committed` still gets it at once. */
  touchLazily(): void {
    if (!this.isDirty) this.lazyTimer = setTimeout(() => this.touch(), MAX_LAZY_DELAY);
    this.isDirty = true;
  }

  /** Actions run in the order in which they were given, or never. */
  afterCommit(action: () => void): void {
    this.actions.push(action);
    this.touch();
  }

  /** Resolves when all that has been changed so far is committed, and this controller is known to have led since. */
  committed(): Promise<void> {
    if (this.signal.aborted) return Promise.reject(leaderless());
    if (this.isDirty || !this.isFresh) this.touch();
    const actions = this.isDirty ? this.actions : this.actionsUnderWay;
    if (!actions) return Promise.resolve();
    return new Promise((resolve, reject) => {
      this.rejections.add(reject);
      actions.push(() => {
        this.rejections.delete(reject);
        resolve();
      });
    });
  }

  /** Asks the standbys to wait this much longer for the commit after the next, since this process will be busy. */
  announcePause(milliseconds: number): Promise<void> {
    this.pause = Math.ceil(milliseconds);
    this.touch();
    return this.committed();
  }

  /** Runs work that has no caller to throw to. A fault in it ends the term, and not the process. */
  guard(work: () => void): void {
    try {
      work();
    } catch (error) {
      this.close(error);
    }
  }

  close(cause: unknown): void {
    clearInterval(this.timer);
    clearTimeout(this.lazyTimer);
    this.controller.abort(cause);
    for (const reject of this.rejections) reject(leaderless());
    this.rejections.clear();
  }

  /** Turns of the timer are counted, and not time, so that a pause of this process is not blamed on the database. */
  private renew(): void {
    const isStalled = this.actionsUnderWay && this.lease.progress === this.lastProgress;
    this.lastProgress = this.lease.progress;
    this.stalledFor = isStalled ? this.stalledFor + RENEWAL_INTERVAL : 0;
    if (this.stalledFor >= LEASE_DURATION) this.close(new Error("the database does not answer"));
    else this.touch();
  }

  private flushSoon(yieldsUntil?: number): void {
    setImmediate(() => {
      const now = performance.now();
      const until = yieldsUntil ?? now + MAX_YIELD_TIME;
      if (now < until && this.hooks.shouldYield()) this.flushSoon(until);
      else this.flush();
    });
  }

  private async flush(): Promise<void> {
    if (this.signal.aborted) return;
    try {
      this.hooks.beforeCommit();
      this.signal.throwIfAborted();
      const { batch, actions, pause } = this;
      const startedAt = performance.now();
      this.batch = new Batch();
      this.actions = [];
      this.actionsUnderWay = actions;
      this.isDirty = false;
      this.isDue = false;
      clearTimeout(this.lazyTimer);
      this.pause = 0;
      await this.lease.commit(batch, LEASE_DURATION + pause);
      if (this.signal.aborted) return;
      this.renewedAt = startedAt;
      this.hooks.onCommit((performance.now() - startedAt) / 1000);
      for (const action of actions) action();
      this.actionsUnderWay = undefined;
      if (this.isDue) this.flushSoon();
    } catch (error) {
      this.close(error);
    }
  }
}
