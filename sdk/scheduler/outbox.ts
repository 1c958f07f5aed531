// Users' code may call the scheduler back, so it is called only between changes of state, never in the middle of one.
import type { Logger } from "./options.js";
import type { JobRecord } from "./records.js";
import type { JobEvent } from "./results.js";

const MAX_STEPS = 1000;

interface Letter {
  readonly callee: (argument: never) => unknown;
  readonly argument: unknown;
  next: Letter | undefined;
}

export class Outbox {
  private readonly logger: Logger | undefined;
  private first: Letter | undefined;
  private last: Letter | undefined;
  private isFlushing = false;

  constructor(logger: Logger | undefined) {
    this.logger = logger;
  }

  post<A>(callee: (argument: A) => unknown, argument: A): void {
    const letter = { callee, argument, next: undefined };
    if (this.last) this.last.next = letter;
    else this.first = letter;
    this.last = letter;
  }

  emit(record: JobRecord, event: JobEvent): void {
    if (record.steps.push(event) > 2 * MAX_STEPS) record.steps = record.steps.slice(-MAX_STEPS);
    if (record.options.onEvent) this.post(record.options.onEvent, event);
  }

  /** Makes no call until `work` has returned, whoever asks for a flush meanwhile. */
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

  /** Makes the calls in the order of posting, also those that are posted meanwhile. */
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
      // There is nobody left to tell.
    }
  }
}
