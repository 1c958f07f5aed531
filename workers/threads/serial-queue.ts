import { FleetfitError } from "../../sdk/model/errors.js";

/** Runs calls one after another, in the order they came, until it is closed. */
export class SerialQueue {
  private readonly closing = new AbortController();
  private readonly aborts = new Set<() => void>();
  private last: Promise<unknown> = Promise.resolve();

  /**
   * `work` gets a signal that aborts when the caller's does, or when the queue is closed. The result then rejects at
   * once, even if the call is still waiting. The next call starts only when `work` has settled.
   */
  enqueue<T>(work: (signal: AbortSignal) => Promise<T> | T, callerSignal?: AbortSignal): Promise<T> {
    const stop = new AbortController();
    const sources = [this.closing.signal, callerSignal ?? []].flat();
    const abort = (): void => stop.abort(sources.find(({ aborted }) => aborted)?.reason);
    return new Promise<T>((resolve, reject) => {
      for (const source of sources) source.throwIfAborted();
      stop.signal.addEventListener("abort", () => reject(stop.signal.reason));
      const call = this.last.then(() => (stop.signal.aborted ? undefined : work(stop.signal)));
      this.aborts.add(abort);
      callerSignal?.addEventListener("abort", abort);
      this.last = call
        .then((result) => resolve(result as T), reject)
        .finally(() => {
          this.aborts.delete(abort);
          callerSignal?.removeEventListener("abort", abort);
        });
    });
  }

  /** Rejects the calls so far, and any later ones. */
  close(reason: unknown = new FleetfitError("closed", "it has been closed; create another")): void {
    this.closing.abort(reason);
    for (const abort of this.aborts) abort();
  }
}
