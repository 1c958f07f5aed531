// Answers for jobs, whether they are live in the core or have ended and are in the database. To a caller, a job outside
// its scope does not exist.
import { once } from "node:events";
import { own } from "../../sdk/model/dictionary.js";
import { FleetfitError, show } from "../../sdk/model/errors.js";
import { STATE_KEY } from "../../sdk/scheduler/core/keys.js";
import type { JobFacts } from "../../sdk/scheduler/core/reader.js";
import type { Wait } from "../../sdk/scheduler/queue/types.js";
import type { JobStatus, KeyValue, QueueEntry, ServiceStatus } from "../../sdk/scheduler/results.js";
import type { Job, JobSummary } from "../protocol/api.js";
import type { Scope, StoreReader } from "../store/reader.js";
import { isInScope } from "./access.js";
import type { DurableScheduler } from "./durable-scheduler.js";
import { type EndedJob, jobOf, summaryOf } from "./job-views.js";
import type { Journal } from "./journal.js";
import type { Nodes } from "./nodes.js";

export interface JobsParts {
  readonly scheduler: DurableScheduler;
  readonly nodes: Nodes;
  readonly journal: Journal;
  readonly reader: StoreReader;
}

export interface JobFilter {
  only?: "live" | "ended";
  /** Only jobs with a lower number are listed. */
  before?: number;
  limit: number;
}

export class Jobs {
  private readonly parts: JobsParts;

  constructor(parts: JobsParts) {
    this.parts = parts;
  }

  private get read(): DurableScheduler["core"]["read"] {
    return this.parts.scheduler.core.read;
  }

  live(id: string, scope: Scope): JobFacts | undefined {
    const facts = this.read.liveJob(id);
    return facts && isInScope(scope, facts.workload.account) ? facts : undefined;
  }

  async get(id: string, scope: Scope): Promise<Job> {
    const facts = this.live(id, scope);
    if (!facts) return (await this.ended(id, scope)).job;
    return jobOf(facts, this.discreet(this.read.job(id, Date.now()) as JobStatus, scope));
  }

  /** Lists the newest first. */
  async list(scope: Scope, { only, before = Number.MAX_SAFE_INTEGER, limit }: JobFilter): Promise<JobSummary[]> {
    const { journal, reader } = this.parts;
    const isListed = ({ record, workload }: JobFacts): boolean =>
      record.number < before && isInScope(scope, workload.account);
    const live = only === "ended" ? [] : this.read.liveJobs().filter(isListed).slice(-limit).map(summaryOf);
    await journal.committed();
    const rows = only === "live" ? [] : await reader.endedJobs(scope, before, limit);
    // A job that has ended meanwhile is in both lists.
    const all: JobSummary[] = [...live, ...rows.map(({ summary }) => JSON.parse(summary))];
    const byNumber = new Map(all.map((job) => [job.number, job]));
    return [...byNumber.values()].sort((a, b) => b.number - a.number).slice(0, limit);
  }

  queue(scope: Scope, limit: number): QueueEntry[] {
    const entries = this.read.queue(Date.now()).filter(({ id }) => !scope || this.live(id, scope));
    return entries.slice(0, limit).map((entry) => this.discreet(entry, scope));
  }

  services(scope: Scope, all = this.read.services(Date.now())): ServiceStatus[] {
    return all.filter(({ id }) => this.live(id, scope)).map((service) => this.discreet(service, scope));
  }

  async nodesOf(id: string, scope: Scope): Promise<string[]> {
    if (this.live(id, scope)) return this.read.nodes(id);
    const { job } = await this.ended(id, scope);
    return [...new Set(job.tasks.map(({ node }) => node))];
  }

  /** To cancel a job that has ended is harmless. */
  cancel(id: string, scope: Scope): Promise<Job> {
    if (this.live(id, scope)) this.parts.scheduler.send({ type: "cancel", job: id });
    return this.get(id, scope);
  }

  /** Returns how many of the job's running tasks are on a connected node, and so are sent the command. */
  async command(id: string, scope: Scope, key: string, payload: unknown): Promise<number> {
    const { nodes, journal } = this.parts;
    if (!this.live(id, scope)) return this.ended(id, scope).then(() => 0);
    const tasks = this.read.runningTasks(id).map((task) => ({ task, node: this.read.liveTask(task)?.node as string }));
    for (const { task, node } of tasks)
      journal.afterCommit(() => nodes.send(node, { type: "command", id: task, key, payload }));
    return tasks.filter(({ node }) => nodes.isConnected(node)).length;
  }

  /** Resolves when the key's version is above this one, the job has ended, or the signal is aborted. */
  async watch(id: string, scope: Scope, key: string, version: number, signal: AbortSignal): Promise<KeyValue> {
    while (this.live(id, scope)) {
      const latest = this.read.key(id, key);
      if (latest.version > version || signal.aborted) return latest;
      await this.nextChange(id, signal);
    }
    const { job, keys = {}, stateVersion } = await this.ended(id, scope);
    if (key === STATE_KEY) return { version: stateVersion, value: job.state };
    return own(keys, key) ?? { version: 0, value: undefined };
  }

  /** Resolves after the next commit that changes the job, or when the signal is aborted. */
  async nextChange(id: string, signal: AbortSignal): Promise<void> {
    await once(this.parts.scheduler.commits, `job ${id}`, { signal }).catch(() => {});
  }

  private async ended(id: string, scope: Scope): Promise<EndedJob> {
    await this.parts.journal.committed();
    const row = await this.parts.reader.endedJob(id, scope);
    if (!row) throw new FleetfitError("unknown-job", `there is no job ${show(id)}, live or in the history`);
    return JSON.parse(row.body);
  }

  /** Leaves out the name of the job ahead, if that is another account's. */
  private discreet<T extends { waiting?: Wait }>(entry: T, scope: Scope): T {
    const { waiting } = entry;
    const isHidden = waiting?.reason === "behind" && waiting.job !== undefined && !this.live(waiting.job, scope);
    return isHidden ? { ...entry, waiting: { reason: "behind" } } : entry;
  }
}
