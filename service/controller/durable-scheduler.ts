// Drives the scheduler's core against the database. A submission, its match and its dispatch are one commit, and no
// effect is performed before it.
import { EventEmitter } from "node:events";
import { createFleet } from "../../sdk/index.js";
import type { Profile } from "../../sdk/model/intent/profile.js";
import type { Pool } from "../../sdk/model/types.js";
import { type CancelTimer, callAt, SYSTEM_CLOCK } from "../../sdk/scheduler/clock.js";
import { type CoreOptions, SchedulerCore } from "../../sdk/scheduler/core/core.js";
import type { Effect, Input } from "../../sdk/scheduler/core/messages.js";
import type { SchedulerState, Tables } from "../../sdk/scheduler/core/records.js";
import type { Account } from "../../sdk/scheduler/options.js";
import { refusalOf } from "../protocol/errors.js";
import type { ControllerMessage } from "../protocol/messages.js";
import { historyRowOf, jobKeyOf } from "./job-views.js";
import type { Journal } from "./journal.js";

/** Jobs that have ended are kept in the database, so the core keeps none. */
const CORE_OPTIONS = { provisions: false, tracksChanges: true, waitsForNodes: true, history: 0 } as const;

/** Unless a rollout waits for them, these inputs only change what readers see. */
const PROGRESS = new Set<Input["type"]>(["task-started", "task-reported"]);

export interface SchedulerSettings extends Pick<CoreOptions, "preempt"> {
  readonly accounts: readonly Account[];
  readonly profiles: readonly Profile[];
}

export interface DurableSchedulerParts {
  readonly journal: Journal;
  /** A message to a node that is not connected may be dropped: the core makes up for it when the node reports. */
  toNode(node: string, message: ControllerMessage): void;
}

export class DurableScheduler {
  /** Callers may read the core, but change it only through `send`. */
  core: SchedulerCore;
  /** After a commit, this emits "events" if it had any, and "job ID" for each job that it changed. */
  readonly commits = new EventEmitter().setMaxListeners(0);
  /** This is the number of the latest event that is committed. */
  lastEvent: number;
  private readonly parts: DurableSchedulerParts;
  private fleetRecord: Tables["fleet"] | undefined;
  private readonly accountsByJob = new Map<number, string | undefined>();
  private changedJobs = new Set<string>();
  private readonly deadlines = new Map<number, CancelTimer>();
  private cancelNextCycle: CancelTimer | undefined;
  private isCycleDue = false;

  constructor(state: SchedulerState | undefined, settings: SchedulerSettings, parts: DurableSchedulerParts) {
    const options = { ...settings, ...CORE_OPTIONS };
    for (const { job, workload } of state?.queuedJobs ?? []) this.accountsByJob.set(job, workload.account);
    this.parts = parts;
    this.fleetRecord = state?.fleet[0];
    this.lastEvent = state?.scheduler[0].counters.events ?? 0;
    this.core = state
      ? SchedulerCore.restore(state, options, { profiles: settings.profiles })
      : new SchedulerCore(createFleet({}), options);
    parts.journal.signal.addEventListener("abort", () => this.cancelTimers());
  }

  get pools(): readonly Pool[] {
    return this.fleetRecord?.document.pools ?? [];
  }

  /** Throws if the core refuses the input. Any other error may have left the core half changed, and ends the term. */
  send(input: Input): void {
    const { journal } = this.parts;
    journal.checkOpen();
    let effects: Effect[];
    try {
      effects = this.core.step(input, Date.now());
    } catch (error) {
      if (!refusalOf(error)) journal.close(error);
      throw error;
    }
    if (PROGRESS.has(input.type) && !effects.some(({ type }) => type === "needs-cycle")) journal.touchLazily();
    else journal.touch();
    for (const effect of effects) this.note(effect);
    for (const effect of effects) if (effect.type === "launchable") this.send({ type: "launch", batch: effect.batch });
  }

