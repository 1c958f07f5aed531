// The scheduler's core. It is synchronous, does no I/O and reads no clock. A driver uses it in a loop:
//
//   1. `step(input, now)` changes the records and the fleet, and returns effects.
//   2. A driver that stores the state calls `takeChanges()`, and commits them in one transaction.
//   3. Only then does it perform the effects. What comes of them is further input.
//
// A restart is `SchedulerCore.restore` with the stored records, and then the input `resume`.
import {
  type Fleet,
  FleetHandle,
  FleetRecorder,
  fleetFromRecords,
  fleetRecordOf,
  recordsOfFleet,
} from "../../handle/index.js";
import { Definition } from "../../model/definition.js";
import { mapValues } from "../../model/dictionary.js";
import { toMilliseconds } from "../../model/duration.js";
import { FleetfitError, type Segments, show } from "../../model/errors.js";
import type { Profiles } from "../../model/intent/profiles.js";
import type { FleetOptions } from "../../model/options.js";
import type { ReplicaRef } from "../../model/results.js";
import type { Workload } from "../../model/types.js";
import type { SchedulerOptions } from "../options.js";
import { Queue } from "../queue/queue.js";
import { QueuedJob } from "../queue/queued-job.js";
import type { QueuedJobRecord } from "../queue/records.js";
import type { Exit } from "../results.js";
import { Accounts } from "./accounts.js";
import { Admission } from "./admission.js";
import { BlockedNodes } from "./blocked-nodes.js";
import { Dispatcher } from "./dispatcher.js";
import { Drains } from "./drains.js";
import type { Job } from "./job.js";
import { JobStore } from "./job-store.js";
import { LaunchedNodes } from "./launched-nodes.js";
import { Launcher } from "./launcher.js";
import { Lifecycle } from "./lifecycle.js";
import type { Effect, Input } from "./messages.js";
import { NodeReports } from "./node-reports.js";
import { ChangedRecords, Output, type RecordChange } from "./output.js";
import { SchedulerReader } from "./reader.js";
import type { Counters, SchedulerRecord, SchedulerState, Tables } from "./records.js";
import { Rollouts } from "./rollouts.js";
import { ServiceMoves } from "./service-moves.js";
import { Services } from "./services.js";
import { TaskReports } from "./task-reports.js";
import { outcomeOf, Trials } from "./trials.js";
import { jobStatus } from "./views.js";

const DEFAULT_HISTORY = 1000;
const NEEDS_CYCLE: Effect = { type: "needs-cycle" };

/** These are not part of the state. A restored core must be given the same. */
export interface CoreOptions
  extends Pick<SchedulerOptions, "localityDelay" | "profiles" | "accounts" | "preempt" | "history"> {
  /** The driver can provision nodes. */
  readonly provisions: boolean;
  /** The driver can give nodes back, and a provisioned one is given back after this many idle milliseconds. */
  readonly idleMs?: number;
  /** A job that no known node could hold waits with the reason `no-such-node`, and does not fail. */
  readonly waitsForNodes?: boolean;
  /** The driver will call `takeChanges`. */
  readonly tracksChanges?: boolean;
}

function queuedJobRecord(queued: QueuedJob<Job>): QueuedJobRecord & { job: number } {
  return { job: queued.data.record.number, ...queued.toRecord() };
}

export class SchedulerCore {
  /** The driver resolves intents with these, when it defines the workloads that it puts into inputs. */
  readonly profiles: Profiles;
  /** This answers questions about the state, and changes nothing. */
  readonly read: SchedulerReader;
  /** The driver may read the fleet, but changes it only through inputs. */
  readonly fleet: Fleet;
  private readonly recorder: FleetRecorder | undefined;
  private readonly counters: Counters;
  private readonly output: Output;
  private readonly accounts: Accounts | undefined;
  private readonly queue: Queue<Job>;
  private readonly store: JobStore;
  private readonly trials: Trials;
  private readonly blockedNodes: BlockedNodes;
  private readonly lifecycle: Lifecycle;
  private readonly admission: Admission;
  private readonly launcher: Launcher;
  private readonly dispatcher: Dispatcher;
  private readonly taskReports: TaskReports;
  private readonly nodeReports: NodeReports;
  private readonly launchedNodes: LaunchedNodes;
  private readonly rollouts: Rollouts;
  private readonly drains: Drains;
  private readonly serviceMoves: ServiceMoves;
  private readonly services: Services;
  private readonly changedInQueue = new Set<QueuedJob<Job>>();
  private isStopped = false;

