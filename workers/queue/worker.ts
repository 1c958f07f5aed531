// The side of `fleetfit worker`. Runs are done on threads, so that this one stays free to renew their locks.
import { EventEmitter, once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import * as v from "valibot";
import { Lane } from "../pool/lane.js";
import { nodePlatform } from "../threads/node-platform.js";
import { threadCount } from "../threads/thread.js";
import type { Address } from "./address.js";
import { Assignment } from "./assignment.js";
import { Connection } from "./connection.js";
import { BUILD, channelOf, TICK_MS } from "./protocol.js";
import { QueueError } from "./queue-error.js";

export interface QueueWorkerOptions {
  threads: number | undefined;
  signal: AbortSignal;
  onNote: (message: string) => void;
}

/** A producer that is silent for this many ticks has ended. Ticks, since this thread may be the one that was held up. */
const MAX_SILENCE = 10;
const sweepIdSchema = v.pipe(v.string(), v.uuid());

/** All that a worker does on one connection. */
class Shift {
  private readonly connection: Connection;
  private readonly lanes: readonly Lane[];
  /** In the order in which they were first heard of, which is the order in which they are served. */
  private readonly assignments = new Map<string, Assignment>();
  private readonly bell = new EventEmitter().setMaxListeners(0);
  private rings = 0;
  private isOver = false;

  constructor(connection: Connection, lanes: readonly Lane[]) {
    this.connection = connection;
    this.lanes = lanes;
  }

  hear(id: string): void {
    if (this.isOver || !v.is(sweepIdSchema, id)) return;
    const assignment = this.assignments.get(id) ?? new Assignment(this.connection, id);
    assignment.silence = 0;
    this.assignments.set(id, assignment);
    this.ring();
  }

  /** Ends only by throwing: on an abort, or when either connection fails. */
  async run(listener: Connection, signal: AbortSignal): Promise<never> {
    const driven = this.lanes.map((lane) => this.drive(lane));
    try {
      for (;;) {
        await sleep(TICK_MS, undefined, { signal });
        await Promise.all([this.connection.client.ping(), listener.client.ping()]);
        for (const [id, assignment] of this.assignments) if (++assignment.silence > MAX_SILENCE) void this.leave(id);
      }
    } finally {
      this.isOver = true;
      this.ring();
      this.connection.closeSoon();
      const left = [...this.assignments.keys()].map((id) => this.leave(id));
      await Promise.all([...left, ...this.lanes.map((lane) => lane.stop()), ...driven]);
    }
  }

  private async drive(lane: Lane): Promise<void> {
    while (!this.isOver) {
      const { rings } = this;
      if (!(await this.workOnce(lane)) && rings === this.rings) await once(this.bell, "ring");
    }
  }

  private async workOnce(lane: Lane): Promise<boolean> {
    for (const [id, assignment] of this.assignments) {
      try {
        if (await assignment.work(lane)) return true;
      } catch {
        // A lost connection ends the shift at the next tick. Otherwise the next announcement makes a fresh start.
        if (this.assignments.get(id) === assignment) await this.leave(id);
      }
    }
    return false;
  }

  private async leave(id: string): Promise<void> {
    const assignment = this.assignments.get(id);
    this.assignments.delete(id);
    await assignment?.leave();
  }

  private ring(): void {
    this.rings++;
    this.bell.emit("ring");
  }
}

/** Takes runs until the signal aborts. A server that it cannot reach at first is an error; one that it loses is awaited. */
export async function serveQueue(address: Address, { threads, signal, onNote }: QueueWorkerOptions): Promise<never> {
  const lanes = Array.from({ length: threadCount(nodePlatform, threads) }, () => new Lane(nodePlatform));
  let state = "starting" as "starting" | "serving" | "waiting";
  const serve = async (connection: Connection, listener: Connection): Promise<never> => {
    const shift = new Shift(connection, lanes);
    await listener.client.subscribe(channelOf(address));
    listener.client.on("message", (_, id) => shift.hear(id));
    state = "serving";
    onNote(`Taking runs from ${address.shown}, ${lanes.length} at a time, as fleetfit ${BUILD}.`);
    return shift.run(listener, signal);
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
