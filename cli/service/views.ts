// Words a cluster's jobs, nodes and tokens for people.
import { describeAmount } from "../../sdk/model/quantity.js";
import type { ServiceStatus, TaskStatus } from "../../sdk/scheduler/results.js";
import type { Job, JobSummary, NodeStatus, Token } from "../../service/protocol/api.js";
import { table } from "../output/table.js";
import { safe } from "../output/text.js";
import { longDuration } from "../output/words.js";
import { describeExit, describePlace, describeWait, nameTask } from "../run/wording.js";

function timeOf(time: number | undefined): string {
  return time === undefined ? "" : new Date(time).toISOString().replace(/\.\d+/, "");
}

function runTimeOf({ startedAt, endedAt = Date.now() }: JobSummary): string {
  return startedAt === undefined ? "" : longDuration(Math.max(0, endedAt - startedAt));
}

function facts(entries: Record<string, string | undefined>): Iterable<string> {
  const rows = Object.entries(entries).filter((entry): entry is [string, string] => Boolean(entry[1]));
  return table(rows, [{ cell: ([name]) => name }, { cell: ([, value]) => value }]);
}

export function describeState({ state, ...exit }: Pick<Job | TaskStatus, "state" | "exitCode" | "error">): string {
  if (state === "queued" || state === "matched") return `is ${state}`;
  if (state === "created") return "is starting";
  return state === "running" || state === "started" ? "is running" : describeExit({ state, ...exit });
}

export function headline(job: Job): string {
  const isQueued = job.state === "queued" && job.waiting;
  return safe(`${job.id} ${isQueued ? describeWait(isQueued, Date.now()) : describeState(job)}`);
}

export function jobTable(jobs: readonly JobSummary[]): Iterable<string> {
  return table(
    jobs,
    [
      { title: "JOB", cell: ({ id }) => id },
      { title: "STATE", cell: ({ state }) => state },
      { title: "EXIT", cell: ({ exitCode }) => String(exitCode ?? ""), align: "right" },
      { title: "USER", cell: ({ user }) => user },
      { title: "ACCOUNT", cell: ({ account }) => account },
      { title: "SUBMITTED", cell: ({ submittedAt }) => timeOf(submittedAt) },
      { title: "RAN FOR", cell: runTimeOf, align: "right" },
    ],
    { indent: "" },
  );
}

/** A service that has all its replicas can wait only for an update or a drain. */
export function describeHoldUp({ running, replicas, outgoing = 0, waiting }: ServiceStatus): string {
  const count = `has ${running} of ${replicas} replicas running${outgoing > 0 ? `, ${outgoing} to be replaced` : ""}`;
  if (!waiting) return count;
  return `${count}; ${running < replicas ? "it" : "its update or move"} ${describeWait(waiting, Date.now())}`;
}

export function* jobDetails(job: Job, service: ServiceStatus | undefined): Generator<string> {
  const { command, duration, image, require } = job.workload;
  yield headline(job);
  yield* facts({
    command: command && JSON.stringify(command),
    image,
    requires: require && JSON.stringify(require),
    user: `${job.user}, of the account ${job.account}`,
    submitted: timeOf(job.submittedAt),
    started: timeOf(job.startedAt),
    ended: timeOf(job.endedAt),
    "ran for": runTimeOf(job),
    "time limit": typeof duration === "number" ? longDuration(duration) : duration,
    service: service && describeHoldUp(service),
    "the rest": job.state === "queued" || service ? undefined : job.waiting && describeWait(job.waiting, Date.now()),
  });
  if (job.tasks.length > 0) yield "";
  yield* table(job.tasks, [
    { title: "TASK", cell: (task) => nameTask(job.id, task) },
    { title: "NODE", cell: describePlace },
    { title: "STATE", cell: describeState },
  ]);
}

function stateOf({ state, connected }: NodeStatus): string {
  return connected || state === "unreachable" ? state : `${state},disconnected`;
}

function heldOf({ resources, free }: NodeStatus, resource: string): string {
  const size = resources[resource];
  if (size === undefined) return "";
  return `${describeAmount(size - (free[resource] ?? size), resource)}/${describeAmount(size, resource)}`;
}

export function nodeTable(nodes: readonly NodeStatus[]): Iterable<string> {
  return table(
    nodes,
    [
      { title: "NODE", cell: ({ id }) => id },
      { title: "STATE", cell: stateOf },
      { title: "POOL", cell: ({ pool }) => pool },
      { title: "CPU", cell: (node) => heldOf(node, "cpu"), align: "right" },
      { title: "MEMORY", cell: (node) => heldOf(node, "memory"), align: "right" },
      { title: "CARDS", cell: ({ gpus }) => String(gpus.length || ""), align: "right" },
      { title: "TASKS", cell: ({ replicas }) => String(replicas.length), align: "right" },
      { title: "VERSION", cell: ({ version }) => version },
    ],
    { indent: "" },
  );
}

export function* nodeDetails(node: NodeStatus): Generator<string> {
  const listed = (items: string[]): string => items.join(", ");
  yield safe(`${node.id} is ${stateOf(node)}`);
  yield* facts({
    pool: `${node.pool}, tier ${node.tier}`,
    held: listed(Object.keys(node.resources).map((resource) => `${resource} ${heldOf(node, resource)}`)),
    "really used": listed(
      Object.entries(node.usage ?? {}).map(([key, used]) => `${key} ${describeAmount(Number(used), key)}`),
    ),
    cards: listed(node.gpus.map(({ model = "card" }, index) => `${index}: ${model}`)),
    labels: listed(Object.entries(node.labels).map(([key, value]) => `${key}=${value}`)),
    overridden: listed(Object.keys(node.overrides)),
    tasks: listed(node.replicas.map((task) => nameTask(task.workload, task))),
    version: node.version,
  });
}

export function tokenTable(tokens: readonly Token[]): Iterable<string> {
  return table(
    tokens,
    [
      { title: "ID", cell: ({ id }) => id },
      { title: "KIND", cell: ({ kind }) => kind },
      { title: "HOLDER", cell: ({ user, node }) => user ?? node ?? "" },
      { title: "MADE", cell: ({ createdAt }) => timeOf(createdAt) },
      { title: "DESCRIPTION", cell: ({ description = "" }) => description },
    ],
    { indent: "" },
  );
}
