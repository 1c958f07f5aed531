// Drives the core in real time and in memory: it reads the clock, keeps the timers, and performs the core's effects.
import { type CancelTimer, type Clock, callAt } from "../clock.js";
import type { SchedulerCore } from "../core/core.js";
import type { Effect, Input } from "../core/messages.js";
import type { TaskId } from "../core/records.js";
import type { SchedulerOptions, SubmitOptions } from "../options.js";
import { CallbackQueue } from "./callbacks.js";
import { ExecutorRuns } from "./executor-runs.js";
import { Subscription, Subscriptions } from "./subscription.js";
import type { CoreAccess } from "./task-context.js";

const RESOLVED = Promise.resolve();
const SCHEDULE: Input = { type: "schedule" };

export class Driver implements CoreAccess {
  readonly callbacks: CallbackQueue;
  readonly runs: ExecutorRuns;
  readonly subscriptions = new Subscriptions();
  /** The latest `reconcile` gave this listener. */
  serviceListener: SubmitOptions["onEvent"];
  private readonly core: SchedulerCore;
  private readonly clock: Clock;
  private readonly onEvent: SchedulerOptions["onEvent"];
  private readonly deadlines = new Map<number, CancelTimer>();
  private isCycleDue = false;
  private nextCycleAt: number | undefined;
  private cancelNextCycle: CancelTimer | undefined;

  constructor(core: SchedulerCore, clock: Clock, { executor, logger, onEvent }: SchedulerOptions) {
    this.onEvent = onEvent;
    this.core = core;
    this.clock = clock;
    this.callbacks = new CallbackQueue(logger);
    this.runs = new ExecutorRuns(executor, this, this.callbacks);
  }

  send(input: Input): void {
    this.perform(this.step(input));
  }

  hasExited(task: TaskId): boolean {
    return this.core.read.hasExited(task);
  }

  /** The caller must `perform` the effects before it does anything else with the core. */
  step(input: Input): readonly Effect[] {
    return this.core.step(input, this.clock.now());
  }

  /** Users' code runs only after all the effects are noted, so that what it causes comes after them. */
  perform(effects: readonly Effect[]): void {
    let runsTasks = false;
    let launchesBatches = false;
    for (const effect of effects) {
      const deferred = this.note(effect);
      if (deferred === "run-task") runsTasks = true;
      if (deferred === "launchable") launchesBatches = true;
    }
    // A listener may cancel the job, and `run` would miss an abort that came before it had begun to listen.
    if (runsTasks) this.callbacks.flushAfter(() => this.runTasks(effects));
    else this.callbacks.flush();
    if (!launchesBatches) return;
    for (const effect of effects) if (effect.type === "launchable") this.send({ type: "launch", batch: effect.batch });
  }

  /** Runs a scheduling cycle now. The effects of an earlier step may be given, to be performed with the cycle's. */
  schedule(earlier?: readonly Effect[]): void {
    const effects = this.step(SCHEDULE);
    const time = this.core.read.nextCycleAt;
    if (time !== this.nextCycleAt) {
      this.cancelNextCycle?.();
      this.nextCycleAt = time;
      this.cancelNextCycle = time === undefined ? undefined : callAt(this.clock, time, () => this.schedule());
    }
    this.perform(earlier ? [...earlier, ...effects] : effects);
  }

  /** Resolves when no task runs, and the nodes that can be given back have been. The core must have been stopped. */
  async windDown(): Promise<void> {
    await this.runs.allSettled();
    do this.schedule();
    while (await this.runs.nodeCallsSettled());
  }

  private runTasks(effects: readonly Effect[]): void {
    for (const effect of effects) {
      if (effect.type === "run-task") this.runs.run(effect.id, effect.task, "run");
      else if (effect.type === "adopt-task") this.runs.run(effect.id, effect.task, "adopt");
    }
  }

  /** Performs an effect, or queues its call to users' code. Returns the type of one that it leaves to `perform`. */
  private note(effect: Effect): "run-task" | "launchable" | undefined {
    const { callbacks, subscriptions } = this;
    switch (effect.type) {
      case "queued":
      case "matched":
      case "created":
      case "started":
      case "exited": {
        if (this.onEvent) callbacks.add(this.onEvent, effect);
        const onEvent = subscriptions.get(effect.job)?.onEvent;
        if (onEvent) callbacks.add(onEvent, effect);
        break;
      }
      case "run-task":
      case "adopt-task":
        return "run-task";
      case "launchable":
        return "launchable";
      case "key-changed":
        subscriptions.get(effect.job)?.keyChanged(effect);
        break;
      case "needs-cycle":
        // The cycle waits until the caller's turn of the event loop ends, so jobs submitted together go by priority.
        if (!this.isCycleDue) RESOLVED.then(this.runDueCycle);
        this.isCycleDue = true;
        break;
      case "job-ended": {
        const subscription = subscriptions.get(effect.status.id) as Subscription;
        subscriptions.delete(effect.status.id);
        subscription.jobEnded();
        if (subscription.onDone) callbacks.add(subscription.onDone, effect.status);
        break;
      }
      case "service-declared": {
        const subscription = subscriptions.get(effect.job);
        if (subscription) subscription.onEvent = this.serviceListener;
        else subscriptions.set(effect.job, new Subscription(this.serviceListener));
        break;
      }
      case "stop-task":
        callbacks.add(({ id, reason }) => this.runs.find(id)?.controller.abort(reason), effect);
        break;
      case "provision":
        callbacks.add(({ request, provision }) => this.runs.provision(request, provision), effect);
        break;
      case "deprovision":
        callbacks.add(({ provision }) => this.runs.deprovision(provision), effect);
        break;
      case "set-deadline":
        this.setDeadline(effect.attempt, effect.time);
        break;
      case "node-removed":
        // Only the caller of `removeNode` needs this.
        break;
    }
    return undefined;
  }

  private readonly runDueCycle = (): void => {
    this.isCycleDue = false;
    this.schedule();
  };

  private setDeadline(attempt: number, time: number | undefined): void {
    this.deadlines.get(attempt)?.();
    this.deadlines.delete(attempt);
    if (time === undefined) return;
    const cancel = callAt(this.clock, time, () => this.send({ type: "deadline", attempt }));
    this.deadlines.set(attempt, cancel);
  }
}
