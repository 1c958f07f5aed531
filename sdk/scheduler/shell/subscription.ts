// Holds whoever waits to hear of one live job: its listener, its `done` promise and the watchers of its keys.
import { type CancelTimer, type Clock, callAt } from "../clock.js";
import type { SubmitOptions } from "../options.js";
import type { JobStatus, KeyValue } from "../results.js";

interface Watcher {
  readonly key: string;
  /** The watcher waits for a version above this one. */
  readonly version: number;
  latest: KeyValue;
  readonly resolve: (value: KeyValue) => void;
  cancelTimer: CancelTimer | undefined;
}

export class Subscription {
  onEvent: SubmitOptions["onEvent"];
  /** This resolves `done`. A service has none. */
  onDone: ((status: JobStatus) => void) | undefined = undefined;
  /** Most jobs are never watched, so this is made on first use. */
  private watchers: Set<Watcher> | undefined = undefined;

  constructor(onEvent: SubmitOptions["onEvent"]) {
    this.onEvent = onEvent;
  }

  /** Resolves to the key's value when its version passes `version`, the deadline comes, or the job ends. */
  watch(key: string, version: number, latest: KeyValue, clock: Clock, deadline: number | undefined): Promise<KeyValue> {
    return new Promise((resolve) => {
      const watcher: Watcher = { key, version, latest, resolve, cancelTimer: undefined };
      if (deadline !== undefined) watcher.cancelTimer = callAt(clock, deadline, () => this.answer(watcher));
      this.watchers ??= new Set();
      this.watchers.add(watcher);
    });
  }

  keyChanged({ key, version, value }: KeyValue & { key: string }): void {
    if (!this.watchers) return;
    for (const watcher of this.watchers) {
      if (watcher.key !== key) continue;
      watcher.latest = { version, value };
      if (version > watcher.version) this.answer(watcher);
    }
  }

  jobEnded(): void {
    if (!this.watchers) return;
    for (const watcher of this.watchers) this.answer(watcher);
  }

  private answer(watcher: Watcher): void {
    this.watchers?.delete(watcher);
    watcher.cancelTimer?.();
    watcher.resolve(watcher.latest);
  }
}

/** Holds the subscription of each live job, by its id. */
export class Subscriptions {
  private readonly byId = new Map<string, Subscription>();
  /** Effects come in runs about one job, and a look-up among very many jobs is slow, so the latest is remembered. */
  private latestId: string | undefined = undefined;
  private latest: Subscription | undefined = undefined;

  get(id: string): Subscription | undefined {
    if (id !== this.latestId) {
      this.latestId = id;
      this.latest = this.byId.get(id);
    }
    return this.latest;
  }

  set(id: string, subscription: Subscription): void {
    this.byId.set(id, subscription);
    this.latestId = id;
    this.latest = subscription;
  }

  delete(id: string): void {
    this.byId.delete(id);
    this.latestId = undefined;
  }
}
