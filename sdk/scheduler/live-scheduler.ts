// The public scheduler. Each method checks its arguments, and then either reads the core or sends it an input.
import type { Fleet } from "../handle/index.js";
import { define, defineAll } from "../model/define.js";
import { toMilliseconds } from "../model/duration.js";
import type { Segments } from "../model/errors.js";
import type { FleetOptions } from "../model/options.js";
import type { ReplicaRef } from "../model/results.js";
import { name } from "../model/schema-parts.js";
import type { NodeChange, NodeSpec, Selector } from "../model/types.js";
import { parse } from "../model/validate.js";
import { type Clock, SYSTEM_CLOCK } from "./clock.js";
import { type CoreOptions, SchedulerCore } from "./core/core.js";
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
import { fromSaved, toSaved } from "./saved.js";
import type { SavedScheduler, Scheduler, SubmittedJob } from "./scheduler.js";
import { Driver } from "./shell/driver.js";
import { Subscription } from "./shell/subscription.js";

const NO_OPTIONS = {};
const ROOT: Segments = [];

class LiveScheduler implements Scheduler {
  readonly #clock: Clock;
  readonly #core: SchedulerCore;
  readonly #driver: Driver;

  constructor(core: SchedulerCore, options: SchedulerOptions) {
    this.#clock = options.clock ?? SYSTEM_CLOCK;
    this.#core = core;
    this.#driver = new Driver(core, this.#clock, options);
  }

  static resume(core: SchedulerCore, options: SchedulerOptions): LiveScheduler {
    const scheduler = new LiveScheduler(core, options);
    for (const id of core.read.liveIds()) scheduler.#driver.subscriptions.set(id, new Subscription(undefined));
    scheduler.#driver.send({ type: "resume" });
    return scheduler;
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
    return this.#driver.windDown();
  }

  drain(selector: Selector): string[] {
    const nodes = this.#core.fleet.nodes(selector).map(({ id }) => id);
    this.#driver.perform(nodes.flatMap((node) => this.#driver.step({ type: "drain", node })));
    return nodes;
  }

  async wait(id: string): Promise<JobStatus> {
    const subscription = this.#driver.subscriptions.get(id);
    if (!subscription) return this.#core.read.endedJob(id);
    return new Promise((resolve) => {
      const earlier = subscription.onDone;
      subscription.onDone = (status): void => {
        earlier?.(status);
        resolve(status);
      };
    });
  }

  save(): SavedScheduler {
    return toSaved(this.#core.snapshot());
  }

  #checkOptions(options: SubmitOptions | undefined): SubmitOptions {
    this.#core.checkOpen();
    return options === undefined ? NO_OPTIONS : parse(submitOptionsSchema, options, ["options"]);
  }
}

function coreOptionsOf(options: SchedulerOptions): CoreOptions {
  const { executor, idleTimeout = "10m" } = options;
  const idleMs = executor.deprovision && toMilliseconds(idleTimeout);
  return { ...options, provisions: Boolean(executor.provision), idleMs };
}

/** The scheduler owns the fleet from now on. */
export function createScheduler(fleet: Fleet, options: SchedulerOptions): Scheduler {
  const checked = parse(schedulerOptionsSchema, options, ["options"]);
  return new LiveScheduler(new SchedulerCore(fleet, coreOptionsOf(checked)), checked);
}

/** Goes on from what `save` returned. Options are not saved, so give the scheduler's and the fleet's again. */
export function restoreScheduler(
  saved: SavedScheduler,
  options: SchedulerOptions,
  fleetOptions?: FleetOptions,
): Scheduler {
  const checked = parse(schedulerOptionsSchema, options, ["options"]);
  return LiveScheduler.resume(SchedulerCore.restore(fromSaved(saved), coreOptionsOf(checked), fleetOptions), checked);
}
