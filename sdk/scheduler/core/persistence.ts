// Turns the core's parts into records, and records back into their state.
import { type Fleet, FleetRecorder, fleetRecordOf, recordsOfFleet } from "../../handle/index.js";
import { Definition } from "../../model/definition.js";
import type { Workload } from "../../model/types.js";
import { QueuedJob } from "../queue/queued-job.js";
import type { QueuedJobRecord } from "../queue/records.js";
import type { Job } from "./job.js";
import type { RecordChange } from "./output.js";
import type { CoreParts } from "./parts.js";
import type { SchedulerRecord, SchedulerState, Tables } from "./records.js";

function queuedJobRecord(queued: QueuedJob<Job>): QueuedJobRecord & { job: number } {
  return { job: queued.data.record.number, ...queued.toRecord() };
}

export class Persistence {
  private readonly fleet: Fleet;
  private readonly parts: CoreParts;
  private readonly recorder: FleetRecorder | undefined;

  /** Loads the state into the parts, which must be new. */
  constructor(fleet: Fleet, parts: CoreParts, state: SchedulerState | undefined) {
    const { changes } = parts.output;
    this.fleet = fleet;
    this.parts = parts;
    this.recorder = changes && new FleetRecorder(fleet, state);
    if (state) this.load(state);
    else changes?.put("fleet", 0, this.fleetRecord());
  }

  takeChanges(isStopped: boolean): RecordChange[] {
    const { output, changedInQueue } = this.parts;
    const { changes } = output;
    if (!changes) return [];
    for (const queued of changedInQueue) {
      const { number } = queued.data.record;
      if (queued === queued.data.queued && !changes.isDeleted("jobs", number))
        changes.put("queuedJobs", number, queuedJobRecord(queued));
    }
    changedInQueue.clear();
    this.recorder?.takeChanges((table, key, record) => changes.put<keyof Tables>(table, key, record));
    changes.put("scheduler", 0, this.schedulerRecord(isStopped));
    return changes.take();
  }

  snapshot(isStopped: boolean): SchedulerState {
    const { store, services, blockedNodes, launchedNodes, drains, nodeReports, trials } = this.parts;
    const jobs = store.all();
    return {
      fleet: [this.fleetRecord()],
      ...recordsOfFleet(this.fleet),
      scheduler: [this.schedulerRecord(isStopped)],
      jobs: jobs.map(({ record }) => record),
      queuedJobs: jobs.map(({ queued }) => queuedJobRecord(queued)),
      attempts: jobs.flatMap((job) => job.attempts().map(({ record }) => record)),
      services: services.records(),
      blockedNodes: blockedNodes.records(),
      launchedNodes: launchedNodes.records(),
      drains: drains.records(),
      lostNodes: nodeReports.records(),
      outcomes: trials.outcomes.toArray(),
      events: jobs.flatMap(({ record, steps }) => steps.map((event) => ({ job: record.number, event }))),
    };
  }

  private fleetRecord(): Tables["fleet"] {
    return fleetRecordOf(this.fleet, (id) => this.parts.queue.isHolding(id));
  }

  private schedulerRecord(isStopped: boolean): SchedulerRecord {
    const { counters, queue, accounts, trials } = this.parts;
    return {
      isStopped,
      counters,
      queue: queue.toRecord(),
      quotaClaims: accounts?.claimRecords() ?? [],
      trials: trials.records(),
    };
  }

  private load(state: SchedulerState): void {
    const { profiles, store, queue, accounts, rollouts, services, trials, changedInQueue } = this.parts;
    const [saved] = state.scheduler;
    // A saved workload has lost the profile rule that its intent resolved to, so that is looked up again.
    const define = (workload: Workload): Definition => new Definition(profiles.annotate(workload));
    const records = new Map(state.queuedJobs.map((record) => [record.job, record]));
    const recordOf = (job: Job): QueuedJobRecord => records.get(job.record.number) as QueuedJobRecord;
    store.restore(state, (job) => {
      const record = recordOf(job);
      return QueuedJob.fromRecord(record, define(record.workload), job);
    });
    const { live } = store;
    queue.restore(saved.queue, new Map([...live.values()].map((job) => [job.queued, recordOf(job)])), define);
    for (const claim of saved.quotaClaims) accounts?.restoreClaim((live.get(claim.job) as Job).queued, claim);
    rollouts.restore(({ id, workload }) => new Definition(profiles.annotate(workload), id));
    services.restore(state.services, define);
    trials.restore(saved.trials, state.outcomes);
    changedInQueue.clear();
  }
}
