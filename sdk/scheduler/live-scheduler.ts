// The public scheduler. Each method checks its arguments, and then either reads the core or sends it an input.
import type { Fleet } from "../handle/index.js";
import { define, defineAll } from "../model/definition.js";
import { toMilliseconds } from "../model/duration.js";
import type { Segments } from "../model/errors.js";
import type { ReplicaRef } from "../model/results.js";
import { name } from "../model/schema-parts.js";
import type { NodeChange, NodeSpec } from "../model/types.js";
import { parse } from "../model/validate.js";
import { type Clock, SYSTEM_CLOCK } from "./clock.js";
import { SchedulerCore } from "./core/core.js";
import {
  type SchedulerOptions,
  type SubmitOptions,
  schedulerOptionsSchema,
  submitOptionsSchema,
  type WatchOptions,
  watchOptionsSchema,
} from "./options.js";
import type {
  IntentOutcome,
  JobStatus,
  KeyValue,
  QueueEntry,
  SchedulerStatus,
  ServiceStatus,
  TopologyBranch,
} from "./results.js";
import type { Scheduler, SubmittedJob } from "./scheduler.js";
import { Driver } from "./shell/driver.js";
import { Subscription } from "./shell/subscription.js";

const NO_OPTIONS = {};
const ROOT: Segments = [];

class LiveScheduler implements Scheduler {
  readonly #clock: Clock;
  readonly #core: SchedulerCore;
  readonly #driver: Driver;

  constructor(fleet: Fleet, options: SchedulerOptions) {
    this.#clock = options.clock ?? SYSTEM_CLOCK;
    this.#core = new SchedulerCore(fleet, { ...options, provisions: Boolean(options.executor.provision) });
    this.#driver = new Driver(this.#core, this.#clock, options);
  }

  submit(workload: unknown, options?: SubmitOptions): SubmittedJob {
    const { user, onEvent } = this.#checkOptions(options);
    const definition = define(workload, ROOT, this.#core.profiles);
    const effects = this.#driver.step({ type: "submit", definition, user });
    const subscription = new Subscription(onEvent);
    const done = new Promise<JobStatus>((resolve) => {
      subscription.onDone = resolve;
    });
    this.#driver.subscriptions.set(definition.id, subscription);
    this.#driver.perform(effects);
    return { id: definition.id, done };
  }

  cancel(id: string): boolean {
    if (!this.#core.read.isLive(id)) return false;
    this.#driver.send({ type: "cancel", job: id });
    return true;
  }

  reconcile(workloads: unknown, options?: SubmitOptions): ServiceStatus[] {
    const driver = this.#driver;
    const { user, onEvent } = this.#checkOptions(options);
    const definitions = defineAll(workloads, this.#core.profiles);
    const effects = driver.step({ type: "reconcile", definitions, user });
    driver.serviceListener = onEvent;
    // The cycle runs at once, so that the statuses say where the services stand.
    driver.schedule(effects);
    return this.#core.read.services(this.#clock.now());
  }

  status(): SchedulerStatus {
    return this.#core.read.status(this.#clock.now());
  }

  queue(): QueueEntry[] {
    return this.#core.read.queue(this.#clock.now());
  }

  job(id: string): JobStatus | undefined {
    return this.#core.read.job(id, this.#clock.now());
  }

  map(id: string): string[] {
    return this.#core.read.nodes(id);
  }

  topology(id: string): TopologyBranch[] {
    return this.#core.read.topology(id);
  }

  async watch(id: string, key: string, options: WatchOptions = NO_OPTIONS): Promise<KeyValue> {
    const { version = 0, timeout } = parse(watchOptionsSchema, options, ["options"]);
    const latest = this.#core.read.key(id, parse(name, key, ["key"]));
    const subscription = this.#driver.subscriptions.get(id);
    if (!subscription || latest.version > version) return latest;
    const deadline = timeout === undefined ? undefined : this.#clock.now() + toMilliseconds(timeout);
    return subscription.watch(key, version, latest, this.#clock, deadline);
  }

  send(id: string, key: string, payload?: unknown): number {
    const { runs, callbacks } = this.#driver;
    parse(name, key, ["key"]);
    const handlersByTask = this.#core.read.runningTasks(id).map((task) => runs.find(task)?.commandHandlers ?? []);
    for (const handler of handlersByTask.flat()) callbacks.add((value) => handler(key, value), payload);
    callbacks.flush();
    return handlersByTask.filter((handlers) => handlers.length > 0).length;
  }

  outcomes(): IntentOutcome[] {
    return this.#core.read.outcomes();
  }

  addNodes(nodes: NodeSpec | readonly NodeSpec[]): void {
    this.#driver.send({ type: "add-nodes", nodes });
  }

  updateNode(id: string, change: NodeChange): void {
    this.#driver.send({ type: "update-node", node: id, change });
  }

  removeNode(id: string): ReplicaRef[] {
    const effects = this.#driver.step({ type: "remove-node", node: id });
    this.#driver.perform(effects);
    return effects.flatMap((effect) => (effect.type === "node-removed" ? effect.lostReplicas : []));
  }

  stop(): Promise<void> {
    this.#driver.send({ type: "stop" });
    return this.#driver.runs.allSettled();
  }

  #checkOptions(options: SubmitOptions | undefined): SubmitOptions {
    this.#core.checkOpen();
    return options === undefined ? NO_OPTIONS : parse(submitOptionsSchema, options, ["options"]);
  }
}

/** The scheduler owns the fleet from now on. */
export function createScheduler(fleet: Fleet, options: SchedulerOptions): Scheduler {
  return new LiveScheduler(fleet, parse(schedulerOptionsSchema, options, ["options"]));
}
