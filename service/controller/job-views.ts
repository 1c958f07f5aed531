import type { JobFacts } from "../../sdk/scheduler/core/reader.js";
import type { JobStatus, KeyValue } from "../../sdk/scheduler/results.js";
import type { Job, JobSummary } from "../protocol/api.js";
import type { HistoryRow } from "../store/tables.js";

/** This is the `body` of a row of the history. */
export interface EndedJob {
  readonly job: Job;
  readonly keys?: Record<string, KeyValue>;
  readonly stateVersion: number;
}

/** The time keeps it apart from the jobs of another cluster, and from those that a restored backup has forgotten. */
export function jobKeyOf({ record, submittedAt }: JobFacts): string {
  return `${record.number}-${submittedAt.toString(36)}`;
}

export function summaryOf({ record, workload, submittedAt }: JobFacts): JobSummary {
  const { id, number, state, user = "", startedAt, ending } = record;
  const { account = "" } = workload;
  return {
    id,
    number,
    user,
    account,
    state,
    exitCode: ending?.exit.exitCode,
    submittedAt,
    startedAt,
    endedAt: ending?.time,
  };
}

export function jobOf(facts: JobFacts, status: JobStatus): Job {
  return { ...summaryOf(facts), key: jobKeyOf(facts), ...status, workload: facts.workload };
}

export function historyRowOf(facts: JobFacts, status: JobStatus): HistoryRow {
  const { keys, stateVersion } = facts.record;
  const ended: EndedJob = { job: jobOf(facts, status), keys, stateVersion };
  const { number, id, account, endedAt: time = 0 } = ended.job;
  return { number, id, account, time, summary: JSON.stringify(summaryOf(facts)), body: JSON.stringify(ended) };
}