  /** A core's pools and profiles are fixed, so this builds another. It throws if a node or a job needs what is gone. */
  rebuild(pools: readonly Pool[], settings: SchedulerSettings): void {
    this.collectChanges();
    const state: SchedulerState = JSON.parse(JSON.stringify(this.core.snapshot()));
    const fleet = { ...state.fleet[0], document: { ...state.fleet[0].document, pools } };
    this.core = SchedulerCore.restore(
      { ...state, fleet: [fleet] },
      { ...settings, ...CORE_OPTIONS },
      { profiles: settings.profiles },
    );
    this.fleetRecord = fleet;
    this.parts.journal.batch.put("records", "fleet", 0, fleet);
    this.cancelTimers();
    this.send({ type: "resume" });
  }

  /** Runs the cycle that is due, and puts all that has changed into the journal's batch. */
  collectChanges(): void {
    const { journal } = this.parts;
    if (this.isCycleDue) this.schedule();
    const changes = this.core.takeChanges();
    for (const { table, key, record } of changes) {
      if (table === "queuedJobs" && record) this.accountsByJob.set(record.job, record.workload.account);
      if (table === "fleet") this.fleetRecord = record;
      if (table !== "events") journal.batch.put("records", table, key, record);
    }
    for (const { table, record } of changes) {
      if (table !== "events" || !record) continue;
      const { job, event } = record;
      const account = this.accountsByJob.get(job) ?? "";
      journal.batch.events.push({
        sequence: event.sequence,
        job,
        account,
        time: event.time,
        body: JSON.stringify(event),
      });
      this.changedJobs.add(event.job);
    }
    for (const { number } of journal.batch.history) this.accountsByJob.delete(number);
    if (this.changedJobs.size > 0) this.announce(journal.batch.events.at(-1)?.sequence);
  }

  private announce(lastEvent: number | undefined): void {
    const jobs = this.changedJobs;
    this.changedJobs = new Set();
    this.parts.journal.afterCommit(() => {
      this.lastEvent = lastEvent ?? this.lastEvent;
      for (const job of jobs) this.commits.emit(`job ${job}`);
      if (lastEvent !== undefined) this.commits.emit("events");
    });
  }

  private schedule(): void {
    this.isCycleDue = false;
    this.send({ type: "schedule" });
    const time = this.core.read.nextCycleAt;
    this.cancelNextCycle?.();
    this.cancelNextCycle = time === undefined ? undefined : this.at(time, () => this.schedule());
    // The commit that is being collected does not count as the next one.
    if (this.isCycleDue) this.parts.journal.afterCommit(() => this.parts.journal.touch());
  }

  private note(effect: Effect): void {
    const { journal, toNode } = this.parts;
    switch (effect.type) {
      case "needs-cycle":
        this.isCycleDue = true;
        break;
      case "run-task": {
        const { id, task } = effect;
        const live = this.core.read.liveTask(id);
        if (!live) break;
        const jobKey = jobKeyOf(live.job);
        journal.afterCommit(() => toNode(task.node, { type: "run", id, jobKey, task }));
        break;
      }
      case "stop-task":
        journal.afterCommit(() => toNode(effect.node, { type: "stop", id: effect.id, reason: effect.reason }));
        break;
      case "set-deadline":
        this.setDeadline(effect.attempt, effect.time);
        break;
      case "key-changed":
        this.changedJobs.add(effect.job);
        break;
      case "job-ended": {
        const { record, workload, status } = effect;
        this.accountsByJob.set(record.number, workload.account);
        this.changedJobs.add(record.id);
        journal.batch.history.push(historyRowOf({ record, workload, submittedAt: status.submittedAt }, status));
        break;
      }
    }
  }

  private setDeadline(attempt: number, time: number | undefined): void {
    this.deadlines.get(attempt)?.();
    if (time === undefined) this.deadlines.delete(attempt);
    else
      this.deadlines.set(
        attempt,
        this.at(time, () => this.send({ type: "deadline", attempt })),
      );
  }

  private at(time: number, action: () => void): CancelTimer {
    return callAt(SYSTEM_CLOCK, time, () => this.parts.journal.guard(action));
  }

  private cancelTimers(): void {
    this.cancelNextCycle?.();
    for (const cancel of this.deadlines.values()) cancel();
    this.deadlines.clear();
  }
}
