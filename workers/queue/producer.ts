// The producer is what `simulate --queue` runs. It polls on one connection, so it misses no event, and every wait has a
// limit.
import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import type { Job, JobType, Queue } from "bullmq";
import { show } from "../../sdk/model/errors.js";
import type { SimulateOptions } from "../../sdk/simulate/options.js";
import type { Run } from "../../sdk/simulate/results.js";
import { Runner } from "../../sdk/simulate/runner.js";
import type { Hooks } from "../../sdk/simulate/simulate.js";
import { expand, type Sweep } from "../../sdk/simulate/sweep.js";
import type { Address } from "./address.js";
import { Connection } from "./connection.js";
import { packOptions, type RunJobData, readAnswer } from "./messages.js";
import { BUILD, channelOf, LEASE_MS, lease, optionsKey, PREFIX, queueKeys, TICK_MS } from "./protocol.js";
import { QueueError } from "./queue-error.js";

export interface ProducerHooks extends Hooks {
  signal: AbortSignal;
  onNote: (message: string) => void;
}

/** The server holds this many jobs at a time. That bounds the leases to renew, and the threads that a sweep can use. */
const MAX_JOBS = 1024;
const POLL_MS = 100;
/** If more workers than this fall silent on one run, the run is taken to be the cause. */
const MAX_STALLS = 4;

class Producer {
  private readonly connection: Connection;
  private readonly address: Address;
  private readonly sweep: Sweep;
  private readonly hooks: ProducerHooks;
  private readonly queue: Queue<RunJobData, unknown>;
  /** This maps the id of each job on the server to the position of its scenario. */
  private readonly open = new Map<string, number>();
  private readonly stalls = new Map<string, number>();
  private readonly runs: Run[] = [];
  private posted = 0;
  private hadWorkers = true;

  constructor(connection: Connection, address: Address, sweep: Sweep, hooks: ProducerHooks) {
    this.connection = connection;
    this.address = address;
    this.sweep = sweep;
    this.hooks = hooks;
    const options = {
      connection: connection.client,
      prefix: PREFIX,
      streams: { events: { maxLen: 100 } },
      // Only the producer looks for stalled jobs. That writes keys, and a worker might do so after the sweep is
      // removed.
      stalledInterval: TICK_MS / 2,
      maxStalledCount: MAX_STALLS,
    };
    this.queue = new connection.bullmq.Queue(randomUUID(), options);
    // The command that meets the same error reports it.
    this.queue.on("error", () => {});
  }

  async run(packed: Buffer): Promise<Run[]> {
    await this.queue.waitUntilReady();
    await this.connection.client.set(optionsKey(this.queue), packed, "PX", LEASE_MS);
    for (let nextTick = 0; this.posted < this.sweep.scenarios.length || this.open.size > 0; ) {
      this.hooks.signal.throwIfAborted();
      const isTickDue = performance.now() >= nextTick;
      if (isTickDue) {
        nextTick = performance.now() + TICK_MS;
        await this.renewAndRecover();
      }
      const hasPosted = await this.post();
      if (hasPosted || isTickDue) await this.announce();
      await sleep(POLL_MS);
      await this.collect();
    }
    return this.runs;
  }

  /** One command removes every key, so no worker sees half a queue. A run under way ends when it misses its lock. */
  async remove(): Promise<void> {
    const { queue, connection } = this;
    const jobKeys = this.jobKeys().flatMap((key) => [key, `${key}:lock`]);
    connection.closeSoon();
    // If the server cannot be reached, the keys expire by themselves.
    await connection.client.unlink([optionsKey(queue), ...Object.values(queue.keys), ...jobKeys]).catch(() => {});
    await queue.close();
  }

  private jobKeys(ids: Iterable<string> = this.open.keys()): string[] {
    return Array.from(ids, (id) => this.queue.toKey(id));
  }

