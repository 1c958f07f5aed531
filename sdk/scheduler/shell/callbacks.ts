// Users' code may call the scheduler back. So calls to it wait in this queue, and are made one at a time, in order.
import type { Logger } from "../options.js";

interface Callback {
  readonly callee: (argument: never) => unknown;
  readonly argument: unknown;
  next: Callback | undefined;
}

export class CallbackQueue {
  private readonly logger: Logger | undefined;
  private first: Callback | undefined;
  private last: Callback | undefined;
  private isFlushing = false;

  constructor(logger: Logger | undefined) {
    this.logger = logger;
  }

  add<A>(callee: (argument: A) => unknown, argument: A): void {
    const callback = { callee, argument, next: undefined };
    if (this.last) this.last.next = callback;
    else this.first = callback;
    this.last = callback;
  }

  /** Makes no call until `work` has returned, whoever asks for a flush meanwhile. Then it flushes. */
  flushAfter(work: () => void): void {
    const { isFlushing } = this;
    this.isFlushing = true;
    try {
      work();
    } finally {
      this.isFlushing = isFlushing;
    }
    this.flush();
  }

  /** Makes the calls in the order in which they were added, also those that are added meanwhile. */
  flush(): void {
    if (this.isFlushing) return;
    this.isFlushing = true;
    while (this.first) {
      const { callee, argument, next } = this.first;
      this.first = next;
      if (!next) this.last = undefined;
      try {
        const result = callee(argument as never);
        if (result instanceof Promise) result.catch((error) => this.warn("a listener failed", error));
      } catch (error) {
        this.warn("a listener failed", error);
      }
    }
    this.isFlushing = false;
  }

  warn(message: string, cause: unknown): void {
    try {
      this.logger?.warn(`fleetfit: ${message}`, cause);
    } catch {
      // The logger itself has failed, so there is nobody left to tell.
    }
  }
}
