// A term is one controller's time as the primary. All that it holds in memory is loaded at its start, and is dropped
// at its end. So a restart, a takeover and the recovery from a failed write are one and the same path.
import type { Logger } from "pino";
import type { Profile } from "../../sdk/model/intent/profile.js";
import type { Fence } from "../store/lease.js";
import type { Scope, StoreReader } from "../store/reader.js";
import { Access, type Caller } from "./access.js";
import type { Backlog } from "./backlog.js";
import { Configuration } from "./configuration.js";
import { DurableScheduler } from "./durable-scheduler.js";
import { EventLog } from "./event-log.js";
import { Jobs } from "./jobs.js";
import { Journal } from "./journal.js";
import type { StoredCluster } from "./load.js";
import { Nodes } from "./nodes.js";
import { Settings } from "./settings.js";
import { Submissions } from "./submissions.js";

const EXPIRY_INTERVAL = 1000;

export interface TermOptions {
  readonly logger: Logger;
  readonly backlog: Backlog;
  /** The other controllers reach this one at this URL. */
  readonly address: string;
  /** Ended jobs, events and idempotency keys are kept for this many milliseconds. */
  readonly history: number;
  readonly nodeTimeout: number;
  readonly maxJobs: number;
  readonly preempt: boolean;
  /** This is asked for only if no administrator has a token. */
  firstSecret(): string;
  onCommit(seconds: number): void;
}

export class Term {
  readonly epoch: number;
  readonly address: string;
  readonly journal: Journal;
  readonly access: Access;
  readonly scheduler: DurableScheduler;
  readonly nodes: Nodes;
  readonly jobs: Jobs;
  readonly submissions: Submissions;
  readonly events: EventLog;
  readonly configuration: Configuration;
  private readonly history: number;
  private expiredAt = Number.NEGATIVE_INFINITY;

  constructor({ state, settings }: StoredCluster, lease: Fence, reader: StoreReader, options: TermOptions) {
    const journal = new Journal(lease, {
      shouldYield: () => options.backlog.isDraining,
      beforeCommit: () => this.completeBatch(),
      onCommit: options.onCommit,
    });
    this.epoch = lease.epoch;
    this.address = options.address;
    this.history = options.history;
    this.journal = journal;
    try {
      const access = new Access(settings, journal);
      const profiles = new Settings<Profile>("profiles", settings, journal);
      access.ensureAdministrator(options.firstSecret);
      const scheduler = new DurableScheduler(
        state,
        { accounts: access.accounts.all(), profiles: profiles.all(), preempt: options.preempt },
        { journal, toNode: (node, message) => this.nodes.send(node, message) },
      );
      const parts = { ...options, epoch: lease.epoch, journal, reader, access, profiles, scheduler };
      this.access = access;
      this.scheduler = scheduler;
      this.nodes = new Nodes(settings, parts);
      this.jobs = new Jobs({ ...parts, nodes: this.nodes });
      this.submissions = new Submissions(parts);
      this.events = new EventLog(scheduler, reader);
      this.configuration = new Configuration(parts);
    } catch (error) {
      journal.close(error);
      throw error;
    }
  }

  /** An agent sees the accounts that have a task on its node, so that a task can fetch another's output. */
  scopeOf({ role, name }: Caller): Scope {
    if (role === "administrator") return undefined;
    if (role === "user") return this.access.accountsOf(name);
    const { read } = this.scheduler.core;
    const tasks = role === "agent" && this.nodes.isConnected(name) ? read.tasksOn(name) : [];
    return [...new Set(tasks.flatMap((task) => read.liveTask(task)?.job.workload.account ?? []))];
  }

  private completeBatch(): void {
    this.scheduler.collectChanges();
    if (performance.now() - this.expiredAt < EXPIRY_INTERVAL) return;
    this.expiredAt = performance.now();
    this.journal.batch.expireBefore = Date.now() - this.history;
  }
}