  /** The core owns the records from now on. `fleetOptions` are not stored either. */
  static restore(state: SchedulerState, options: CoreOptions, fleetOptions?: FleetOptions): SchedulerCore {
    const holding = state.queuedJobs.filter(({ held }) => held > 0);
    const workloads = new Map(holding.map(({ workload }) => [workload.id, workload]));
    for (const { outgoing } of state.attempts) if (outgoing) workloads.set(outgoing.id, outgoing.workload);
    return new SchedulerCore(fleetFromRecords(state, workloads, fleetOptions), options, state);
  }

  /** The core owns the fleet from now on. Only `restore` gives a `state`. */
  constructor(fleet: Fleet, options: CoreOptions, state?: SchedulerState) {
    const { preempt, provisions, waitsForNodes, history = DEFAULT_HISTORY } = options;
    const handle = new FleetHandle(fleet);
    const profiles = handle.profiles.with(options.profiles);
    const counters = state?.scheduler[0].counters ?? {
      jobs: 0,
      attempts: 0,
      provisions: 0,
      outcomes: 0,
      events: 0,
      succeeded: 0,
      failed: 0,
      canceled: 0,
    };
    const changes = options.tracksChanges ? new ChangedRecords() : undefined;
    const output = new Output(changes, counters);
    const accounts = options.accounts && new Accounts(options.accounts);
    const localityDelay = mapValues({ ...options.localityDelay }, toMilliseconds);
    const onChange = changes && ((job: QueuedJob<Job>) => void this.changedInQueue.add(job));
    const queue = new Queue<Job>(fleet, {
      preempt,
      localityDelay,
      provisions,
      waitsForNodes,
      quotas: accounts,
      onChange,
    });
    const store = new JobStore(history, counters, changes);
    const trials = new Trials(profiles, history, counters, changes);
    const blockedNodes = new BlockedNodes(output, state?.blockedNodes ?? []);
    const lifecycle = new Lifecycle({
      queue,
      store,
      output,
      onJobEnd: (job, exit, now) => this.endJob(job, exit, now),
    });
    const basics = { handle, counters, output, accounts, queue, store, trials, blockedNodes, lifecycle };
    const launchedNodes = new LaunchedNodes(basics, options.idleMs, state?.launchedNodes ?? []);
    const rollouts = new Rollouts(basics);
    const parts = { ...basics, launchedNodes, rollouts };

    this.fleet = fleet;
    this.recorder = changes && new FleetRecorder(fleet, state);
    this.profiles = profiles;
    this.counters = counters;
    this.output = output;
    this.accounts = accounts;
    this.queue = queue;
    this.store = store;
    this.trials = trials;
    this.blockedNodes = blockedNodes;
    this.lifecycle = lifecycle;
    this.launchedNodes = launchedNodes;
    this.rollouts = rollouts;
    this.drains = new Drains(parts, state?.drains ?? []);
    this.admission = new Admission(parts);
    this.launcher = new Launcher(parts);
    this.dispatcher = new Dispatcher(parts);
    this.taskReports = new TaskReports(parts);
    this.services = new Services(parts);
    this.nodeReports = new NodeReports({ ...parts, dispatcher: this.dispatcher }, state?.lostNodes ?? []);
    this.read = new SchedulerReader({ ...parts, services: this.services, nodeReports: this.nodeReports });
    if (state) this.load(state);
    else changes?.put("fleet", 0, this.fleetRecord());
    this.serviceMoves = new ServiceMoves({ ...parts, services: this.services, drains: this.drains });
  }