  private async post(): Promise<boolean> {
    const jobs = [];
    while (this.posted < this.sweep.scenarios.length && this.open.size < MAX_JOBS) {
      const position = this.posted++;
      const jobId = `run-${position}`;
      this.open.set(jobId, position);
      jobs.push({ name: "run", data: { position }, opts: { jobId } });
    }
    if (jobs.length === 0) return false;
    await this.queue.addBulk(jobs);
    await lease(this.connection.client, [
      ...queueKeys(this.queue),
      ...this.jobKeys(jobs.map(({ opts }) => opts.jobId)),
    ]);
    return true;
  }

  private async renewAndRecover(): Promise<void> {
    const { client } = this.connection;
    const isIntact = await lease(client, [optionsKey(this.queue), ...this.jobKeys()]);
    if (!isIntact)
      throw new QueueError("the sweep is gone from Redis: it was removed, or this command was suspended for a minute");
    for (const id of await this.queue.getBackend().moveStalledJobsToWait()) {
      const stalls = (this.stalls.get(id) ?? 0) + 1;
      this.stalls.set(id, stalls);
      if (stalls > MAX_STALLS)
        throw new QueueError(`${stalls} workers fell silent on ${id}; does it need more memory?`);
    }
    await lease(client, queueKeys(this.queue));
  }

  private async announce(): Promise<void> {
    const { client } = this.connection;
    const hasWorkers = (await client.publish(channelOf(this.address), this.queue.name)) > 0;
    if (this.hadWorkers && !hasWorkers) {
      const channels = (await client.pubsub("CHANNELS", channelOf(this.address, "*"))) as string[];
      const builds = channels.map((name) => name.slice(channelOf(this.address, "").length));
      const others = builds.filter((build) => build !== BUILD).map(show);
      const aside = others.length > 0 ? ` This is fleetfit ${BUILD}; workers of ${others.join(", ")} cannot help.` : "";
      this.hooks.onNote(
        `Waiting for a worker at ${this.address.shown}; start one with fleetfit worker --queue.${aside}`,
      );
    }
    this.hadWorkers = hasWorkers;
  }

  private jobs(state: JobType): Promise<Job<RunJobData, unknown>[]> {
    return this.queue.getJobs(state).catch((error) => {
      throw error instanceof SyntaxError ? new QueueError("a job in Redis is damaged; who else writes to it?") : error;
    });
  }

  private async collect(): Promise<void> {
    const { open, sweep } = this;
    const [failed] = await this.jobs("failed");
    if (failed) throw new QueueError(`a worker could not do ${failed.id}: ${failed.failedReason}`);
    const completed = await this.jobs("completed");
    for (const { id = "", returnvalue } of completed) {
      const position = open.get(id);
      if (position !== undefined) this.runs[position] = readAnswer(returnvalue, sweep, position);
    }
    await Promise.all(completed.map((job) => job.remove()));
    for (const { id = "" } of completed) open.delete(id);
    if (!this.hooks.onProgress || !this.hadWorkers) return;
    const shares = (await this.jobs("active")).map(({ progress }) => Math.min(1, Math.max(0, Number(progress) || 0)));
    const [done, total] = [this.posted - open.size, sweep.scenarios.length];
    this.hooks.onProgress({ done, total, fraction: shares.reduce((sum, share) => sum + share, done) / total });
  }
}

/** Has the workers of a queue do the runs. `options` are plain data: the signal and the handlers go in `hooks`. */
export function runOnQueue(address: Address, options: SimulateOptions, hooks: ProducerHooks): Promise<Run[]> {
  return Connection.use(address, hooks.signal, async (connection) => {
    const sweep = expand(options);
    // Checking here gives the same errors and warnings as without a queue, and needs no worker.
    new Runner(sweep.config, hooks.onWarning).check();
    const packed = await packOptions(options);
    const producer = new Producer(connection, address, sweep, hooks);
    return producer.run(packed).finally(() => producer.remove());
  });
}
