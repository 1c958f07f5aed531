// Turns the scheduler's records into what users read.
import { copyDeviceFields } from "../../model/device-fields.js";
import { own } from "../../model/dictionary.js";
import { fromUnits, scaleOf, toUnits } from "../../model/quantity.js";
import { withExit } from "../exit.js";
import type { Wait } from "../queue/types.js";
import type { JobStatus, Overuse, QueueEntry, ServiceStatus, TaskStatus, TopologyBranch } from "../results.js";
import type { Attempt, Job } from "./job.js";
import type { TaskRecord } from "./records.js";

function taskStatus({ placement, state, exit, report }: TaskRecord): TaskStatus {
  const { replica, task, node, degraded } = placement;
  // The exit, if there is one, overwrites this state below.
  const status: TaskStatus = {
    replica,
    task,
    state: state === "dispatched" ? "matched" : state,
    node,
    ...copyDeviceFields(placement),
  };
  if (degraded) status.degraded = degraded;
  return withExit(report ? { ...status, ...report } : status, exit);
}

export function jobStatus(job: Job, waiting?: Wait): JobStatus {
  const { id, state, startedAt, user, ending } = job.record;
  const status: JobStatus = { id, state, submittedAt: job.queued.submittedAt, tasks: [], steps: job.steps.slice() };
  for (const { record } of job.attempts()) for (const task of record.tasks) status.tasks.push(taskStatus(task));
  if (user !== undefined) status.user = user;
  if (startedAt !== undefined) status.startedAt = startedAt;
  if (waiting) status.waiting = waiting;
  if (ending) status.endedAt = ending.time;
  if (ending?.outcome) status.outcome = { ...ending.outcome };
  return withExit(status, ending?.exit);
}

/** Lists the jobs in queue order. Those that wait for their `start` have not arrived, and come last in their priority. */
export function queueEntries(waits: ReadonlyMap<Job, Wait>): QueueEntry[] {
  const arrivalOf = ({ queued }: Job): number => (queued.hasArrived ? queued.arrival : Number.MAX_SAFE_INTEGER);
  return [...waits]
    .sort(([a], [b]) => b.queued.priority - a.queued.priority || arrivalOf(a) - arrivalOf(b))
    .map(([{ id, queued }, waiting]) => ({
      id,
      priority: queued.priority,
      replicas: queued.waiting.length,
      submittedAt: queued.submittedAt,
      waiting,
    }));
}

/** A resource that the task does not declare has no bound to exceed, so it is left out. */
function overuseOf({ definition }: Attempt, { placement: { replica, task }, report }: TaskRecord): Overuse[] {
  const amounts = definition.tasks.find(({ name }) => name === task)?.demand.amounts ?? [];
  return amounts.flatMap(({ resource, units }) => {
    const used = toUnits(own(report?.usage ?? {}, resource) ?? 0, scaleOf(resource), "down");
    if (used <= units) return [];
    return { replica, task, resource, used: fromUnits(used, resource), declared: fromUnits(units, resource) };
  });
}

export function serviceStatus(job: Job, waiting: Wait | undefined): ServiceStatus {
  const active = job.attempts().filter(({ isActive }) => isActive);
  const running = active.filter(({ isServing }) => isServing);
  // A replica counts once while it runs beside its successor.
  const count = new Set(running.map(({ record }) => record.replica)).size;
  const tasks = running.flatMap(({ record }) => record.tasks);
  const replicas = job.definition.perNode ? Math.max(1, active.length) : job.definition.replicas;
  const isWhole = count >= replicas && !tasks.some(({ placement }) => placement.degraded);
  const stateIfNotWhole = running.length > 0 ? "degraded" : "pending";
  return {
    id: job.id,
    state: isWhole ? "running" : stateIfNotWhole,
    replicas,
    running: count,
    ...(job.outgoing.size > 0 && { outgoing: job.outgoing.size }),
    ...(waiting && { waiting }),
    overuse: running.flatMap((attempt) => attempt.record.tasks.flatMap((task) => overuseOf(attempt, task))),
  };
}

/** Returns the nodes of the job's replicas or, once it has ended, the nodes that they last had. */
export function nodesOf(job: Job): string[] {
  const attempts = job.hasEnded ? job.attempts() : job.liveAttempts();
  return [...new Set(attempts.flatMap(({ record }) => record.tasks.map(({ placement }) => placement.node)))];
}

const LEVELS = ["zone", "rack", "host"] as const;

type LabelReader = (node: string, key: string) => string | undefined;

export function topologyOf(labelOf: LabelReader, ids: readonly string[], depth = 0): TopologyBranch[] {
  const level = LEVELS.at(depth);
  if (!level) return [];
  const byName = new Map<string | undefined, string[]>();
  for (const id of ids) {
    const name = labelOf(id, level);
    const siblings = byName.get(name) ?? [];
    siblings.push(id);
    byName.set(name, siblings);
  }
  return [...byName].map(([name, nodes]) => ({
    level,
    ...(name !== undefined && { name }),
    nodes,
    children: topologyOf(labelOf, nodes, depth + 1),
  }));
}
