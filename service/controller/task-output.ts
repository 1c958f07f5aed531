// Fetches a task's log or file from the node that ran it.
import { show } from "../../sdk/model/errors.js";
import type { Job } from "../protocol/api.js";
import { ServiceError } from "../protocol/errors.js";
import type { Scope } from "../store/reader.js";
import type { Jobs } from "./jobs.js";
import type { Nodes } from "./nodes.js";

export interface OutputRequest {
  id: string;
  scope: Scope;
  /** The default is the first task of replica 0. */
  replica?: number;
  task?: string;
  what: { kind: "log"; follow: boolean } | { kind: "file"; path: string };
}

interface LaunchedTask {
  replica: number;
  task: string;
  node: string;
}

/** Returns the task if it has reached its node. Throws if the job has no such task. */
function launchedTask(
  { id, tasks, steps, workload }: Job,
  { replica = 0, task }: OutputRequest,
): LaunchedTask | undefined {
  const isWanted = (each: Omit<LaunchedTask, "node">): boolean =>
    each.replica === replica && each.task === (task ?? workload.tasks?.[0].name ?? each.task);
  const found = tasks.find(isWanted);
  // A service does not list the replicas that it has stopped for good, but their logs are still on their nodes.
  const lastStart = found ? undefined : steps.findLast((step) => step.type === "started" && isWanted(step));
  if (lastStart?.node !== undefined) return { ...lastStart, node: lastStart.node };
  const { replicas = 1, tasks: declared } = workload;
  if (!found && replicas !== "all" && replica >= replicas)
    throw new ServiceError("not-found", `the job ${show(id)} has no replica ${replica}`, "replica");
  if (!found && task !== undefined && (declared ? !declared.some(({ name }) => name === task) : tasks.length > 0))
    throw new ServiceError("not-found", `the job ${show(id)} has no task ${show(task)}`, "task");
  return found?.state === "matched" || found?.state === "created" ? undefined : found;
}

/** A log that is followed waits for its task to start. */
export async function openOutput(
  { jobs, nodes }: { jobs: Jobs; nodes: Nodes },
  request: OutputRequest,
  signal: AbortSignal,
): Promise<AsyncIterable<Buffer>> {
  const { id, scope, what } = request;
  for (;;) {
    const job = await jobs.get(id, scope);
    const found = launchedTask(job, request);
    if (found)
      return nodes.read(found.node, { jobKey: job.key, replica: found.replica, task: found.task, ...what }, signal);
    if (what.kind === "file" || !what.follow || job.endedAt !== undefined)
      throw new ServiceError("not-found", `this task of the job ${show(id)} has not started`);
    await jobs.nextChange(id, signal);
    if (signal.aborted) throw new ServiceError("unavailable", "this controller no longer leads");
  }
}
