// The times at which waiting jobs become eligible, or accept a node further from their data.
import TinyQueue from "tinyqueue";
import type { QueuedJob } from "./queued-job.js";
import type { TimerRecord } from "./records.js";

/** A timer is cancelled by taking it from its job, and is dropped from the heap when it comes to the top. */
interface JobTimer<T> {
  readonly job: QueuedJob<T>;
  readonly timer: TimerRecord;
}

function compareTimers({ timer: a }: JobTimer<unknown>, { timer: b }: JobTimer<unknown>): number {
  return a.time - b.time || a.sequence - b.sequence;
}

export class Timers<T> {
  private readonly heap = new TinyQueue<JobTimer<T>>([], compareTimers);

  /** This is Infinity if no timer is set. */
  get nextAt(): number {
    for (let next = this.heap.peek(); next; next = this.heap.peek()) {
      if (next.job.timer === next.timer && next.job.waiting.length > 0) return next.timer.time;
      this.heap.pop();
    }
    return Number.POSITIVE_INFINITY;
  }

  set(job: QueuedJob<T>, timer: TimerRecord): void {
    job.timer = timer;
    this.heap.push({ job, timer });
  }

  /** Returns the next job whose time has come, and drops its timer. */
  takeDue(now: number): QueuedJob<T> | undefined {
    return this.nextAt <= now ? this.heap.pop()?.job : undefined;
  }
}
