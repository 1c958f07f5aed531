import { randomUUID } from "node:crypto";
import type { Job, Worker } from "bullmq";
import type { Sweep } from "../../sdk/simulate/sweep.js";
import type { PoolThread } from "../pool/pool-thread.js";
import type { Connection } from "./connection.js";
import { readScenario, unpackSweep } from "./messages.js";
import { LOCK_MS, lease, optionsKey, PREFIX, queueKeys, TICK_MS } from "./protocol.js";
import { QueueError } from "./queue-error.js";

const asError = (thrown: unknown): Error => (thrown instanceof Error ? thrown : new Error(String(thrown)));

/**
 * Takes the runs of one sweep for a worker. It fetches jobs one by one, because sweeps share the worker's threads, and
 * BullMQ's own loop would take jobs for which no thread is free.
 */
export class SweepConsumer {
  /** This counts the ticks since the sweep was last announced. */
  silentTicks = 0;
  private readonly connection: Connection;
  private readonly queue: Worker<unknown, unknown>;
  private readonly underWay = new Map<AbortController, Promise<unknown>>();
  private sweep: Promise<Sweep> | undefined;

  constructor(connection: Connection, id: string) {
    this.connection = connection;
    const options = { connection: connection.client, prefix: PREFIX, lockDuration: LOCK_MS, autorun: false };
    this.queue = new connection.bullmq.Worker(id, null, options);
    // The command that meets the same error reports it.
    this.queue.on("error", () => {});
  }

  /** Does one run on the thread. Resolves to false if no run was waiting. */
  work(poolThread: PoolThread): Promise<boolean> {
    const controller = new AbortController();
    const work = this.takeOne(poolThread, controller).finally(() => this.underWay.delete(controller));
    this.underWay.set(controller, work);
    return work;
  }

  /** Returns the runs under way to the queue, and closes. */
  async leave(): Promise<void> {
    for (const controller of this.underWay.keys()) controller.abort();
    await Promise.allSettled(this.underWay.values());
    await this.queue.close(true);
  }

  private async takeOne(poolThread: PoolThread, controller: AbortController): Promise<boolean> {
    const token = randomUUID();
    const job: Job<unknown, unknown> | undefined = await this.queue.getNextJob(token, { block: false });
    if (!job) return false;
    const renew = (): Promise<unknown> => lease(this.connection.client, queueKeys(this.queue));
    await renew();
    const settle = await this.perform(job, token, poolThread, controller).then(
      (answer) => () => job.moveToCompleted(answer, token, false),
      (error) => () =>
        controller.signal.aborted ? job.moveToWait(token) : job.moveToFailed(asError(error), token, false),
    );
    // The job may have gone to another worker, or with its sweep. If not, it stalls and is done again.
    await settle().catch(() => {});
    await renew();
    return true;
  }

  private async perform(
    job: Job<unknown>,
    token: string,
    poolThread: PoolThread,
    controller: AbortController,
  ): Promise<unknown> {
    let fraction = 0;
    const keepLock = async (): Promise<void> => {
      const holdsLock = await job.extendLock(token, LOCK_MS);
      if (holdsLock) await job.updateProgress(fraction);
      else controller.abort();
    };
    const timer = setInterval(() => keepLock().catch(() => controller.abort()), TICK_MS);
    try {
      this.sweep ??= this.fetchSweep();
      const sweep = await this.sweep;
      return await poolThread.run(sweep.config, readScenario(job.data, sweep), controller.signal, (share) => {
        fraction = share;
      });
    } finally {
      clearInterval(timer);
    }
  }

  private async fetchSweep(): Promise<Sweep> {
    const packed = await this.connection.client.getBuffer(optionsKey(this.queue)).catch((error) => {
      // The runs are not at fault, so they go back to the queue, and the next one fetches the sweep again.
      this.sweep = undefined;
      for (const controller of this.underWay.keys()) controller.abort();
      throw error;
    });
    return unpackSweep(packed ?? Buffer.of()).catch((error) => {
      throw new QueueError(`the sweep's input in Redis is missing or damaged (${asError(error).message})`);
    });
  }
}
