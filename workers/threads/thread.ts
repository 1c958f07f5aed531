import { wrap } from "comlink";
import * as v from "valibot";
import { FleetfitError } from "../../sdk/model/errors.js";
import { LIMITS } from "../../sdk/model/limits.js";
import { integer } from "../../sdk/model/schema-parts.js";
import type { Platform, Spawned } from "./platform.js";
import type { ThreadServices } from "./thread-main.js";

export const threadsSchema = v.optional(integer(1, LIMITS.threads));

export function threadCount({ cores }: Platform, asked: number | undefined): number {
  return asked ?? Math.min(cores, LIMITS.threads);
}

/** Comlink's own type would turn a promise of a union into a union of promises. */
type Remote<Service> = {
  [Method in keyof Service]: Service[Method] extends (...values: infer A) => infer R
    ? (...values: A) => Promise<R>
    : never;
};
type RemoteServices = { [Name in keyof ThreadServices]: Remote<ThreadServices[Name]> };

/**
 * One worker thread. Comlink would leave a call to a dead thread pending for ever, but here it rejects with `worker-
 * died`.
 */
export class Thread {
  private readonly worker: Spawned;
  private readonly services: RemoteServices;
  private readonly pending = new Set<(error: Error) => void>();
  private death: FleetfitError | undefined;

  constructor(platform: Platform) {
    this.worker = platform.spawn((cause) => this.die(cause));
    this.services = wrap(this.worker.endpoint) as unknown as RemoteServices;
    this.worker.hold(false);
  }

  get isAlive(): boolean {
    return this.death === undefined;
  }

  /** The thread keeps a process alive only while it has a call to answer. */
  call<T>(ask: (services: RemoteServices) => Promise<T>): Promise<T> {
    return new Promise((resolve, reject) => {
      if (this.death) throw this.death;
      const answer = ask(this.services);
      this.pending.add(reject);
      this.worker.hold(true);
      answer.then(resolve, reject).finally(() => {
        this.pending.delete(reject);
        if (this.isAlive) this.worker.hold(this.pending.size > 0);
      });
    });
  }

  async stop(): Promise<void> {
    this.die("it was stopped");
    await this.worker.terminate();
  }

  private die(cause: string): void {
    this.death ??= new FleetfitError("worker-died", `a worker thread died: ${cause}`);
    for (const reject of this.pending) reject(this.death);
    this.pending.clear();
  }
}

export function isDeath(error: unknown): boolean {
  return error instanceof FleetfitError && error.code === "worker-died";
}
