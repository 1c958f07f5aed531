// This is what `fleetfit worker` runs. Runs are done on other threads, so that this one is free to renew their locks.
import { EventEmitter, once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import * as v from "valibot";
import { PoolThread } from "../pool/pool-thread.js";
import { nodePlatform } from "../threads/node-platform.js";
import { threadCount } from "../threads/thread.js";
import type { Address } from "./address.js";
import { Connection } from "./connection.js";
import { BUILD, channelOf, TICK_MS } from "./protocol.js";
import { QueueError } from "./queue-error.js";
import { SweepConsumer } from "./sweep-consumer.js";

export interface QueueWorkerOptions {
  threads: number | undefined;
  signal: AbortSignal;
  onNote: (message: string) => void;
}

/**
 * A producer that is silent for this many ticks has ended. Ticks are counted, not time, because this process may be the
 * one that was suspended.
 */
const MAX_SILENT_TICKS = 10;
const sweepIdSchema = v.pipe(v.string(), v.uuid());

/** Serves sweeps for as long as one connection lasts. */
class WorkerSession {
  private readonly connection: Connection;
  private readonly poolThreads: readonly PoolThread[];
  /** Sweeps are served in the order in which they were first announced. */
  private readonly consumers = new Map<string, SweepConsumer>();
  private readonly wakeUps = new EventEmitter().setMaxListeners(0);
  private wakeUpCount = 0;
  private isOver = false;

  constructor(connection: Connection, poolThreads: readonly PoolThread[]) {
    this.connection = connection;
    this.poolThreads = poolThreads;
  }

  onAnnouncement(id: string): void {
    if (this.isOver || !v.is(sweepIdSchema, id)) return;
    const consumer = this.consumers.get(id) ?? new SweepConsumer(this.connection, id);
    consumer.silentTicks = 0;
    this.consumers.set(id, consumer);
    this.wakeThreads();
  }

  /** Ends only by throwing: on an abort, or when either connection fails. */
  async run(listener: Connection, signal: AbortSignal): Promise<never> {
    const driven = this.poolThreads.map((poolThread) => this.drive(poolThread));
    try {
      for (;;) {
        await sleep(TICK_MS, undefined, { signal });
        await Promise.all([this.connection.client.ping(), listener.client.ping()]);
        for (const [id, consumer] of this.consumers) {
          consumer.silentTicks++;
          if (consumer.silentTicks > MAX_SILENT_TICKS) void this.leave(id);
        }
      }
    } finally {
      this.isOver = true;
      this.wakeThreads();
      this.connection.closeSoon();
      const left = [...this.consumers.keys()].map((id) => this.leave(id));
      await Promise.all([...left, ...this.poolThreads.map((poolThread) => poolThread.stop()), ...driven]);
    }
  }

  private async drive(poolThread: PoolThread): Promise<void> {
    while (!this.isOver) {
      const { wakeUpCount } = this;
      const hasWorked = await this.workOnce(poolThread);
      // A wake-up that came in the meantime must not be missed.
      if (!hasWorked && wakeUpCount === this.wakeUpCount) await once(this.wakeUps, "wake");
    }
  }

  private async workOnce(poolThread: PoolThread): Promise<boolean> {
    for (const [id, consumer] of this.consumers) {
      try {
        const hasWorked = await consumer.work(poolThread);
        if (hasWorked) return true;
      } catch {
        // A lost connection ends the session at the next tick. Otherwise the next announcement makes a fresh start.
        if (this.consumers.get(id) === consumer) await this.leave(id);
      }
    }
    return false;
  }

  private async leave(id: string): Promise<void> {
    const consumer = this.consumers.get(id);
    this.consumers.delete(id);
    await consumer?.leave();
  }

  private wakeThreads(): void {
    this.wakeUpCount++;
    this.wakeUps.emit("wake");
  }
}

/**
 * Takes runs until the signal aborts. It fails if it cannot reach the server at first, and waits if it loses it later.
 */
export async function serveQueue(address: Address, { threads, signal, onNote }: QueueWorkerOptions): Promise<never> {
  const poolThreads = Array.from({ length: threadCount(nodePlatform, threads) }, () => new PoolThread(nodePlatform));
  let state = "starting" as "starting" | "serving" | "waiting";
  const serve = async (connection: Connection, listener: Connection): Promise<never> => {
    const session = new WorkerSession(connection, poolThreads);
    await listener.client.subscribe(channelOf(address));
    listener.client.on("message", (_, id) => session.onAnnouncement(id));
    state = "serving";
    onNote(`Taking runs from ${address.shown}, ${poolThreads.length} at a time, as fleetfit ${BUILD}.`);
    return session.run(listener, signal);
  };
  for (;;) {
    await Connection.use(address, signal, (connection) =>
      Connection.use(address, signal, (listener) => serve(connection, listener)),
    ).catch((error) => {
      if (state === "starting" || !(error instanceof QueueError)) throw error;
      if (state === "serving") onNote(`Waiting for the server to return: ${error.message}`);
      state = "waiting";
    });
    await sleep(TICK_MS, undefined, { signal }).catch(() => signal.throwIfAborted());
  }
}
