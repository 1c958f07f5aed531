// Admits new work.

import { duplicateError } from "../../sdk/model/consistency.js";
import { define } from "../../sdk/model/define.js";
import type { Definition } from "../../sdk/model/definition.js";
import { FleetfitError } from "../../sdk/model/errors.js";
import { checkLimit } from "../../sdk/model/limits.js";
import { isRunnable } from "../../sdk/model/process-fields.js";
import type { Explanation } from "../../sdk/model/results.js";
import type { Workload } from "../../sdk/model/types.js";
import { parse } from "../../sdk/model/validate.js";
import type { JobSummary } from "../protocol/api.js";
import { ServiceError } from "../protocol/errors.js";
import { nameSchema } from "../protocol/names.js";
import type { Scope, StoreReader } from "../store/reader.js";
import type { HistoryRow } from "../store/tables.js";
import { hashOf, isInScope } from "./access.js";
import type { DurableScheduler } from "./durable-scheduler.js";
import { requiringRuntime } from "./images.js";
import { summaryOf } from "./job-views.js";
import type { Journal } from "./journal.js";
import { SERVICE_LIMITS } from "./limits.js";

export interface SubmissionsParts {
  readonly scheduler: DurableScheduler;
  readonly journal: Journal;
  readonly reader: StoreReader;
  /** This many jobs and services may be live at once. */
  readonly maxJobs: number;
}

function runnable(definition: Definition): Definition {
  if (isRunnable(definition.spec)) return definition;
  throw new FleetfitError("missing-key", "there is nothing to run; add a command, such as [python, train.py]", {
    segments: ["command"],
  });
}

export class Submissions {
  private readonly parts: SubmissionsParts;
  /** The database does not know these idempotency keys yet, so a repeat must wait for the first. */
  private readonly underWay = new Map<string, Promise<unknown>>();

  constructor(parts: SubmissionsParts) {
    this.parts = parts;
  }

  async submit(user: string, workload: Workload, idempotencyKey: string | undefined): Promise<JobSummary> {
    if (idempotencyKey === undefined) return this.enqueue(user, workload);
    const key = hashOf(JSON.stringify([user, idempotencyKey]));
    while (this.underWay.has(key)) await this.underWay.get(key)?.catch(() => {});
    const answer = this.submitOnce(user, workload, key).finally(() => this.underWay.delete(key));
    this.underWay.set(key, answer);
    return answer;
  }

  /** Starts a service, or updates one that is in the user's scope. */
  declare(user: string, scope: Scope, workload: Workload): void {
    const { scheduler } = this.parts;
    const definition = runnable(this.define(workload));
    this.checkId(definition, scope);
    if (!scheduler.core.read.isLive(definition.id)) this.checkRoom();
    scheduler.send({ type: "declare-service", definition, user });
  }

  /** The workload is explained as it would be admitted: with its default cores, and in its account's pools. */
  explain(user: string, scope: Scope, workload: Workload, limit: number): Explanation {
    const { core } = this.parts.scheduler;
    const definition = this.define(workload);
    this.checkId(definition, scope);
    return core.fleet.explain(core.admit(definition, user, []).spec, { limit });
  }

  private checkId({ id }: Definition, scope: Scope): void {
    const live = this.parts.scheduler.core.read.liveJob(id);
    if (live && !isInScope(scope, live.workload.account)) throw duplicateError("job id", id, ["id"]);
  }

  private define(workload: Workload): Definition {
    const definition = define(requiringRuntime(workload), [], this.parts.scheduler.core.profiles);
    parse(nameSchema, definition.id, ["id"]);
    checkLimit(definition.replicas * definition.tasks.length, SERVICE_LIMITS.tasksPerJob, "tasks in one job", [
      "replicas",
    ]);
    return definition;
  }

  private async submitOnce(user: string, workload: Workload, key: string): Promise<JobSummary> {
    const { reader, journal } = this.parts;
    const request = hashOf(JSON.stringify(workload));
    const first = await reader.submission(key);
    if (first?.request === request) return JSON.parse(first.body);
    if (first)
      throw new ServiceError("contradiction", "this Idempotency-Key was used for another workload; use a new key");
    const summary = this.enqueue(user, workload);
    journal.batch.submissions.push({ key, request, time: summary.submittedAt, body: JSON.stringify(summary) });
    await journal.committed();
    return summary;
  }

  private enqueue(user: string, workload: Workload): JobSummary {
    const { scheduler, journal } = this.parts;
    const definition = runnable(this.define(workload));
    this.checkRoom();
    scheduler.send({ type: "submit", definition, user });
    const live = scheduler.core.read.liveJob(definition.id);
    // A job of no replicas has ended already.
    return live ? summaryOf(live) : JSON.parse((journal.batch.history.at(-1) as HistoryRow).summary);
  }

  private checkRoom(): void {
    const { scheduler, maxJobs } = this.parts;
    if (scheduler.core.read.liveCount < maxJobs) return;
    throw new ServiceError(
      "too-many",
      `the cluster has its limit of ${maxJobs.toLocaleString("en")} live jobs; try again later`,
    );
  }
}
