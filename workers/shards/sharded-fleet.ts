import * as v from "valibot";
import { FleetHandle, ShardedPlanner } from "../../sdk/handle/index.js";
import { createFleet, type Fleet } from "../../sdk/index.js";
import { defineAll } from "../../sdk/model/define.js";
import type { Profiles } from "../../sdk/model/intent/profiles.js";
import { fleetOptionsSchema, type PlanOptions, planOptionsSchema } from "../../sdk/model/options.js";
import type { Plan } from "../../sdk/model/results.js";
import { fields } from "../../sdk/model/schema-parts.js";
import type { FleetDocument, SavedFleet } from "../../sdk/model/types.js";
import { parse } from "../../sdk/model/validate.js";
import type { ShardedFleet, ShardedFleetOptions } from "../api.js";
import type { Platform } from "../threads/platform.js";
import { SerialQueue } from "../threads/serial-queue.js";
import { threadCount, threadsSchema } from "../threads/thread.js";
import { ThreadShard } from "./shard.js";

const optionsSchema = fields({
  ...fleetOptionsSchema.entries,
  threads: threadsSchema,
  signal: v.optional(v.instance(AbortSignal, "an AbortSignal")),
});

/** Gives a `ShardedPlanner` its threads, and runs the calls one at a time. */
export class ThreadedFleet implements ShardedFleet {
  readonly #fleet: Fleet;
  readonly #profiles: Profiles;
  readonly #shards: ThreadShard[];
  readonly #planner: ShardedPlanner;
  readonly #calls = new SerialQueue();
  readonly #detach: () => void;

  /** `fleet` must never have been forked, and is not to be used until this is closed. */
  constructor(platform: Platform, fleet: Fleet, options: Pick<ShardedFleetOptions, "threads" | "signal">) {
    const [threads, signal] = [threadCount(platform, options.threads), options.signal];
    signal?.throwIfAborted();
    this.#fleet = fleet;
    this.#profiles = new FleetHandle(fleet).profiles;
    // Shards need the Wasm kernel. A single shard would gain nothing, since this thread waits for it.
    const count = this.#fleet.engine === "wasm" && threads > 1 ? threads : 0;
    this.#shards = Array.from({ length: count }, () => new ThreadShard(platform));
    this.#planner = new ShardedPlanner(fleet, this.#shards);
    const abort = (): Promise<void> => this.#close(signal?.reason);
    signal?.addEventListener("abort", abort);
    this.#detach = () => signal?.removeEventListener("abort", abort);
  }

  plan(workloads: unknown, options?: PlanOptions): Promise<Plan> {
    return this.#plan(workloads, options, { commit: false });
  }

  place(workloads: unknown, options?: PlanOptions): Promise<Plan> {
    return this.#plan(workloads, options, { commit: true });
  }

  release(id: string, replica?: number): Promise<boolean> {
    return this.#calls.enqueue(() => this.#fleet.release(id, replica));
  }

  toJSON(): Promise<SavedFleet> {
    return this.#calls.enqueue(() => this.#fleet.toJSON());
  }

  close(): Promise<void> {
    return this.#close(undefined);
  }

  async #close(reason: unknown): Promise<void> {
    this.#detach();
    this.#calls.close(reason);
    await Promise.all(this.#shards.map((shard) => shard.stop()));
  }

  async #plan(workloads: unknown, given: PlanOptions | undefined, { commit }: { commit: boolean }): Promise<Plan> {
    const definitions = defineAll(workloads, this.#profiles);
    const options = parse(planOptionsSchema, given ?? {}, ["options"]);
    return this.#calls.enqueue((signal) => this.#planner.plan(definitions, { options, commit, signal }));
  }
}

export function shardFleet(platform: Platform, document: FleetDocument, options: ShardedFleetOptions): ShardedFleet {
  const { threads, signal, ...fleetOptions } = parse(optionsSchema, options, ["options"]);
  return new ThreadedFleet(platform, createFleet(document, fleetOptions), { threads, signal });
}