  step(input: Input, now: number): Effect[] {
    this.apply(input, now);
    return this.output.takeEffects();
  }

  /** Returns the records that have changed since the last call. They are the core's own: store them before a step. */
  takeChanges(): RecordChange[] {
    const { changes } = this.output;
    if (!changes) return [];
    for (const queued of this.changedInQueue) {
      const { number } = queued.data.record;
      if (queued === queued.data.queued && !changes.isDeleted("jobs", number))
        changes.put("queuedJobs", number, queuedJobRecord(queued));
    }
    this.changedInQueue.clear();
    this.recorder?.takeChanges((table, key, record) => changes.put<keyof Tables>(table, key, record));
    changes.put("scheduler", 0, this.schedulerRecord());
    return changes.take();
  }

  /** Returns all the records. They are the core's own: store them before a step. */
  snapshot(): SchedulerState {
    const jobs = this.store.all();
    return {
      fleet: [this.fleetRecord()],
      ...recordsOfFleet(this.fleet),
      scheduler: [this.schedulerRecord()],
      jobs: jobs.map(({ record }) => record),
      queuedJobs: jobs.map(({ queued }) => queuedJobRecord(queued)),
      attempts: jobs.flatMap((job) => job.attempts().map(({ record }) => record)),
      services: this.services.records(),
      blockedNodes: this.blockedNodes.records(),
      launchedNodes: this.launchedNodes.records(),
      drains: this.drains.records(),
      lostNodes: this.nodeReports.records(),
      outcomes: this.trials.outcomes.toArray(),
      events: jobs.flatMap(({ record, steps }) => steps.map((event) => ({ job: record.number, event }))),
    };
  }

  /** Throws if the scheduler takes no more work. */
  checkOpen(): void {
    if (this.isStopped) throw new FleetfitError("not-allowed", "the scheduler has been stopped; make a new one");
  }

  private apply(input: Input, now: number): void {
    const { queue, store, admission, lifecycle, dispatcher, services, output } = this;
    switch (input.type) {
      // These inputs give the queue nothing new to look at, or ask for a cycle themselves when they do.
      case "schedule":
        this.schedule(now);
        return;
      case "launch":
        this.launcher.launch(input.batch, now);
        return;
      case "deadline":
        this.launcher.deadlinePassed(input.attempt, now);
        return;
      case "task-started":
        this.taskReports.progressed(input, now);
        if (this.serviceMoves.areUnderWay) break;
        return;
      case "task-created":
      case "task-set-key":
      case "task-reported":
        this.taskReports.progressed(input, now);
        return;

      // These are followed by a cycle.
      case "task-ended":
        this.taskReports.ended(input, now);
        break;
      case "provision-ended":
        dispatcher.provisionEnded(input.request, input.node, input.error, now);
        break;
      case "deprovision-ended":
        if (!this.launchedNodes.isLeaving(input.node)) break;
        if (input.error === undefined) this.removeNode(input.node, now);
        else this.launchedNodes.deprovisionFailed(input.node, this.isStopped, now);
        break;
      case "declare-service":
        this.checkOpen();
        services.declareOne(admission.ofService(input.definition, input.user), input.user, now);
        break;
      case "drain":
        this.nodeReports.cordon(input.node, now);
        this.drains.start(input.node);
        break;
      case "submit":
        this.checkOpen();
        lifecycle.submit(admission.ofJob(input.definition, input.user), { user: input.user, isService: false }, now);
        break;
      case "reconcile":
        this.checkOpen();
        services.declare(admission.ofServices(input.definitions, input.user), input.user, now);
        break;
      case "cancel": {
        const job = store.live.get(input.job);
        services.forget(input.job);
        if (job) lifecycle.cancel(job, now);
        break;
      }
      case "add-nodes":
        queue.addNodes(input.nodes);
        services.coverNodes(now);
        break;
      case "update-node":
        this.nodeReports.update(input.node, input.change, now);
        if (input.change.state === "ready") this.drains.end(input.node);
        services.coverNodes(now);
        break;
      case "node-lost":
        this.nodeReports.lost(input.node, now);
        break;
      case "node-reported":
        if (this.nodeReports.reported(input.node, input.tasks, now)) services.coverNodes(now);
        break;
      case "set-accounts":
        this.accounts?.configure(input.accounts);
        queue.quotasChanged();
        break;
      case "remove-node":
        output.emit({ type: "node-removed", lostReplicas: this.removeNode(input.node, now) });
        break;
      case "stop":
        this.isStopped = true;
        services.declare([], undefined, now);
        for (const job of [...store.live.values()]) lifecycle.cancel(job, now);
        break;
      case "resume":
        this.launcher.resume();
        this.launchedNodes.resume();
        break;
    }
    output.emit(NEEDS_CYCLE);
  }

