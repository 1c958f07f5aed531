import { relative } from "node:path";
import { isSuccess } from "../../sdk/scheduler/exit.js";
import type { Exit, JobStatus } from "../../sdk/scheduler/results.js";
import { style } from "../output/streams.js";
import { shown, table } from "../output/table.js";
import { safe } from "../output/text.js";
import { count, plural } from "../output/words.js";
import { describeExit } from "./wording.js";

/** Returns the log of the task whose exit became the job's. */
function logOf({ tasks, state, exitCode }: JobStatus): string {
  const log = tasks.find((task) => task.state === state && task.exitCode === exitCode)?.log;
  const near = log === undefined ? "" : relative(".", log);
  return near.startsWith("..") ? (log ?? "") : near;
}

export function* runSummary(jobs: readonly JobStatus[], flags: { output: string; all?: boolean }): Generator<string> {
  const failed = jobs.filter((job) => !isSuccess(job));
  const verdict = `${count(jobs.length - failed.length)} of ${plural(jobs.length, "job")} succeeded.`;
  yield "";
  yield `${style.bold(verdict)} ${safe(`Logs and files are in ${flags.output}.`)}`;
  const columns = [
    { cell: ({ id }: JobStatus) => id },
    { cell: (job: JobStatus) => describeExit(job as Exit) },
    { cell: logOf },
  ];
  yield* table(failed, columns, { most: shown(10, flags) });
}