  private schedule(now: number): void {
    this.services.retryBlockedUpdates(now);
    this.serviceMoves.advance(now);
    const hasNewNodes = this.dispatcher.schedule(now);
    if (hasNewNodes) {
      this.services.coverNodes(now);
      this.output.emit(NEEDS_CYCLE);
    }
    this.launchedNodes.review(this.isStopped, now);
  }

  private removeNode(node: string, now: number): ReplicaRef[] {
    const lost = this.dispatcher.removeNode(node, { state: "lost", error: `its node ${show(node)} was removed` }, now);
    this.nodeReports.forget(node);
    this.drains.end(node);
    this.services.coverNodes(now);
    return lost;
  }

  /** Returns the workload as it would be queued, and changes nothing. Throws if it would be refused. */
  admit(definition: Definition, user: string | undefined, at: Segments): Definition {
    return this.admission.admit(definition, user, at);
  }

  private endJob(job: Job, exit: Exit, now: number): void {
    const outcome = outcomeOf(job, exit, now);
    if (outcome) this.trials.add(outcome);
    this.store.close(job, exit, outcome, now);
    this.output.emit({ type: "job-ended", status: jobStatus(job), record: job.record, workload: job.definition.spec });
    this.services.jobEnded(job, now);
  }

  private fleetRecord(): Tables["fleet"] {
    return fleetRecordOf(this.fleet, (id) => this.queue.isHolding(id));
  }

  private schedulerRecord(): SchedulerRecord {
    return {
      isStopped: this.isStopped,
      counters: this.counters,
      queue: this.queue.toRecord(),
      quotaClaims: this.accounts?.claimRecords() ?? [],
      trials: this.trials.records(),
    };
  }

  private load(state: SchedulerState): void {
    const [{ isStopped, queue, quotaClaims, trials }] = state.scheduler;
    // A saved workload has lost the profile rule that its intent resolved to, so that is looked up again.
    const define = (workload: Workload): Definition => new Definition(this.profiles.annotate(workload));
    const records = new Map(state.queuedJobs.map((record) => [record.job, record]));
    const recordOf = (job: Job): QueuedJobRecord => records.get(job.record.number) as QueuedJobRecord;
    this.isStopped = isStopped;
    this.store.restore(state, (job) => {
      const record = recordOf(job);
      return QueuedJob.fromRecord(record, define(record.workload), job);
    });
    const { live } = this.store;
    this.queue.restore(queue, new Map([...live.values()].map((job) => [job.queued, recordOf(job)])), define);
    for (const claim of quotaClaims) this.accounts?.restoreClaim((live.get(claim.job) as Job).queued, claim);
    this.rollouts.restore(({ id, workload }) => new Definition(this.profiles.annotate(workload), id));
    this.services.restore(state.services, define);
    this.trials.restore(trials, state.outcomes);
    this.changedInQueue.clear();
  }
}
